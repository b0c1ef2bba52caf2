/* A trace doesn't print the handle that hipMemCreate gives, nor a graph or a descriptor. So each such value is followed
 * from its first use to its end, and that life is then given to an earlier call that could have made it. */
#include "lib/program/import/draft.h"

#include <stdlib.h>

enum { FARTHEST_MAKER = 4096 }; /* in makers that have no result yet */

struct life {
    enum type type;
    uint64_t value;
    size_t first_use;
    uint64_t size; /* that it was mapped with, or 0 */
    unsigned references;
    size_t asked_at; /* for a pool: 1 + the latest call before its first use that asked for a device's; or 0 */
    bool is_exported, has_maker;
};

struct life_mapping {
    uint64_t address, size;
    size_t life;
};

struct inference {
    struct observed_process *process;
    ARRAY(struct life) lives;
    ARRAY(size_t) open; /* the lives that haven't ended */
    ARRAY(struct life_mapping) mappings;
    ARRAY(size_t) makers; /* the calls whose results weren't printed */
    size_t asked_at;      /* as in a life */
};

static struct life *start_life(struct inference *inference, enum type type, uint64_t value, size_t index) {
    *ARRAY_PUSH(inference->open) = inference->lives.count;
    struct life *life = ARRAY_PUSH(inference->lives);
    *life = (struct life){type, value, index, .references = 1, .asked_at = type == TYPE_POOL ? inference->asked_at : 0};
    return life;
}

static struct life *find_life(struct inference *inference, enum type type, uint64_t value, size_t index) {
    for (size_t i = inference->open.count; i-- > 0;) {
        struct life *life = &inference->lives.items[inference->open.items[i]];
        if (life->type == type && life->value == value)
            return life;
    }
    return start_life(inference, type, value, index);
}

static void drop_reference(struct inference *inference, struct life *life) {
    if (--life->references)
        return;
    for (size_t i = inference->open.count; i-- > 0;)
        if (&inference->lives.items[inference->open.items[i]] == life) {
            ARRAY_REMOVE(inference->open, i, 1);
            return;
        }
}

static void follow_argument(struct inference *inference, size_t index, enum parameter_id parameter) {
    const struct observed_call *call = &inference->process->calls.items[index];
    const struct operation *operation = operation_get(observed_operation(call));
    struct life *life = find_life(inference, parameter_get(parameter)->type, observed_value(call, parameter), index);
    if (call->status)
        return;
    life->is_exported |= operation->result == TYPE_DESCRIPTOR;
    if (operation->maps) {
        life->size = life->size > observed_value(call, ARG_SIZE) ? life->size : observed_value(call, ARG_SIZE);
        *ARRAY_PUSH(inference->mappings) = (struct life_mapping){
            observed_value(call, ARG_ADDR), observed_value(call, ARG_SIZE), (size_t)(life - inference->lives.items)};
    }
    life->references += parameter == ARG_USER_OBJECT && operation->changes == parameter && !operation->parameters[1];
    if (operation->destroys == parameter || (parameter == ARG_USER_OBJECT && observed_value(call, ARG_MOVE)))
        drop_reference(inference, life);
}

/* A call that gives a handle and makes none gives the one that is mapped at its address. */
static void follow_retain(struct inference *inference, struct observed_call *call) {
    for (size_t i = inference->mappings.count; i-- > 0;) {
        const struct life_mapping *mapping = &inference->mappings.items[i];
        struct life *life = &inference->lives.items[mapping->life];
        if (observed_value(call, ARG_ADDR) - mapping->address >= mapping->size)
            continue;
        observed_set(call, OBSERVED_OUTPUT, 0, life->value);
        if (!life->references++)
            *ARRAY_PUSH(inference->open) = mapping->life;
        return;
    }
}

static void follow_unmap(struct inference *inference, const struct observed_call *call) {
    for (size_t i = inference->mappings.count; i-- > 0;)
        if (inference->mappings.items[i].address - observed_value(call, ARG_ADDR) < observed_value(call, ARG_SIZE))
            ARRAY_REMOVE(inference->mappings, i, 1);
}

/* The others can end with no call that names them, so objects.c finds those by itself. */
static bool is_followed(enum type type) {
    return type > TYPE_ADDRESS && type != TYPE_DESCRIPTOR && type != TYPE_NODE && type != TYPE_FUNCTION &&
           type != TYPE_BINARY && type != TYPE_COMPILED;
}

