/* The machine and the moment that a run is on. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

struct environment_subject {
    const char *backend, *library;
    const char *gpu, *target, *pci; /* as the runtime gives them */
    uint64_t memory;
};

/* Sets a summary's `id`, `started` and `clock` for a run that begins at `now`, on the monotonic clock. */
void environment_set_start(json_t *summary, uint64_t now);
/* Sets its `environment`, and the hash in its `runtime`. */
void environment_set_machine(json_t *summary, const struct environment_subject *subject);
/* A new reference to those of these "NAME=VALUE" strings that a GPU runtime reads. The list ends with a null. */
json_t *environment_variables(char *const *variables);
/* Whether a NAME=VALUE is better kept out of a run folder. */
bool environment_may_be_secret(const char *variable);
