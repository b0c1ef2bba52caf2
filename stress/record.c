/* What the journal keeps of each call. */
#include "stress/worker.h"

static bool moves_data(const struct operation *operation) {
    return operation->family == FAMILY_COPY || (operation->family == FAMILY_KERNEL && !operation->loads_kernels) ||
           (operation->uses_nodes && operation->changes == ARG_EXEC);
}

static uint8_t number_form(const struct target *target, const struct call *call) {
    const struct vendor_call *form = call->via ? vendor_call_choose(call, target->vendor, target->version) : NULL;
    if (!form)
        return 0;
    const struct vendor_calls *calls = vendor_calls_get(target->vendor);
    return (uint8_t)(form - (calls->list.items + calls->first[call->op]) + 1);
}

struct journal_entry *record_call(struct thread *thread, const struct call *call) {
    const struct operation *operation = operation_get(call->op);
    const struct statement *statements = thread->base.cursor.section->statements.items;
    struct journal_entry entry = {
        .statement = call->origin == ORIGIN_PROGRAM ? (int32_t)(thread->base.statement - statements) : JOURNAL_DERIVED,
        .op = call->op,
        .rule = call->rule,
        .skip = call->skip,
        .form = number_form(&thread->worker->shm->config.target, call),
        .may_block = operation->family == FAMILY_CONTROL,
    };
    for (size_t i = 0; operation->parameters[i]; i++)
        entry.arguments[i] = call_value(call, operation->parameters[i]);
    struct journal *journal = thread->worker->journal;
    if (moves_data(operation) && !call->skip && journal->phase == PHASE_STARTUP)
        journal_set_phase(journal, PHASE_RUN);
    thread->journal->checks_skipped += call->skip && operation->checks;
    thread->journal->rules_reached[call->rule] |= !call->skip;
    ++*(call->skip ? &thread->journal->skipped[call->skip] : &thread->journal->calls[call->op]);
    return journal_begin(thread->journal, entry);
}

static void record_unmapping(struct journal *journal, const struct call *call, uint64_t now) {
    const struct object *reservation = call_object(call, ARG_ADDR);
    for (uint64_t done = 0; reservation && done < call_value(call, ARG_SIZE);) {
        uint64_t address = call_value(call, ARG_ADDR) + done;
        const struct mapping *mapping = object_mapping_at(reservation, address - reservation->value);
        if (!mapping)
            return;
        journal_end_range(journal, address, mapping->maker, call->op, now);
        done += mapping->size;
    }
}

void record_ranges(struct journal *journal, const struct call *call, uint64_t now) {
    const struct operation *operation = operation_get(call->op);
    const struct object *destroyed = call_object(call, operation->destroys);
    if (kind_get(operation->makes)->memory && call_made_size(call))
        journal_add_range(journal, call->result, call_made_size(call), call->op, now);
    else if (operation->maps)
        journal_add_range(journal, call_value(call, ARG_ADDR), call_value(call, ARG_SIZE), call->op, now);
    else if (operation->unmaps)
        record_unmapping(journal, call, now);
    else if (destroyed && object_has_address(destroyed))
        journal_end_range(journal, call_value(call, operation->destroys), destroyed->maker, call->op, now);
}

void record_holdings(struct journal *journal, const struct model *model, const struct call *call) {
    struct journal_reading *now = &journal->readings.now;
    atomic_store_explicit(&journal->device_bytes, model->device_bytes, memory_order_relaxed);
    atomic_store_explicit(&journal->shortage.is_allowed, model->allows_oom, memory_order_relaxed);
    now->reserved_bytes = model->reserved_bytes;
    now->mapped_bytes = model->mapped_bytes;
    if (call->made && call->made->kind == OBJECT_RESERVATION && call->made->size > now->largest_reservation)
        now->largest_reservation = call->made->size;
    if (call->op != OP_MEM_INFO || call->status)
        return;
    now->free_memory = call->fields[0];
    if (journal->readings.count < JOURNAL_READINGS)
        journal->readings.taken[journal->readings.count++] = *now;
}
