/* Gives a call's line its arguments, and guesses those that can't be seen. */
#include "lib/program/import/draft.h"

#include <string.h>

static int current_device(const struct draft_call *call) {
    return call->draft->threads.items[call->thread].device;
}

/* For what a trace hides in a structure. Returns false if there is nothing to go by. */
static bool guess_argument(const struct draft_call *call, enum parameter_id id, uint64_t *value) {
    if (id == ARG_PITCH || id == ARG_ROWS)
        return observed_get(call->observed, id == ARG_PITCH ? ARG_WIDTH : ARG_HEIGHT, 0, value);
    if (id == ARG_ACCESS || id == ARG_MODE)
        *value = id == ARG_ACCESS ? ACCESS_READ_WRITE : CAPTURE_RELAXED;
    else
        *value = (uint64_t)(parameter_get(id)->is_device ? current_device(call) : parameter_get(id)->fallback);
    return id == ARG_ACCESS || (parameter_get(id)->optional && parameter_get(id)->type < TYPE_ADDRESS);
}

/* Whether the application's function has no such argument. */
static bool is_left_out(const struct observed_call *observed, enum parameter_id id) {
    const struct vendor_call *form = observed_form(observed);
    if (!form || parameter_get(id)->is_indirect)
        return true;
    for (const enum parameter_id *each = form->left_out; *each; each++)
        if (*each == id)
            return true;
    return false;
}

/* Some parameters follow from what only the vendor's call has. */
static bool find_argument(const struct observed_call *observed, enum parameter_id id, unsigned item, uint64_t *value) {
    uint64_t block = 0;
    if (id == ARG_KIND && !item)
        return (*value = observed_value(observed, ARG_DIRECTION) == ANY_DIRECTION ||
                         observed_value(observed, ARG_HIP_DST_TYPE) == HIP_SIDE_UNIFIED);
    if (id == ARG_DESC && !item && observed_value(observed, id) && observed_get(observed, ARG_ITEM_COUNT, 0, value) &&
        !*value)
        return (*value = POINTER_EMPTY);
    if (id == ARG_GRID && observed_get(observed, ARG_WORK_ITEMS, item, value) &&
        observed_get(observed, ARG_BLOCK, item, &block) && block) {
        *value = ((uint32_t)*value + block - 1) / block;
        return true;
    }
    return observed_get(observed, id, item, value);
}

/* A flag that programs don't have would make a call that succeeded an invalid one. */
static uint64_t keep_known_flags(const struct draft_call *call, const struct parameter *parameter, uint64_t flags) {
    uint64_t known = 0;
    if (!parameter->is_flags || call->observed->status)
        return flags;
    for (const struct keyword *word = parameter->keywords; word->name; word++)
        known |= (uint64_t)word->value;
    call->draft->report->guesses[GUESS_FLAGS] += (flags & ~known) != 0;
    return flags & known;
}

/* An object that isn't found is null, and an address keeps its number. */
static struct value value_for(struct draft_call *call, enum parameter_id id, uint64_t number) {
    const struct parameter *parameter = parameter_get(id);
    if (!observed_has_keyword(parameter, number) && observed_succeeded(call->observed))
        call->refusal = "programs have no such value of an argument";
    if (parameter->type < TYPE_ADDRESS || !number || (parameter->type == TYPE_STREAM && number <= STREAM_PER_THREAD))
        return (struct value){(int64_t)keep_known_flags(call, parameter, number)};
    bool is_address = parameter->type == TYPE_ADDRESS;
    int thing = is_address ? addresses_find(call, id, number) : objects_find(call, id, number);
    return translate_name(thing, is_address ? number : 0);
}

static bool is_default(const struct parameter *parameter, const struct value *value) {
    return parameter->optional && !value->term_count && value->number == parameter->fallback;
}

