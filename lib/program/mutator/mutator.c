#include "lib/program/mutator/mutator.h"

#include "lib/base/units.h"
#include "lib/program/generator/generator.h"
#include "lib/program/model/model.h"
#include "lib/program/mutator/draw.h"

#include <string.h>

static const struct fuzz_target targets[] = {
    {"vmm", FEATURE_VMM, "vmm", 1, .vmm_only = true},
    {"mixed", 0, "mixed", 1},
    {"threads", 0, "mixed", MUTANT_THREADS},
};

const struct fuzz_target *fuzz_target_at(size_t index) {
    return index < COUNT_OF(targets) ? &targets[index] : NULL;
}

const struct fuzz_target *fuzz_target_find(const char *name) {
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (strcmp(targets[i].name, name) == 0)
            return &targets[i];
    return NULL;
}

/* VMM calls need ordinary addresses to be given too. A capture restricts every thread. */
static bool is_in_target(const struct mutator *mutator, enum operation_id op) {
    const struct operation *operation = operation_get(op);
    if (operation->family == FAMILY_CONTROL || operation->needs & ~mutator->features || operation->loads_kernels ||
        mutator->allowed.is_left_out[op])
        return false;
    if (mutator->target->vmm_only)
        return operation->family == FAMILY_VMM || operation->in_vmm_target;
    return !(operation->begins_capture || operation->ends_capture) || mutator->target->threads == 1;
}

void mutator_fit(struct mutator *mutator, const struct operation_set *operations, int version) {
    mutator->allowed = *operations;
    mutator->version = mutator->features & FEATURE_RECENT ? version : 0;
    mutator->operation_count = 0;
    for (enum operation_id op = OP_NONE + 1; op < OP_COUNT; op++) {
        const struct operation *operation = operation_get(op);
        bool is_common = operation->destroys || operation->changes ||
                         (operation->launches_kernel && (operation->fills || operation->checks));
        for (int times = is_common ? 2 : 1; times > 0 && is_in_target(mutator, op); times--)
            mutator->operations[mutator->operation_count++] = op;
    }
}

void mutator_init(struct mutator *mutator, const struct fuzz_target *target, unsigned features, int devices) {
    *mutator = (struct mutator){target, features, devices};
    mutator_fit(mutator, &(struct operation_set){{false}}, 0);
}

void mutator_free(struct mutator *mutator) {
    program_free(&mutator->parts);
    program_free(&mutator->other);
    program_free(&mutator->mutant);
    text_free(&mutator->output);
}

static void read_input(struct program *parts, struct mutator_input input) {
    struct program program = {0};
    bool is_program = input.length && program_parse(&program, "", input.bytes, input.length, &(struct error){""});
    parts_read(parts, is_program ? &program : NULL);
    program_free(&program);
}

static struct section *part_of(const struct mutation *mutation) {
    return &mutation->parts->sections.items[mutation->at.part];
}

/* The position of the call with that number, counted through all parts. */
static struct position position_of(const struct program *parts, size_t number) {
    struct position position = {PRELUDE, number};
    while (position.index >= parts->sections.items[position.part].statements.count)
        position.index -= parts->sections.items[position.part++].statements.count;
    return position;
}

/* Where calls can be added: half of the time, at the end of a part. */
static struct position draw_gap(const struct mutation *mutation) {
    unsigned threads = mutation->mutator->target->threads;
    unsigned part = threads > 1 ? (unsigned)random_below(mutation->random, 1 + threads) : 1;
    size_t count = mutation->parts->sections.items[part].statements.count;
    return (struct position){part,
                             random_chance(mutation->random, 0.5) ? count : random_below(mutation->random, count)};
}

static void insert(struct mutation *mutation) {
    for (uint64_t count = 1 + random_below(mutation->random, 4); count > 0; count--) {
        size_t start = mutation->at.index;
        draw_call(mutation, draw_operation(mutation));
        struct mutation last = *mutation;
        last.at.index--;
        if (mutation->at.index > start && random_chance(mutation->random, 0.35))
            draw_edge(&last);
    }
}

static void drop(struct mutation *mutation) {
    struct section *part = part_of(mutation);
    for (uint64_t count = 1 + random_below(mutation->random, 3);
         count > 0 && mutation->at.index < part->statements.count; count--)
        ARRAY_REMOVE(part->statements, mutation->at.index, 1);
}

/* Its place is the so-manieth that its call reaches, and most calls have a few dozen. */
static void draw_stall(const struct mutation *mutation, struct statement *stall, uint32_t until) {
    uint32_t place = 1 + (uint32_t)random_below(mutation->random, 8U << random_below(mutation->random, 5));
    schedule_write_stall(mutation->parts, stall, &(struct stall_line){{.visit = place}, until});
}

