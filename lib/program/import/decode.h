/* Reads a call by its operation's form, which is the reverse of stress/runtime/invoke.c. frame.c and printed.c find the
 * arguments, and this takes them in. */
#pragma once

#include "lib/program/import/observed.h"

/* How well a call's arguments suit a form, from best to worst. */
enum decode_fit {
    DECODE_EXACT,
    DECODE_ODD,    /* its output is null, or a number has no keyword */
    DECODE_UNSEEN, /* the form has constants in a structure that can't be seen */
    DECODE_OTHER,  /* it is another call than the form's */
};

struct decoding {
    struct observed_call *call;
    const struct vendor_call *form;
    const struct invocation *invocation;
    const void *source; /* what decode_call was given */
    enum decode_fit fit;
};

/* Calls `read` for each of the function's forms, until one suits, and leaves the call as the best has read it. */
void decode_call(struct observed_call *call, const struct observed_function *function, void (*read)(struct decoding *),
                 const void *source);
/* Takes the value of an argument or of a member. `item` is its place in a list. */
void decode_number(struct decoding *decoding, const struct expression *expression, unsigned item, uint64_t value);
/* For a pointer whose structure can't be seen. */
void decode_unseen(struct decoding *decoding, const struct expression *structure);
void decode_worsen(struct decoding *decoding, enum decode_fit fit);

static inline bool decode_is_by_value(const struct expression *expression) {
    return expression->kind == EXPRESSION_STRUCTURE && !expression->by_address;
}
