/* Profiles, and the shape of a program: what it sets up, how often it loops, and how its threads meet. */
#include "lib/base/memory.h"
#include "lib/base/units.h"
#include "lib/program/cursor.h"
#include "lib/program/edit.h"
#include "lib/program/generator/sieve.h"
#include "lib/program/generator/state.h"
#include "lib/program/vendor_call.h"

#include <string.h>
#include <sys/param.h>

struct profile {
    const char *name;
    unsigned needs;
    unsigned weights[CATEGORIES]; /* of each category's moves */
    enum rule_id point;
    bool one_thread, two_threads;                      /* at most; at least */
    void (*write)(struct generator *, unsigned lines); /* in place of moves; or null */
    double pairing;
};

static void write_startup(struct generator *generator, unsigned lines);
static void write_start_or_queues(struct generator *generator, unsigned lines);

/* Devices, streams, events, allocations, VMM, copies, kernels; shapes, peers, pools, graphs, pressure; modules, managed
 * memory, IPC, depth. */
static const struct profile profiles[] = {
    {"mixed", 0, {3, 7, 5, 8, 12, 12, 14, 4, 1, 5, 8, 0, 3, 2, 1, 1}, .pairing = 0.3},
    {"startup", .write = write_startup, .one_thread = true},
    {"vmm", FEATURE_VMM, {1, 1, 1, 1, 60, 5, 5}, .point = RULE_MAP_OK},
    {"streams", 0, {1, 24, 16, 2, 0, 8, 16, [CATEGORY_DEPTH] = 1}},
    {"alloc", 0, {1, 1, 0, 30, 0, 10, 5}},
    {"share", FEATURE_SHARING, {1, 1, 1, 2, 20, 5, 5}, .pairing = 1, .point = RULE_IMPORT_OK},
    {"pitched", 0, {1, 2, 1, 6, 8, 1, 2, 30}, .point = RULE_SHAPE_OK},
    {"peer", FEATURE_DEVICES, {1, 2, 1, 2, 1, 2, 2, 1, 12}},
    {"pools", FEATURE_POOLS, {1, 6, 3, 1, 0, 8, 8, 0, 0, 30}, .point = RULE_POOL_OK},
    {"graphs",
     0,
     {1, 4, 1, 6, 4, 2, 2, 0, 0, 1, 24, [CATEGORY_DEPTH] = 1},
     .one_thread = true,
     .point = RULE_CAPTURE_OK},
    {"pressure", 0, {1, 4, 2, 8, 4, 4, 6, 0, 0, 2, 0, 2}},
    {"pytorch", FEATURE_VMM, .write = generator_expandable_segments, .point = RULE_MAP_OK},
    {"llama", FEATURE_VMM, .write = generator_growing_pool, .point = RULE_MAP_OK},
    {"modules", FEATURE_RECENT, {2, 3, 1, 3, 0, 3, 3, [CATEGORY_MODULE] = 20}},
    {"captures", FEATURE_RECENT, .write = generator_capture_in_threads, .two_threads = true},
    {"depth", FEATURE_RECENT, {1, 2, 1, 2, 0, 1, 1, [CATEGORY_DEPTH] = 8}},
    {"managed", FEATURE_RECENT | FEATURE_MANAGED, {1, 3, 1, 3, 0, 3, 3, [CATEGORY_MANAGED] = 20}},
    {"ipc", FEATURE_RECENT | FEATURE_IPC, {1, 2, 1, 4, 0, 3, 3, [CATEGORY_IPC] = 4}, .pairing = 1},
    {"queues", FEATURE_RECENT | FEATURE_QUEUES, .write = write_start_or_queues, .one_thread = true},
};

const struct profile *profile_at(size_t index) {
    return index < COUNT_OF(profiles) ? &profiles[index] : NULL;
}

const struct profile *profile_find(const char *name) {
    for (size_t i = 0; i < COUNT_OF(profiles); i++)
        if (strcmp(profiles[i].name, name) == 0)
            return &profiles[i];
    return NULL;
}

const char *profile_name(const struct profile *profile) {
    return profile->name;
}

unsigned profile_needs(const struct profile *profile) {
    return profile->needs;
}

unsigned profile_threads(const struct profile *profile, unsigned threads) {
    return profile->one_thread ? 1 : MAX(threads, profile->two_threads ? 2U : 1U);
}