/* One thread waits for its turn, until another is held in a call. */
static void add_stall(struct mutation *mutation) {
    uint32_t turn = 2 * (uint32_t)random_between(mutation->random, 1, MUTANT_THREADS);
    struct statement stall = {OP_STALL}, wait = {OP_TURN};
    draw_stall(mutation, &stall, turn + 1);
    edit_set_argument(mutation->parts, &wait, 0, &(struct value){turn}, 1);
    parts_insert(mutation->parts, &mutation->at, stall);
    struct position other = draw_gap(mutation);
    other.index = random_below(mutation->random, other.index + 1);
    parts_insert(mutation->parts, &other, wait);
}

static void move_to_edge(struct mutation *mutation) {
    struct statement *call = parts_call(mutation->parts, mutation->at);
    if (call->op == OP_STALL)
        draw_stall(mutation, call, schedule_read_stall(mutation->parts, call).until);
    else if (!schedule_is_line(call->op))
        draw_edge(mutation);
}

static void swap(struct mutation *mutation) {
    struct statement *call = parts_call(mutation->parts, mutation->at);
    uint64_t distance = 1 + random_below(mutation->random, 3);
    if (mutation->at.index + distance >= part_of(mutation)->statements.count)
        return;
    struct statement first = call[0];
    call[0] = call[distance];
    call[distance] = first;
}

/* Later in its own part, or in any. */
static void repeat(struct mutation *mutation) {
    struct position to = draw_gap(mutation);
    if (to.part == mutation->at.part || random_chance(mutation->random, 0.5))
        to = (struct position){mutation->at.part, random_between(mutation->random, mutation->at.index + 1,
                                                                 part_of(mutation)->statements.count)};
    parts_insert(mutation->parts, &to,
                 edit_copy_call(mutation->parts, mutation->parts, parts_call(mutation->parts, mutation->at), NULL));
}

/* A name from outside the piece is left to be mended. */
static void splice_piece(struct mutation *mutation, unsigned first, unsigned count, bool is_generated) {
    const struct program *other = &mutation->mutator->other;
    int *names = parts_new_names(other);
    for (unsigned i = first; i < first + count; i++) {
        const struct statement *call = parts_call(other, position_of(other, i));
        struct statement chosen = *call;
        if (is_generated && random_chance(mutation->random, 0.3))
            chosen.via = draw_via(mutation, call->op);
        if (!mutation->mutator->allowed.is_left_out[call->op])
            parts_copy(mutation->parts, &mutation->at, other, &chosen, names);
    }
    free(names);
}

static void splice(struct mutation *mutation) {
    unsigned count = parts_count(&mutation->mutator->other);
    unsigned first = random_chance(mutation->random, 0.5) ? 0 : (unsigned)random_below(mutation->random, count);
    if (count)
        splice_piece(mutation, first, (unsigned)random_between(mutation->random, 1, count - first), false);
}

/* Work on data takes a long, exact lead-up, which the soak's valid programs have. */
static void splice_generated(struct mutation *mutation) {
    static const char *const profiles[] = {"mixed",   "mixed", "mixed",  "mixed",   "mixed",  "mixed",  "streams",
                                           "pitched", "pools", "graphs", "graphs",  "graphs", "graphs", "modules",
                                           "peer",    "vmm",   "alloc",  "managed", "ipc"};
    static const uint64_t peers[] = {[0 ... MAX_DEVICES - 1] = UINT64_MAX};
    struct mutator *mutator = mutation->mutator;
    struct generator_request request = {.seed = random_next(mutation->random),
                                        .threads = 1,
                                        .devices = mutator->devices,
                                        .peers = peers,
                                        .features = mutator->features,
                                        .granularity = 4 * KIB,
                                        .memory_budget = 16 * MIB,
                                        .operations = mutator->allowed,
                                        .is_raw = true};
    request.profile = profile_find(profiles[random_below(mutation->random, COUNT_OF(profiles))]);
    if (profile_needs(request.profile) & ~mutator->features)
        request.profile = profile_find("mixed");
    request.is_even = random_chance(mutation->random, 0.7);
    request.class = random_chance(mutation->random, 0.3) ? CLASS_INVALID : CLASS_VALID;
    request.calls = (unsigned)random_between(mutation->random, 4, request.class == CLASS_VALID ? 50 : 20);
    struct text text = {0};
    program_print_header(&text);
    generator_write(&request, &text);
    read_input(&mutator->other, (struct mutator_input){text.bytes, text.length});
    text_free(&text);
    /* A graph's life needs all of its calls, for which a long program has no room. And a short program runs faster. */
    if (parts_count(mutation->parts) + parts_count(&mutator->other) > MUTANT_CALLS ||
        random_chance(mutation->random, 0.5)) {
        parts_read(mutation->parts, NULL);
        mutation->at = draw_gap(mutation);
    }
    splice_piece(mutation, 0, parts_count(&mutator->other), true);
}

