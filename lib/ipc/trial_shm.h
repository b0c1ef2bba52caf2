/* What the supervisor shares with the workers of one trial: their configuration, the program, and its barriers.
 *
 *     hipshake-worker TRIAL-DESCRIPTOR JOURNAL-DESCRIPTOR PROCESS */
#pragma once

#include "lib/ipc/backend.h"
#include "lib/ipc/capabilities.h"
#include "lib/ipc/heap_mode.h"
#include "lib/ipc/litter.h"
#include "lib/program/model/shared_table.h"
#include "lib/program/program.h"

#include <stdatomic.h>

#define WORKER_PROGRAM "hipshake-worker"

/* Where the runtime lies in a root file system: see lib/locate/root_links.h. */
struct root_links {
    char folder[PATH_MAX]; /* it holds the links; empty if there is no root */
    bool has_loader;       /* a process must run under the root's loader, which is among them */
};

struct worker_config {
    enum backend backend;
    char library[PATH_MAX], helpers[PATH_MAX];
    struct root_links root;
    bool has_executable_stack; /* the library asks for one, as some builds of HIP 5 and 6.0 do */
    bool is_probing;           /* fill in `capabilities`, and run no program */
    struct capabilities capabilities;
    struct target target;
    enum call_class worst_class;
    bool refuse_worse; /* a call of a worse class ends the worker; otherwise it is skipped */
    enum heap_mode heap;
    uint32_t surveyed_line;          /* of a `stall` that holds nobody, but logs each place that it could have; or 0 */
    struct operation_set operations; /* as --ops has chosen them */
    unsigned allowed;                /* the features that the user has asked for */
    unsigned withheld;               /* those that the GPU has, and that need such a request */
};

/* Sets the target from the backend and the capabilities, but for its budgets. */
void worker_config_derive_target(struct worker_config *config);

enum { MAX_CHANNELS = 256 };

/* A socket pair that carries descriptors one way. Each worker inherits its own ends only. */
struct channel {
    unsigned from, to;
    int sending_end, receiving_end;
};

struct trial_shm {
    size_t header_size, size;
    struct worker_config config;
    unsigned channel_count;
    struct channel channels[MAX_CHANNELS];
    struct shared_table shared_table; /* most of it is never touched, and so takes no memory */
    struct litter litter;
    size_t text_length, sections, barriers;
    _Atomic uint32_t changes; /* a futex */
    /* For each section, whether it is gone; then for each barrier and section, its arrivals; then the text. */
    _Atomic uint32_t counters[];
};

/* Opens the program's channels too. The descriptor is the caller's to close. */
struct trial_shm *trial_shm_create(const struct worker_config *config, const struct program *program,
                                   const struct text *text, int *descriptor, struct error *error);
/* For the supervisor, once the workers have theirs: a channel must close when its worker dies. */
void trial_shm_close_channels(const struct trial_shm *shm);
void trial_shm_destroy(struct trial_shm *shm);
struct trial_shm *trial_shm_attach(int descriptor, struct error *error);
const char *trial_shm_text(const struct trial_shm *shm);
/* Null if the program sends and receives nothing between these two. */
const struct channel *trial_shm_channel(const struct trial_shm *shm, unsigned from, unsigned to);
/* Whether descriptors pass between these two, either way. */
bool trial_shm_links(const struct trial_shm *shm, unsigned one, unsigned other);

/* Returns once every other section of the barrier has arrived as often, or is gone; or once `stop` is set. */
void trial_shm_wait_at_barrier(struct trial_shm *shm, const struct program *program, uint32_t barrier, uint32_t section,
                               const _Atomic bool *stop);
/* Whether all sections of a process are gone. */
bool trial_shm_has_ended(const struct trial_shm *shm, const struct program *program, unsigned process);
/* Nobody waits for this section from now on. */
void trial_shm_end_section(struct trial_shm *shm, uint32_t section);
