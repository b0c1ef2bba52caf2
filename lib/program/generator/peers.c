/* Moves between two devices. Each works on memory of its own: $a on the thread's device, and $b on the other. */
#include "lib/base/units.h"
#include "lib/program/generator/state.h"

enum { PITCH = 512, ROWS = 16, SIZE = PITCH * ROWS };

struct visit {
    unsigned name;
    int other;
    bool peers;   /* each can reach the other */
    bool outward; /* from $a to $b */
    bool async;
    struct snippet stream;
};

static bool plan_visit(struct generator *generator, struct visit *visit) {
    const uint64_t *peers = generator->request->peers;
    int devices = generator->request->devices;
    if (devices < 2 || generator->budget < 2 * extent_bytes(generator, (struct extent){1, SIZE}))
        return false;
    *visit = (struct visit){++generator->names,
                            (generator->device + 1 + (int)generator_below(generator, (unsigned)devices - 1)) % devices};
    visit->peers =
        peers && peers[generator->device] >> visit->other & 1 && peers[visit->other] >> generator->device & 1;
    visit->outward = generator_chance(generator, 0.5);
    visit->async = generator_chance(generator, 0.5);
    visit->stream = generator_stream_argument(generator, visit->async ? generator_pick_stream(generator) : IDLE);
    return true;
}

/* Unless `settled`, the fills are still held up behind a long kernel afterwards. */
static void allocate_both(struct generator *generator, const struct visit *visit, bool settled) {
    bool pitched = generator_chance(generator, 0.5);
    for (int side = 0; side < 2; side++) {
        char letter = side ? 'a' : 'b';
        generator_line(generator, "set_device device=%d", side ? generator->device : visit->other);
        if (pitched)
            generator_script(generator, visit->name, "$%c = malloc_pitch width=%d height=%d;", letter, PITCH, ROWS);
        else
            generator_script(generator, visit->name, "$%c = malloc size=%d;", letter, SIZE);
        generator_script(generator, visit->name, "%sfill addr=$%c size=%d seed=%u;%s",
                         settled || side ? "" : "spin time=2ms;", letter, SIZE, ++generator->seeds,
                         settled ? "stream_sync;" : "");
    }
}

static void check_and_free_both(struct generator *generator, const struct visit *visit) {
    generator_script(generator, visit->name,
                     "stream_sync%s;set_device device=%d;check addr=$b size=%d;stream_sync;free addr=$b;"
                     "set_device device=@;check addr=$a size=%d;stream_sync;free addr=$a;",
                     visit->stream.text, visit->other, SIZE, SIZE);
}

static void write_copy(struct generator *generator, const struct visit *visit, bool as_peer) {
    unsigned size = 1 + generator_below(generator, SIZE);
    struct snippet devices = {""};
    if (as_peer)
        TEXT_SET(devices.text, " dst_device=%d src_device=%d", visit->outward ? visit->other : generator->device,
                 visit->outward ? generator->device : visit->other);
    unsigned offset = generator_below(generator, SIZE - size + 1);
    generator_script(generator, visit->name, "copy%s%s dst=$%c+%u src=$%c size=%u%s%s;", as_peer ? "_peer" : "",
                     visit->async ? "_async" : "", visit->outward ? 'b' : 'a', offset, visit->outward ? 'a' : 'b', size,
                     as_peer ? devices.text : generator_kind_argument(generator), visit->stream.text);
}

static bool copy_between(struct generator *generator) {
    struct visit visit;
    if (!plan_visit(generator, &visit))
        return false;
    allocate_both(generator, &visit, true);
    write_copy(generator, &visit, generator_chance(generator, 0.5));
    check_and_free_both(generator, &visit);
    return true;
}

static bool copy_behind_work(struct generator *generator) {
    struct visit visit;
    if (!plan_visit(generator, &visit))
        return false;
    visit.async = visit.outward = false;
    visit.stream = generator_stream_argument(generator, IDLE);
    allocate_both(generator, &visit, false);
    write_copy(generator, &visit, true);
    /* Whether the copy waited or not, the other device must be done before its memory goes. */
    generator_script(generator, visit.name, "set_device device=%d;stream_sync;set_device device=@;", visit.other);
    check_and_free_both(generator, &visit);
    return true;
}

