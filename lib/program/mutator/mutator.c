#include "lib/program/mutator/mutator.h"

#include "lib/base/units.h"
#include "lib/program/generator/generator.h"
#include "lib/program/mutator/draw.h"

#include <string.h>

static const struct fuzz_target targets[] = {
    {"vmm", FEATURE_VMM, "vmm", 1, .vmm_only = true},
    {"mixed", 0, "mixed", 1},
    {"threads", 0, "mixed", GENOME_THREADS},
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
    if (operation->family == FAMILY_CONTROL || operation->needs & ~mutator->features || operation->loads_kernels)
        return false;
    if (mutator->target->vmm_only)
        return operation->family == FAMILY_VMM || operation->in_vmm_target;
    return operation->family != FAMILY_GRAPH || mutator->target->threads == 1;
}

void mutator_init(struct mutator *mutator, const struct fuzz_target *target, unsigned features, int devices) {
    *mutator = (struct mutator){target, features, devices, .genome = memory_new(1, sizeof(struct genome)),
                                .other = memory_new(1, sizeof(struct genome))};
    for (enum operation_id op = OP_NONE + 1; op < OP_COUNT; op++) {
        const struct operation *operation = operation_get(op);
        bool is_common = operation->destroys || operation->changes ||
                         (operation->launches_kernel && (operation->fills || operation->checks));
        for (int times = is_common ? 2 : 1; times > 0 && is_in_target(mutator, op); times--)
            mutator->operations[mutator->operation_count++] = op;
    }
}

void mutator_free(struct mutator *mutator) {
    free(mutator->genome);
    free(mutator->other);
    text_free(&mutator->output);
}

static void read_input(struct genome *genome, struct mutator_input input) {
    struct program program;
    struct error error;
    genome->count = genome->last_id = 0;
    if (!input.length || !program_parse(&program, "", input.bytes, input.length, &error))
        return;
    genome_read(genome, &program);
    program_free(&program);
}

static void insert(struct place *place) {
    for (uint64_t count = 1 + random_below(place->random, 4); count > 0; count--) {
        unsigned start = place->position;
        draw_call(place, draw_operation(place));
        struct place last = *place;
        last.position--;
        if (place->position > start && random_chance(place->random, 0.2))
            draw_edge(&last);
    }
}

static void drop(struct place *place) {
    for (uint64_t count = 1 + random_below(place->random, 3); count > 0 && place->position < place->genome->count;
         count--)
        genome_remove(place->genome, place->position);
}

static void move_to_edge(struct place *place) {
    place->thread = place->genome->genes[place->position].thread;
    draw_edge(place);
}

static void swap(struct place *place) {
    struct gene *genes = place->genome->genes;
    uint64_t other = place->position + 1 + random_below(place->random, 3);
    if (other >= place->genome->count)
        return;
    struct gene first = genes[place->position];
    genes[place->position] = genes[other];
    genes[other] = first;
}

static void repeat(struct place *place) {
    struct gene gene = place->genome->genes[place->position];
    gene.thread = random_chance(place->random, 0.5) ? gene.thread : place->thread;
    genome_insert(place->genome, (unsigned)random_between(place->random, place->position + 1, place->genome->count),
                  &gene);
}

/* A name from outside the piece is left to be mended. */
static void splice_piece(struct place *place, const struct genome *other, unsigned first, unsigned count) {
    uint32_t first_id = place->genome->last_id + 1;
    for (unsigned i = first; i < first + count; i++) {
        struct gene gene = other->genes[i];
        gene.thread = place->thread;
        for (struct allele *allele = gene.arguments; allele < gene.arguments + MAX_ARGUMENTS; allele++) {
            int source = allele->source ? genome_find(other, allele->source) : -1;
            if (allele->source)
                allele->source =
                    source >= (int)first && source < (int)i ? first_id + (unsigned)source - first : UINT32_MAX;
        }
        place->position += genome_insert(place->genome, place->position, &gene);
    }
}

static void splice(struct place *place) {
    const struct genome *other = place->mutator->other;
    unsigned first = random_chance(place->random, 0.5) ? 0 : (unsigned)random_below(place->random, other->count);
    if (other->count)
        splice_piece(place, other, first, (unsigned)random_between(place->random, 1, other->count - first));
}