enum rule_id profile_point(const struct profile *profile) {
    return profile->point;
}

double profile_pairing(const struct profile *profile) {
    return profile->pairing;
}

/* One program's moves, each with the sum of the weights up to it. */
struct mix {
    ARRAY(struct choice {
        struct move move;
        enum operation_id op; /* if the move has no `make`: the row that describes it */
        const struct row_move *described;
        unsigned limit;
    })
    choices;
    unsigned total;
    double misuse; /* the chance at each step */
};

static void list_moves(struct mix *mix) {
    static const struct move *const lists[] = {stream_moves, memory_moves, data_moves,  vmm_moves,
                                               shape_moves,  peer_moves,   graph_moves, pressure_moves,
                                               dag_moves,    depth_moves,  large_moves};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const struct move *move = lists[i]; move->make; move++)
            ARRAY_PUSH(mix->choices)->move = *move;
    for (enum operation_id op = OP_NONE + 1; op < OP_COUNT; op++)
        for (const struct row_move *move = operation_get(op)->moves; move && move->rule; move++)
            if (move->weight)
                *ARRAY_PUSH(mix->choices) = (struct choice){
                    {NULL, generator_category_of(op, move), move->weight, move->rule, operation_get(op)->needs},
                    op,
                    move};
}

/* Programs differ in kind, not only in order: each leaves some moves out and leans on others, so that what one move
 * would hide or undo gets its turn. */
static void choose_mix(struct generator *generator, const unsigned *weights, struct mix *mix) {
    static const unsigned leanings[] = {0, 2, 2, 2, 2, 2, 1, 6};
    unsigned category_totals[CATEGORIES] = {0};
    unsigned category_leanings[CATEGORIES];
    for (size_t i = 0; i < CATEGORIES; i++)
        category_leanings[i] = 1U << generator_below(generator, 3);
    list_moves(mix);
    ARRAY_EACH (choice, mix->choices)
        category_totals[choice->move.category] += choice->move.weight;
    size_t kept = 0;
    ARRAY_EACH (choice, mix->choices) {
        const struct move *move = &choice->move;
        unsigned needs = move->needs | (move->category == CATEGORY_VMM ? FEATURE_VMM : 0);
        unsigned leaning = leanings[generator_below(generator, COUNT_OF(leanings))] * category_leanings[move->category];
        needs |= move->category == CATEGORY_PEER ? FEATURE_DEVICES : 0;
        if (needs & ~generator->request->features || (needs & FEATURE_DEVICES && generator->request->devices < 2) ||
            generator_avoids(generator, move->rule) || generator->request->operations.is_left_out[choice->op])
            continue;
        unsigned weight = weights[move->category];
        mix->total += generator->request->is_even
                          ? weight != 0
                          : 100 * weight * leaning * move->weight / category_totals[move->category];
        choice->limit = mix->total;
        mix->choices.items[kept++] = *choice;
    }
    mix->choices.count = kept;
    mix->misuse = generator->request->class == CLASS_VALID ? 0 : 0.01 * (1U << generator_below(generator, 4));
    mix->misuse = mix->misuse && generator->request->is_even ? 0.5 : mix->misuse;
}

static void write_moves(struct generator *generator, const struct mix *mix, unsigned lines) {
    unsigned goal = generator->lines + lines;
    for (unsigned failures = 0; generator->lines < goal;) {
        if (generator_chance(generator, mix->misuse) && generator_misuse(generator))
            continue;
        unsigned drawn = generator_below(generator, mix->total);
        const struct choice *choice = mix->choices.items;
        while (choice + 1 < mix->choices.items + mix->choices.count && choice->limit <= drawn)
            choice++;
        bool is_made = choice->described ? generator_make_row_move(generator, choice->op, choice->described)
                                         : choice->move.make(generator);
        failures = is_made ? 0 : failures + 1;
        /* A mix can corner itself, such as one that allocates and never frees. */
        if (failures > 20) {
            generator_tear_down(generator);
            generator_create_stream(generator);
            generator_allocate(generator);
            generator->lines++;
            failures = 0;
        }
    }
}

