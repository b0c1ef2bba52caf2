#include "lib/program/mutator/draw.h"

#include "lib/base/clock.h"
#include "lib/base/units.h"

static bool chance(const struct place *place, double probability) {
    return random_chance(place->random, probability);
}

static int64_t below(const struct place *place, uint64_t limit) {
    return (int64_t)random_below(place->random, limit);
}

#define ONE_OF(place, choices) (choices)[below(place, COUNT_OF(choices))]

enum operation_id draw_operation(const struct place *place) {
    return place->mutator->operations[below(place, place->mutator->operation_count)];
}

/* Recent calls are likelier, so that an object's calls come together. */
static const struct gene *draw_earlier(const struct place *place, bool (*suits)(const struct gene *, int),
                                       int context) {
    const struct gene *picked = NULL;
    for (int i = (int)place->position - 1; i >= 0; i--)
        if (genome_can_use(place->genome, place->position, place->thread, i) &&
            suits(&place->genome->genes[i], context)) {
            picked = &place->genome->genes[i];
            if (chance(place, 0.55))
                break;
        }
    return picked;
}

static bool makes(const struct gene *gene, int type) {
    return (int)operation_get(gene->op)->result == type && !gene->null_output;
}

uint32_t draw_source(const struct place *place, enum type type) {
    const struct gene *source = draw_earlier(place, makes, (int)type);
    return source ? source->id : 0;
}

static bool has_range(const struct gene *gene, int vmm_only) {
    const struct operation *operation = operation_get(gene->op);
    return (!vmm_only || operation->family == FAMILY_VMM) &&
           (makes(gene, TYPE_ADDRESS) || (operation->parameters[0] == ARG_ADDR && gene_argument(gene, ARG_SIZE)));
}

/* The size that a call made its result with, or that it worked on. */
static struct allele size_of(const struct gene *gene) {
    const struct allele *size = gene ? gene_argument(gene, ARG_SIZE) : NULL;
    if (gene && operation_get(gene->op)->is_pitched)
        return (struct allele){true, 2, gene->id};
    return size ? *size : (struct allele){true, .grans = 1};
}

static const struct gene *source_of(const struct place *place, const struct allele *allele) {
    int index = allele && allele->source ? genome_find(place->genome, allele->source) : -1;
    return index < 0 ? NULL : &place->genome->genes[index];
}

static int64_t draw_keyword(const struct place *place, const struct keyword *keywords) {
    size_t count = 0;
    while (keywords[count].name)
        count++;
    return keywords[below(place, count)].value;
}

static struct allele draw_number(const struct place *place, enum parameter_id id, enum family family) {
    static const int64_t bytes[] = {1, 3, 8, 16, 64, 100, 256, 4096};
    const struct parameter *parameter = parameter_get(id);
    struct allele allele = {true};
    if (id == ARG_ACCESS && chance(place, 0.7))
        allele.number = ACCESS_READ_WRITE;
    else if (parameter->keywords)
        allele.number = draw_keyword(place, parameter->keywords);
    else if (id == ARG_SIZE && (family == FAMILY_VMM || chance(place, 0.6)))
        allele.grans = 1 + below(place, 4);
    else if (id == ARG_PITCH || id == ARG_DST_PITCH || id == ARG_SRC_PITCH)
        allele.number = 64 << below(place, 3);
    else if (id == ARG_ROWS || id == ARG_DST_ROWS || id == ARG_SRC_ROWS)
        allele.number = 3 + below(place, 2);
    else if (id == ARG_HEIGHT || id == ARG_DEPTH)
        allele.number = 1 + below(place, 3);
    else if (id == ARG_ALIGN)
        allele.number = INT64_C(1) << below(place, 24);
    else if (parameter->type == TYPE_SIZE)
        allele.number = bytes[below(place, id == ARG_WIDTH ? 5 : COUNT_OF(bytes))];
    else if (parameter->type == TYPE_DURATION)
        allele.number = (int64_t)MICROSECOND << below(place, 8);
    else
        allele.number = below(place, id == ARG_SEED || id == ARG_VALUE ? 256 : (uint64_t)place->mutator->devices);
    return allele;
}

/* NOLINTBEGIN(misc-no-recursion): each step needs a simpler object, and a full genome ends it in any case */
static void draw_maker(struct place *place, enum type type, enum family family) {
    enum operation_id picked = OP_NONE;
    unsigned seen = 0;
    for (unsigned i = 0; i < place->mutator->operation_count; i++) {
        const struct operation *operation = operation_get(place->mutator->operations[i]);
        bool fits = type == TYPE_ADDRESS ? (operation->family == FAMILY_VMM) == (family == FAMILY_VMM) : true;
        bool from_nothing = parameter_get(operation->parameters[0])->type < TYPE_ADDRESS;
        if (operation->result == type && fits && (from_nothing || type != TYPE_HANDLE) && !below(place, ++seen))
            picked = place->mutator->operations[i];
    }
    if (picked && place->genome->count + 1 < MAX_GENES)
        draw_call(place, picked);
}

/* An address comes with the size that an earlier call gave it. */
static struct allele draw_address(struct place *place, enum family family, struct allele *size) {
    bool vmm_only = family == FAMILY_VMM && chance(place, 0.9);
    const struct gene *donor = chance(place, 0.9) ? draw_earlier(place, has_range, vmm_only) : NULL;
    if (!donor) {
        draw_maker(place, TYPE_ADDRESS, family);
        donor = draw_earlier(place, has_range, false);
    }
    *size = size_of(donor);
    if (!donor)
        return (struct allele){true};
    return makes(donor, TYPE_ADDRESS) ? (struct allele){true, .source = donor->id} : donor->arguments[0];
}

