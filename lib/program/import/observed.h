/* An application's calls of HIP's, as a trace or the recorder saw them. They are read by the operations' forms, so an
 * operation needs no code of its own to be imported or recorded. */
#pragma once

#include "lib/program/vendor_call.h"

enum { OBSERVED_VALUES = 32, OBSERVED_NAME = 64, OBSERVED_CANDIDATES = 20 };
enum { OBSERVED_LIST = 12 }; /* how many nodes of a list are kept */

/* A value's key is a parameter, or one of these. */
enum observed_key {
    OBSERVED_OUTPUT = ARG_COUNT, /* its item is the output's number, as in vendor_call.h */
    OBSERVED_ASKED,              /* the call asks for the object of that output, which is not its result */
    OBSERVED_BARRIER,            /* the number of one that two processes share */
    OBSERVED_KERNEL_WORD,        /* a word of a kernel's arguments, which may be an address */
    OBSERVED_RANGE_START,
    OBSERVED_RANGE_END, /* of the allocation that the word of the same item points into */
};

/* Why a call may have no form. */
enum observed_fit {
    OBSERVED_UNKNOWN, /* no form has its function */
    OBSERVED_KNOWN,
    OBSERVED_UNSEEN, /* what it does depends on a structure that couldn't be read */
};

/* It is plain data, for shared memory. A value that wasn't seen is absent. */
struct observed_call {
    uint64_t thread;
    uint64_t began, ended; /* on any one clock that starts above 0; `ended` is 0 if it never returned */
    int32_t status;
    uint16_t form; /* 1 + an index into HIP's vendor_calls; 0 if no operation can express it */
    uint8_t step;  /* which of that form's invocations it is */
    uint8_t count; /* of the values */
    bool null_output;
    bool is_unsure;   /* the import has given it a result that another call fits as well */
    uint8_t fit;      /* enum observed_fit */
    uint16_t implied; /* the operation of a call that the import has added, which has no form */
    char function[OBSERVED_NAME];
    struct observed_value {
        uint64_t value;
        uint16_t key, item;
    } __attribute__((packed)) values[OBSERVED_VALUES];
};

/* One process's calls, in the order in which they began. It owns its array. */
struct observed_process {
    int pid;            /* or 0 */
    bool lacks_threads; /* nothing says which thread made a call, so they were told apart by their overlaps */
    bool lacks_start;   /* the process made calls before the first of these */
    uint64_t lost;      /* how many calls were dropped, to bound the size */
    ARRAY(struct observed_call) calls;
};

/* observed.c */

/* Null, and OP_NONE, for a call that no operation can express. */
const struct vendor_call *observed_form(const struct observed_call *call);
enum operation_id observed_operation(const struct observed_call *call);
/* The invocation at which the form's call takes place: its last of a function of HIP's. Null if it has none. */
const struct invocation *observed_last_step(const struct vendor_call *form);
bool observed_is_hips(const struct invocation *invocation);
/* Null for an output that is a result or a field. */
const struct vendor_temporary *observed_temporary(const struct vendor_call *form, unsigned output);
/* The value of the temporary of that name, or 0. */
uint64_t observed_named(const struct observed_call *call, const char *temporary);
/* False if the parameter is one of HIP's enumerations, and programs have no name for this value. */
bool observed_has_keyword(const struct parameter *parameter, uint64_t value);
/* Whether it asks for a device's default pool, which programs name by leaving the pool out. */
bool observed_gets_default_pool(const struct observed_call *call);
bool observed_get(const struct observed_call *call, unsigned key, unsigned item, uint64_t *value);
/* It is 0 if it is absent. */
uint64_t observed_value(const struct observed_call *call, unsigned key);
/* The value is dropped if the call has no room for it. */
void observed_set(struct observed_call *call, unsigned key, unsigned item, uint64_t value);
/* Whether it has returned, with success. */
bool observed_succeeded(const struct observed_call *call);
/* Whether it makes, maps or destroys an object, or changes a setting. Where calls must be dropped, these go last, so
 * that the others still find their objects. */
bool observed_is_lasting(const struct observed_call *call);

/* functions.c */

struct observed_step {
    uint16_t form; /* as in a call */
    uint8_t step;
};

/* What is known of one function. */
struct observed_function {
    char name[OBSERVED_NAME];
    bool is_per_thread; /* its name ends in _spt, so its null stream is the per-thread one */
    uint8_t count;
    struct observed_step candidates[OBSERVED_CANDIDATES]; /* in the order in which they are tried */
};

/* Returns false for a function that isn't HIP's, or that only a compiler calls, such as __hipPushCallConfiguration. */
bool observed_find_function(const char *name, struct observed_function *function);

/* A call of the function by its first form, with no arguments. */
struct observed_call observed_usual_call(const struct observed_function *function);
/* Whether any call of the function is a lasting one; or is of the operation of that name. */
bool observed_may_last(const struct observed_function *function);
bool observed_may_be(const struct observed_function *function, const char *operation);

/* frame.c and printed.c. Each reader fills in all of a call but its thread, its times and its status. */

/* A call's arguments, where the System V convention for x86-64 puts them. */
struct observed_frame {
    const uint64_t *registers; /* six */
    const uint64_t *stack;
    /* Copies from the application's memory. It returns false for an address that can't be read. */
    bool (*read)(void *to, uint64_t from, size_t size);
};

/* It allocates nothing and takes no lock, once observed_find_function has run. */
void observed_read_frame(struct observed_call *call, const struct observed_function *function,
                         const struct observed_frame *frame);
/* Adds the results of a call that has succeeded. The frame is the one that it was read from. */
void observed_read_results(struct observed_call *call, const struct observed_frame *frame);

/* `arguments` is what a trace prints between the brackets. */
void observed_read_printed(struct observed_call *call, const struct observed_function *function, const char *arguments);
/* `result` is what a trace prints after the status of a call that has succeeded. */
void observed_read_printed_result(struct observed_call *call, const char *result);
