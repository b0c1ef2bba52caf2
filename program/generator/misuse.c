/* Calls that a runtime must or may refuse, and undefined ones. Each works on objects of its own, so that whatever
 * the runtime makes of it, the rest of the program stays valid. */
#include "base/memory.h"
#include "program/generator/draft.h"

/* In a script, ';' ends a line, $ and a letter is a fresh name, and @ is the thread's device. */
#define RESERVED "$p = reserve size=4gran;"
#define CREATED "$h = create size=2gran device=@;"
#define MAPPED RESERVED CREATED "map addr=$p size=2gran handle=$h;"
#define UNMAP "unmap addr=$p size=2gran;"
#define FREE "address_free addr=$p size=4gran;"
#define RELEASE "release handle=$h;"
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
    {RULE_RELEASE_NULL, FEATURE_VMM, "release handle=null;"},

    {RULE_MAP_NULL, FEATURE_VMM, ON_HANDLE("map addr=null size=2gran handle=$h;")},
    {RULE_MAP_ZERO_SIZE, FEATURE_VMM, ON_BOTH("map addr=$p size=0 handle=$h;")},
    {RULE_MAP_UNALIGNED, FEATURE_VMM, ON_BOTH("map addr=$p+1 size=2gran handle=$h;")},
    {RULE_MAP_NOT_RESERVED, FEATURE_VMM, ON_HANDLE(RESERVED FREE "map addr=$p size=2gran handle=$h;")},
    {RULE_MAP_PAST_RESERVATION, FEATURE_VMM, ON_BOTH("map addr=$p+3gran size=2gran handle=$h;")},
    {RULE_MAP_OVERLAP, FEATURE_VMM, ON_MAPPING("map addr=$p+1gran size=2gran handle=$h;")},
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
    {RULE_GETACCESS_NULL, FEATURE_VMM, ON_MAPPING("get_access addr=$p out=null;")},
    {RULE_GETACCESS_UNMAPPED, FEATURE_VMM, ON_MAPPING("get_access addr=$p+2gran;")},
    {RULE_RETAIN_NULL, FEATURE_VMM, "retain addr=null;"},
    {RULE_RETAIN_UNMAPPED, FEATURE_VMM, ON_RESERVATION("retain addr=$p;")},
    {RULE_RETAIN_FOREIGN, FEATURE_VMM, "$d = malloc size=1gran;retain addr=$d;free addr=$d;"},
    {RULE_EXPORT_WRONG_TYPE, FEATURE_ALL, ON_HANDLE("export handle=$h;")},

    {RULE_MFREE_FOREIGN, 0, "$d = malloc size=1;free addr=$d;free addr=$d;"},
    {RULE_STALE, 0, "$s = stream_create;stream_destroy stream=$s;stream_sync stream=$s;"},
    {RULE_STALE, 0, "$e = event_create;event_destroy event=$e;event_sync event=$e;"},
    {RULE_NO_ACCESS, 0, "$d = malloc size=2gran;free addr=$d;check addr=$d size=2gran;device_sync;"},
    {RULE_NO_ACCESS, FEATURE_VMM, ON_RESERVATION("check addr=$p size=1gran;device_sync;")},
    {RULE_RELEASE_STALE, FEATURE_VMM, ON_HANDLE(RELEASE)},
    {RULE_RELEASE_STALE, FEATURE_VMM, ON_RESERVATION(CREATED RELEASE "map addr=$p size=2gran handle=$h;")},
};

static void write_script(struct draft *draft, const char *script) {
    struct text line = {0};
    unsigned name = ++draft->names;
    for (const char *at = script; *at; at++) {
        if (*at == ';') {
            draft_line(draft, "%s", text_string(&line));
            text_clear(&line);
        } else if (*at == '$') {
            text_print(&line, "%s", draft_name(draft, *++at, name).text);
        } else if (*at == '@') {
            text_print(&line, "%d", draft->device);
        } else {
            text_add(&line, at, 1);
        }
    }
    text_free(&line);
}

bool draft_misuse(struct draft *draft) {
    const struct misuse *misuse = &misuses[draft_below(draft, COUNT_OF(misuses))];
    const struct rule *rule = rule_get(misuse->rule);
    bool undefined = rule->hip.outcome == UNDEFINED || rule->cuda.outcome == UNDEFINED;
    if (draft->request->class < (undefined ? CLASS_UNDEFINED : CLASS_INVALID) ||
        misuse->needs & ~draft->request->features || draft_avoids(draft, misuse->rule) ||
        draft->budget < extent_bytes(draft, (struct extent){2, 0}))
        return false;
    write_script(draft, misuse->script);
    return true;
}
