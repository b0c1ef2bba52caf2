/* Profiles, and the shape of a program: what it sets up, how often it loops, and how its threads meet. */
#include "lib/base/memory.h"
#include "lib/base/units.h"
#include "lib/program/generator/draft.h"

#include <string.h>

struct profile {
    const char *name;
    unsigned needs;
    unsigned weights[THEMES]; /* of each theme's moves */
    enum rule_id point;
    bool one_thread;
    void (*write)(struct draft *, unsigned lines); /* in place of moves; or null */
    double pairing;
};

static void write_startup(struct draft *draft, unsigned lines);

/* Devices, streams, events, allocations, VMM, copies, kernels; shapes, peers, pools, graphs, pressure. */
static const struct profile profiles[] = {
    {"mixed", 0, {1, 7, 5, 8, 12, 12, 16, 4, 1, 4, 1, 0}, .pairing = 0.3},
    {"startup", .write = write_startup, .one_thread = true},
    {"vmm", FEATURE_VMM, {1, 1, 1, 1, 60, 5, 5}, .point = RULE_MAP_OK},
    {"streams", 0, {1, 24, 16, 2, 0, 8, 16}},
    {"alloc", 0, {1, 1, 0, 30, 0, 10, 5}},
    {"share", FEATURE_SHARING, {1, 1, 1, 2, 20, 5, 5}, .pairing = 1, .point = RULE_IMPORT_OK},
    {"pitched", 0, {1, 2, 1, 6, 2, 1, 2, 30}, .point = RULE_SHAPE_OK},
    {"peer", FEATURE_DEVICES, {1, 2, 1, 2, 1, 2, 2, 1, 12}},
    {"pools", FEATURE_POOLS, {1, 6, 3, 1, 0, 8, 8, 0, 0, 30}, .point = RULE_POOL_OK},
    {"graphs", 0, {1, 4, 1, 6, 4, 2, 2, 0, 0, 1, 8}, .one_thread = true, .point = RULE_CAPTURE_OK},
    {"pressure", 0, {1, 4, 2, 8, 4, 4, 6, 0, 0, 2, 0, 2}},
    {"pytorch", FEATURE_VMM, .write = draft_expandable_segments, .point = RULE_MAP_OK},
    {"llama", FEATURE_VMM, .write = draft_growing_pool, .point = RULE_MAP_OK},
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
    return profile->one_thread ? 1 : threads;
}

enum rule_id profile_point(const struct profile *profile) {
    return profile->point;
}

double profile_pairing(const struct profile *profile) {
    return profile->pairing;
}

/* One program's moves, each with the sum of the weights up to it. */
struct mix {
    struct choice {
        const struct move *move;
        unsigned limit;
    } choices[80];
    unsigned count, total;
    double misuse; /* the chance at each step */
};

/* Programs differ in kind, not only in order: each leaves some moves out and leans on others, so that what one move
 * would hide or undo gets its turn. */
static void choose_mix(struct draft *draft, struct mix *mix) {
    static const struct move *const lists[] = {stream_moves, memory_moves, data_moves,  vmm_moves,
                                               shape_moves,  peer_moves,   graph_moves, pressure_moves};
    static const unsigned leanings[] = {0, 2, 2, 2, 2, 2, 1, 6};
    unsigned theme_totals[THEMES] = {0};
    unsigned theme_leanings[THEMES];
    for (size_t i = 0; i < THEMES; i++)
        theme_leanings[i] = 1U << draft_below(draft, 3);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const struct move *move = lists[i]; move->make; move++)
            theme_totals[move->theme] += move->weight;
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const struct move *move = lists[i]; move->make; move++) {
            unsigned needs = move->needs | (move->theme == THEME_VMM ? FEATURE_VMM : 0);
            unsigned leaning = leanings[draft_below(draft, COUNT_OF(leanings))] * theme_leanings[move->theme];
            needs |= move->theme == THEME_PEER ? FEATURE_DEVICES : 0;
            if (needs & ~draft->request->features || draft_avoids(draft, move->rule))
                continue;
            mix->total += 100 * draft->request->profile->weights[move->theme] * leaning * move->weight /
                          theme_totals[move->theme];
            mix->choices[mix->count++] = (struct choice){move, mix->total};
        }
    mix->misuse = draft->request->class == CLASS_VALID ? 0 : 0.01 * (1U << draft_below(draft, 4));
}