/* Streams and buffers that last through the loop, as an application's do. */
static void write_set_up(struct generator *generator) {
    for (unsigned count = generator_below(generator, 3); count > 0; count--)
        generator_create_stream(generator);
    for (unsigned count = generator_below(generator, 4); count > 0; count--)
        generator_allocate(generator);
    generator_sync_kept(generator);
    generator_destroy_events(generator);
    for (size_t i = 0; i < GENERATOR_STREAMS; i++)
        generator->streams[i].kept = generator->streams[i].name != 0;
    for (size_t i = 0; i < GENERATOR_BUFFERS; i++)
        generator->buffers[i].kept = generator->buffers[i].name != 0;
}

/* What is still alive at the end is left to the clean-up that the model derives. */
static void write_body(struct generator *generator, const struct mix *mix, unsigned lines, unsigned rounds) {
    if (rounds < 2) {
        write_moves(generator, mix, lines);
        return;
    }
    write_set_up(generator);
    generator_line(generator, "repeat %u", rounds);
    generator->depth++;
    write_moves(generator, mix, lines);
    generator_tear_down(generator);
    generator_sync_kept(generator);
    if (rounds == STEADY_ROUNDS)
        generator_line(generator, "device_sync");
    generator->depth--;
    generator_line(generator, "end");
}

/* Half of the time, one of the profile's categories gets most of the weight, whatever its own is. */
static void focus(struct generator *generator, unsigned *weights) {
    unsigned total = 0, category = 0;
    memcpy(weights, generator->request->profile->weights, CATEGORIES * sizeof *weights);
    weights[CATEGORY_DEPTH] = 0;
    for (unsigned i = 0; i < CATEGORIES; i++)
        total += weights[i];
    bool is_even = generator_chance(generator, 0.5);
    for (unsigned i = 0, seen = 0; i < CATEGORIES; i++) {
        unsigned share = is_even ? weights[i] != 0 : weights[i];
        seen += share;
        category = share && generator_below(generator, seen) < share ? i : category;
    }
    weights[category] += 4 * total;
}

static bool is_bare(const struct generator_request *request) {
    return request->is_for_chaos && !request->calls && !request->pairing &&
           random_derive(request->seed, UINT32_MAX) % 2;
}

/* A race needs two threads in one part of the runtime at once, and mostly the end of an object. So in each phase a
 * thread makes a few moves and destroys what they made, a few times over. Most threads make the same moves. */
static void write_phases(struct generator *generator, unsigned lines) {
    enum { ROUNDS = 2 };
    unsigned goal = generator->lines + lines, weights[CATEGORIES];
    /* With no set-up, the threads come together to whatever the runtime makes at its first use. */
    if (!is_bare(generator->request))
        write_set_up(generator);
    for (uint64_t phase = 0; generator->lines < goal; phase++) {
        struct mix mix = {0};
        uint64_t seed = random_derive(~generator->request->seed, phase);
        generator->random.state = seed;
        focus(generator, weights);
        choose_mix(generator, weights, &mix);
        unsigned length = 2 + generator_below(generator, 7);
        uint64_t variants = 1 + generator_below(generator, 2);
        for (unsigned round = 0; round < ROUNDS; round++) {
            generator->random.state = random_derive(seed, generator->thread % variants);
            bool has_stream = generator_chance(generator, 0.3) && generator_create_stream(generator);
            write_moves(generator, &mix, length);
            if (has_stream)
                generator_destroy_streams(generator);
            generator_tear_down(generator);
        }
        ARRAY_FREE(mix.choices);
    }
}

/* The calls of a CI job's first moments, with nothing before them. */
static void write_startup(struct generator *generator, unsigned lines) {
    (void)lines;
    struct extent size =
        generator_size_within(generator, (struct extent){0, 64 * KIB}, (struct extent){0, (int64_t)generator->budget});
    struct snippet bytes = extent_snippet(size);
    generator_line(generator, "device_count");
    generator_line(generator, "device_properties device=%d", generator->device);
    generator_line(generator, "set_device device=%d", generator->device);
    generator_line(generator, "s = stream_create flags=nonblocking");
    generator_line(generator, "d = malloc size=%s", bytes.text);
    generator_line(generator, "fill addr=d size=%s seed=%u stream=s", bytes.text, 1 + generator_below(generator, 4095));
    generator_line(generator, "m = pageable_alloc size=%s", bytes.text);
    generator_line(generator, "copy_async dst=m src=d size=%s stream=s", bytes.text);
    generator_line(generator, "stream_sync stream=s");
    generator_line(generator, "check addr=m size=%s", bytes.text);
}

