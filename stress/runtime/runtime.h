/* One narrow interface to a GPU runtime, with HIP and CUDA behind it.
 *
 * Each function is one call of the vendor's, with the arguments passed on unchecked, null outputs included, and
 * returns the vendor's status. Addresses, handles, streams and events are 64-bit integers; stream 0 is the null
 * stream, 1 the legacy stream and 2 the per-thread stream. As in HIP, each thread has a current device, 0 at first, and
 * the first call starts the runtime. Everything is thread-safe once runtime_open has returned. */
#pragma once

#include "lib/base/error.h"
#include "lib/ipc/backend.h"
#include "lib/ipc/capabilities.h"

#include <stddef.h>
#include <stdint.h>

struct runtime_options {
    enum backend backend;
    const char *library;  /* the path of libamdhip64 or libcuda */
    const char *helpers;  /* the folder that holds softgpu's libraries */
    bool import_by_value; /* HIP only: pass an imported descriptor by value, and not by address */
};

struct runtime_access {
    int device;
    unsigned flags; /* 0 none, 1 read, 3 read and write */
    int location;   /* 1 is a device */
};

/* The properties of a VMM allocation. */
struct runtime_allocation {
    int type, location; /* 1 is pinned, and a device */
    int device;
    unsigned handle_types;
};

/* One side of a copy or memset in two or three dimensions. */
struct runtime_surface {
    uint64_t address, pitch, rows;
};

/* Bit 0: the source is on a device. Bit 1: the destination is. */
enum runtime_direction {
    RUNTIME_HOST_TO_HOST,
    RUNTIME_DEVICE_TO_HOST,
    RUNTIME_HOST_TO_DEVICE,
    RUNTIME_DEVICE_TO_DEVICE,
    RUNTIME_ANY_DIRECTION, /* the runtime works it out */
};

struct runtime_box {
    struct runtime_surface to, from;
    uint64_t width, height, depth;
    bool three_dimensional;
    const uint64_t *stream; /* null for the call that takes none */
};

struct runtime_peer_copy {
    uint64_t to, from, size;
    int to_device, from_device;
    const uint64_t *stream; /* likewise */
};

/* One launch of a kernel of lib/kernels/source.h. */
struct runtime_launch {
    uint64_t address, size, tag, origin;
    uint64_t verdict; /* check only: a struct kernel_verdict in memory from host_alloc */
    uint64_t stream;
};

struct runtime;

struct runtime_calls {
    int (*version)(struct runtime *, int *major, int *minor, int *patch);
    int (*device_count)(struct runtime *, int *count);
    int (*device_properties)(struct runtime *, struct runtime_device *properties, int device);
    int (*pci_address)(struct runtime *, char *address, int size); /* of device 0: "0000:28:00.0" */
    int (*set_device)(struct runtime *, int device);
    int (*device_sync)(struct runtime *);
    int (*mem_info)(struct runtime *, uint64_t *free_bytes, uint64_t *total_bytes);
    int (*has_pools)(struct runtime *, int *answer); /* of device 0 */
    int (*can_access_peer)(struct runtime *, int *answer, int device, int peer);
    int (*peer_enable)(struct runtime *, int peer, unsigned flags);
    int (*peer_disable)(struct runtime *, int peer);

    int (*granularity)(struct runtime *, uint64_t *granularity, const struct runtime_allocation *, int option);
    int (*reserve)(struct runtime *, uint64_t *address, uint64_t size, uint64_t alignment, uint64_t hint,
                   uint64_t flags);
    int (*address_free)(struct runtime *, uint64_t address, uint64_t size);
    int (*create)(struct runtime *, uint64_t *handle, uint64_t size, const struct runtime_allocation *, uint64_t flags);
    int (*release)(struct runtime *, uint64_t handle);
    int (*handle_properties)(struct runtime *, struct runtime_allocation *, uint64_t handle);
    int (*map)(struct runtime *, uint64_t address, uint64_t size, uint64_t offset, uint64_t handle, uint64_t flags);
    /* The list, if there is one, is a single entry of zeros. */
    int (*map_array)(struct runtime *, bool has_list, unsigned count, uint64_t stream);
    int (*unmap)(struct runtime *, uint64_t address, uint64_t size);
    int (*set_access)(struct runtime *, uint64_t address, uint64_t size, const struct runtime_access *, size_t count);
    int (*get_access)(struct runtime *, uint64_t *flags, uint64_t address, const struct runtime_access *whose);
    int (*retain)(struct runtime *, uint64_t *handle, uint64_t address);
    int (*export_handle)(struct runtime *, int *descriptor, uint64_t handle, int type, uint64_t flags);
    /* A negative descriptor passes null. */
    int (*import_handle)(struct runtime *, uint64_t *handle, int descriptor, int type);

