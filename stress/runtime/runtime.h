/* A GPU runtime, HIP or CUDA, loaded from its library.
 *
 * Each function returns the vendor's status. Stream 0 is the null stream, 1 the legacy stream and 2 the per-thread
 * stream. As in HIP, each thread has a current device, 0 at first, and the first call starts the runtime. Everything is
 * thread-safe once runtime_open has returned. */
#pragma once

#include "lib/base/error.h"
#include "lib/ipc/backend.h"
#include "lib/ipc/capabilities.h"
#include "lib/kernels/source.h"
#include "lib/program/vendor_call.h"
#include "stress/runtime/abi.h"
#include "stress/runtime/called.h"

struct runtime_options {
    enum backend backend;
    const char *library;  /* the path of libamdhip64 or libcuda */
    const char *helpers;  /* the folder that holds softgpu's libraries */
    bool import_by_value; /* HIP only: pass an imported descriptor by value, and not by address */
};

struct softgpu_observer;

struct runtime {
    struct runtime_options options;          /* its strings stay the caller's */
    const struct softgpu_observer *observer; /* null except on `soft` */
    enum vendor vendor;
    void *library;
    struct abi_functions functions;
    const void *image; /* of the kernels, and the target that it is for: set before a call loads code */
    const char *target;
    void **targets; /* the function of each invocation of vendor_calls_get, or null where the library lacks it */
};

/* open.c */

/* Loads the libraries and makes no call that starts the runtime. A process opens one runtime, and never closes it. */
struct runtime *runtime_open(const struct runtime_options *options, struct error *error);
/* "hipErrorInvalidValue"; static storage. It doesn't start the runtime. */
const char *runtime_status_name(const struct runtime *runtime, int status);

/* Calls a member of struct abi_functions, and yields its status. */
#define RUNTIME_CALL_BARE(runtime, name, ...)                                                                          \
    ((runtime)->functions.name ? CALLED((runtime)->functions.name)(__VA_ARGS__) : RUNTIME_NOT_SUPPORTED)
/* The same, for a call that needs the current device. */
#define RUNTIME_CALL(runtime, name, ...) (runtime_enter(runtime) ?: RUNTIME_CALL_BARE(runtime, name, __VA_ARGS__))

/* invoke.c: makes a program's call as its form for that release says, and sets its results. */
int runtime_invoke(const struct runtime *runtime, struct call *call, int version);
/* The current device of that call, for its helpers. */
extern _Thread_local int runtime_calling_device;

/* helpers.c: the function of that name which forms may call, or null. It takes the runtime before their arguments. */
void *runtime_find_helper(const char *name);
/* A negative descriptor passes null. */
int runtime_import(const struct runtime *runtime, uint64_t *handle, int descriptor, int type);

/* binary.c: these are helpers of forms too. */
int runtime_register_binary(const struct runtime *runtime, void **made);
int runtime_unregister_binary(const struct runtime *runtime, void *made);
int runtime_compiled_kernel(const struct runtime *runtime, void **kernel, void *binary, unsigned through);

/* devices.c */

/* Readies the calling thread for a call. HIP does that by itself. */
int runtime_enter(const struct runtime *runtime);
int runtime_version(const struct runtime *runtime, int *major, int *minor, int *patch);
int runtime_count_devices(const struct runtime *runtime, int *count);
int runtime_describe_device(const struct runtime *runtime, struct runtime_device *properties, int device);
int runtime_set_device(const struct runtime *runtime, int device);
int runtime_primary_context(const struct runtime *runtime, uint64_t *context, int device); /* CUDA only */

/* launch.c */

/* One launch of a kernel of lib/kernels/source.h. */
struct runtime_launch {
    uint64_t address, size, tag, origin;
    uint64_t verdict; /* check only: a struct kernel_verdict in pinned memory */
    uint64_t stream;
    int device; /* the current one */
};

/* Loads the kernels on the current device, unless they are there already. The image must outlive the runtime. */
int runtime_load_kernels(const struct runtime *runtime, int device, const void *image);
/* After a reset of that device. */
void runtime_forget_kernels(int device);
int runtime_fill(const struct runtime *runtime, const struct runtime_launch *launch);
int runtime_check(const struct runtime *runtime, const struct runtime_launch *launch);
int runtime_spin(const struct runtime *runtime, int device, uint64_t nanoseconds, uint64_t stream);
/* These two are helpers of forms. The first launches the kernel that reads one byte at each address that isn't null. */
int runtime_launch_shaped(const struct runtime *runtime, struct abi_extent grid, struct abi_extent block,
                          unsigned shared, uint64_t stream, struct kernel_addresses addresses);
int runtime_call_nothing(const struct runtime *runtime, uint64_t stream);
/* By a host function in the stream, with no kernel: a check if the launch has a verdict, and otherwise a fill. */
int runtime_call_back(const struct runtime *runtime, const struct runtime_launch *launch);
