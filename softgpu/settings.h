/* How softgpu is configured, and the lines that it writes for the collector.
 * The command checks `--soft` and `--inject` with these parsers, then passes their text on in the environment. */
#pragma once

#include "lib/base/error.h"

#include <stddef.h>
#include <stdint.h>

#define SOFTGPU_LIBRARY "libhipshake-softgpu.so" /* for LD_PRELOAD */
/* Without it, ASan refuses to start after a preloaded library. */
#define SOFTGPU_ASAN_OPTION "verify_asan_link_order=0"

#define SOFTGPU_SHAPE_VARIABLE "HIPSHAKE_SOFT"         /* the text of --soft */
#define SOFTGPU_INJECT_VARIABLE "HIPSHAKE_SOFT_INJECT" /* the text of each --inject, joined by ';' */
#define SOFTGPU_SEED_VARIABLE "HIPSHAKE_SOFT_SEED"     /* decimal; seeds this process's injections */
/* A file, empty at first, that all workers share: its descriptor, or its path. A path in /proc must lead to a memfd
 * of this name. */
#define SOFTGPU_SHARED_VARIABLE "HIPSHAKE_SOFT_SHARED"
#define SOFTGPU_SHARED_NAME "softgpu"

/* Each starts a line on stderr, written whole before its effect. */
#define SOFTGPU_INJECTED_LINE "softgpu: injected "        /* then "KIND at PLACE"; at least once for each such pair */
#define SOFTGPU_UNSUPPORTED_LINE "softgpu: unsupported: " /* then what it lacks; the process exits with status 3 */
#define SOFTGPU_ERROR_LINE "softgpu: error: "             /* then its own failure; likewise */

enum { SOFTGPU_MAX_GPUS = 8, SOFTGPU_MAX_INJECTIONS = 8, SOFTGPU_MAX_PROCESSES = 256 };

struct softgpu_shape {
    unsigned gpus;
    bool peer, large_bar;
    bool va_reuse;      /* whether a freed address range can be handed out again */
    bool va_shared;     /* whether VMM allocations count against `va`, as reservations do */
    bool skips_kernels; /* whether an application's own kernels complete without running */
    uint64_t vram;      /* of each GPU, shared by all processes */
    uint64_t va, gran;  /* va: of each process */
    char isa[48];
};

enum softgpu_inject_kind {
    SOFTGPU_FAULT,
    SOFTGPU_CORRUPT,
    SOFTGPU_HANG,
    SOFTGPU_FAIL,
    SOFTGPU_RESET,
    SOFTGPU_EXCEPTION
};
enum softgpu_inject_point {
    SOFTGPU_QUEUE_CREATE,
    SOFTGPU_DISPATCH,
    SOFTGPU_COPY,
    SOFTGPU_ALLOC,
    SOFTGPU_HOST_ALLOC,
    SOFTGPU_DRIVER,
    SOFTGPU_NOWHERE
};
enum softgpu_after_fault { SOFTGPU_THEN_ABORT, SOFTGPU_THEN_ERROR, SOFTGPU_THEN_HANG };

/* Above every address that a process can have, so by default an injected fault points at nothing. */
#define SOFTGPU_NO_ADDRESS UINT64_C(0x7ffffffff000)
#define SOFTGPU_NEIGHBOURS_ADDRESS UINT64_MAX

/* A call of the driver: an ioctl by its type and number, or an mmap of one of its files. */
struct softgpu_call {
    const char *name;
    unsigned char type, number;
    bool depends_on_timing; /* how often it is made differs from run to run */
};

enum { SOFTGPU_MMAP_TYPE = 'm' };

/* Null if softgpu has no such call. */
const struct softgpu_call *softgpu_find_call(unsigned type, unsigned number);

struct softgpu_injection {
    enum softgpu_inject_kind kind;
    enum softgpu_inject_point at;
    enum softgpu_inject_point neighbour_at; /* while= */
    enum softgpu_after_fault then;
    const struct softgpu_call *call; /* null for any that doesn't depend on timing */
    double rate;
    unsigned min_processes;
    uint64_t address;      /* of a fault */
    uint64_t after, times; /* the visits that it lets pass in each process, and how often it fires there at most */
};

/* An empty string gives the defaults. */
bool softgpu_parse_shape(const char *string, struct softgpu_shape *shape, struct error *error);
bool softgpu_parse_injection(const char *string, struct softgpu_injection *injection, struct error *error);

/* Whether that text of --soft has kernels=skip. */
bool softgpu_skips_kernels(const char *string);

/* As the driver writes a target: 90402 for gfx942. */
unsigned softgpu_target_version(const char *isa);

/* As --inject spells them; static storage. */
const char *softgpu_inject_kind_name(enum softgpu_inject_kind kind);
const char *softgpu_inject_point_name(enum softgpu_inject_point point);
