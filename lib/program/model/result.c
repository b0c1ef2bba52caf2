#include "lib/base/units.h"
#include "lib/program/model/call.h"

#include <assert.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void call_complain(struct call *call, const char *format, ...) {
    if (!call->trusted)
        return;
    call->breach = BREACH_WRONG_RESULT;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(call->complaint, sizeof call->complaint, format, arguments);
    va_end(arguments);
}

void call_expect(struct call *call, struct expectation expectation) {
    assert(call->expectation_count < MAX_EXPECTATIONS);
    call->expectations[call->expectation_count++] = expectation;
}

void call_expect_some_amount(struct call *call, unsigned output) {
    call_expect(call, (struct expectation){"", IS_USUALLY, 4 * GIB, output, .small = 256 * MIB - 1, .large = TIB + 1});
}

static uint64_t bound_of(struct call *call, const struct expectation *expectation) {
    if (expectation->object)
        return expectation->value + expectation->object->value;
    if (expectation->other_output)
        return expectation->value + *call_output(call, expectation->other_output);
    return expectation->value + call_value(call, expectation->argument);
}

static bool holds(enum relation relation, uint64_t found, uint64_t bound) {
    switch (relation) {
    case IS_EQUAL:
        return found == bound;
    case IS_AT_LEAST:
        return found >= bound;
    case IS_AT_MOST:
        return found <= bound;
    case IS_MULTIPLE:
        return found % bound == 0;
    case IS_NOT_NEGATIVE:
        return (int64_t)found >= 0;
    default:
        return true;
    }
}

void call_review_results(struct call *call) {
    static const char *const words[] = {[IS_EQUAL] = "",
                                        [IS_AT_LEAST] = "at least ",
                                        [IS_AT_MOST] = "at most ",
                                        [IS_MULTIPLE] = "a multiple of ",
                                        [IS_NOT_NEGATIVE] = "at least "};
    for (const struct expectation *each = call->expectations; each < call->expectations + call->expectation_count;
         each++) {
        uint64_t found = *call_output(call, each->output);
        uint64_t bound = bound_of(call, each);
        if (holds(each->relation, found, bound))
            continue;
        if (each->object || each->relation == IS_MULTIPLE)
            call_complain(call, "it gave %s as %#" PRIx64 ", which should be %s%#" PRIx64, each->what, found,
                          words[each->relation], bound);
        else
            call_complain(call, "it gave %s as %" PRId64 ", which should be %s%" PRId64, each->what, (int64_t)found,
                          words[each->relation], (int64_t)bound);
    }
}

void call_suppose_results(struct call *call, enum supposition supposition) {
    for (const struct expectation *each = call->expectations; each < call->expectations + call->expectation_count;
         each++) {
        uint64_t *output = call_output(call, each->output);
        uint64_t other = supposition == SUPPOSE_SMALL ? each->small : supposition == SUPPOSE_LARGE ? each->large : 0;
        if (each->relation == IS_USUALLY || !holds(each->relation, *output, bound_of(call, each)))
            *output = other ? other : bound_of(call, each);
    }
}