static bool copy_rows_between(struct generator *generator) {
    struct visit visit;
    if (!plan_visit(generator, &visit) ||
        generator_avoids(generator, visit.peers ? RULE_SHAPE_PEER : RULE_SHAPE_NO_PEER))
        return false;
    struct box box = {1 + generator_below(generator, PITCH)};
    box.height = 1 + generator_below(generator, ROWS / 2);
    box.depth = generator_chance(generator, 0.3) ? 2 : 0;
    struct surface here = {generator_name(generator, 'a', visit.name), extent_snippet((struct extent){0, PITCH}),
                           box.height};
    struct surface there = {generator_name(generator, 'b', visit.name), here.pitch, box.height};
    allocate_both(generator, &visit, true);
    generator_copy_box(generator, box, visit.outward ? there : here, visit.outward ? here : there,
                       visit.async ? visit.stream.text : NULL);
    check_and_free_both(generator, &visit);
    return true;
}

/* Peer access belongs to the process, so only its first thread turns it on and off. */
static bool use_peer_access(struct generator *generator) {
    struct visit visit;
    if (!plan_visit(generator, &visit))
        return false;
    generator_line(generator, "can_access_peer device=%d peer=%d", generator->device, visit.other);
    if (!visit.peers || generator->thread)
        return true;
    bool early = generator_chance(generator, 0.5);
    if (early)
        generator_line(generator, "peer_enable peer=%d", visit.other);
    allocate_both(generator, &visit, true);
    if (!early)
        generator_line(generator, "peer_enable peer=%d", visit.other);
    if (!generator_avoids(generator, RULE_PEER_DATA))
        generator_script(generator, visit.name, "check addr=$b size=%d;fill addr=$b+8 size=100 seed=%u;stream_sync;",
                         SIZE, ++generator->seeds);
    if (!generator_avoids(generator, RULE_COPY_BETWEEN))
        write_copy(generator, &visit, generator_chance(generator, 0.5));
    generator_script(generator, visit.name, "stream_sync%s;peer_disable peer=%d;", visit.stream.text, visit.other);
    check_and_free_both(generator, &visit);
    return true;
}

/* One mapping of the other device's memory, opened to both in one call. */
static bool map_for_both(struct generator *generator) {
    struct visit visit;
    if (!plan_visit(generator, &visit) || !visit.peers || generator_avoids(generator, RULE_PEER_DATA))
        return false;
    struct snippet window = generator_open_window(generator, 1);
    const char *at = window.text;
    if (generator_avoids(generator, RULE_CREATE_OTHER_DEVICE))
        generator_script(generator, visit.name,
                         "set_device device=%d;$h = create size=1gran device=%d;set_device device=@;", visit.other,
                         visit.other);
    else
        generator_script(generator, visit.name, "$h = create size=1gran device=%d;", visit.other);
    generator_script(generator, visit.name,
                     "map addr=%s size=1gran handle=$h;set_access addr=%s size=1gran "
                     "access=rw,%s device=%d,@;"
                     "get_access addr=%s device=@;set_device device=%d;fill addr=%s size=1gran "
                     "seed=%u;stream_sync;set_device device=@;check addr=%s size=1gran;",
                     at, at, visit.outward ? "rw" : "r", visit.other, at, visit.other, at, ++generator->seeds, at);
    if (!visit.outward && generator_avoids(generator, RULE_COPY_PEER_READ_ONLY))
        generator_line(generator, "stream_sync");
    if (!generator_avoids(generator, RULE_COPY_PEER_MAPPING))
        generator_script(
            generator, visit.name,
            "$a = malloc size=1gran;copy dst=$a src=%s size=1gran;check addr=$a size=1gran;stream_sync;free addr=$a;",
            at);
    generator_script(generator, visit.name, "stream_sync;unmap addr=%s size=1gran;release handle=$h;", at);
    generator_close_window(generator, window, 1);
    return true;
}

const struct move peer_moves[] = {
    {copy_between, CATEGORY_PEER, 4, RULE_COPY_BETWEEN},
    {copy_behind_work, CATEGORY_PEER, 1, RULE_COPY_PEER_ORDERS},
    {copy_rows_between, CATEGORY_PEER, 4},
    {use_peer_access, CATEGORY_PEER, 2, RULE_PEER_OK},
    {map_for_both, CATEGORY_PEER, 2, RULE_ACCESS_REACHABLE, FEATURE_VMM},
    {0},
};
