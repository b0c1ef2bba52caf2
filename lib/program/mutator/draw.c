#include "lib/program/mutator/draw.h"

#include "lib/base/clock.h"
#include "lib/base/units.h"
#include "lib/program/vendor_call.h"

static bool chance(const struct mutation *mutation, double probability) {
    return random_chance(mutation->random, probability);
}

static int64_t below(const struct mutation *mutation, uint64_t limit) {
    return (int64_t)random_below(mutation->random, limit);
}

#define ONE_OF(mutation, choices) (choices)[below(mutation, COUNT_OF(choices))]

enum operation_id draw_operation(const struct mutation *mutation) {
    const struct mutator *mutator = mutation->mutator;
    enum operation_id ops[DRAW_CANDIDATES];
    size_t count = mutator->guide ? COUNT_OF(ops) : 1;
    for (size_t i = 0; i < count; i++)
        ops[i] = mutator->operations[below(mutation, mutator->operation_count)];
    return ops[mutator->guide ? guide_choose(mutator->guide, ops, count) : 0];
}

const char *draw_via(const struct mutation *mutation, enum operation_id op) {
    int version = mutation->mutator->version;
    return version ? vendor_call_pick_via(op, version, random_next(mutation->random)) : NULL;
}

/* Recent calls are likelier, so that an object's calls come together. */
static const struct statement *draw_earlier(const struct mutation *mutation,
                                            bool (*suits)(const struct statement *, int), int context) {
    const struct statement *picked = NULL;
    for (struct position at = mutation->at; parts_step_back(mutation->parts, &at);)
        if (suits(parts_call(mutation->parts, at), context)) {
            picked = parts_call(mutation->parts, at);
            if (chance(mutation, 0.55))
                break;
        }
    return picked;
}

static bool makes(const struct statement *call, int type) {
    return (int)operation_get(call->op)->result == type && !call->null_output;
}

static struct value result_of(const struct statement *call, unsigned char field) {
    return call ? (struct value){.term_count = 1, .terms = {{call->result, .field = field}}} : (struct value){0};
}

struct value draw_name(const struct mutation *mutation, enum type type) {
    return result_of(draw_earlier(mutation, makes, (int)type), 0);
}

/* Its place among the call's arguments, or -1 if it isn't given. */
static int index_of(const struct statement *call, enum parameter_id id) {
    for (int i = 0; operation_get(call->op)->parameters[i]; i++)
        if (operation_get(call->op)->parameters[i] == id && call->arguments[i].count)
            return i;
    return -1;
}

static bool has_range(const struct statement *call, int vmm_only) {
    return (!vmm_only || operation_get(call->op)->family == FAMILY_VMM) &&
           (makes(call, TYPE_ADDRESS) || (index_of(call, ARG_ADDR) == 0 && index_of(call, ARG_SIZE) >= 0));
}

/* The size that a call made its result with, or that it worked on. */
static struct value size_of(const struct mutation *mutation, const struct statement *call) {
    if (call && operation_get(call->op)->is_pitched)
        return result_of(call, 2);
    int size = call ? index_of(call, ARG_SIZE) : -1;
    return size < 0 ? (struct value){.grans = 1} : *edit_value(mutation->parts, call, (size_t)size);
}

static const struct statement *maker_of(const struct mutation *mutation, const struct value *value) {
    return value->term_count ? parts_maker(mutation->parts, mutation->at, value->terms[0].name) : NULL;
}

static int64_t draw_keyword(const struct mutation *mutation, const struct keyword *keywords) {
    size_t count = 0;
    while (keywords[count].name)
        count++;
    return keywords[below(mutation, count)].value;
}

static struct value draw_number(const struct mutation *mutation, enum parameter_id id, enum family family) {
    static const int64_t bytes[] = {1, 3, 8, 16, 64, 100, 256, 4096};
    const struct parameter *parameter = parameter_get(id);
    struct value value = {0};
    if (id == ARG_ACCESS && chance(mutation, 0.7))
        value.number = ACCESS_READ_WRITE;
    else if (parameter->keywords)
        value.number = draw_keyword(mutation, parameter->keywords);
    else if (id == ARG_SIZE && (family == FAMILY_VMM || chance(mutation, 0.6)))
        value.grans = 1 + below(mutation, 4);
    else if (id == ARG_PITCH || id == ARG_DST_PITCH || id == ARG_SRC_PITCH)
        value.number = 64 << below(mutation, 3);
    else if (id == ARG_ROWS || id == ARG_DST_ROWS || id == ARG_SRC_ROWS)
        value.number = 3 + below(mutation, 2);
    else if (id == ARG_HEIGHT || id == ARG_DEPTH)
        value.number = 1 + below(mutation, 3);
    else if (id == ARG_ELEMENTS || id == ARG_MASK)
        value.number = 1 + below(mutation, 255);
    else if (id == ARG_ALIGN)
        value.number = INT64_C(1) << below(mutation, 24);
    else if (parameter->type == TYPE_SIZE)
        value.number = bytes[below(mutation, id == ARG_WIDTH ? 5 : COUNT_OF(bytes))];
    else if (parameter->type == TYPE_DURATION)
        value.number = (int64_t)MICROSECOND << below(mutation, 8);
    else
        value.number = below(mutation, id == ARG_SEED || id == ARG_VALUE ? 256 : (uint64_t)mutation->mutator->devices);
    return value;
}

