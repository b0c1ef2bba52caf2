/* Calls that a runtime must or may refuse, and undefined ones. Each works on objects of its own, so that whatever
 * the runtime makes of it, the rest of the program stays valid. */
#include "lib/base/memory.h"
#include "lib/program/generator/state.h"

#define RESERVED "$p = reserve size=4gran;"
#define CREATED "$h = create size=2gran device=@;"
#define MAPPED RESERVED CREATED "map addr=$p size=2gran handle=$h;"
#define UNMAP "unmap addr=$p size=2gran;"
#define FREE "address_free addr=$p size=4gran;"
#define RELEASE "release handle=$h;"
#define SHARED(calls) "$h = create size=1gran device=@ shareable=fd;" calls RELEASE
#define ON_STREAM(calls) "$s = stream_create flags=nonblocking;" calls "stream_destroy stream=$s;"
#define ON_RESERVATION(calls) RESERVED calls FREE
#define ON_HANDLE(calls) CREATED calls RELEASE
#define ON_BOTH(calls) RESERVED CREATED calls RELEASE FREE
#define ON_MAPPING(calls) MAPPED calls UNMAP RELEASE FREE

static const struct misuse {
    enum rule_id rule;
    unsigned needs;
    const char *script;
} misuses[] = {
    {RULE_BAD_DEVICE, 0, "set_device device=-1;"},
    {RULE_BAD_DEVICE, 0, "device_properties device=1000;"},
    {RULE_BAD_FLAGS, 0, "stream_create flags=255;"},
    {RULE_BAD_FLAGS, 0, "event_create flags=0x100;"},
    {RULE_ZERO_SIZE, 0, "malloc size=0;"},
    {RULE_ZERO_SIZE, 0, "$d = malloc size=1;memset addr=$d size=0;copy dst=$d src=$d size=0;free addr=$d;"},
    {RULE_MFREE_NULL, 0, "free addr=null;"},
    {RULE_BAD_DEVICE, 0, "can_access_peer device=@ peer=1000;"},
    {RULE_BAD_DEVICE, FEATURE_POOLS, "pool_trim size=0 device=1000;"},
    {RULE_PEER_UNREACHABLE, 0, "peer_enable peer=@;"},
    {RULE_PEER_UNREACHABLE, 0, "peer_disable peer=@;"},
    {RULE_SHAPE_BAD_PITCH, 0,
     "$d = malloc size=4KiB;copy_2d dst=$d dst_pitch=8 src=$d+2KiB src_pitch=16 width=16 height=2;free addr=$d;"},
    {RULE_CAPTURE_NONE, 0, ON_STREAM("capture_end stream=$s;")},

    {RULE_GRAN_NULL_OUT, FEATURE_VMM, "granularity out=null;"},
    {RULE_GRAN_NULL_PROP, FEATURE_VMM, "granularity prop=null;"},
    {RULE_GRAN_BAD_PROP, FEATURE_VMM, "granularity device=-1;"},
    {RULE_GRAN_BAD_PROP, FEATURE_VMM, "granularity type=invalid;"},
    {RULE_GRAN_BAD_PROP, FEATURE_VMM, "granularity location=invalid;"},
    {RULE_GRAN_BAD_OPTION, FEATURE_VMM, "granularity option=255;"},
    {RULE_RESERVE_FLAGS, FEATURE_VMM, "reserve size=1gran flags=1;"},
    {RULE_RESERVE_BAD_HINT, FEATURE_VMM, ON_RESERVATION("reserve size=1gran hint=$p+4gran+1;")},
    {RULE_RESERVE_NULL_OUT, FEATURE_VMM, "reserve size=1gran out=null;"},
    {RULE_RESERVE_ZERO_SIZE, FEATURE_VMM, "reserve size=0;"},
    {RULE_RESERVE_UNALIGNED, FEATURE_VMM, "reserve size=1gran-1;"},
    {RULE_RESERVE_BAD_ALIGN, FEATURE_VMM, "reserve size=1gran align=3;"},
    {RULE_FREE_NULL, FEATURE_VMM, "address_free addr=null size=1gran;"},
    {RULE_FREE_ZERO_SIZE, FEATURE_VMM, ON_RESERVATION("address_free addr=$p size=0;")},
    {RULE_FREE_WRONG_SIZE, FEATURE_VMM, ON_RESERVATION("address_free addr=$p size=1gran;")},
    {RULE_FREE_INTERIOR, FEATURE_VMM, ON_RESERVATION("address_free addr=$p+1gran size=3gran;")},
    {RULE_FREE_UNKNOWN, FEATURE_VMM, RESERVED FREE FREE},
    {RULE_FREE_STILL_MAPPED, FEATURE_VMM, ON_MAPPING(FREE)},

    {RULE_CREATE_NULL_OUT, FEATURE_VMM, "create size=1gran out=null;"},
    {RULE_CREATE_ZERO_SIZE, FEATURE_VMM, "create size=0;"},
    {RULE_CREATE_UNALIGNED, FEATURE_VMM, "create size=1gran-1;"},
    {RULE_CREATE_BAD_DEVICE, FEATURE_VMM, "create size=1gran device=-1;"},
    {RULE_CREATE_NULL_PROP, FEATURE_VMM, "create size=1gran prop=null;"},
    {RULE_CREATE_BAD_TYPE, FEATURE_VMM, "create size=1gran type=invalid;"},
    {RULE_CREATE_BAD_LOCATION, FEATURE_VMM, "create size=1gran location=invalid;"},
    {RULE_CREATE_FLAGS, FEATURE_VMM, "create size=1gran flags=1;"},
    {RULE_CREATE_OTHER_TYPE, FEATURE_SHARING, "create size=1gran shareable=2;"},
    {RULE_PROPS_NULL, FEATURE_VMM, "handle_properties handle=null;"},
    {RULE_PROPS_NULL, FEATURE_VMM, ON_HANDLE("handle_properties handle=$h out=null;")},
    {RULE_RELEASE_NULL, FEATURE_VMM, "release handle=null;"},

    {RULE_MAP_NULL, FEATURE_VMM, ON_HANDLE("map addr=null size=2gran handle=$h;")},
    {RULE_MAP_ZERO_SIZE, FEATURE_VMM, ON_BOTH("map addr=$p size=0 handle=$h;")},
    {RULE_MAP_UNALIGNED, FEATURE_VMM, ON_BOTH("map addr=$p+1 size=2gran handle=$h;")},
    {RULE_MAP_NOT_RESERVED, FEATURE_VMM, ON_HANDLE(RESERVED FREE "map addr=$p size=2gran handle=$h;")},
    {RULE_MAP_PAST_RESERVATION, FEATURE_VMM, ON_BOTH("map addr=$p+3gran size=2gran handle=$h;")},
    {RULE_MAP_OVERLAP, FEATURE_VMM, ON_MAPPING("map addr=$p+1gran size=2gran handle=$h;")},
    {RULE_MAP_OFFSET, FEATURE_VMM, ON_BOTH("map addr=$p size=1gran handle=$h offset=1gran;")},
    {RULE_MAP_FLAGS, FEATURE_VMM, ON_BOTH("map addr=$p size=2gran handle=$h flags=1;")},
    {RULE_MAP_ARRAY_EMPTY, FEATURE_VMM, "map_array desc=null;"},
    {RULE_MAP_ARRAY_EMPTY, FEATURE_VMM, "map_array desc=empty;"},
    {RULE_MAP_ARRAY_NO_ARRAY, FEATURE_VMM, "map_array;"},
    {RULE_MAP_PAST_HANDLE, FEATURE_VMM, ON_BOTH("map addr=$p size=3gran handle=$h;")},

    {RULE_UNMAP_NULL, FEATURE_VMM, "unmap addr=null size=1gran;"},
    {RULE_UNMAP_ZERO_SIZE, FEATURE_VMM, ON_MAPPING("unmap addr=$p size=0;")},
    {RULE_UNMAP_PARTIAL, FEATURE_VMM, ON_MAPPING("unmap addr=$p size=2gran-1;")},
    {RULE_UNMAP_INTERIOR, FEATURE_VMM, ON_MAPPING("unmap addr=$p+1gran size=1gran;")},
    {RULE_UNMAP_NEVER_MAPPED, FEATURE_VMM, ON_RESERVATION(UNMAP)},
    {RULE_UNMAP_TWICE, FEATURE_VMM, ON_MAPPING(UNMAP)},

    {RULE_ACCESS_NULL, FEATURE_VMM, "set_access addr=null size=1gran access=rw;"},
    {RULE_ACCESS_ZERO_SIZE, FEATURE_VMM, ON_MAPPING("set_access addr=$p size=0 access=rw device=@;")},
    {RULE_ACCESS_PARTIAL, FEATURE_VMM, ON_MAPPING("set_access addr=$p size=2gran-1 access=rw device=@;")},
    {RULE_ACCESS_BEYOND, FEATURE_VMM, ON_MAPPING("set_access addr=$p size=2gran+1 access=rw device=@;")},
    {RULE_ACCESS_UNMAPPED, FEATURE_VMM, ON_RESERVATION("set_access addr=$p size=1gran access=rw device=@;")},
    {RULE_ACCESS_BAD_DEVICE, FEATURE_VMM, ON_MAPPING("set_access addr=$p size=2gran access=rw device=-1;")},
    {RULE_ACCESS_BAD_FLAGS, FEATURE_VMM, ON_MAPPING("set_access addr=$p size=2gran access=-1 device=@;")},
    {RULE_ACCESS_NO_DESC, FEATURE_VMM, ON_MAPPING("set_access addr=$p size=2gran access=rw device=@ desc=null;")},
    {RULE_ACCESS_NO_DESC, FEATURE_VMM, ON_MAPPING("set_access addr=$p size=2gran access=rw device=@ desc=empty;")},
    {RULE_ACCESS_BAD_LOCATION, FEATURE_VMM,
     ON_MAPPING("set_access addr=$p size=2gran access=rw device=@ location=invalid;")},
    {RULE_GETACCESS_NULL, FEATURE_VMM, ON_MAPPING("get_access addr=$p desc=null;")},
    {RULE_GETACCESS_NULL, FEATURE_VMM, ON_MAPPING("get_access addr=$p out=null;")},
    {RULE_GETACCESS_UNMAPPED, FEATURE_VMM, ON_MAPPING("get_access addr=$p+2gran;")},
    {RULE_RETAIN_NULL, FEATURE_VMM, "retain addr=null;"},
    {RULE_RETAIN_UNMAPPED, FEATURE_VMM, ON_RESERVATION("retain addr=$p;")},
    {RULE_RETAIN_FOREIGN, FEATURE_VMM, "$d = malloc size=1gran;retain addr=$d;free addr=$d;"},
    {RULE_EXPORT_WRONG_TYPE, FEATURE_SHARING, ON_HANDLE("export handle=$h;")},
    {RULE_EXPORT_WRONG_TYPE, FEATURE_SHARING, SHARED("export handle=$h type=win32;")},
    {RULE_EXPORT_FLAGS, FEATURE_SHARING, SHARED("export handle=$h flags=1;")},
    {RULE_IMPORT_NULL_FD, FEATURE_SHARING, "import fd=null;"},

    {RULE_IN_USE, FEATURE_VMM,
     ON_BOTH("map addr=$p size=2gran handle=$h;set_access addr=$p size=2gran access=rw device=@;" ON_STREAM(
         "spin time=1ms stream=$s;fill addr=$p size=2gran stream=$s;unmap addr=$p size=2gran wait=never;"))},
    {RULE_MFREE_FOREIGN, 0, "$d = malloc size=1;free addr=$d;free addr=$d;"},
    {RULE_STALE, 0, "$s = stream_create;stream_destroy stream=$s;stream_sync stream=$s;"},
    {RULE_STALE, 0, "$e = event_create;event_destroy event=$e;event_sync event=$e;"},
    {RULE_NO_ACCESS, 0, "$d = malloc size=2gran;free addr=$d;check addr=$d size=2gran;device_sync;"},
    {RULE_NO_ACCESS, FEATURE_VMM, ON_RESERVATION("check addr=$p size=1gran;device_sync;")},
    {RULE_RELEASE_STALE, FEATURE_VMM, ON_HANDLE(RELEASE)},
    {RULE_RELEASE_STALE, FEATURE_VMM, ON_RESERVATION(CREATED RELEASE "map addr=$p size=2gran handle=$h;")},
};

