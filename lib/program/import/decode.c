#include "lib/program/import/decode.h"

#include <string.h>

void decode_worsen(struct decoding *decoding, enum decode_fit fit) {
    decoding->fit = fit > decoding->fit ? fit : decoding->fit;
}

/* An `int` leaves the top of its register undefined. Of two members for one address, a call may set either. */
static void take_argument(struct decoding *decoding, const struct expression *expression, unsigned item,
                          uint64_t value) {
    const struct parameter *parameter = parameter_get(expression->parameter);
    uint64_t earlier = 0;
    if (parameter->narrow || parameter->derive || expression->parameter == ARG_SHARED)
        value = (uint64_t)(int32_t)value;
    if (parameter->type == TYPE_ADDRESS && observed_get(decoding->call, expression->parameter, item, &earlier)) {
        decode_worsen(decoding, earlier && value && earlier != value ? DECODE_OTHER : DECODE_EXACT);
        value = value ?: earlier;
    }
    if (!observed_has_keyword(parameter, value))
        decode_worsen(decoding, parameter->derive && expression->member ? DECODE_OTHER : DECODE_ODD);
    observed_set(decoding->call, expression->parameter, item + expression->item,
                 parameter->is_byte ? value & 0xff : value);
}

static void take_output(struct decoding *decoding, const struct expression *expression, uint64_t value) {
    const struct vendor_temporary *temporary = observed_temporary(decoding->form, expression->output);
    if (temporary && temporary->given_by) {
        if (value || !expression->by_address)
            observed_set(decoding->call, OBSERVED_ASKED, expression->output, true);
    } else if (!expression->by_address) {
        observed_set(decoding->call, OBSERVED_OUTPUT, expression->output, value);
    } else if (!value && expression->output == decoding->form->null_output) {
        decoding->call->null_output = true;
        decode_worsen(decoding, DECODE_ODD);
    }
}

/* A string names something of the application's, for which ours stands. */
void decode_number(struct decoding *decoding, const struct expression *expression, unsigned item, uint64_t value) {
    if (expression->kind == EXPRESSION_CONSTANT && *expression->text != '"' &&
        (uint32_t)value != (uint32_t)expression->value)
        decode_worsen(decoding, DECODE_OTHER);
    else if (expression->kind == EXPRESSION_ARGUMENT)
        take_argument(decoding, expression, item, value);
    else if (expression->kind == EXPRESSION_OUTPUT)
        take_output(decoding, expression, value);
    if (expression->condition && expression->kind != EXPRESSION_ARRAY)
        observed_set(decoding->call, expression->condition, 0, value != 0);
}

void decode_unseen(struct decoding *decoding, const struct expression *structure) {
    ARRAY_EACH (member, structure->members)
        decode_worsen(decoding, member->kind == EXPRESSION_CONSTANT ? DECODE_UNSEEN : DECODE_EXACT);
}

static void start_call(struct observed_call *call, struct observed_step step) {
    call->form = step.form;
    call->step = step.step;
    call->count = 0;
    call->null_output = call->is_unsure = false;
    call->implied = OP_NONE;
}

static enum decode_fit try_form(struct observed_call *call, struct observed_step step, void (*read)(struct decoding *),
                                const void *source) {
    start_call(call, step);
    const struct vendor_call *form = observed_form(call);
    struct decoding decoding = {call, form, &form->invocations.items[step.step], source};
    if (form->form->when)
        observed_set(call, form->form->when, 0, form->form->is);
    read(&decoding);
    return decoding.fit;
}

/* If only a structure that can't be seen would tell two operations apart, the call is neither. */
void decode_call(struct observed_call *call, const struct observed_function *function, void (*read)(struct decoding *),
                 const void *source) {
    enum decode_fit best = DECODE_OTHER;
    enum operation_id chosen_op = OP_NONE;
    size_t chosen = 0, tried = 0;
    bool has_rival = false;
    memcpy(call->function, function->name, sizeof call->function);
    for (; tried < function->count && best != DECODE_EXACT; tried++) {
        enum decode_fit fit = try_form(call, function->candidates[tried], read, source);
        has_rival |= fit == DECODE_UNSEEN && best == DECODE_UNSEEN && observed_operation(call) != chosen_op;
        if (fit >= best)
            continue;
        best = fit;
        chosen = tried;
        chosen_op = observed_operation(call);
    }
    if (best == DECODE_OTHER || (best == DECODE_UNSEEN && has_rival))
        start_call(call, (struct observed_step){0});
    else if (chosen + 1 != tried)
        try_form(call, function->candidates[chosen], read, source);
    call->fit = best == DECODE_UNSEEN ? OBSERVED_UNSEEN : function->count ? OBSERVED_KNOWN : OBSERVED_UNKNOWN;
    if (function->is_per_thread && operation_takes(observed_operation(call), ARG_STREAM) &&
        observed_value(call, ARG_STREAM) <= STREAM_LEGACY)
        observed_set(call, ARG_STREAM, 0, STREAM_PER_THREAD);
}
