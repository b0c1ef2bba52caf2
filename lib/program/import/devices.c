#include "lib/program/import/draft.h"

#include <stdlib.h>

static bool names_device(const struct observed_value *value) {
    return value->key < ARG_COUNT && parameter_get(value->key)->is_device && value->value < MAX_DEVICES;
}

/* Returns a bit for each device that a call does more with than ask about. A thread starts on device 0. */
static uint64_t find_used(const struct observed_process *process) {
    ARRAY(uint64_t) moved = {0}; /* the threads that have chosen a device */
    uint64_t used = 0;
    ARRAY_EACH (call, process->calls) {
        const struct operation *operation = operation_get(observed_operation(call));
        size_t thread = 0;
        while (thread < moved.count && moved.items[thread] != call->thread)
            thread++;
        if (call->status || operation->family == FAMILY_CONTROL ||
            (operation->family == FAMILY_DEVICE && !operation->makes &&
             (operation->result || operation->safety == SAFE_IN_CAPTURE)))
            continue;
        for (size_t i = 0; i < call->count; i++)
            used |= names_device(&call->values[i]) ? UINT64_C(1) << call->values[i].value : 0;
        if (thread == moved.count && observed_operation(call) == OP_SET_DEVICE)
            *ARRAY_PUSH(moved) = call->thread;
        else if (thread == moved.count && operation->family != FAMILY_DEVICE)
            used |= 1;
    }
    ARRAY_FREE(moved);
    return used;
}

void devices_renumber(struct observed_process *process, struct import_report *report) {
    uint64_t used = find_used(process), numbers[MAX_DEVICES];
    uint64_t next_used = 0, next_other = (uint64_t)__builtin_popcountll(used);
    for (int device = 0; device < MAX_DEVICES; device++)
        numbers[device] = used >> device & 1 ? next_used++ : next_other++;
    ARRAY_EACH (call, process->calls) {
        bool is_changed = false;
        for (size_t i = 0; i < call->count; i++)
            if (names_device(&call->values[i])) {
                is_changed |= numbers[call->values[i].value] != call->values[i].value;
                call->values[i].value = numbers[call->values[i].value];
            }
        report->guesses[GUESS_DEVICES] += is_changed;
    }
}
