#include "supervisor/process/starts.h"

#include "lib/base/file.h"
#include "lib/base/random.h"
#include "lib/ipc/hip_variables.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* On softgpu a cold start takes the CPU of ten warm ones from the other workers, so a short soak has none. */
#define COLD_SHARE_ON_SOFTGPU (1.0 / 32)
enum { WARM_TRIALS_ON_SOFTGPU = 32 };

/* Workers keep out of the user's own cache, since some are killed as they write to it. The capability probe fills this
 * one. */
#define CACHE_FOLDER "%s/comgr-cache"

/* A number that is free in every child, since the supervisor holds it only to that end. */
static int tmpdir_descriptor = -1;

static bool turns_cache_off(const char *value) {
    return value && strcmp(value, "0") == 0;
}

/* Workers that start in step have the same kind, as the jobs of one pipeline do. */
static bool draws_cold(const struct supervisor *supervisor, const struct child *child, double share) {
    struct random random = {random_derive(~supervisor->settings.seed, ~child->trial->number)};
    return !supervisor->settings.config.is_probing && random_chance(&random, share);
}

/* --env comes before --start, and that before the environment. */
static bool is_to_be_cold(const struct supervisor *supervisor, const struct child *child) {
    const struct launcher *launcher = &supervisor->settings.launcher;
    const char *given = launcher_variable(launcher, COMGR_CACHE_VARIABLE);
    if (given)
        return turns_cache_off(given);
    if (launcher->start != START_UNKNOWN)
        return draws_cold(supervisor, child, launcher->start == START_MIXED ? 0.5 : launcher->start == START_COLD);
    if (getenv(COMGR_CACHE_VARIABLE))
        return turns_cache_off(getenv(COMGR_CACHE_VARIABLE));
    if (child->is_command || !launcher->mixes_starts)
        return false;
    if (backend_get(supervisor->settings.config.backend)->is_hardware)
        return draws_cold(supervisor, child, 0.5);
    return child->trial->number > WARM_TRIALS_ON_SOFTGPU && draws_cold(supervisor, child, COLD_SHARE_ON_SOFTGPU);
}

static bool has_files(const char *path) {
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    const struct dirent *entry = readdir(folder);
    while (entry && *entry->d_name == '.')
        entry = readdir(folder);
    bool found = entry != NULL;
    closedir(folder);
    return found;
}

/* A release whose compiler has no cache has left the folder empty. softgpu has a cache of its own. */
static bool has_cache(const struct supervisor_settings *settings) {
    char path[PATH_MAX];
    if (backend_get(settings->config.backend)->needs_preloading)
        return file_cache_folder(path, sizeof path) && file_exists(path);
    TEXT_SET(path, CACHE_FOLDER, settings->scratch);
    return has_files(path);
}

enum start_kind starts_choose(const struct supervisor *supervisor, const struct child *child) {
    const struct supervisor_settings *settings = &supervisor->settings;
    if (!backend_get(settings->config.backend)->has_cold_starts)
        return START_UNKNOWN;
    if (tmpdir_descriptor < 0)
        tmpdir_descriptor = open("/", O_PATH | O_CLOEXEC);
    if (is_to_be_cold(supervisor, child))
        return START_COLD;
    if (child->is_command || settings->config.is_probing)
        return START_UNKNOWN;
    return has_cache(settings) ? START_WARM : START_COLD;
}

/* The name of TMPDIR is a part of one of comgr's keys. So each worker's own folder goes by the same name. */
static void alias_tmpdir(void) {
    char alias[32];
    const char *tmpdir = getenv("TMPDIR");
    int folder = tmpdir ? open(tmpdir, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    TEXT_SET(alias, "/proc/self/fd/%d", tmpdir_descriptor);
    if (folder >= 0 && dup2(folder, tmpdir_descriptor) >= 0)
        setenv("TMPDIR", alias, 1);
}

void starts_export(const struct supervisor *supervisor, const struct child *child) {
    char folder[PATH_MAX];
    if (!backend_get(supervisor->settings.config.backend)->has_cold_starts)
        return;
    if (child->evidence.start == START_COLD)
        setenv(COMGR_CACHE_VARIABLE, "0", 1);
    else if (turns_cache_off(getenv(COMGR_CACHE_VARIABLE)))
        unsetenv(COMGR_CACHE_VARIABLE);
    if (child->is_command)
        return;
    TEXT_SET(folder, CACHE_FOLDER, supervisor->settings.scratch);
    setenv(COMGR_CACHE_FOLDER_VARIABLE, folder, 1);
    alias_tmpdir();
}
