/* The part of a journal that tells how its process was started, and how it ended. A wrapper may stand between the
 * supervisor and that process, and its pid and status are then not the ones that matter. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

/* For a user's command: the journal's path, since its children may not inherit a descriptor. */
#define LAUNCH_JOURNAL_VARIABLE "HIPSHAKE_JOURNAL"
#define LAUNCH_CRASH_HANDLER_LIBRARY "libhipshake-crash-handler.so"

struct launch {
    /* From the supervisor. */
    uint64_t jitter;
    uint64_t chaos_seed;
    int32_t chaos_descriptor; /* of the table that a worker inherits; 0 without --chaos */
    bool is_wrapped;
    uint64_t device, inode; /* of the command's file, by which it is told from its wrapper */
    char runtime_stem[16];  /* the file name of the backend's runtime, up to ".so" */

    /* From the subreaper, about the process that it started. */
    _Atomic int32_t first_pid;
    int32_t first_status;
    _Atomic bool first_has_ended;

    /* From the worker or the command. */
    _Atomic int32_t pid;
    _Atomic uint64_t set_out; /* when a worker left the barriers that its program begins with */
    int32_t exit_status;
    _Atomic bool has_exited;
    _Atomic uint64_t allocated_at; /* when AMD's driver last gave it, or a child, memory */
    _Atomic bool has_used_gpu;     /* it, or a child, has called a GPU driver */
    int32_t crashed_pid;           /* the process that the report is about: the command or a child */

    /* From a command's processes, as each first calls a GPU driver. */
    _Atomic uint64_t runtime_file;          /* the device and inode of the first one's runtime, or 0 */
    char runtime[PATH_MAX], rocr[PATH_MAX]; /* the real paths of that runtime and of its ROCr, or empty */
    _Atomic bool has_several_runtimes;

    /* From pytest, in a command. */
    _Atomic int32_t test_pid;        /* the process that is in a test, or 0 */
    _Atomic bool has_parallel_tests; /* two processes have been in tests at once */
    char test[256];
};

/* Whether the subreaper's status is that of the worker or command itself. */
static inline bool launch_is_direct(const struct launch *launch) {
    return !launch->is_wrapped || launch->pid == launch->first_pid;
}

static inline bool launch_never_began(const struct launch *launch) {
    return launch->is_wrapped && !launch->pid;
}
