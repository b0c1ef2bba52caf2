/* A move that captures some work, and launches it as a graph. */
#include "lib/base/memory.h"
#include "lib/program/generator/state.h"

enum { MAX_AREAS = 3 };

struct area_set {
    struct area areas[MAX_AREAS];
    unsigned count;
};

static void add_area(struct generator *generator, struct area_set *set) {
    struct area area;
    if (!generator_pick_area(generator, true, &area) || area.kind == PAGEABLE_MEMORY)
        return;
    for (unsigned i = 0; i < set->count; i++)
        if (areas_share_memory(&area, &set->areas[i]))
            return;
    area.needs_explicit_order = true;
    set->areas[set->count++] = area;
}

static void write_step(struct generator *generator, const struct area_set *set, struct snippet stream) {
    const struct area *target = &set->areas[generator_below(generator, set->count)];
    const struct area *source = &set->areas[generator_below(generator, set->count)];
    struct extent size = generator_size_within(generator, target->size, source->size);
    struct snippet to = generator_address(target->name, generator_part_of_size(generator, *target, size).start);
    struct snippet from = generator_address(source->name, generator_part_of_size(generator, *source, size).start);
    bool may_set = target->kind == DEVICE_MEMORY && target->user_count == 1 && extent_fits((struct extent){0, 8}, size);
    if (source != target && (source->kind == DEVICE_MEMORY || target->kind == DEVICE_MEMORY))
        generator_line(generator, "copy_async dst=%s src=%s size=%s%s%s", to.text, from.text, extent_snippet(size).text,
                       generator_kind_argument(generator), stream.text);
    else if (may_set && generator_chance(generator, 0.4) && !generator_avoids(generator, RULE_CAPTURE_MEMSET))
        generator_line(generator, "memset_async addr=%s size=%s value=%u%s", to.text, extent_snippet(size).text,
                       generator_below(generator, 256), stream.text);
    else
        generator_line(generator, "fill addr=%s size=%s seed=%u%s", to.text, extent_snippet(size).text,
                       ++generator->seeds, stream.text);
}

/* Allocators such as PyTorch's grow while a capture is open. */
static void write_vmm_cycle(struct generator *generator) {
    if (!(generator->request->features & FEATURE_VMM) || generator_avoids(generator, RULE_CAPTURE_VMM) ||
        generator->budget < generator->request->granularity)
        return;
    struct snippet window = generator_open_window(generator, 1);
    generator_script(generator, ++generator->names,
                     "$h = create size=1gran device=@;map addr=%s size=1gran handle=$h;set_access addr=%s size=1gran "
                     "access=rw device=@;"
                     "unmap addr=%s size=1gran;release handle=$h;",
                     window.text, window.text, window.text);
    generator_close_window(generator, window, 1);
}

/* The areas get other bytes before each launch, so that one which does nothing shows. */
static void write_launch(struct generator *generator, const struct area_set *set, unsigned name, int stream) {
    for (unsigned i = 0; i < set->count; i++) {
        generator_fill_all(generator, &set->areas[i]);
        generator_order(generator, &set->areas[i], stream);
    }
    /* Only now, since a wait for one area frees the others of their user too. */
    for (unsigned i = 0; i < set->count; i++)
        area_set_user(&set->areas[i], stream);
    generator_script(generator, name, "graph_launch exec=$x%s;", generator_stream_argument(generator, stream).text);
}

static void write_checks(struct generator *generator, const struct area_set *set) {
    for (unsigned i = 0; i < set->count; i++)
        generator_check_all(generator, &set->areas[i]);
}

static bool capture_and_launch(struct generator *generator) {
    static const char *const modes[] = {"", " mode=thread_local", " mode=relaxed"};
    struct area_set set = {0};
    int stream = generator_pick_stream(generator);
    if (!generator_has_one_thread(generator) || generator_avoids(generator, RULE_GRAPH_LAUNCH))
        return false;
    for (unsigned i = 0; i < MAX_AREAS; i++)
        add_area(generator, &set);
    if (stream == NULL_STREAM || !set.count)
        return stream == NULL_STREAM ? generator_chance(generator, 0.3) && generator_create_stream(generator)
                                     : generator_allocate(generator);
    unsigned name = ++generator->names;
    struct snippet captured = generator_stream_argument(generator, stream);
    generator_line(generator, "capture_begin%s%s", captured.text, modes[generator_below(generator, COUNT_OF(modes))]);
    for (unsigned steps = 1 + generator_below(generator, 5); steps > 0; steps--)
        write_step(generator, &set, captured);
    if (generator_chance(generator, 0.2))
        write_vmm_cycle(generator);
    generator_script(generator, name, "$g = capture_end%s;$x = graph_instantiate graph=$g;", captured.text);
    bool keeps_graph = generator_chance(generator, 0.5);
    if (!keeps_graph)
        generator_script(generator, name, "graph_destroy graph=$g;");
    for (unsigned launches = generator_avoids(generator, RULE_GRAPH_RELAUNCH) ? 1 : 1 + generator_below(generator, 4);
         launches > 0; launches--) {
        stream = generator_chance(generator, 0.7) ? stream : generator_pick_stream(generator);
        write_launch(generator, &set, name, stream);
        if (launches > 1)
            write_checks(generator, &set);
    }
    if (generator_avoids(generator, RULE_GRAPH_BUSY) || generator_chance(generator, 0.7))
        generator_order(generator, &set.areas[0], IDLE);
    generator_script(generator, name, "exec_destroy exec=$x;%s", keeps_graph ? "graph_destroy graph=$g;" : "");
    write_checks(generator, &set);
    return true;
}

const struct move graph_moves[] = {
    {capture_and_launch, CATEGORY_GRAPH, 4, RULE_CAPTURE_OK},
    {0},
};