static void write_moves(struct draft *draft, const struct mix *mix, unsigned lines) {
    unsigned goal = draft->lines + lines;
    for (unsigned failures = 0; draft->lines < goal;) {
        if (draft_chance(draft, mix->misuse) && draft_misuse(draft))
            continue;
        unsigned drawn = draft_below(draft, mix->total);
        const struct choice *choice = mix->choices;
        while (choice + 1 < mix->choices + mix->count && choice->limit <= drawn)
            choice++;
        failures = choice->move->make(draft) ? 0 : failures + 1;
        /* A mix can corner itself, such as one that allocates and never frees. */
        if (failures > 20) {
            draft_tear_down(draft);
            draft_create_stream(draft);
            draft_allocate(draft);
            draft->lines++;
            failures = 0;
        }
    }
}

/* Streams and buffers that last through the loop, as an application's do. */
static void write_set_up(struct draft *draft) {
    for (unsigned count = draft_below(draft, 3); count > 0; count--)
        draft_create_stream(draft);
    for (unsigned count = draft_below(draft, 4); count > 0; count--)
        draft_allocate(draft);
    draft_sync_kept(draft);
    draft_destroy_events(draft);
    for (size_t i = 0; i < DRAFT_STREAMS; i++)
        draft->streams[i].kept = draft->streams[i].name != 0;
    for (size_t i = 0; i < DRAFT_BUFFERS; i++)
        draft->buffers[i].kept = draft->buffers[i].name != 0;
}

/* What is still alive at the end is left to the clean-up that the model derives. */
static void write_body(struct draft *draft, const struct mix *mix, unsigned lines, unsigned rounds) {
    if (rounds < 2) {
        write_moves(draft, mix, lines);
        return;
    }
    write_set_up(draft);
    draft_line(draft, "repeat %u", rounds);
    draft->depth++;
    write_moves(draft, mix, lines);
    draft_tear_down(draft);
    draft_sync_kept(draft);
    draft->depth--;
    draft_line(draft, "end");
}

/* The calls of a CI job's first moments, with nothing before them. */
static void write_startup(struct draft *draft, unsigned lines) {
    (void)lines;
    struct extent size =
        draft_size_within(draft, (struct extent){0, 64 * KIB}, (struct extent){0, (int64_t)draft->budget});
    struct phrase bytes = extent_phrase(size);
    draft_line(draft, "device_count");
    draft_line(draft, "device_properties device=%d", draft->device);
    draft_line(draft, "set_device device=%d", draft->device);
    draft_line(draft, "s = stream_create flags=nonblocking");
    draft_line(draft, "d = malloc size=%s", bytes.text);
    draft_line(draft, "fill addr=d size=%s seed=%u stream=s", bytes.text, 1 + draft_below(draft, 4095));
    draft_line(draft, "m = pageable_alloc size=%s", bytes.text);
    draft_line(draft, "copy_async dst=m src=d size=%s stream=s", bytes.text);
    draft_line(draft, "stream_sync stream=s");
    draft_line(draft, "check addr=m size=%s", bytes.text);
}

/* One thread writes a buffer, and all read it. */
static void write_hand_over(struct draft *draft) {
    if (!draft_spend(draft, 4099))
        return;
    if (draft->thread == 0) {
        draft_line(draft, "common = host_alloc size=4099");
        draft_line(draft, "fill addr=common size=4099 seed=%u", ++draft->seeds);
        draft_line(draft, "stream_sync");
    }
    draft_line(draft, "barrier ready%u", draft->request->process);
    draft_line(draft, "check addr=common size=4099");
}