enum { DEEPEST_MAKER = 5 };

/* NOLINTBEGIN(misc-no-recursion): a maker needs objects of its own, to that depth */

static void draw_maker(struct mutation *mutation, enum type type, enum family family) {
    enum operation_id picked = OP_NONE;
    unsigned seen = 0;
    for (unsigned i = 0; i < mutation->mutator->operation_count; i++) {
        const struct operation *operation = operation_get(mutation->mutator->operations[i]);
        bool fits = type == TYPE_ADDRESS ? (operation->family == FAMILY_VMM) == (family == FAMILY_VMM) : true;
        bool from_nothing = parameter_get(operation->parameters[0])->type < TYPE_ADDRESS;
        bool is_simple =
            from_nothing || (type != TYPE_HANDLE && type != TYPE_GRAPH && type != TYPE_EVENT && type != TYPE_POOL &&
                             type != TYPE_ADDRESS && !operation_takes(mutation->mutator->operations[i], ARG_NODE));
        if (operation->result == type && fits && (is_simple || chance(mutation, 0.1)) && !below(mutation, ++seen))
            picked = mutation->mutator->operations[i];
    }
    if (!picked || parts_count(mutation->parts) + 1 >= MUTANT_CALLS || mutation->depth == DEEPEST_MAKER)
        return;
    mutation->depth++;
    draw_call(mutation, picked);
    mutation->depth--;
}

/* An address comes with the size that an earlier call gave it. */
static struct value draw_address(struct mutation *mutation, enum family family, struct value *size) {
    bool vmm_only = family == FAMILY_VMM && chance(mutation, 0.9);
    const struct statement *donor = chance(mutation, 0.9) ? draw_earlier(mutation, has_range, vmm_only) : NULL;
    if (!donor) {
        draw_maker(mutation, TYPE_ADDRESS, family);
        donor = draw_earlier(mutation, has_range, false);
    }
    *size = size_of(mutation, donor);
    return !donor || makes(donor, TYPE_ADDRESS) ? result_of(donor, 0) : *edit_value(mutation->parts, donor, 0);
}

static struct value draw_object(struct mutation *mutation, enum parameter_id id, enum family family) {
    enum type type = parameter_get(id)->type;
    if (id == ARG_STREAM && chance(mutation, 0.1))
        return (struct value){draw_keyword(mutation, parameter_get(id)->keywords)};
    if (!draw_name(mutation, type).term_count || chance(mutation, 0.15))
        draw_maker(mutation, type, family);
    return draw_name(mutation, type);
}

static bool is_left_out(const struct mutation *mutation, enum parameter_id id) {
    bool usual = id == ARG_STREAM || id == ARG_SEED || id == ARG_SHAREABLE || id == ARG_STREAM_FLAGS ||
                 id == ARG_AFTER_NODE || id == ARG_FUNCTION || id == ARG_IN_EXEC || id == ARG_THROUGH || id == ARG_PART;
    return parameter_get(id)->optional && (id == ARG_WAIT || !chance(mutation, usual ? 0.7 : 0.05));
}

/* A call that names a range and a handle mostly covers the latter. */
static void fit_to_handle(const struct mutation *mutation, struct statement *call) {
    int handle = index_of(call, ARG_HANDLE), size = index_of(call, ARG_SIZE);
    const struct statement *maker =
        handle < 0 ? NULL : maker_of(mutation, edit_value(mutation->parts, call, (size_t)handle));
    if (maker && size >= 0 && chance(mutation, 0.8))
        *edit_value(mutation->parts, call, (size_t)size) = size_of(mutation, maker);
}

void draw_call(struct mutation *mutation, enum operation_id op) {
    const struct operation *operation = operation_get(op);
    struct statement call = {op, .via = chance(mutation, 0.3) ? draw_via(mutation, op) : NULL};
    struct value value, size = {0};
    bool has_size = false;
    for (size_t i = 0; operation->parameters[i]; i++) {
        enum parameter_id id = operation->parameters[i];
        enum type type = parameter_get(id)->type;
        if (is_left_out(mutation, id))
            continue;
        if (type == TYPE_ADDRESS)
            value = draw_address(mutation, operation->family, &size);
        else if (type > TYPE_ADDRESS)
            value = draw_object(mutation, id, operation->family);
        else
            value = id == ARG_SIZE && has_size ? size : draw_number(mutation, id, operation->family);
        has_size |= type == TYPE_ADDRESS;
        edit_set_argument(mutation->parts, &call, i, &value, 1);
    }
    fit_to_handle(mutation, &call);
    parts_insert(mutation->parts, &mutation->at, call);
}

