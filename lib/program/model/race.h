/* Which calls race. A call is a list of uses, and two calls of different threads race if a use of one conflicts with a
 * use of the other. The worker asks this of calls that are in flight together, and the emitter of any two that no
 * barrier orders. */
#pragma once

#include "lib/base/memory.h"
#include "lib/program/operation.h"

#include <stdbool.h>
#include <stdint.h>

enum used {
    USED_OBJECT,      /* `id` is its serial number */
    USED_PROCESS,     /* every call uses it, and a clean-up changes it */
    USED_CAPTURES,    /* `id` is the safety of the calls that use it, and a capture changes its own thread's part */
    USED_PEER_ACCESS, /* `id` stands for a pair of devices */
    USED_BYTES,       /* these two are the emitter's */
    USED_CHANNEL,
};

struct use {
    enum used what;
    uint64_t id;
    bool changes;
    uint64_t first, last; /* the part that is used */
};

struct uses {
    ARRAY(struct use) list;
};

struct call;

/* Lists the uses of a call that has been judged. */
void race_list_uses(struct call *call, enum capture_safety safety);
bool race_between_uses(const struct use *one, const struct use *other);
bool race_between_calls(const struct call *one, const struct call *other);