static void write_cues(struct draft *draft) {
    const struct generator_request *request = draft->request;
    if (request->start_barrier)
        draft_line(draft, "barrier %s", request->start_barrier);
    if (request->kill_after && draft->thread == 0)
        draft_line(draft, "kill after=%s", units_exact_duration(request->kill_after).text);
}

static struct draft new_draft(const struct generator_request *request, struct text *text, unsigned thread,
                              unsigned threads) {
    struct draft draft = {request,
                          text,
                          {random_derive(request->seed, thread)},
                          .thread = thread,
                          .budget = request->memory_budget / threads};
    draft.device = (int)draft_below(&draft, (unsigned)request->devices);
    draft.streams[NULL_STREAM] = (struct draft_stream){UINT32_MAX, .kept = true, .blocking = true};
    return draft;
}

static void write_some_moves(struct draft *draft, const void *mix) {
    write_moves(draft, mix, draft_below(draft, 12));
}

/* What a process's threads have in common. */
struct plan {
    bool steering, hand_over;
    unsigned threads, lines, rounds;
};

static void write_section(const struct generator_request *request, const struct plan *plan, unsigned thread,
                          struct text *text) {
    const struct profile *profile = request->profile;
    struct draft draft = new_draft(request, text, thread, plan->threads);
    struct mix mix = {0};
    bool exchanges = request->pairing && thread == 0;
    draft.steering = plan->steering;
    draft.device = exchanges ? draft_pair_device(request) : draft.device;
    if (plan->threads > 1)
        text_print(text, "thread %u\n", thread);
    write_cues(&draft);
    if (draft.device && profile->write != write_startup)
        draft_line(&draft, "set_device device=%d", draft.device);
    if (profile->write) {
        profile->write(&draft, plan->lines * (plan->rounds < 8 ? plan->rounds : 8));
        return;
    }
    if (profile->weights[THEME_PRESSURE])
        draft_line(&draft, "allow_oom");
    if (plan->hand_over)
        write_hand_over(&draft);
    if (request->features & FEATURE_VMM && profile->weights[THEME_VMM])
        draft_keep_regions(&draft);
    draft_choose_special_streams(&draft);
    choose_mix(&draft, &mix);
    if (exchanges)
        draft_exchange(&draft, write_some_moves, &mix);
    write_body(&draft, &mix, plan->lines, plan->rounds);
    if (exchanges)
        draft_end_pairing(&draft);
}

bool generator_can_pair(const struct generator_request *request) {
    enum avoidance limit = request->profile->needs & FEATURE_SHARING ? AVOID_ALWAYS : AVOID_MOSTLY;
    return request->profile->pairing > 0 && request->features & FEATURE_SHARING &&
           request->avoided[RULE_IMPORT_OK] < limit && request->avoided[RULE_EXPORT_OK] < limit &&
           request->memory_budget / request->threads >= 16 * request->granularity;
}

/* Lives from some dozens of calls to some tens of thousands, so that both cold starts and old heaps are common. */
void generator_write(const struct generator_request *request, struct text *text) {
    struct random random = {request->seed};
    struct plan plan = {random_chance(&random, 0.9), .threads = profile_threads(request->profile, request->threads)};
    plan.hand_over = plan.threads > 1 && random_chance(&random, 0.3);
    plan.lines = (request->calls + plan.threads - 1) / plan.threads;
    plan.rounds = plan.lines ? 1 : 1U << random_below(&random, 7);
    plan.lines = plan.lines ? plan.lines : (unsigned)random_between(&random, 30, 300);
    text_print(text, "process %u\n", request->process);
    for (unsigned thread = 0; thread < plan.threads; thread++)
        write_section(request, &plan, thread, text);
}