static bool may_write(const struct generator *generator, enum rule_id id, unsigned needs) {
    const struct rule *rule = rule_get(id);
    bool undefined = rule->hip.outcome == UNDEFINED || rule->cuda.outcome == UNDEFINED;
    return generator->request->class >= (undefined ? CLASS_UNDEFINED : CLASS_INVALID) &&
           !(needs & ~generator->request->features) && !generator_avoids(generator, id) &&
           generator->budget >= extent_bytes(generator, (struct extent){2, 0});
}

/* Each is as likely as any other, whether it stands above or in a row. */
bool generator_misuse(struct generator *generator) {
    const struct misuse *misuse = &misuses[generator_below(generator, COUNT_OF(misuses))];
    const struct row_move *described = NULL;
    enum operation_id picked = OP_NONE;
    unsigned seen = COUNT_OF(misuses);
    for (enum operation_id op = OP_NONE + 1; op < OP_COUNT; op++)
        for (const struct row_move *move = operation_get(op)->moves; move && move->rule; move++)
            if (!move->weight && !generator_below(generator, ++seen)) {
                described = move;
                picked = op;
            }
    if (described)
        return may_write(generator, described->rule, operation_get(picked)->needs) &&
               generator_make_row_move(generator, picked, described);
    if (!may_write(generator, misuse->rule, misuse->needs))
        return false;
    generator_script(generator, ++generator->names, "%s", misuse->script);
    return true;
}