/* The starts meet neighbours that hold many hardware queues. */
static void write_start_or_queues(struct generator *generator, unsigned lines) {
    (generator_chance(generator, 0.15) ? generator_hold_queues : write_startup)(generator, lines);
}

/* One thread writes a buffer, and all read it. */
static void write_hand_over(struct generator *generator) {
    if (!generator_spend(generator, 4099))
        return;
    if (generator->thread == 0) {
        generator_line(generator, "common = host_alloc size=4099");
        generator_line(generator, "fill addr=common size=4099 seed=%u", ++generator->seeds);
        generator_line(generator, "stream_sync");
    }
    generator_line(generator, "barrier ready%u", generator->request->process);
    generator_line(generator, "check addr=common size=4099");
}

static void write_prefix(struct generator *generator) {
    const struct generator_request *request = generator->request;
    if (request->start_barrier)
        generator_line(generator, "barrier %s", request->start_barrier);
    if (request->kill_after && generator->thread == 0)
        generator_line(generator, "kill after=%s", units_exact_duration(request->kill_after).text);
}

static struct generator new_generator(const struct generator_request *request, struct text *text, unsigned thread,
                                      unsigned threads) {
    struct generator generator = {request,
                                  text,
                                  {random_derive(request->seed, thread)},
                                  .thread = thread,
                                  .budget = request->memory_budget / threads};
    generator.device = (int)generator_below(&generator, (unsigned)request->devices);
    generator.streams[NULL_STREAM] = (struct generator_stream){UINT32_MAX, .kept = true, .blocking = true};
    return generator;
}

static void write_some_moves(struct generator *generator, const void *mix) {
    write_moves(generator, mix, generator_below(generator, 12));
}

/* What a process's threads have in common. */
struct process_shape {
    bool steering, hand_over;
    bool is_tight; /* each thread runs the same few calls, many times */
    bool captures;
    unsigned threads, lines, rounds;
};

bool generator_has_family(const struct generator_request *request, enum family family) {
    for (enum operation_id op = OP_NONE + 1; op < OP_COUNT; op++)
        if (request->operations.is_left_out[op] && operation_get(op)->family == family &&
            vendor_call_exists(op, request->vendor, request->version ?: INT32_MAX))
            return false;
    return true;
}

static bool can_pair_by_vmm(const struct generator_request *request) {
    enum avoidance limit = request->profile->needs & FEATURE_SHARING ? AVOID_ALWAYS : AVOID_MOSTLY;
    return request->features & FEATURE_SHARING && !(request->profile->needs & FEATURE_IPC) &&
           generator_has_family(request, FAMILY_VMM) && request->avoided[RULE_IMPORT_OK] < limit &&
           request->avoided[RULE_EXPORT_OK] < limit;
}

static bool can_pair_by_ipc(const struct generator_request *request) {
    return request->features & FEATURE_IPC && request->profile->weights[CATEGORY_IPC] &&
           generator_has_family(request, FAMILY_IPC) && generator_has_family(request, FAMILY_ALLOCATION) &&
           generator_has_family(request, FAMILY_EVENT);
}

static bool pairs_by_ipc(const struct generator_request *request) {
    return can_pair_by_ipc(request) && (!can_pair_by_vmm(request) || random_derive(request->pairing->seed, 1) % 2);
}

