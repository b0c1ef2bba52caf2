/* Finds the forms by which a function's call may be read. */
#include "lib/base/text.h"
#include "lib/program/import/observed.h"

#include <string.h>

#define PER_THREAD_SUFFIX "_spt"

static const struct vendor_call *form_of(struct observed_step step) {
    return &vendor_calls_get(VENDOR_HIP)->list.items[step.form - 1];
}

static bool is_named(const struct invocation *invocation, const char *name, size_t length) {
    return strncmp(invocation->symbol, name, length) == 0 && !invocation->symbol[length];
}

static unsigned count_constants(const struct invocation *invocation) {
    unsigned count = 0;
    for (size_t i = 0; invocation && i < invocation->arguments.count; i++) {
        const struct expression *argument = &invocation->arguments.items[i];
        count += argument->kind == EXPRESSION_CONSTANT;
        ARRAY_EACH (member, argument->members)
            count += member->kind == EXPRESSION_CONSTANT;
    }
    return count;
}

/* A form that is only read is there to say more than the others, so it comes first. Next comes one that needs no other
 * function of HIP's, and then the one that asks most of the arguments. */
static unsigned rank_of(struct observed_step step) {
    const struct vendor_call *form = form_of(step);
    const struct invocation *own = &form->invocations.items[step.step];
    bool is_alone = true;
    ARRAY_EACH (other, form->invocations)
        is_alone &= !observed_is_hips(other) || strcmp(other->symbol, own->symbol) == 0;
    return (unsigned)form->form->only_read << 9 | (unsigned)is_alone << 8 | count_constants(own);
}

static void add_candidate(struct observed_function *function, struct observed_step step) {
    size_t at = 0;
    while (at < function->count && rank_of(function->candidates[at]) >= rank_of(step))
        at++;
    if (at == OBSERVED_CANDIDATES)
        return;
    function->count += function->count < OBSERVED_CANDIDATES;
    memmove(&function->candidates[at + 1], &function->candidates[at], (function->count - 1 - at) * sizeof step);
    function->candidates[at] = step;
}

/* What an operation's READ forms refuse, its other forms must not take. */
static bool is_read_otherwise(const struct observed_function *function, enum operation_id op) {
    for (size_t i = 0; i < function->count; i++)
        if (form_of(function->candidates[i])->op == op && form_of(function->candidates[i])->form->only_read)
            return true;
    return false;
}

static void add_last_steps(struct observed_function *function, size_t length, bool only_read) {
    const struct vendor_calls *calls = vendor_calls_get(VENDOR_HIP);
    ARRAY_EACH (form, calls->list) {
        const struct invocation *last = observed_last_step(form);
        if (last && form->form->only_read == only_read && is_named(last, function->name, length) &&
            (only_read || !is_read_otherwise(function, form->op)))
            add_candidate(function, (struct observed_step){(uint16_t)(form - calls->list.items + 1),
                                                           (uint8_t)(last - form->invocations.items)});
    }
}

static void add_earlier_step(struct observed_function *function, size_t length) {
    const struct vendor_calls *calls = vendor_calls_get(VENDOR_HIP);
    ARRAY_EACH (form, calls->list)
        ARRAY_EACH (invocation, form->invocations)
            if (is_named(invocation, function->name, length) && (!function->count || form->form->only_read)) {
                function->count = 1;
                function->candidates[0] = (struct observed_step){(uint16_t)(form - calls->list.items + 1),
                                                                 (uint8_t)(invocation - form->invocations.items)};
            }
}

bool observed_find_function(const char *name, struct observed_function *function) {
    size_t length = strlen(name), suffix = strlen(PER_THREAD_SUFFIX);
    if (!text_starts_with(name, "hip") || text_starts_with(name, "hiprtc"))
        return false;
    *function = (struct observed_function){0};
    TEXT_SET(function->name, "%s", name);
    if (length >= sizeof function->name)
        return true;
    function->is_per_thread = length > suffix && strcmp(name + length - suffix, PER_THREAD_SUFFIX) == 0;
    size_t plain = function->is_per_thread ? length - suffix : length;
    add_last_steps(function, plain, true);
    if (function->is_per_thread && !function->count)
        add_last_steps(function, length, false);
    if (!function->is_per_thread || !function->count)
        add_last_steps(function, plain, false);
    if (!function->count)
        add_earlier_step(function, plain);
    return true;
}

struct observed_call observed_usual_call(const struct observed_function *function) {
    struct observed_call call = {.form = function->candidates[0].form, .step = function->candidates[0].step};
    memcpy(call.function, function->name, sizeof call.function);
    return call;
}

bool observed_may_last(const struct observed_function *function) {
    for (size_t i = 0; i < function->count; i++)
        if (observed_is_lasting(
                &(struct observed_call){.form = function->candidates[i].form, .step = function->candidates[i].step}))
            return true;
    return false;
}

bool observed_may_be(const struct observed_function *function, const char *operation) {
    for (size_t i = 0; i < function->count; i++)
        if (strcmp(operation_get(form_of(function->candidates[i])->op)->name, operation) == 0)
            return true;
    return false;
}