static void translate_argument(struct draft_call *call, size_t index) {
    enum parameter_id id = operation_get(call->line.statement.op)->parameters[index];
    const struct parameter *parameter = parameter_get(id);
    struct value values[MAX_LIST];
    uint32_t count = 0;
    uint64_t number;
    while (count < (parameter->list ? MAX_LIST : 1) && find_argument(call->observed, id, count, &number))
        values[count++] = value_for(call, id, number);
    /* stand_ins.c gives a node the arguments of our code. */
    bool may_lack = parameter->optional || operation_get(call->line.statement.op)->work;
    if (!count && may_lack && (is_left_out(call->observed, id) || id == ARG_AFTER_NODE || id == ARG_ALSO))
        return;
    if (!count && !guess_argument(call, id, &number)) {
        call->refusal = NOT_SHOWN;
        return;
    }
    call->has_guess |= !count;
    if (!count)
        values[count++] = (struct value){(int64_t)number};
    while (parameter->is_extent && count > 1 && values[count - 1].number == 1)
        count--;
    if (count > 1 || !is_default(parameter, values))
        edit_set_argument(&call->draft->program, &call->line.statement, index, values, count);
}

/* In place of the dependencies that can't be named, a node gets those that were added to its graph last. */
static void guess_dependencies(struct draft_call *call) {
    struct draft *draft = call->draft;
    struct statement *statement = &call->line.statement;
    uint64_t count = observed_value(call->observed, ARG_DEPENDENCIES);
    int graph = things_named(draft, statement, ARG_GRAPH);
    int nodes[] = {things_named(draft, statement, ARG_AFTER_NODE), things_named(draft, statement, ARG_ALSO)};
    call->has_guess |= count > (operation_takes(statement->op, ARG_ALSO) ? OBSERVED_LIST : 1);
    for (size_t i = 0; i < count && i < COUNT_OF(nodes) && graph != NO_THING; i++) {
        call->has_guess |= nodes[i] == NO_THING;
        for (size_t back = 0; back < COUNT_OF(nodes) && nodes[i] == NO_THING; back++) {
            int last = thing_at(draft, graph)->last_nodes[back];
            nodes[i] = last == NO_THING || last == nodes[!i] || thing_at(draft, last)->died ? NO_THING : last;
        }
    }
    size_t first = nodes[0] == NO_THING;
    for (size_t i = first; i < COUNT_OF(nodes) && nodes[i] != NO_THING; i++)
        translate_set_argument(draft, statement, i == first ? ARG_AFTER_NODE : ARG_ALSO, translate_name(nodes[i], 0));
    for (size_t i = 0; first && operation_get(statement->op)->parameters[i]; i++)
        statement->arguments[i].count *= operation_get(statement->op)->parameters[i] != ARG_ALSO;
}

/* A pool that no call made is a device's own. A trace doesn't say whose, so it is the one that was last asked for. */
static void find_pool_device(struct draft_call *call) {
    struct draft *draft = call->draft;
    uint64_t pool = observed_value(call->observed, ARG_POOL);
    int device = draft->pool_device ? draft->pool_device - 1 : current_device(call);
    if (!pool || !is_left_out(call->observed, ARG_DEVICE) ||
        things_named(draft, &call->line.statement, ARG_POOL) != NO_THING)
        return;
    for (int i = 0; i < MAX_DEVICES; i++)
        device = draft->default_pools[i] == pool ? i : device;
    if (device)
        translate_set_argument(draft, &call->line.statement, ARG_DEVICE, (struct value){device});
}

static void translate_as(struct draft_call *call, enum operation_id op) {
    const struct vendor_call *form = observed_form(call->observed);
    struct statement *statement = &call->line.statement;
    *statement = (struct statement){op, .result = NO_NAME, .null_output = call->observed->null_output};
    call->refusal = NULL;
    if (form && strcmp(form->api, vendor_call_api(op, VENDOR_HIP)) != 0)
        statement->via = vendor_call_find_via(op, form->api);
    for (size_t i = 0; operation_get(op)->parameters[i] && !call->refusal; i++)
        translate_argument(call, i);
}

void arguments_translate(struct draft_call *call) {
    enum operation_id op = call->line.statement.op;
    translate_as(call, op);
    if (call->refusal && operation_get(op)->stand_in && observed_succeeded(call->observed)) {
        translate_as(call, operation_get(op)->stand_in);
        call->has_guess = true;
    }
    if (call->refusal)
        return;
    call->has_guess |= observed_value(call->observed, ARG_DEPENDENCIES) > OBSERVED_LIST;
    if (operation_takes(op, ARG_AFTER_NODE))
        guess_dependencies(call);
    if (operation_takes(op, ARG_POOL))
        find_pool_device(call);
    stand_ins_complete(call);
    call->draft->report->guesses[GUESS_STRUCTURE] += call->has_guess && !call->refusal;
}
