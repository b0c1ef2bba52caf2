/* The parameters of operations, and the types of values. operations/parameters.c has their rows. */
#pragma once

#include "rows.h"

#include <stdbool.h>
#include <stdint.h>

enum vendor { VENDOR_HIP, VENDOR_CUDA, VENDOR_COUNT };

/* From TYPE_ADDRESS on, a value stands for an object. */
enum type {
    TYPE_NONE,
    TYPE_NUMBER,
    TYPE_SIZE,
    TYPE_DURATION,
    TYPE_PROPERTIES, /* a result that has only fields */
    TYPE_ADDRESS,
    TYPE_HANDLE,
    TYPE_DESCRIPTOR,
    TYPE_STREAM,
    TYPE_EVENT,
    TYPE_GRAPH,
    TYPE_EXEC,
    TYPE_NODE,
    TYPE_USER_OBJECT,
    TYPE_MODULE,
    TYPE_LIBRARY,
    TYPE_BINARY,
    TYPE_FUNCTION,
    TYPE_COMPILED,
    TYPE_POOL,
    TYPE_CONTEXT,
    TYPE_COUNT,
};

struct type_info {
    const char *name; /* "an address" */
    char letter;      /* that the mutator's names start with */
    const char *c_types[VENDOR_COUNT];
};

enum parameter_id {
    ARG_NONE,
#define X(id) ARG_##id,
    EACH_PARAMETER(X)
#undef X
        ARG_COUNT,
};

enum { ACCESS_NONE = 0, ACCESS_READ = 1, ACCESS_READ_WRITE = 3 };
enum { STREAM_NONBLOCKING = 1 };
enum { STREAM_LEGACY = 1, STREAM_PER_THREAD = 2 }; /* in place of a stream */
enum { ALLOCATION_PINNED = 1, LOCATION_DEVICE = 1, HANDLE_DESCRIPTOR = 1, KIND_DEFAULT = 1 };
enum { POINTER_NULL, POINTER_GIVEN, POINTER_EMPTY }; /* for an argument that is a structure, or a list of them */
enum { POOL_THRESHOLD = 4, POOL_RESERVED, POOL_MOST_RESERVED, POOL_USED, POOL_MOST_USED };
enum { EVENT_UNTIMED = 2, EVENT_INTERPROCESS = 4 };
enum { CAPTURE_GLOBAL, CAPTURE_THREAD_LOCAL, CAPTURE_RELAXED };
enum { HOST_TO_HOST, HOST_TO_DEVICE, DEVICE_TO_HOST, DEVICE_TO_DEVICE, ANY_DIRECTION };
enum { SIDE_HOST = 1, SIDE_DEVICE = 2, SIDE_UNIFIED = 4, HIP_SIDE_UNIFIED = 11 }; /* the memory of one side of a copy */

struct keyword {
    const char *name;
    int64_t value;
    const char *c_names[VENDOR_COUNT]; /* the vendors' constants of that value; or null */
};

struct call;

struct parameter {
    const char *name;
    enum type type;
    bool optional; /* left out, it is `fallback` */
    bool list;
    bool is_extent;                 /* a list of up to three dimensions, of which those that are left out are 1 */
    bool narrow;                    /* the runtime takes 32 bits */
    bool is_hexadecimal;            /* it is printed so, and as a list it has a length of its own */
    bool is_byte;                   /* only its lowest 8 bits are passed on */
    bool is_device;                 /* it is a device's number */
    bool is_flags;                  /* its keywords are bits, which may be added up */
    bool is_indirect;               /* it is not passed to the runtime as it is */
    bool only_number;               /* it is an address that the call does nothing to */
    const struct keyword *keywords; /* names for its numbers, ending with an empty one; or null */
    int64_t fallback;
    /* For a parameter that a vendor's call has and a program doesn't: works it out from the call's arguments. */
    uint64_t (*derive)(const struct call *);
};

extern const struct parameter *const parameter_rows[ARG_COUNT];

static inline const struct parameter *parameter_get(enum parameter_id id) {
    return parameter_rows[id];
}

const struct type_info *type_get(enum type type) __attribute__((returns_nonnull));
