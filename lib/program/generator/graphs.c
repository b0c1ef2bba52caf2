/* A move that captures some work, and launches it as a graph. */
#include "lib/base/memory.h"
#include "lib/program/generator/draft.h"

enum { MAX_AREAS = 3 };

struct area_set {
    struct area areas[MAX_AREAS];
    unsigned count;
};

static void add_area(struct draft *draft, struct area_set *set) {
    struct area area;
    if (!draft_pick_area(draft, true, &area) || area.kind == PAGEABLE_MEMORY)
        return;
    for (unsigned i = 0; i < set->count; i++)
        if (areas_share_memory(&area, &set->areas[i]))
            return;
    area.needs_explicit_order = true;
    set->areas[set->count++] = area;
}

static void write_step(struct draft *draft, const struct area_set *set, struct phrase stream) {
    const struct area *target = &set->areas[draft_below(draft, set->count)];
    const struct area *source = &set->areas[draft_below(draft, set->count)];
    struct extent size = draft_size_within(draft, target->size, source->size);
    struct phrase to = draft_address(target->name, draft_part_of_size(draft, *target, size).start);
    struct phrase from = draft_address(source->name, draft_part_of_size(draft, *source, size).start);
    bool may_set = target->kind == DEVICE_MEMORY && target->user_count == 1 && extent_fits((struct extent){0, 8}, size);
    if (source != target && (source->kind == DEVICE_MEMORY || target->kind == DEVICE_MEMORY))
        draft_line(draft, "copy_async dst=%s src=%s size=%s%s%s", to.text, from.text, extent_phrase(size).text,
                   draft_kind_argument(draft), stream.text);
    else if (may_set && draft_chance(draft, 0.4) && !draft_avoids(draft, RULE_CAPTURE_MEMSET))
        draft_line(draft, "memset_async addr=%s size=%s value=%u%s", to.text, extent_phrase(size).text,
                   draft_below(draft, 256), stream.text);
    else
        draft_line(draft, "fill addr=%s size=%s seed=%u%s", to.text, extent_phrase(size).text, ++draft->seeds,
                   stream.text);
}

/* Allocators such as PyTorch's grow while a capture is open. */
static void write_vmm_cycle(struct draft *draft) {
    if (!(draft->request->features & FEATURE_VMM) || draft_avoids(draft, RULE_CAPTURE_VMM) ||
        draft->budget < draft->request->granularity)
        return;
    struct phrase window = draft_open_window(draft, 1);
    draft_script(draft, ++draft->names,
                 "$h = create size=1gran device=@;map addr=%s size=1gran handle=$h;set_access addr=%s size=1gran "
                 "access=rw device=@;"
                 "unmap addr=%s size=1gran;release handle=$h;",
                 window.text, window.text, window.text);
    draft_close_window(draft, window, 1);
}

/* The areas get other bytes before each launch, so that one which does nothing shows. */
static void write_launch(struct draft *draft, const struct area_set *set, unsigned name, int stream) {
    for (unsigned i = 0; i < set->count; i++) {
        draft_fill_all(draft, &set->areas[i]);
        draft_order(draft, &set->areas[i], stream);
    }
    /* Only now, since a wait for one area frees the others of their user too. */
    for (unsigned i = 0; i < set->count; i++)
        area_set_user(&set->areas[i], stream);
    draft_script(draft, name, "graph_launch exec=$x%s;", draft_stream_argument(draft, stream).text);
}

static void write_checks(struct draft *draft, const struct area_set *set) {
    for (unsigned i = 0; i < set->count; i++)
        draft_check_all(draft, &set->areas[i]);
}

/* A capture restricts what every thread may call, so only a program with one thread has any. */
static bool capture_and_launch(struct draft *draft) {
    static const char *const modes[] = {"", " mode=thread_local", " mode=relaxed"};
    struct area_set set = {0};
    int stream = draft_pick_stream(draft);
    if (profile_threads(draft->request->profile, draft->request->threads) > 1 || draft_avoids(draft, RULE_GRAPH_LAUNCH))
        return false;
    for (unsigned i = 0; i < MAX_AREAS; i++)
        add_area(draft, &set);
    if (stream == NULL_STREAM || !set.count)
        return stream == NULL_STREAM ? draft_chance(draft, 0.3) && draft_create_stream(draft) : draft_allocate(draft);
    unsigned name = ++draft->names;
    struct phrase captured = draft_stream_argument(draft, stream);
    draft_line(draft, "capture_begin%s%s", captured.text, modes[draft_below(draft, COUNT_OF(modes))]);
    for (unsigned steps = 1 + draft_below(draft, 5); steps > 0; steps--)
        write_step(draft, &set, captured);
    if (draft_chance(draft, 0.2))
        write_vmm_cycle(draft);
    draft_script(draft, name, "$g = capture_end%s;$x = graph_instantiate graph=$g;", captured.text);
    bool keeps_graph = draft_chance(draft, 0.5);
    if (!keeps_graph)
        draft_script(draft, name, "graph_destroy graph=$g;");
    for (unsigned launches = draft_avoids(draft, RULE_GRAPH_RELAUNCH) ? 1 : 1 + draft_below(draft, 4); launches > 0;
         launches--) {
        stream = draft_chance(draft, 0.7) ? stream : draft_pick_stream(draft);
        write_launch(draft, &set, name, stream);
        if (launches > 1)
            write_checks(draft, &set);
    }
    if (draft_avoids(draft, RULE_GRAPH_BUSY) || draft_chance(draft, 0.7))
        draft_order(draft, &set.areas[0], IDLE);
    draft_script(draft, name, "exec_destroy exec=$x;%s", keeps_graph ? "graph_destroy graph=$g;" : "");
    write_checks(draft, &set);
    return true;
}

const struct move graph_moves[] = {
    {capture_and_launch, THEME_GRAPH, 1, RULE_CAPTURE_OK},
    {0},
};