static struct allele draw_object(struct place *place, enum parameter_id id, enum family family) {
    enum type type = parameter_get(id)->type;
    if (id == ARG_STREAM && chance(place, 0.1))
        return (struct allele){true, .number = draw_keyword(place, parameter_get(id)->keywords)};
    if (!draw_source(place, type) || chance(place, 0.15))
        draw_maker(place, type, family);
    return (struct allele){true, .source = draw_source(place, type)};
}

static bool is_left_out(const struct place *place, enum parameter_id id) {
    bool usual = id == ARG_STREAM || id == ARG_SEED || id == ARG_SHAREABLE || id == ARG_STREAM_FLAGS;
    return parameter_get(id)->optional && (id == ARG_WAIT || !chance(place, usual ? 0.7 : 0.05));
}

void draw_call(struct place *place, enum operation_id op) {
    const struct operation *operation = operation_get(op);
    struct gene gene = {op, .thread = place->thread};
    struct allele size = {0};
    for (size_t i = 0; operation->parameters[i]; i++) {
        enum parameter_id id = operation->parameters[i];
        enum type type = parameter_get(id)->type;
        if (is_left_out(place, id))
            continue;
        gene.arguments[i] = type == TYPE_ADDRESS           ? draw_address(place, operation->family, &size)
                            : type > TYPE_ADDRESS          ? draw_object(place, id, operation->family)
                            : id == ARG_SIZE && size.given ? size
                                                           : draw_number(place, id, operation->family);
    }
    /* A call that names a range and a handle mostly covers the latter. */
    const struct gene *handle = source_of(place, gene_argument(&gene, ARG_HANDLE));
    if (handle && gene_argument(&gene, ARG_SIZE) && chance(place, 0.8))
        *gene_argument(&gene, ARG_SIZE) = size_of(handle);
    place->position += genome_insert(place->genome, place->position, &gene);
}
/* NOLINTEND(misc-no-recursion) */

/* By a byte, a page or a granule, either way. */
static void nudge(const struct place *place, struct allele *allele) {
    static const int64_t steps[][2] = {{1, 0}, {-1, 0}, {4096, 0}, {0, 1}, {0, 1}, {0, -1}, {0, 2}};
    const int64_t *step = ONE_OF(place, steps);
    allele->number = (int64_t)((uint64_t)allele->number + (uint64_t)step[0]);
    allele->grans = (int64_t)((uint64_t)allele->grans + (uint64_t)step[1]);
}

static void move_size(const struct place *place, struct allele *allele) {
    static const struct allele edges[] = {{true},
                                          {true, .number = 1},
                                          {true, .grans = 1},
                                          {true, .grans = 2},
                                          {true, .number = 2 * MIB},
                                          {true, .number = TIB},
                                          {true, .grans = -1}};
    if (chance(place, 0.55))
        nudge(place, allele);
    else
        *allele = chance(place, 0.5) ? ONE_OF(place, edges) : size_of(draw_earlier(place, has_range, false));
}

static void move_address(const struct place *place, struct allele *allele) {
    struct allele size = size_of(source_of(place, allele));
    if (chance(place, 0.5))
        nudge(place, allele);
    else if (chance(place, 0.3) && !size.source)
        *allele = (struct allele){true, .source = allele->source, .number = size.number, .grans = size.grans};
    else
        *allele = (struct allele){true, .source = chance(place, 0.9) ? draw_source(place, TYPE_ADDRESS) : 0};
}

static void move_number(const struct place *place, enum parameter_id id, struct allele *allele, enum family family) {
    static const int64_t edges[] = {0, 1, 2, 3, -1, 255, INT32_MAX};
    const struct parameter *parameter = parameter_get(id);
    if (parameter->list && chance(place, 0.3)) {
        *allele = allele->given ? *allele : draw_number(place, id, family);
        allele->has_second = true;
        allele->second = (int32_t)draw_number(place, id, family).number;
    } else if (parameter->type == TYPE_DURATION || chance(place, 0.5)) {
        *allele = draw_number(place, id, family);
    } else {
        *allele = (struct allele){true, .number = ONE_OF(place, edges)};
    }
}

void draw_edge(const struct place *place) {
    struct gene *gene = &place->genome->genes[place->position];
    const struct operation *operation = operation_get(gene->op);
    size_t count = 0;
    while (operation->parameters[count])
        count++;
    if (operation->result && chance(place, 0.05))
        gene->null_output = !gene->null_output;
    if (!count)
        return;
    /* The first arguments are those that every call has. */
    size_t index = (size_t)below(place, count > 2 && chance(place, 0.5) ? 2 : count);
    const struct parameter *parameter = parameter_get(operation->parameters[index]);
    struct allele *allele = &gene->arguments[index];
    if (parameter->optional && allele->given && chance(place, 0.3)) {
        *allele = (struct allele){0};
        return;
    }
    if (parameter->type == TYPE_SIZE)
        move_size(place, allele);
    else if (parameter->type == TYPE_ADDRESS)
        move_address(place, allele);
    else if (parameter->type > TYPE_ADDRESS)
        *allele = (struct allele){true, .source = chance(place, 0.85) ? draw_source(place, parameter->type) : 0};
    else
        move_number(place, operation->parameters[index], allele, operation->family);
    allele->given = true;
}