static void follow_call(struct inference *inference, size_t index) {
    struct observed_call *call = &inference->process->calls.items[index];
    const struct operation *operation = operation_get(observed_operation(call));
    uint64_t result;
    for (const enum parameter_id *id = operation->parameters; *id; id++)
        if (is_followed(parameter_get(*id)->type) && observed_value(call, *id) > STREAM_PER_THREAD)
            follow_argument(inference, index, *id);
    if (!observed_succeeded(call))
        return;
    if (observed_gets_default_pool(call) || (operation->family == FAMILY_POOL && operation->result == TYPE_PROPERTIES))
        inference->asked_at = index + 1;
    if (operation->unmaps)
        follow_unmap(inference, call);
    if (!is_followed(operation->result))
        return;
    if (!operation->makes)
        follow_retain(inference, call);
    else if (observed_get(call, OBSERVED_OUTPUT, 0, &result))
        start_life(inference, operation->result, result, index)->has_maker = true;
    else
        *ARRAY_PUSH(inference->makers) = index;
}

/* A life with a size goes first to a maker of just that size, then to one with no size, and then to a larger one. */
enum fit { FITS_EXACTLY, HAS_NO_SIZE, IS_LARGE_ENOUGH, FITS };

static bool fits(const struct observed_call *maker, const struct life *life, enum fit fit) {
    uint64_t size = observed_value(maker, ARG_SIZE);
    if (operation_get(observed_operation(maker))->result != life->type)
        return false;
    if (fit == FITS_EXACTLY)
        return life->size && size == life->size;
    return fit == HAS_NO_SIZE ? life->size && !size : size >= life->size;
}

/* Two captures' graphs differ, as two new handles of one size don't. */
static void note_rivals(const struct inference *inference, size_t chosen, const struct life *life) {
    struct observed_call *calls = inference->process->calls.items;
    for (size_t i = chosen; life->type >= TYPE_GRAPH && i-- > 0 && chosen - i <= FARTHEST_MAKER;) {
        struct observed_call *rival = &calls[inference->makers.items[i]];
        if (operation_of(rival)->result != life->type)
            continue;
        calls[inference->makers.items[chosen]].is_unsure = true;
        if (rival->is_unsure)
            return;
        rival->is_unsure = true;
    }
}

/* It takes the latest maker that fits, which leaves the earlier ones to any other life. */
static void find_maker(struct inference *inference, struct life *life, enum fit fit, struct import_report *report) {
    struct observed_call *calls = inference->process->calls.items;
    size_t end = 0;
    for (size_t high = inference->makers.count; end < high;) {
        size_t middle = (end + high) / 2;
        if (inference->makers.items[middle] < life->first_use)
            end = middle + 1;
        else
            high = middle;
    }
    for (size_t i = end; i-- > 0 && end - i <= FARTHEST_MAKER;) {
        struct observed_call *maker = &calls[inference->makers.items[i]];
        if (maker->ended > calls[life->first_use].began || !fits(maker, life, fit))
            continue;
        if (life->references && inference->makers.items[i] < life->asked_at)
            return; /* it is more likely a device's own pool */
        note_rivals(inference, i, life);
        observed_set(maker, OBSERVED_OUTPUT, 0, life->value);
        if (life->is_exported && operation_takes(observed_operation(maker), ARG_SHAREABLE))
            observed_set(maker, ARG_SHAREABLE, 0, HANDLE_DESCRIPTOR);
        ARRAY_REMOVE(inference->makers, i, 1);
        life->has_maker = true;
        report->guesses[GUESS_RESULT]++;
        return;
    }
}

void handles_infer(struct observed_process *process, struct import_report *report) {
    struct inference inference = {process};
    for (size_t i = 0; i < process->calls.count; i++)
        follow_call(&inference, i);
    for (enum fit fit = 0; fit < FITS; fit++)
        ARRAY_EACH (life, inference.lives)
            if (!life->has_maker)
                find_maker(&inference, life, fit, report);
    ARRAY_FREE(inference.lives);
    ARRAY_FREE(inference.open);
    ARRAY_FREE(inference.mappings);
    ARRAY_FREE(inference.makers);
}
