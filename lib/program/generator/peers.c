/* Moves between two devices. Each works on memory of its own: $a on the thread's device, and $b on the other. */
#include "lib/base/units.h"
#include "lib/program/generator/draft.h"

enum { PITCH = 512, ROWS = 16, SIZE = PITCH * ROWS };

struct visit {
    unsigned name;
    int other;
    bool peers;   /* each can reach the other */
    bool outward; /* from $a to $b */
    bool async;
    struct phrase stream;
};

static bool plan_visit(struct draft *draft, struct visit *visit) {
    const uint64_t *peers = draft->request->peers;
    int devices = draft->request->devices;
    if (devices < 2 || draft->budget < 2 * extent_bytes(draft, (struct extent){1, SIZE}))
        return false;
    *visit =
        (struct visit){++draft->names, (draft->device + 1 + (int)draft_below(draft, (unsigned)devices - 1)) % devices};
    visit->peers = peers && peers[draft->device] >> visit->other & 1 && peers[visit->other] >> draft->device & 1;
    visit->outward = draft_chance(draft, 0.5);
    visit->async = draft_chance(draft, 0.5);
    visit->stream = draft_stream_argument(draft, visit->async ? draft_pick_stream(draft) : IDLE);
    return true;
}

/* Unless `settled`, the fills are still held up behind a long kernel afterwards. */
static void allocate_both(struct draft *draft, const struct visit *visit, bool settled) {
    bool pitched = draft_chance(draft, 0.5);
    for (int side = 0; side < 2; side++) {
        char letter = side ? 'a' : 'b';
        draft_line(draft, "set_device device=%d", side ? draft->device : visit->other);
        if (pitched)
            draft_script(draft, visit->name, "$%c = malloc_pitch width=%d height=%d;", letter, PITCH, ROWS);
        else
            draft_script(draft, visit->name, "$%c = malloc size=%d;", letter, SIZE);
        draft_script(draft, visit->name, "%sfill addr=$%c size=%d seed=%u;%s", settled || side ? "" : "spin time=2ms;",
                     letter, SIZE, ++draft->seeds, settled ? "stream_sync;" : "");
    }
}

static void check_and_free_both(struct draft *draft, const struct visit *visit) {
    draft_script(draft, visit->name,
                 "stream_sync%s;set_device device=%d;check addr=$b size=%d;stream_sync;free addr=$b;"
                 "set_device device=@;check addr=$a size=%d;stream_sync;free addr=$a;",
                 visit->stream.text, visit->other, SIZE, SIZE);
}

static void write_copy(struct draft *draft, const struct visit *visit, bool as_peer) {
    unsigned size = 1 + draft_below(draft, SIZE);
    struct phrase devices = {""};
    if (as_peer)
        TEXT_SET(devices.text, " dst_device=%d src_device=%d", visit->outward ? visit->other : draft->device,
                 visit->outward ? draft->device : visit->other);
    unsigned offset = draft_below(draft, SIZE - size + 1);
    draft_script(draft, visit->name, "copy%s%s dst=$%c+%u src=$%c size=%u%s%s;", as_peer ? "_peer" : "",
                 visit->async ? "_async" : "", visit->outward ? 'b' : 'a', offset, visit->outward ? 'a' : 'b', size,
                 as_peer ? devices.text : draft_kind_argument(draft), visit->stream.text);
}

static bool copy_between(struct draft *draft) {
    struct visit visit;
    if (!plan_visit(draft, &visit))
        return false;
    allocate_both(draft, &visit, true);
    write_copy(draft, &visit, draft_chance(draft, 0.5));
    check_and_free_both(draft, &visit);
    return true;
}

static bool copy_behind_work(struct draft *draft) {
    struct visit visit;
    if (!plan_visit(draft, &visit))
        return false;
    visit.async = visit.outward = false;
    visit.stream = draft_stream_argument(draft, IDLE);
    allocate_both(draft, &visit, false);
    write_copy(draft, &visit, true);
    /* Whether the copy waited or not, the other device must be done before its memory goes. */
    draft_script(draft, visit.name, "set_device device=%d;stream_sync;set_device device=@;", visit.other);
    check_and_free_both(draft, &visit);
    return true;
}

