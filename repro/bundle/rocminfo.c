#include "lib/base/clock.h"
#include "lib/base/units.h"
#include "repro/bundle/machine.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOST_OUTPUT (4 * MIB)

static void locate(const char *library, char path[PATH_MAX]) {
    if (library)
        text_format(path, PATH_MAX, "%.*s../bin/rocminfo", (int)(basename(library) - library), library);
    if (library && access(path, X_OK) == 0)
        return;
    text_format(path, PATH_MAX, "%s/bin/rocminfo", getenv("ROCM_PATH") ?: "/opt/rocm");
    if (access(path, X_OK) != 0)
        text_format(path, PATH_MAX, "rocminfo");
}

/* Returns an error number. Signals that a supervisor has blocked are unblocked again. */
static int spawn(char *path, int output, pid_t *pid) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int failure = posix_spawnp(pid, path, &actions, &attributes, (char *[]){path, "--support", NULL}, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

static bool read_to_end(int input, uint64_t deadline, struct text *text) {
    char block[16384];
    while (clock_now() < deadline && text->length < MOST_OUTPUT) {
        if (poll(&(struct pollfd){input, POLLIN}, 1, 50) <= 0)
            continue;
        ssize_t length = read(input, block, sizeof block);
        if (length <= 0)
            return true;
        text_add(text, block, (size_t)length);
    }
    return false;
}

static bool reap(pid_t pid, uint64_t deadline, int *status) {
    while (waitpid(pid, status, WNOHANG) == 0) {
        if (clock_now() > deadline)
            return false;
        clock_sleep(MILLISECOND);
    }
    return true;
}

/* After a GPU hang it can be stuck in the driver, where even SIGKILL doesn't end it. */
static bool collect(pid_t pid, int input, uint64_t timeout, struct text *text, struct error *error) {
    uint64_t deadline = clock_now() + timeout;
    int status = 0;
    if (read_to_end(input, deadline, text) && reap(pid, deadline, &status))
        return status == 0 || error_set(error, "rocminfo failed");
    kill(pid, SIGKILL);
    reap(pid, clock_now() + SECOND, &status);
    return error_set(error, "rocminfo did not end within %s", units_duration(timeout).text);
}

bool machine_run_rocminfo(const char *library, uint64_t timeout, struct text *text, struct error *error) {
    char path[PATH_MAX];
    int ends[2];
    pid_t pid;
    locate(library, path);
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_set(error, "cannot run rocminfo: %s", strerror(errno));
    int failure = spawn(path, ends[1], &pid);
    close(ends[1]);
    bool done = failure ? error_set(error, "cannot run rocminfo: %s", strerror(failure))
                        : collect(pid, ends[0], timeout, text, error);
    close(ends[0]);
    return done;
}