/* Work on data takes a long, exact lead-up, which the soak's valid programs have. */
static void splice_generated(struct place *place) {
    static const char *const profiles[] = {"mixed", "mixed", "streams", "pitched", "pools", "graphs", "peer"};
    const struct mutator *mutator = place->mutator;
    struct generator_request request = {random_next(place->random),
                                        profile_find(profiles[random_below(place->random, COUNT_OF(profiles))]),
                                        CLASS_VALID,
                                        .calls = (unsigned)random_between(place->random, 6, 40),
                                        .threads = 1,
                                        .devices = mutator->devices,
                                        .features = mutator->features,
                                        .granularity = 4 * KIB,
                                        .memory_budget = MIB};
    struct text text = {0};
    program_print_header(&text);
    generator_write(&request, &text);
    read_input(mutator->other, (struct mutator_input){text.bytes, text.length});
    text_free(&text);
    splice_piece(place, mutator->other, 0, mutator->other->count);
}

static bool is_valid_source(const struct genome *genome, unsigned position, const struct allele *allele) {
    return genome_can_use(genome, position, genome->genes[position].thread, genome_find(genome, allele->source));
}

/* A name that is gone, or comes too late, gives way to another of its type. False if there is none. */
static bool mend_gene(struct place *place) {
    struct gene *gene = &place->genome->genes[place->position];
    const enum parameter_id *parameters = operation_get(gene->op)->parameters;
    place->thread = gene->thread;
    for (size_t i = 0; parameters[i]; i++) {
        struct allele *allele = &gene->arguments[i];
        const struct parameter *parameter = parameter_get(parameters[i]);
        if (!allele->source || is_valid_source(place->genome, place->position, allele))
            continue;
        allele->field = 0;
        allele->source = parameter->type >= TYPE_ADDRESS ? draw_source(place, parameter->type) : 0;
        if (!allele->source && parameter->type >= TYPE_ADDRESS && !parameter->optional)
            return false;
    }
    return true;
}

static void mend(struct place place) {
    for (place.position = 0; place.position < place.genome->count;)
        if (mend_gene(&place))
            place.position++;
        else
            genome_remove(place.genome, place.position);
}

static void mutate_once(struct place place) {
    static void (*const changes[])(struct place *) = {insert,       insert, insert, move_to_edge, move_to_edge,
                                                      move_to_edge, drop,   drop,   swap,         repeat};
    const struct fuzz_target *target = place.mutator->target;
    void (*change)(struct place *) = changes[random_below(place.random, COUNT_OF(changes))];
    if (!target->vmm_only && random_chance(place.random, 0.1))
        change = splice_generated;
    else if (!place.genome->count)
        change = insert;
    bool adds = change == insert || change == splice_generated;
    place.thread = target->threads > 1 ? (int)random_below(place.random, target->threads + 1) + PRELUDE : 0;
    place.position = adds && random_chance(place.random, 0.5)
                         ? place.genome->count
                         : (unsigned)random_below(place.random, place.genome->count);
    change(&place);
}

static bool is_last_output(const struct mutator *mutator, struct mutator_input input) {
    return input.length && input.length == mutator->output.length &&
           memcmp(input.bytes, mutator->output.bytes, input.length) == 0;
}

const struct text *mutator_mutate(struct mutator *mutator, struct mutator_input input,
                                  const struct mutator_input *partner, uint64_t seed, size_t limit) {
    struct random random = {seed};
    struct place place = {mutator, mutator->genome, &random};
    if (!is_last_output(mutator, input))
        read_input(mutator->genome, input);
    if (partner) {
        read_input(mutator->other, *partner);
        struct place at = {mutator, mutator->genome, &random,
                           (unsigned)random_below(&random, mutator->genome->count + 1),
                           (int)random_below(&random, mutator->target->threads)};
        splice(&at);
    }
    for (uint64_t count = partner ? 0 : 1 + random_below(&random, 3); count > 0; count--)
        mutate_once(place);
    mend(place);
    for (;; mutator->genome->count /= 2) {
        text_clear(&mutator->output);
        genome_print(mutator->genome, &mutator->output);
        if (mutator->output.length <= limit || !mutator->genome->count)
            break;
    }
    mutator->output.length = mutator->output.length <= limit ? mutator->output.length : limit;
    return &mutator->output;
}