static void write_section(const struct generator_request *request, const struct process_shape *shape, unsigned thread,
                          struct text *text) {
    const struct profile *profile = request->profile;
    struct generator generator = new_generator(request, text, thread, shape->threads);
    struct mix mix = {0};
    bool exchanges = request->pairing && thread == 0;
    void (*write)(struct generator *, unsigned) = shape->captures ? generator_capture_in_threads : profile->write;
    if (shape->is_tight) {
        generator.random = new_generator(request, text, 0, shape->threads).random;
    }
    generator.is_in_long_loop = shape->is_tight || request->is_for_chaos;
    generator.steering = shape->steering;
    generator.device = is_bare(request) ? new_generator(request, text, 0, shape->threads).device : generator.device;
    generator.device = exchanges ? generator_pair_device(request) : generator.device;
    if (shape->threads > 1)
        text_print(text, "thread %u\n", thread);
    write_prefix(&generator);
    if (generator.device && profile->write != write_startup)
        generator_line(&generator, "set_device device=%d", generator.device);
    if (write) {
        write(&generator, shape->lines * (shape->rounds < 8 ? shape->rounds : 8));
        return;
    }
    if (profile->weights[CATEGORY_PRESSURE])
        generator_line(&generator, "allow_oom");
    if (shape->hand_over)
        write_hand_over(&generator);
    if (request->features & FEATURE_VMM && profile->weights[CATEGORY_VMM])
        generator_keep_regions(&generator);
    generator_choose_special_streams(&generator);
    choose_mix(&generator, profile->weights, &mix);
    bool by_ipc = exchanges && pairs_by_ipc(request);
    if (exchanges)
        (by_ipc ? generator_exchange_by_ipc : generator_exchange)(&generator, write_some_moves, &mix);
    if (request->is_for_chaos && !request->calls)
        write_phases(&generator, shape->lines);
    else
        write_body(&generator, &mix, shape->lines, shape->rounds);
    if (exchanges && !by_ipc)
        generator_end_pairing(&generator);
    ARRAY_FREE(mix.choices);
}

bool generator_can_pair(const struct generator_request *request) {
    return request->profile->pairing > 0 && (can_pair_by_vmm(request) || can_pair_by_ipc(request)) &&
           request->memory_budget / request->threads >= 16 * request->granularity;
}

/* Lives from some dozens of calls to some tens of thousands, so that both cold starts and old heaps are common. */
static struct process_shape choose_shape(const struct generator_request *request) {
    const struct profile *profile = request->profile;
    struct random random = {request->seed};
    struct process_shape shape = {random_chance(&random, 0.9), .threads = profile_threads(profile, request->threads)};
    bool is_free = !request->calls && !request->pairing && !profile->write && !profile->weights[CATEGORY_PRESSURE];
    shape.hand_over = shape.threads > 1 && random_chance(&random, 0.3);
    shape.lines = (request->calls + shape.threads - 1) / shape.threads;
    shape.rounds = shape.lines ? 1 : 1U << random_below(&random, 7);
    shape.lines = shape.lines ? shape.lines : (unsigned)random_between(&random, 30, 300);
    shape.is_tight = is_free && random_chance(&random, shape.threads > 1 ? 0.3 : 0.1) && !request->is_for_chaos;
    shape.captures = is_free && !shape.is_tight && shape.threads > 1 && profile->weights[CATEGORY_GRAPH] &&
                     request->features & FEATURE_RECENT && random_chance(&random, 0.1);
    if (shape.is_tight) {
        shape.lines = 1 + (unsigned)random_below(&random, 10);
        shape.rounds = STEADY_ROUNDS >> random_between(&random, shape.threads > 1, 3);
        shape.hand_over = false;
    }
    if (request->is_for_chaos && !request->calls) {
        shape.lines = (unsigned)random_between(&random, 200, 500) / MAX(shape.threads, 2);
        shape.rounds = 1;
    }
    if (is_bare(request)) {
        shape.lines = (unsigned)random_between(&random, 1, 30);
        shape.hand_over = false;
    }
    return shape;
}

void generator_write(const struct generator_request *request, struct text *text) {
    struct process_shape shape = choose_shape(request);
    struct text section = {0};
    text_print(&section, "process %u\n", request->process);
    for (unsigned thread = 0; thread < shape.threads; thread++)
        write_section(request, &shape, thread, &section);
    if (!request->is_raw)
        sieve_apply(request, shape.steering, &section);
    text_add(text, section.bytes, section.length);
    text_free(&section);
}

bool generator_has_calls(const struct generator_request *request) {
    struct generator_request sample = *request;
    unsigned calls = 0;
    sample.pairing = NULL;
    for (sample.seed = 0; sample.seed < 64 && !calls; sample.seed++) {
        struct text text = {0};
        struct program program;
        program_print_header(&text);
        generator_write(&sample, &text);
        program_parse(&program, "", text.bytes, text.length, &(struct error){""});
        calls = edit_measure(&program).calls;
        program_free(&program);
        text_free(&text);
    }
    return calls;
}
