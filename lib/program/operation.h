/* What a program can say. Each operation is described once, in its family's file under operations/; parsing,
 * printing and the model all follow that description. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum operation_id {
    OP_NONE,
    OP_DEVICE_COUNT,
    OP_DEVICE_PROPERTIES,
    OP_SET_DEVICE,
    OP_DEVICE_SYNC,
    OP_MEM_INFO,
    OP_CAN_ACCESS_PEER,
    OP_PEER_ENABLE,
    OP_PEER_DISABLE,
    OP_GRANULARITY,
    OP_RESERVE,
    OP_ADDRESS_FREE,
    OP_MAP,
    OP_UNMAP,
    OP_SET_ACCESS,
    OP_GET_ACCESS,
    OP_MAP_ARRAY,
    OP_CREATE,
    OP_RELEASE,
    OP_RETAIN,
    OP_HANDLE_PROPERTIES,
    OP_EXPORT,
    OP_IMPORT,
    OP_CLOSE,
    OP_MALLOC,
    OP_MALLOC_PITCH,
    OP_FREE,
    OP_HOST_ALLOC,
    OP_HOST_FREE,
    OP_PAGEABLE_ALLOC,
    OP_PAGEABLE_FREE,
    OP_MALLOC_ASYNC,
    OP_FREE_ASYNC,
    OP_POOL_TRIM,
    OP_POOL_THRESHOLD,
    OP_POOL_GET,
    OP_MEMSET,
    OP_MEMSET_ASYNC,
    OP_COPY,
    OP_COPY_ASYNC,
    OP_COPY_PEER,
    OP_COPY_PEER_ASYNC,
    OP_MEMSET_2D,
    OP_MEMSET_2D_ASYNC,
    OP_MEMSET_3D,
    OP_MEMSET_3D_ASYNC,
    OP_COPY_2D,
    OP_COPY_2D_ASYNC,
    OP_COPY_3D,
    OP_COPY_3D_ASYNC,
    OP_LOAD_KERNELS,
    OP_FILL,
    OP_CHECK,
    OP_SPIN,
    OP_CALLBACK_FILL,
    OP_CALLBACK_CHECK,
    OP_STREAM_CREATE,
    OP_STREAM_SYNC,
    OP_STREAM_QUERY,
    OP_STREAM_DESTROY,
    OP_STREAM_WAIT,
    OP_EVENT_CREATE,
    OP_EVENT_RECORD,
    OP_EVENT_SYNC,
    OP_EVENT_QUERY,
    OP_EVENT_DESTROY,
    OP_CAPTURE_BEGIN,
    OP_CAPTURE_END,
    OP_GRAPH_INSTANTIATE,
    OP_GRAPH_LAUNCH,
    OP_GRAPH_DESTROY,
    OP_EXEC_DESTROY,
    OP_REPEAT,
    OP_END,
    OP_BARRIER,
    OP_DELAY,
    OP_KILL,
    OP_CLEAN_UP,
    OP_ALLOW_OOM,
    OP_SEND,
    OP_RECEIVE,
    OP_COUNT,
};

/* Control statements are not calls of the runtime. */
enum family {
    FAMILY_DEVICE,
    FAMILY_STREAM,
    FAMILY_EVENT,
    FAMILY_ALLOCATION,
    FAMILY_VMM,
    FAMILY_COPY,
    FAMILY_KERNEL,
    FAMILY_GRAPH,
    FAMILY_CONTROL,
};

enum type {
    TYPE_NONE,
    TYPE_NUMBER,
    TYPE_SIZE,
    TYPE_DURATION,
    TYPE_ADDRESS,
    TYPE_HANDLE,
    TYPE_DESCRIPTOR,
    TYPE_STREAM,
    TYPE_EVENT,
    TYPE_GRAPH,
    TYPE_EXEC,
    TYPE_PROPERTIES,
};

/* What a runtime may lack. */
enum feature {
    FEATURE_VMM = 1,
    FEATURE_SHARING = 2,
    FEATURE_POOLS = 4,
    FEATURE_LEGACY_STREAM = 8,
    FEATURE_DEVICES = 16, /* two or more that are alike */
    FEATURE_ALL = 31,
};

