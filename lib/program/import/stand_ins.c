/* A program has only our kernels, host functions and variables, so these take the place of the application's. */
#include "lib/kernels/source.h"
#include "lib/program/import/draft.h"

#include <sys/param.h>

/* Each node has so many bytes of its thread's scratch memory. Our kernel writes the first, and may read the middle. */
enum { NODE_BYTES = 2 * KERNEL_MARK_SIZE };

/* No address is as low as the values of the things that are only ours. */
static uint64_t own_value(const struct draft_call *call) {
    return 1 + call->thread * MAX_DEVICES + (unsigned)call->draft->threads.items[call->thread].device % MAX_DEVICES;
}

/* Another thread's capture may forbid the call, and then doubts.c leaves it out. */
static int add_own(struct draft_call *call, enum operation_id op, int binary, uint64_t value) {
    struct draft_line *line =
        translate_add_line(call, op, binary == NO_THING ? ARG_NONE : ARG_BINARY, translate_name(binary, 0));
    line->comment = "ours";
    line->has_succeeded = line->is_unsure = true;
    if (binary != NO_THING)
        thing_at(call->draft, binary)->is_used = true;
    return things_add(call, (struct thing){.value = value, .is_made_up = true, .born = call->observed->began});
}

int stand_ins_make_code(struct draft_call *call, enum type type, uint64_t value) {
    enum operation_id registers = things_maker(OBJECT_BINARY, TYPE_NONE);
    if (type == TYPE_BINARY)
        return add_own(call, registers, NO_THING, value);
    int binary = objects_find_live(call->draft, TYPE_BINARY, own_value(call));
    if (binary == NO_THING)
        binary = add_own(call, registers, NO_THING, own_value(call));
    return add_own(call, things_maker(OBJECT_FUNCTION, TYPE_COMPILED), binary, value);
}

static void set(struct draft_call *call, enum parameter_id parameter, int thing, uint64_t number) {
    translate_set_argument(call->draft, &call->line.statement, parameter, translate_name(thing, number));
}

/* Returns how many different allocations the kernel is known to get. */
static size_t find_allocations(struct draft_call *call, struct value *found, size_t room) {
    size_t count = 0;
    uint64_t word;
    for (unsigned item = 0; count < room && observed_get(call->observed, OBSERVED_KERNEL_WORD, item, &word); item++) {
        int thing = addresses_find_for_kernel(call, item);
        size_t earlier = 0;
        while (earlier < count && found[earlier].terms[0].name != thing)
            earlier++;
        if (thing != NO_THING && earlier == count)
            found[count++] = translate_name(thing, word);
    }
    return count;
}

static void complete_launch(struct draft_call *call) {
    struct value found[ARG_ARG6 - ARG_ARG0 + 1];
    for (size_t i = 0, count = find_allocations(call, found, COUNT_OF(found)); i < count; i++)
        translate_set_argument(call->draft, &call->line.statement, ARG_ARG0 + i, found[i]);
    call->draft->report->guesses[GUESS_KERNEL]++;
}

/* The node's own bytes. No application's address is in this memory, so it isn't among the recent things. */
static struct value find_scratch(struct draft_call *call) {
    struct draft *draft = call->draft;
    struct draft_thread *thread = &draft->threads.items[call->thread];
    int node = things_named(draft, &call->line.statement, ARG_NODE);
    int numbered = node == NO_THING ? things_named(draft, &call->line.statement, ARG_GRAPH) : node;
    uint64_t offset = numbered == NO_THING ? 0 : (uint64_t)NODE_BYTES * thing_at(draft, numbered)->number;
    if (!thread->scratch) {
        thread->scratch = 1 + add_own(call, things_maker(OBJECT_PINNED_MEMORY, TYPE_NONE), NO_THING, 0);
        draft->memory.list.count--;
    }
    struct thing *scratch = thing_at(draft, thread->scratch - 1);
    scratch->size = MAX(scratch->size, offset + NODE_BYTES);
    return translate_name(thread->scratch - 1, offset);
}

/* A trace doesn't show which kernel it is, so there all are one. */
static void complete_kernel_node(struct draft_call *call) {
    uint64_t kernel = observed_named(call->observed, "kernel") ?: 1;
    int function = objects_find_live(call->draft, TYPE_FUNCTION, kernel);
    struct value to = find_scratch(call), from = to;
    from.number += NODE_BYTES / 2;
    find_allocations(call, &from, 1);
    translate_set_argument(call->draft, &call->line.statement, ARG_DST, to);
    translate_set_argument(call->draft, &call->line.statement, ARG_SRC, from);
    set(call, ARG_SIZE, NO_THING, 1);
    if (function == NO_THING)
        set(call, ARG_COMPILED, objects_find(call, ARG_COMPILED, kernel), 0);
    else
        set(call, ARG_FUNCTION, function, 0);
    call->draft->report->guesses[GUESS_KERNEL]++;
}

/* A range that fitted the application's variable must fit ours. */
static void fit_symbol(struct draft_call *call) {
    uint64_t size = observed_value(call->observed, ARG_SIZE), offset = observed_value(call->observed, ARG_OFFSET);
    if (call->observed->status || (size <= KERNEL_SYMBOL_SIZE && offset <= KERNEL_SYMBOL_SIZE - size))
        return;
    size = MIN(size, KERNEL_SYMBOL_SIZE);
    set(call, ARG_SIZE, NO_THING, size);
    set(call, ARG_OFFSET, NO_THING, MIN(offset, KERNEL_SYMBOL_SIZE - size));
    call->draft->report->guesses[GUESS_SYMBOL]++;
}

void stand_ins_complete(struct draft_call *call) {
    enum operation_id op = call->line.statement.op;
    const struct operation *operation = operation_get(op);
    bool is_kernel_node = operation->work && operation_takes(op, ARG_COMPILED);
    bool is_host_node = operation_get(operation->work)->calls_back && operation_takes(op, ARG_ADDR);
    if (operation_takes(op, ARG_ARG0))
        complete_launch(call);
    else if (is_kernel_node)
        complete_kernel_node(call);
    else if (is_host_node)
        translate_set_argument(call->draft, &call->line.statement, ARG_ADDR, find_scratch(call));
    else if (operation_takes(op, ARG_BINARY) && operation_takes(op, ARG_OFFSET))
        fit_symbol(call);
    call->draft->has_unsure_graph |= is_kernel_node || is_host_node;
}