/* NOLINTEND(misc-no-recursion) */

/* By a byte, a page or a granule, either way. */
static struct value nudge(const struct mutation *mutation, struct value value) {
    static const int64_t steps[][2] = {{1, 0}, {-1, 0}, {4096, 0}, {0, 1}, {0, 1}, {0, -1}, {0, 2}};
    const int64_t *step = ONE_OF(mutation, steps);
    value.number = (int64_t)((uint64_t)value.number + (uint64_t)step[0]);
    value.grans = (int64_t)((uint64_t)value.grans + (uint64_t)step[1]);
    return value;
}

static struct value move_size(const struct mutation *mutation, struct value value) {
    static const struct value edges[] = {{0}, {1}, {.grans = 1}, {.grans = 2}, {2 * MIB}, {TIB}, {.grans = -1}};
    if (chance(mutation, 0.55))
        return nudge(mutation, value);
    return chance(mutation, 0.5) ? ONE_OF(mutation, edges)
                                 : size_of(mutation, draw_earlier(mutation, has_range, false));
}

static struct value move_address(const struct mutation *mutation, struct value value) {
    struct value size = size_of(mutation, maker_of(mutation, &value));
    if (chance(mutation, 0.5))
        return nudge(mutation, value);
    if (!chance(mutation, 0.3) || size.term_count)
        return chance(mutation, 0.9) ? draw_name(mutation, TYPE_ADDRESS) : (struct value){0};
    value.number = size.number;
    value.grans = size.grans;
    return value;
}

static struct value move_value(const struct mutation *mutation, enum parameter_id id, enum operation_id op,
                               struct value value) {
    static const int64_t edges[] = {0, 1, 2, 3, -1, 255, INT32_MAX};
    enum type type = parameter_get(id)->type;
    enum family family = operation_get(op)->family;
    struct value compared = {0};
    if (mutation->mutator->guide && type < TYPE_ADDRESS && type != TYPE_DURATION && chance(mutation, 0.3) &&
        guide_draw_value(mutation->mutator->guide, op, mutation->random, &compared.number))
        return compared;
    if (type == TYPE_SIZE)
        return move_size(mutation, value);
    if (type == TYPE_ADDRESS)
        return move_address(mutation, value);
    if (type > TYPE_ADDRESS)
        return chance(mutation, 0.7) ? draw_name(mutation, type) : (struct value){0};
    return type == TYPE_DURATION || chance(mutation, 0.5) ? draw_number(mutation, id, family)
                                                          : (struct value){ONE_OF(mutation, edges)};
}

/* The lists of one call are equally long. */
static void make_list(const struct mutation *mutation, struct statement *call, size_t index) {
    const struct operation *operation = operation_get(call->op);
    struct value values[MAX_LIST];
    uint32_t length = 2;
    for (size_t i = 0; operation->parameters[i]; i++)
        length = call->arguments[i].count > length ? call->arguments[i].count : length;
    for (uint32_t item = 0; item < length; item++)
        values[item] = !item && call->arguments[index].count
                           ? *edit_value(mutation->parts, call, index)
                           : draw_number(mutation, operation->parameters[index], operation->family);
    edit_set_argument(mutation->parts, call, index, values, length);
}

void draw_edge(const struct mutation *mutation) {
    struct statement *call = parts_call(mutation->parts, mutation->at);
    const struct operation *operation = operation_get(call->op);
    size_t count = 0;
    while (operation->parameters[count])
        count++;
    if (operation->result && chance(mutation, 0.15))
        call->null_output = !call->null_output;
    if (chance(mutation, 0.1))
        call->via = call->via ? NULL : draw_via(mutation, call->op);
    if (!count)
        return;
    /* The first arguments are those that every call has. */
    size_t index = (size_t)below(mutation, count > 2 && chance(mutation, 0.5) ? 2 : count);
    const struct parameter *parameter = parameter_get(operation->parameters[index]);
    bool is_given = call->arguments[index].count;
    if (parameter->optional && is_given && chance(mutation, 0.3)) {
        call->arguments[index].count = 0;
    } else if (parameter->list && chance(mutation, 0.3)) {
        make_list(mutation, call, index);
    } else {
        struct value value = move_value(mutation, operation->parameters[index], call->op,
                                        is_given ? *edit_value(mutation->parts, call, index) : (struct value){0});
        /* A runtime often has a short cut for equal arguments. */
        bool is_for_all = chance(mutation, 0.1);
        for (size_t i = 0; i < count; i++)
            if (i == index || (is_for_all && parameter_get(operation->parameters[i])->type == parameter->type &&
                               call->arguments[i].count))
                edit_set_argument(mutation->parts, call, i, &value, 1);
    }
}
