#include "lib/program/import/observed.h"

#include <string.h>

const struct vendor_call *observed_form(const struct observed_call *call) {
    const struct vendor_calls *calls = vendor_calls_get(VENDOR_HIP);
    return call->form && call->form <= calls->list.count ? &calls->list.items[call->form - 1] : NULL;
}

bool observed_is_hips(const struct invocation *invocation) {
    return *invocation->symbol && !invocation->is_helper;
}

const struct invocation *observed_last_step(const struct vendor_call *form) {
    for (size_t i = form->invocations.count; i-- > 0;)
        if (observed_is_hips(&form->invocations.items[i]))
            return &form->invocations.items[i];
    return NULL;
}

enum operation_id observed_operation(const struct observed_call *call) {
    const struct vendor_call *form = observed_form(call);
    if (!form)
        return call->implied;
    const struct invocation *last = observed_last_step(form);
    return last && last - form->invocations.items == call->step ? form->op : OP_NONE;
}

const struct vendor_temporary *observed_temporary(const struct vendor_call *form, unsigned output) {
    return form && output >= FIRST_TEMPORARY && output < MAX_OUTPUTS ? form->temporaries[output - FIRST_TEMPORARY]
                                                                     : NULL;
}

uint64_t observed_named(const struct observed_call *call, const char *temporary) {
    uint64_t value = 0;
    for (unsigned output = FIRST_TEMPORARY; observed_temporary(observed_form(call), output); output++)
        if (strcmp(observed_temporary(observed_form(call), output)->name, temporary) == 0)
            observed_get(call, OBSERVED_OUTPUT, output, &value);
    return value;
}

bool observed_has_keyword(const struct parameter *parameter, uint64_t value) {
    const struct keyword *word = parameter->keywords;
    if (!word || !word->c_names[VENDOR_HIP] || parameter->type != TYPE_NUMBER || parameter->is_flags ||
        parameter->is_indirect)
        return true;
    while (word->name && (uint64_t)word->value != value)
        word++;
    return word->name;
}

bool observed_gets_default_pool(const struct observed_call *call) {
    return observed_form(call) && !observed_operation(call) && operation_takes(observed_form(call)->op, ARG_POOL);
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
    return operation->result >= TYPE_ADDRESS || operation->destroys || operation->maps || operation->unmaps ||
           (operation->changes == ARG_ADDR && !operation->reads) || operation->changes == ARG_GRAPH ||
           operation->changes == ARG_USER_OBJECT || operation->resets || operation->begins_capture ||
           operation->sets_peer_access || operation->restore;
}
