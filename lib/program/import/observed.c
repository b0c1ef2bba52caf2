#include "lib/program/import/observed.h"

const struct vendor_call *observed_form(const struct observed_call *call) {
    const struct vendor_calls *calls = vendor_calls_get(VENDOR_HIP);
    return call->form && call->form <= calls->list.count ? &calls->list.items[call->form - 1] : NULL;
}

enum operation_id observed_operation(const struct observed_call *call) {
    const struct vendor_call *form = observed_form(call);
    return form && call->step + 1U == form->invocations.count ? form->op : OP_NONE;
}

bool observed_get(const struct observed_call *call, unsigned key, unsigned item, uint64_t *value) {
    for (size_t i = 0; i < call->count && i < OBSERVED_VALUES; i++)
        if (call->values[i].key == key && call->values[i].item == item) {
            *value = call->values[i].value;
            return true;
        }
    return false;
}

uint64_t observed_value(const struct observed_call *call, unsigned key) {
    uint64_t value = 0;
    observed_get(call, key, 0, &value);
    return value;
}

void observed_set(struct observed_call *call, unsigned key, unsigned item, uint64_t value) {
    size_t i = 0;
    while (i < call->count && (call->values[i].key != key || call->values[i].item != item))
        i++;
    if (i >= OBSERVED_VALUES)
        return;
    call->values[i] = (struct observed_value){value, (uint16_t)key, (uint16_t)item};
    call->count += i == call->count;
}

bool observed_succeeded(const struct observed_call *call) {
    return call->ended && !call->status;
}

bool observed_is_lasting(const struct observed_call *call) {
    const struct operation *operation = operation_get(observed_operation(call));
    return operation->result >= TYPE_ADDRESS || operation->destroys || operation->changes == ARG_ADDR ||
           operation->begins_capture || operation->sets_peer_access || operation->restore;
}