    int (*device_alloc)(struct runtime *, uint64_t *address, uint64_t size);
    int (*pitched_alloc)(struct runtime *, uint64_t *address, uint64_t *pitch, uint64_t width, uint64_t height);
    int (*device_free)(struct runtime *, uint64_t address);
    /* Pinned, and reached by the host and by every device's kernels at this one address. */
    int (*host_alloc)(struct runtime *, uint64_t *address, uint64_t size);
    int (*host_free)(struct runtime *, uint64_t address);
    int (*set_bytes)(struct runtime *, uint64_t address, uint8_t value, uint64_t size);
    int (*set_bytes_async)(struct runtime *, uint64_t address, uint8_t value, uint64_t size, uint64_t stream);
    int (*copy)(struct runtime *, uint64_t to, uint64_t from, uint64_t size, enum runtime_direction);
    int (*copy_async)(struct runtime *, uint64_t to, uint64_t from, uint64_t size, enum runtime_direction,
                      uint64_t stream);
    int (*copy_peer)(struct runtime *, const struct runtime_peer_copy *);
    int (*set_box)(struct runtime *, const struct runtime_box *, uint8_t value);
    int (*copy_box)(struct runtime *, const struct runtime_box *, enum runtime_direction);

    /* The last three first ask for the device's default pool, which is a call too. */
    int (*pool_alloc)(struct runtime *, uint64_t *address, uint64_t size, uint64_t stream);
    int (*pool_free)(struct runtime *, uint64_t address, uint64_t stream);
    int (*pool_trim)(struct runtime *, int device, uint64_t keep);
    int (*pool_set)(struct runtime *, int device, int attribute, uint64_t value);
    int (*pool_get)(struct runtime *, uint64_t *value, int device, int attribute);

    int (*capture_begin)(struct runtime *, uint64_t stream, int mode);
    int (*capture_end)(struct runtime *, uint64_t *graph, uint64_t stream);
    int (*graph_instantiate)(struct runtime *, uint64_t *exec, uint64_t graph);
    int (*graph_launch)(struct runtime *, uint64_t exec, uint64_t stream);
    int (*graph_destroy)(struct runtime *, uint64_t graph);
    int (*exec_destroy)(struct runtime *, uint64_t exec);

    /* flags: 1 is non-blocking. Priority 0 uses the plain call; a lower number is a higher priority. */
    int (*stream_create)(struct runtime *, uint64_t *stream, unsigned flags, int priority);
    int (*stream_sync)(struct runtime *, uint64_t stream);
    int (*stream_query)(struct runtime *, uint64_t stream);
    int (*stream_destroy)(struct runtime *, uint64_t stream);
    int (*stream_wait)(struct runtime *, uint64_t stream, uint64_t event);
    /* flags: 1 is a blocking wait, 2 is no timing. */
    int (*event_create)(struct runtime *, uint64_t *event, unsigned flags);
    int (*event_record)(struct runtime *, uint64_t event, uint64_t stream);
    int (*event_sync)(struct runtime *, uint64_t event);
    int (*event_query)(struct runtime *, uint64_t event);
    int (*event_destroy)(struct runtime *, uint64_t event);

    /* Loads the kernels on the current device, unless they are there already. The image must outlive the runtime. */
    int (*load_kernels)(struct runtime *, const void *image);
    /* On the current device, after load_kernels. */
    int (*fill)(struct runtime *, const struct runtime_launch *);
    int (*check)(struct runtime *, const struct runtime_launch *);
    int (*spin)(struct runtime *, uint64_t nanoseconds, uint64_t stream);
    /* By a host function in the stream, with no kernel: a check if the launch has a verdict, and otherwise a fill. */
    int (*call_back)(struct runtime *, const struct runtime_launch *);

    /* "hipErrorInvalidValue"; static storage. It doesn't start the runtime. */
    const char *(*status_name)(struct runtime *, int status);
};

struct softgpu_observer;

struct runtime {
    const struct runtime_calls *calls;
    const struct softgpu_observer *observer; /* null except on `soft` */
    struct runtime_options options;          /* its strings stay the caller's */
};

/* Loads the libraries and makes no call that starts the runtime. A process opens one runtime, and never closes it. */
struct runtime *runtime_open(const struct runtime_options *options, struct error *error);
