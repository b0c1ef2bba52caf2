#include "supervisor/process/launcher.h"

#include "lib/base/text.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool can_run(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    errno = S_ISDIR(status.st_mode) ? EISDIR : EACCES;
    return S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

char *launcher_find_program(const char *name, struct error *error) {
    char path[PATH_MAX];
    if (strchr(name, '/')) {
        if (can_run(name))
            return memory_copy_string(name);
        error_format(error, "cannot run %s: %s", name, strerror(errno));
        return NULL;
    }
    for (const char *at = getenv("PATH") ?: "/usr/bin:/bin";; at++) {
        size_t length = strcspn(at, ":");
        TEXT_SET(path, "%.*s/%s", length ? (int)length : 1, length ? at : ".", name);
        if (can_run(path))
            return memory_copy_string(path);
        at += length;
        if (!*at)
            break;
    }
    error_format(error, "there is no program '%s' in PATH%s", name, can_run(name) ? ": put ./ before it" : "");
    return NULL;
}

bool launcher_set_wrapper(struct launcher *launcher, const char *line, struct error *error) {
    struct text word = {0};
    bool found = true;
    while (found && line && *line) {
        line = text_read_shell_word(line, &word);
        char *copy = launcher->wrapper.count ? memory_copy_string(text_string(&word))
                                             : launcher_find_program(text_string(&word), error);
        *ARRAY_PUSH(launcher->wrapper) = copy;
        found = copy != NULL;
    }
    text_free(&word);
    if (!found)
        error_prefix(error, "--wrap: ");
    return found;
}

bool launcher_set_command(struct launcher *launcher, char *const *command, struct error *error) {
    launcher->command = command;
    launcher->command_path = command ? launcher_find_program(*command, error) : NULL;
    return !command || launcher->command_path;
}

const char *launcher_variable(const struct launcher *launcher, const char *name) {
    for (size_t i = launcher->variable_count; i--;)
        if (text_starts_with(launcher->variables[i], name) && launcher->variables[i][strlen(name)] == '=')
            return launcher->variables[i] + strlen(name) + 1;
    return NULL;
}

static const char *value_of(const struct launcher *launcher, const char *name) {
    return launcher_variable(launcher, name) ?: getenv(name);
}

bool launcher_set_devices(struct launcher *launcher, const struct device_choice *choice, bool is_cuda,
                          struct error *error) {
    return !choice->count || devices_narrow(choice, is_cuda, value_of(launcher, "HIP_VISIBLE_DEVICES"),
                                            value_of(launcher, "CUDA_VISIBLE_DEVICES"), &launcher->devices, error);
}

void launcher_export(const struct launcher *launcher) {
    for (size_t i = 0; i < launcher->variable_count; i++)
        putenv((char *)launcher->variables[i]);
    if (launcher->devices.chosen.count)
        putenv(launcher->devices.chosen.variable.bytes);
}

void launcher_free(struct launcher *launcher) {
    devices_free(&launcher->devices);
    ARRAY_EACH (word, launcher->wrapper)
        free(*word);
    ARRAY_FREE(launcher->wrapper);
    free(launcher->command_path);
    launcher->command_path = NULL;
}

const char *launcher_exec(const struct launcher *launcher, const char *path, char *const *arguments) {
    if (!launcher->wrapper.count) {
        execv(path, arguments);
        return path;
    }
    ARRAY(const char *) words = {0};
    ARRAY_EACH (word, launcher->wrapper)
        *ARRAY_PUSH(words) = *word;
    *ARRAY_PUSH(words) = path;
    while (*arguments++)
        *ARRAY_PUSH(words) = *arguments;
    execv(launcher->wrapper.items[0], (char *const *)words.items);
    int failure = errno;
    ARRAY_FREE(words);
    errno = failure;
    return launcher->wrapper.items[0];
}
