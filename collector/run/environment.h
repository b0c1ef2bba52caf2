/* The machine and the moment that a run is on. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

struct environment_runtime {
    const char *backend, *library, *rocr; /* `rocr` may be empty */
    const char *gpu, *target, *pci;       /* as the runtime gives them */
    uint64_t memory;
};

/* Gives a summary a new `id`. */
void environment_set_id(json_t *summary);
/* Sets its `clock` for a run that began at `began` on the monotonic clock, and `started` if it has none. A resumed run
 * counts as if it had gone on with no break, so it may have begun before the machine did. */
void environment_set_start(json_t *summary, uint64_t began);
/* Sets its `environment`, and the hash and `rocr` in its `runtime`. */
void environment_set_machine(json_t *summary, const struct environment_runtime *tested);
/* Whether two summaries tested the same builds of the runtime and, where both name one, of ROCr. */
bool environment_has_same_runtime(const json_t *one, const json_t *other);
/* A new reference to those of these "NAME=VALUE" strings that a GPU runtime reads. The list ends with a null. */
json_t *environment_variables(char *const *variables);
/* Whether a NAME=VALUE is a setting of the runtime's, or of hipshake's. */
bool environment_is_the_runtimes(const char *variable);
/* Whether a NAME=VALUE chooses among the machine's GPUs. */
bool environment_picks_a_gpu(const char *variable);
/* Whether a NAME or a NAME=VALUE looks like a credential. */
bool environment_may_be_secret(const char *variable);
/* Sets `xxh128` to the hash of that file, if it can be read. */
void environment_set_hash(json_t *runtime, const char *path);