static bool has_its_names(const struct mutation *mutation, const struct value *value) {
    for (unsigned term = 0; term < value->term_count; term++)
        if (!parts_maker(mutation->parts, mutation->at, value->terms[term].name))
            return false;
    return true;
}

/* A name that is gone, or comes too late, gives way to another of its type. False if there is none. */
static bool mend_call(const struct mutation *mutation) {
    const struct statement *call = parts_call(mutation->parts, mutation->at);
    const enum parameter_id *parameters = operation_get(call->op)->parameters;
    for (size_t i = 0; parameters[i]; i++)
        for (uint32_t item = 0; item < call->arguments[i].count; item++) {
            const struct parameter *parameter = parameter_get(parameters[i]);
            struct value *value = edit_value(mutation->parts, call, i) + item;
            if (has_its_names(mutation, value))
                continue;
            struct value name =
                parameter->type >= TYPE_ADDRESS ? draw_name(mutation, parameter->type) : (struct value){0};
            if (!name.term_count && parameter->type >= TYPE_ADDRESS && !parameter->optional)
                return false;
            *value = (struct value){value->number, value->grans, name.term_count, {name.terms[0]}};
        }
    return true;
}

static void mend(struct mutation mutation) {
    for (mutation.at.part = 0; mutation.at.part < PARTS; mutation.at.part++)
        for (mutation.at.index = 0; mutation.at.index < part_of(&mutation)->statements.count;)
            if (mend_call(&mutation))
                mutation.at.index++;
            else
                ARRAY_REMOVE(part_of(&mutation)->statements, mutation.at.index, 1);
}

static struct position draw_promising_call(const struct mutation *mutation, unsigned count) {
    struct position positions[DRAW_CANDIDATES];
    enum operation_id ops[DRAW_CANDIDATES];
    for (size_t i = 0; i < DRAW_CANDIDATES; i++) {
        positions[i] = position_of(mutation->parts, random_below(mutation->random, count));
        ops[i] = parts_call(mutation->parts, positions[i])->op;
    }
    return positions[guide_choose(mutation->mutator->guide, ops, DRAW_CANDIDATES)];
}

static void mutate_once(struct mutation mutation) {
    static void (*const changes[])(struct mutation *) = {insert,       insert, insert, move_to_edge, move_to_edge,
                                                         move_to_edge, drop,   drop,   swap,         repeat};
    void (*change)(struct mutation *) = changes[random_below(mutation.random, COUNT_OF(changes))];
    unsigned count = parts_count(mutation.parts);
    if (!mutation.mutator->target->vmm_only && random_chance(mutation.random, 0.25))
        change = splice_generated;
    else if (!count)
        change = insert;
    else if (mutation.mutator->target->threads > 1 && !mutation.mutator->allowed.is_left_out[OP_STALL] &&
             random_chance(mutation.random, 0.05))
        change = add_stall;
    if (change == insert || change == splice_generated)
        mutation.at = draw_gap(&mutation);
    else if (change == move_to_edge && mutation.mutator->guide)
        mutation.at = draw_promising_call(&mutation, count);
    else
        mutation.at = position_of(mutation.parts, random_below(mutation.random, count));
    change(&mutation);
}

static bool is_last_output(const struct mutator *mutator, struct mutator_input input) {
    return input.length && input.length == mutator->output.length &&
           memcmp(input.bytes, mutator->output.bytes, input.length) == 0;
}

const struct text *mutator_mutate(struct mutator *mutator, struct mutator_input input,
                                  const struct mutator_input *partner, uint64_t seed, size_t limit) {
    struct random random = {seed};
    struct mutation mutation = {mutator, &mutator->parts, &random};
    if (is_last_output(mutator, input))
        parts_read(&mutator->parts, &mutator->mutant);
    else
        read_input(&mutator->parts, input);
    if (partner) {
        read_input(&mutator->other, *partner);
        mutation.at = draw_gap(&mutation);
        splice(&mutation);
    }
    for (uint64_t count = partner ? 0 : 1 + random_below(&random, 3); count > 0; count--)
        mutate_once(mutation);
    mend(mutation);
    for (unsigned most = parts_count(&mutator->parts);; most /= 2) {
        parts_join(&mutator->mutant, &mutator->parts, most);
        text_clear(&mutator->output);
        program_print_header(&mutator->output);
        program_print_process(&mutator->mutant, 0, &mutator->output);
        if (mutator->output.length <= limit || !most)
            break;
    }
    mutator->output.length = mutator->output.length <= limit ? mutator->output.length : limit;
    return &mutator->output;
}
