/* The options that a campaign runs with. Each field is described by its row in option_table.c. It is zero or null if
 * the option has no default and was not given. A number is also zero if the command has no such option. */
#pragma once

#include "collector/findings/known.h"
#include "collector/findings/start.h"
#include "lib/base/clock.h"
#include "lib/base/units.h"
#include "lib/ipc/backend.h"
#include "lib/ipc/heap_mode.h"
#include "lib/program/generator/generator.h"
#include "lib/program/mutator/mutator.h"
#include "supervisor/process/devices.h"

#include <jansson.h>

#define DEFAULT_HANG_AFTER (30 * SECOND)
#define WRAPPED_HANG_AFTER (300 * SECOND)
#define DEFAULT_VA_CAP (64 * TIB) /* half of what a process has on x86-64 */

struct shard {
    uint64_t index, count; /* both 0 if the run is not a shard */
    bool shares_seed;      /* the user gave --seed, so the other shards have the same one */
};

enum fuzz_engine { ENGINE_LIBFUZZER, ENGINE_AFL, ENGINE_BLIND, ENGINE_MINIMIZE_CORPUS, ENGINE_MEASURE, ENGINES };

static inline const char *engine_name(enum fuzz_engine engine) {
    static const char *const names[ENGINES] = {"libfuzzer", "afl", "blind", "minimize", "measure"};
    return names[engine];
}

enum release_part { PART_CASES, PART_CORPUS, PART_SOAK, PARTS };

/* Null past the last. */
static inline const char *release_part_name(unsigned part) {
    static const char *const names[PARTS] = {"cases", "corpus", "soak"};
    return part < PARTS ? names[part] : NULL;
}

struct fuzz_options {
    enum fuzz_engine engine;
    const struct fuzz_target *target;
    const char *corpus; /* or null, for one in the run folder */
    unsigned jobs;
    bool no_breakpoints;
};

/* It borrows all that it points to, so it may be copied and the copy changed. */
struct campaign_options {
    /* What is tested */
    enum backend backend;
    const char *runtime, *soft, *inject;
    const char *device;           /* --device as it was written */
    struct device_choice devices; /* and as it was parsed */

    /* The work */
    enum call_class class;
    const struct profile *profile;
    const char *ops, *allow;         /* as they were written */
    struct operation_set operations; /* and as they were parsed */
    unsigned allowed;                /* enum feature */
    unsigned workers, threads;
    char **command;      /* the user's command, which ends with a null */
    unsigned neighbours; /* the number of generated workers beside that command */
    bool no_record;
    bool is_recording; /* it is `record`, which keeps more calls and shows the command's output */
    uint64_t seed;
    struct shard shard;
    bool allows_hazards, chaos;

    /* How each process is started */
    enum start_kind start;
    enum heap_mode heap;
    uint64_t jitter;
    ARRAY(const char *) variables; /* each is NAME=VALUE. Whoever filled the array frees it. */
    const char *wrap;

    /* Limits */
    uint64_t time, hang_after, disk;
    uint64_t runs; /* of each program in a replay. In a soak, the number of trials, or 0 for as many as fit */
    bool fail_fast;
    const char *vram;    /* --vram as it was written, or null for the default */
    uint64_t vram_bytes; /* for all workers together, or 0 if it is a share */
    double vram_share;   /* of one device's memory */
    uint64_t va_cap;     /* for each worker's reservations */

    /* The results */
    const char *out, *kernel_log;
    const struct known *known;
    json_t *setup; /* from setup_describe, in a run that can be resumed */
    bool resume;
};
