/* The processes of a fuzzing engine: how each is started, and where it keeps what it finds. */
#pragma once

#include "lib/ipc/fuzz_state.h"
#include "supervisor/options/campaign_options.h"
#include "supervisor/process/launcher.h"

#include <sys/types.h>

/* The strings are borrowed, and the paths absolute. */
struct engine_setting {
    enum fuzz_engine engine;
    const struct fuzz_state *state;
    const char *state_file, *scratch, *soft;
    const char *inject;             /* or null */
    char soft_shared[64];           /* the file through which injections see the other jobs */
    const char *corpus, *minimized; /* the latter is where ENGINE_MINIMIZE_CORPUS copies to */
    const struct launcher *launcher;
};

/* If not, the error names the package to install. */
bool engine_is_installed(enum fuzz_engine engine, const char *helpers, struct error *error);
/* Whether a process with a slow input gives its job to another. */
bool engine_steps_aside(const struct engine_setting *setting);
/* Starts job number `job`, in a process group of its own. Its output goes to engine_log. -1 if it can't. */
pid_t engine_start(const struct engine_setting *setting, unsigned job, uint64_t seed);
void engine_log(const struct engine_setting *setting, unsigned job, char path[PATH_MAX]);
/* Ends the process and waits for it, though not for long if `is_hurried`. False if it would not die. */
bool engine_stop(const struct engine_setting *setting, pid_t pid, bool is_hurried);
/* The disk that the jobs' logs, queues and TMPDIRs take. */
uint64_t engine_files_size(const struct engine_setting *setting, unsigned jobs);
/* Removes the queues, once no job is running. The rest goes as each starts. */
void engine_remove_files(const struct engine_setting *setting);
/* Brings the corpus up to date, for an engine that keeps a queue of its own. */
bool engine_collect(const struct engine_setting *setting, unsigned jobs, struct error *error);
