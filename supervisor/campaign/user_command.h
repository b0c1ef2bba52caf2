/* What a run learns about the user's own command from each start of it: whether it ends, whether it uses the GPU, and
 * which runtime it loads. All of that goes into the run's summary. */
#pragma once

#include "collector/run/run.h"
#include "supervisor/campaign/target_runtime.h"

/* The pointers are borrowed. It must not move, since the run's setting points into it. */
struct user_command {
    struct run *run;
    const struct target_runtime *probed;
    bool has_neighbours;
    uint64_t longest; /* of the starts that ended by themselves */
    bool was_watched, has_used_gpu;

    bool has_several_runtimes;
    char library[PATH_MAX]; /* the runtime that it has loaded, or empty */
    char version[160];
};

/* `loads_own_runtime` says that the command is not given the runtime that was probed. The summary then names no
 * runtime until a start has shown which one it loads. Call this once the run is described and, if need be, resumed. */
void user_command_open(struct user_command *command, struct run *run, const struct target_runtime *probed,
                       bool loads_own_runtime);
/* Takes a start that has ended, before the run records it. `patience` is how much longer than twice the longest start
 * one may have run when the time was up, and still be taken for merely long. */
void user_command_note(struct user_command *command, const struct child *child, uint64_t patience);
