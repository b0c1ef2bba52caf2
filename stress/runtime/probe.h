/* The steps of the probe. Each stops at the first sign of trouble and leaves what it holds to the end of the process,
 * since one more call on a runtime that has misbehaved can abort. */
#pragma once

#include "stress/runtime/capabilities.h"

struct probe {
    struct runtime *runtime;
    struct capabilities *capabilities;
    struct error error;
    uint64_t verdict;                            /* pinned, from the kernels' step on */
    uint64_t original_address, imported_address; /* reserved by the VMM step for the next */
};

void probe_note_failure(struct probe *probe, const char *call, int status);

/* False, with the reason in `error`, unless the status is success. */
static inline bool probe_accepts(struct probe *probe, const char *call, int status) {
    if (status != RUNTIME_OK)
        probe_note_failure(probe, call, status);
    return status == RUNTIME_OK;
}

/* A member of struct abi_functions, and a function of runtime.h. */
#define PROBE_CALL(probe, call, ...) probe_accepts(probe, #call, RUNTIME_CALL((probe)->runtime, call, __VA_ARGS__))
#define PROBE_RUN(probe, call, ...) probe_accepts(probe, #call, runtime_##call((probe)->runtime, __VA_ARGS__))

bool probe_sync(struct probe *probe);

struct kernel_verdict;
/* Runs the check kernel and waits for it. */
bool probe_check(struct probe *probe, struct runtime_launch launch, struct kernel_verdict *verdict);

bool probe_device(struct probe *probe);
bool probe_load_kernels(struct probe *probe);
bool probe_kernels(struct probe *probe);
bool probe_vmm(struct probe *probe);
bool probe_sharing(struct probe *probe);