enum parameter_id {
    ARG_NONE,
    ARG_ADDR,
    ARG_DST,
    ARG_SRC,
    ARG_SIZE,
    ARG_ALIGN,
    ARG_HANDLE,
    ARG_FD,
    ARG_DEVICE,
    ARG_DEVICES,
    ARG_SHAREABLE,
    ARG_ACCESS,
    ARG_VALUE,
    ARG_SEED,
    ARG_STREAM,
    ARG_STREAM_FLAGS,
    ARG_PRIORITY,
    ARG_EVENT,
    ARG_EVENT_FLAGS,
    ARG_TIMES,
    ARG_TIME,
    ARG_AFTER,
    ARG_TO,
    ARG_FROM,
    ARG_HINT,
    ARG_OFFSET,
    ARG_FLAGS,
    ARG_TYPE,
    ARG_LOCATION,
    ARG_PROP,
    ARG_DESC,
    ARG_OPTION,
    ARG_HANDLE_TYPE,
    ARG_WAIT,
    ARG_KIND,
    ARG_PEER,
    ARG_DST_DEVICE,
    ARG_SRC_DEVICE,
    ARG_WIDTH,
    ARG_HEIGHT,
    ARG_DEPTH,
    ARG_PITCH,
    ARG_ROWS,
    ARG_DST_PITCH,
    ARG_DST_ROWS,
    ARG_SRC_PITCH,
    ARG_SRC_ROWS,
    ARG_ATTRIBUTE,
    ARG_MODE,
    ARG_GRAPH,
    ARG_EXEC,
    ARG_COUNT,
};

enum { ACCESS_NONE = 0, ACCESS_READ = 1, ACCESS_READ_WRITE = 3 };
enum { STREAM_NONBLOCKING = 1 };
enum { STREAM_LEGACY = 1, STREAM_PER_THREAD = 2 }; /* in place of a stream */
enum { ALLOCATION_PINNED = 1, LOCATION_DEVICE = 1, HANDLE_DESCRIPTOR = 1, KIND_DEFAULT = 1 };
enum { POINTER_NULL, POINTER_GIVEN, POINTER_EMPTY }; /* for an argument that is a structure, or a list of them */
enum { POOL_THRESHOLD = 4, POOL_RESERVED = 5, POOL_USED = 7 };
enum { MAX_ARGUMENTS = 11, MAX_LIST = 8, MAX_FIELDS = 2 };

struct keyword {
    const char *name;
    int64_t value;
};

struct parameter {
    const char *name;
    enum type type;
    bool optional; /* left out, it is `fallback` */
    bool list;
    bool narrow;                    /* the runtime takes 32 bits */
    bool only_number;               /* it is an address that the call does nothing to */
    const struct keyword *keywords; /* names for its numbers, ending with an empty one; or null */
    int64_t fallback;
};

struct model;
struct call;

struct operation {
    const char *name;
    enum family family;
    enum type result;
    enum parameter_id parameters[MAX_ARGUMENTS + 1]; /* ends with ARG_NONE */
    unsigned needs;                                  /* enum feature */
    bool bare_argument;                              /* its one argument may go unnamed: `repeat 5` */
    bool changes;                                    /* it races with any other call on its objects */
    bool queued;                                     /* it only puts work on its stream, so a capture can take it */
    const char *fields[MAX_FIELDS];                  /* of its result */
    /* The model's part. `judge` picks the rule, `begin` records what the call starts, and `finish` what it did, if it
     * succeeded. Any may be null. */
    void (*judge)(struct model *, struct call *);
    void (*begin)(struct model *, struct call *);
    void (*finish)(struct model *, struct call *);
};

const struct operation *operation_get(enum operation_id id) __attribute__((returns_nonnull));
enum operation_id operation_find(const char *name); /* OP_NONE if there is none */
const struct parameter *parameter_get(enum parameter_id id) __attribute__((returns_nonnull));
const char *family_name(enum family family);
const char *type_name(enum type type); /* "an address" */
bool operation_takes(enum operation_id id, enum parameter_id parameter);
/* "stream-ordered pools": the first of these features. */
const char *feature_name(unsigned features);