static bool copy_rows_between(struct draft *draft) {
    struct visit visit;
    if (!plan_visit(draft, &visit) || draft_avoids(draft, visit.peers ? RULE_SHAPE_PEER : RULE_SHAPE_NO_PEER))
        return false;
    struct box box = {1 + draft_below(draft, PITCH)};
    box.height = 1 + draft_below(draft, ROWS / 2);
    box.depth = draft_chance(draft, 0.3) ? 2 : 0;
    struct surface here = {draft_name(draft, 'a', visit.name), extent_phrase((struct extent){0, PITCH}), box.height};
    struct surface there = {draft_name(draft, 'b', visit.name), here.pitch, box.height};
    allocate_both(draft, &visit, true);
    draft_copy_box(draft, box, visit.outward ? there : here, visit.outward ? here : there,
                   visit.async ? visit.stream.text : NULL);
    check_and_free_both(draft, &visit);
    return true;
}

/* Peer access belongs to the process, so only its first thread turns it on and off. */
static bool use_peer_access(struct draft *draft) {
    struct visit visit;
    if (!plan_visit(draft, &visit))
        return false;
    draft_line(draft, "can_access_peer device=%d peer=%d", draft->device, visit.other);
    if (!visit.peers || draft->thread)
        return true;
    bool early = draft_chance(draft, 0.5);
    if (early)
        draft_line(draft, "peer_enable peer=%d", visit.other);
    allocate_both(draft, &visit, true);
    if (!early)
        draft_line(draft, "peer_enable peer=%d", visit.other);
    if (!draft_avoids(draft, RULE_PEER_DATA))
        draft_script(draft, visit.name, "check addr=$b size=%d;fill addr=$b+8 size=100 seed=%u;stream_sync;", SIZE,
                     ++draft->seeds);
    if (!draft_avoids(draft, RULE_COPY_BETWEEN))
        write_copy(draft, &visit, draft_chance(draft, 0.5));
    draft_script(draft, visit.name, "stream_sync%s;peer_disable peer=%d;", visit.stream.text, visit.other);
    check_and_free_both(draft, &visit);
    return true;
}

/* One mapping of the other device's memory, opened to both in one call. */
static bool map_for_both(struct draft *draft) {
    struct visit visit;
    if (!plan_visit(draft, &visit) || !visit.peers || draft_avoids(draft, RULE_PEER_DATA))
        return false;
    struct phrase window = draft_open_window(draft, 1);
    const char *at = window.text;
    if (draft_avoids(draft, RULE_CREATE_OTHER_DEVICE))
        draft_script(draft, visit.name, "set_device device=%d;$h = create size=1gran device=%d;set_device device=@;",
                     visit.other, visit.other);
    else
        draft_script(draft, visit.name, "$h = create size=1gran device=%d;", visit.other);
    draft_script(draft, visit.name,
                 "map addr=%s size=1gran handle=$h;set_access addr=%s size=1gran "
                 "access=rw,%s device=%d,@;"
                 "get_access addr=%s device=@;set_device device=%d;fill addr=%s size=1gran "
                 "seed=%u;stream_sync;set_device device=@;check addr=%s size=1gran;",
                 at, at, visit.outward ? "rw" : "r", visit.other, at, visit.other, at, ++draft->seeds, at);
    if (!visit.outward && draft_avoids(draft, RULE_COPY_PEER_READ_ONLY))
        draft_line(draft, "stream_sync");
    if (!draft_avoids(draft, RULE_COPY_PEER_MAPPING))
        draft_script(
            draft, visit.name,
            "$a = malloc size=1gran;copy dst=$a src=%s size=1gran;check addr=$a size=1gran;stream_sync;free addr=$a;",
            at);
    draft_script(draft, visit.name, "stream_sync;unmap addr=%s size=1gran;release handle=$h;", at);
    draft_close_window(draft, window, 1);
    return true;
}

const struct move peer_moves[] = {
    {copy_between, THEME_PEER, 4, RULE_COPY_BETWEEN},
    {copy_behind_work, THEME_PEER, 1, RULE_COPY_PEER_ORDERS},
    {copy_rows_between, THEME_PEER, 4},
    {use_peer_access, THEME_PEER, 2, RULE_PEER_OK},
    {map_for_both, THEME_PEER, 2, RULE_ACCESS_REACHABLE, FEATURE_VMM},
    {0},
};
