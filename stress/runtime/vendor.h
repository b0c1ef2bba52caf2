/* The inside of a struct runtime. shared.c and vmm.c make the calls that are alike in HIP and CUDA; hip.c and cuda.c
 * the rest.
 */
#pragma once

#include "stress/runtime/abi.h"
#include "stress/runtime/runtime.h"

enum { VENDOR_MAX_DEVICES = 128 };

struct vendor {
    struct runtime runtime; /* first, so that a pointer to one is a pointer to the other */
    struct runtime_calls calls;
    struct abi_functions functions;
    void *library;
    bool hip_5_2_layout;
    /* Readies the calling thread for a call. Null where the library does that itself. */
    int (*enter)(struct runtime *);
};

/* The calling thread's device, kept here because asking the runtime would be a call that the program didn't make. */
extern _Thread_local int vendor_current_device;

static inline struct vendor *vendor_of(struct runtime *runtime) {
    return (struct vendor *)runtime;
}

static inline int vendor_enter(struct runtime *runtime) {
    return vendor_of(runtime)->enter ? vendor_of(runtime)->enter(runtime) : RUNTIME_OK;
}

/* Calls a member of struct abi_functions, and yields its status. */
#define VENDOR_CALL_BARE(runtime, name, ...)                                                                           \
    (vendor_of(runtime)->functions.name ? vendor_of(runtime)->functions.name(__VA_ARGS__) : RUNTIME_NOT_SUPPORTED)
/* The same, for a call that needs the current device. */
#define VENDOR_CALL(runtime, name, ...) (vendor_enter(runtime) ?: VENDOR_CALL_BARE(runtime, name, __VA_ARGS__))

/* Calls `name`, or else its twin that takes a stream, if `work` has one. */
#define VENDOR_CALL_ON(runtime, work, name, ...)                                                                       \
    ((work)->stream ? VENDOR_CALL(runtime, name##_async, __VA_ARGS__, *(work)->stream)                                 \
                    : VENDOR_CALL(runtime, name, __VA_ARGS__))

/* hip.c and cuda.c each define these, under the same names. */
/* clang-format off */
#define VENDOR_OWN_CALLS(X) \
    X(version) X(device_count) X(device_properties) X(set_device) X(set_bytes) X(set_bytes_async) X(copy) \
    X(copy_async) X(status_name) X(has_pools) X(peer_enable) X(peer_disable) X(pitched_alloc) X(copy_peer) \
    X(set_box) X(copy_box)
/* clang-format on */
#define VENDOR_ADD_CALL(name) vendor->calls.name = name;

/* Each adds its part of `calls`. The last two also look up `functions` in `library`. */
void shared_bind(struct vendor *vendor);
void vmm_bind(struct vendor *vendor);
void launch_bind(struct vendor *vendor);
void hip_bind(struct vendor *vendor);
void cuda_bind(struct vendor *vendor);
