/* What the user adds to each start: variables, a wrapper, a command of their own. All zeros adds nothing. */
#pragma once

#include "collector/findings/start.h"
#include "lib/base/error.h"
#include "lib/base/memory.h"
#include "supervisor/process/devices.h"

#include <stdint.h>

struct launcher {
    const char *const *variables; /* NAME=VALUE; borrowed */
    size_t variable_count;
    uint64_t jitter;
    struct narrowing devices;
    ARRAY(char *) wrapper; /* its words; the first is a path */
    char *const *command;  /* borrowed; it ends in null */
    char *command_path;
    bool names_runtime; /* a command gets the runtime under test on hardware too, and not the one that it would find */
    enum start_kind start;   /* as --start asks */
    uint64_t recorded_calls; /* the capacity of a command's recording, or 0 for none */
    bool shows_output;       /* what a command prints is copied to stderr */
    bool mixes_starts;       /* of workers, where nothing asks */
};

/* As a shell would find it: the caller's copy of its path, or null. */
char *launcher_find_program(const char *name, struct error *error);
/* Both take null for none, and fail if there is no such program. Call launcher_free either way. */
bool launcher_set_wrapper(struct launcher *launcher, const char *line, struct error *error);
bool launcher_set_command(struct launcher *launcher, char *const *command, struct error *error);
/* The value that `variables` give that name, or null. */
const char *launcher_variable(const struct launcher *launcher, const char *name);
/* After `variables` is set, since those count as the environment does. */
bool launcher_set_devices(struct launcher *launcher, const struct device_choice *choice, bool is_cuda,
                          struct error *error);
/* In a child, before its exec. */
void launcher_export(const struct launcher *launcher);
void launcher_free(struct launcher *launcher);
/* Runs `path` under the wrapper, if there is one. It returns only on failure, with errno set and the file's name. */
const char *launcher_exec(const struct launcher *launcher, const char *path, char *const *arguments);
