/* Some lines of a program make several calls of HIP's, and some calls of HIP's need several lines. */
#include "lib/program/import/draft.h"

#include <stdlib.h>
#include <string.h>

enum { FARTHEST_STEP = 1024 }; /* in the calls of other threads */

struct added_calls {
    ARRAY(struct observed_call) list;
};

struct observed_call steps_imply(enum operation_id op, const struct observed_call *after) {
    uint64_t time = after->ended + 1;
    struct observed_call call = {after->thread, time, time, .implied = (uint16_t)op};
    memcpy(call.function, after->function, sizeof call.function);
    return call;
}

static int by_beginning(const void *left, const void *right) {
    const struct observed_call *one = *(const struct observed_call *const *)left;
    const struct observed_call *other = *(const struct observed_call *const *)right;
    return one->began != other->began ? (one->began > other->began) - (one->began < other->began)
                                      : (one > other) - (one < other);
}

void steps_insert(struct observed_process *process, const struct observed_call *calls, size_t count) {
    if (!count)
        return;
    const struct observed_call **sorted = (const struct observed_call **)memory_new(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = &calls[i];
    qsort((void *)sorted, count, sizeof *sorted, by_beginning);
    size_t own = process->calls.count;
    process->calls.capacity = process->calls.count += count;
    struct observed_call *all = process->calls.items =
        memory_resize(process->calls.items, process->calls.count * sizeof *all);
    while (count)
        if (own && all[own - 1].began >= sorted[count - 1]->began) {
            own--;
            all[own + count] = all[own];
        } else {
            count--;
            all[own + count] = *sorted[count];
        }
    free((void *)sorted);
}

/* Joining */

/* Null if the thread has none that is near. */
static struct observed_call *call_before(const struct observed_process *process, struct observed_call *call) {
    for (struct observed_call *earlier = call; earlier > process->calls.items && call - earlier < FARTHEST_STEP;)
        if ((--earlier)->thread == call->thread)
            return earlier;
    return NULL;
}

static bool may_be_step(const struct observed_call *earlier, const struct invocation *step,
                        const struct observed_call *last) {
    if (!earlier || !observed_succeeded(earlier) || strcmp(earlier->function, step->symbol) != 0 ||
        operation_of(earlier)->result >= TYPE_ADDRESS || observed_gets_default_pool(earlier))
        return false;
    for (size_t i = 0; i < earlier->count; i++) {
        struct observed_value value = earlier->values[i];
        uint64_t own;
        if (value.key < ARG_COUNT && observed_get(last, value.key, value.item, &own) && own != value.value)
            return false;
    }
    return true;
}

static void take_arguments(struct observed_call *last, const struct observed_call *step) {
    for (size_t i = 0; i < step->count; i++)
        if (step->values[i].key < ARG_COUNT)
            observed_set(last, step->values[i].key, step->values[i].item, step->values[i].value);
}

enum part { PART_ALONE, PART_EARLIER, PART_LAST };

/* A step between the first and the last may be made any number of times, as hipSetupArgument is. */
static void join_steps(struct observed_process *process, struct observed_call *last, enum part *parts) {
    const struct invocation *steps = observed_form(last)->invocations.items;
    struct observed_call *earlier = NULL;
    size_t first = 0;
    while (!observed_is_hips(&steps[first]))
        first++;
    if (first < last->step)
        earlier = call_before(process, last);
    for (size_t step = last->step; step-- > first;)
        while (may_be_step(earlier, &steps[step], last) && parts[earlier - process->calls.items] == PART_ALONE) {
            take_arguments(last, earlier);
            parts[earlier - process->calls.items] = PART_EARLIER;
            parts[last - process->calls.items] = PART_LAST;
            earlier = step == first ? NULL : call_before(process, earlier);
        }
}

static void join_all(struct observed_process *process) {
    enum part *parts = memory_new(process->calls.count, sizeof *parts);
    size_t kept = 0;
    ARRAY_EACH (call, process->calls)
        if (observed_operation(call))
            join_steps(process, call, parts);
    for (size_t i = 0; i < process->calls.count; i++)
        if (parts[i] != PART_EARLIER)
            process->calls.items[kept++] = process->calls.items[i];
    process->calls.count = kept;
    free(parts);
}

/* Splitting */

/* A trace shows no value, so there the object is left for a later use to name. Only an open capture has any. */
static void add_objects(struct added_calls *added, const struct observed_call *call, bool may_be_capturing) {
    const struct vendor_temporary *temporary;
    for (unsigned output = FIRST_TEMPORARY; (temporary = observed_temporary(observed_form(call), output)); output++) {
        uint64_t value;
        if (!observed_get(call, OBSERVED_ASKED, output, &value) ||
            (operation_takes(temporary->given_by, ARG_STREAM) && !may_be_capturing) ||
            (temporary->length && observed_named(call, temporary->length) != 1))
            continue;
        struct observed_call giver = steps_imply(temporary->given_by, call);
        enum parameter_id subject = operation_of(&giver)->parameters[0];
        observed_set(&giver, subject, 0, observed_value(call, subject == ARG_STREAM ? subject : OBSERVED_OUTPUT));
        if (observed_get(call, OBSERVED_OUTPUT, output, &value))
            observed_set(&giver, OBSERVED_OUTPUT, 0, value);
        if (value)
            *ARRAY_PUSH(added->list) = giver;
    }
}

static void add_events(struct added_calls *added, const struct observed_call *call) {
    const struct vendor_temporary *temporary;
    for (unsigned output = FIRST_TEMPORARY; (temporary = observed_temporary(observed_form(call), output)); output++) {
        if (!temporary->recorded_by || !observed_named(call, temporary->name))
            continue;
        struct observed_call *record = ARRAY_PUSH(added->list);
        *record = steps_imply(temporary->recorded_by, call);
        if (temporary->is_before)
            record->began = record->ended = call->began;
        observed_set(record, ARG_EVENT, 0, observed_named(call, temporary->name));
        observed_set(record, ARG_STREAM, 0, observed_value(call, ARG_STREAM));
    }
}

static enum operation_id edge_adder(void) {
    enum operation_id op = OP_COUNT - 1;
    while (op && !operation_get(op)->adds_edge)
        op--;
    return op;
}

/* A line names at most two dependencies of a new node. */
static void add_edges(struct added_calls *added, const struct observed_call *call) {
    uint64_t from;
    for (unsigned item = 1; observed_get(call, ARG_ALSO, item, &from); item++) {
        struct observed_call *edge = ARRAY_PUSH(added->list);
        *edge = steps_imply(edge_adder(), call);
        observed_set(edge, ARG_GRAPH, 0, observed_value(call, ARG_GRAPH));
        observed_set(edge, ARG_FROM_NODE, 0, from);
        observed_set(edge, ARG_TO_NODE, 0, observed_value(call, OBSERVED_OUTPUT));
    }
}

/* A call with a list of edges or of nodes is made again for each item after the first, on the same objects. */
static void add_items(struct added_calls *added, const struct observed_call *call) {
    uint64_t value;
    for (unsigned item = 1;
         observed_get(call, ARG_FROM_NODE, item, &value) || observed_get(call, ARG_NODE, item, &value); item++) {
        struct observed_call *again = ARRAY_PUSH(added->list);
        *again = steps_imply(observed_operation(call), call);
        for (const enum parameter_id *id = operation_of(call)->parameters; *id; id++)
            if (parameter_get(*id)->type > TYPE_ADDRESS &&
                observed_get(call, *id, parameter_get(*id)->type == TYPE_NODE ? item : 0, &value))
                observed_set(again, *id, 0, value);
    }
}

void steps_settle(struct observed_process *process) {
    struct added_calls added = {0};
    size_t captures = 0;
    join_all(process);
    ARRAY_EACH (call, process->calls) {
        captures -= operation_of(call)->ends_capture && captures;
        if (!observed_succeeded(call) || !observed_operation(call))
            continue;
        captures += operation_of(call)->begins_capture;
        add_objects(&added, call, captures > 0);
        add_events(&added, call);
        add_edges(&added, call);
        add_items(&added, call);
    }
    steps_insert(process, added.list.items, added.list.count);
    ARRAY_FREE(added.list);
}
