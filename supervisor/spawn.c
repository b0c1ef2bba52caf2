#include "supervisor/spawn.h"

#include "base/clock.h"
#include "base/random.h"
#include "softgpu/settings.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

struct number {
    char text[24];
};

static struct number number(uint64_t value) {
    struct number result;
    TEXT_SET(result.text, "%" PRIu64, value);
    return result;
}

static struct number inherit(int descriptor) {
    fcntl(descriptor, F_SETFD, 0);
    return number((uint64_t)descriptor);
}

static void set_variable(const char *name, const char *value) {
    if (value)
        setenv(name, value, 1);
    else
        unsetenv(name);
}

static void set_environment(const struct supervisor *supervisor) {
    const struct supervisor_settings *settings = &supervisor->settings;
    set_variable("TMPDIR", settings->scratch);
    if (settings->orders.backend != BACKEND_SOFT)
        return;
    set_variable(SOFTGPU_SHAPE_VARIABLE, settings->soft);
    set_variable(SOFTGPU_INJECT_VARIABLE, settings->inject);
    set_variable(SOFTGPU_SEED_VARIABLE, number(random_derive(settings->seed, supervisor->starts)).text);
    set_variable(SOFTGPU_SHARED_VARIABLE, inherit(supervisor->soft_shared).text);
}

static void inherit_channels(const struct child *child) {
    const struct stage *stage = child->trial->stage;
    for (const struct channel *channel = stage->channels; channel < stage->channels + stage->channel_count; channel++)
        if (channel->from == child->process || channel->to == child->process)
            inherit(channel->from == child->process ? channel->sending_end : channel->receiving_end);
}

void spawn_detach(pid_t parent, int output) {
    sigset_t none;
    sigemptyset(&none);
    /* The supervisor may have died before the request was made. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        _exit(3);
    setpgid(0, 0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    signal(SIGPIPE, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static _Noreturn void become_worker(const struct supervisor *supervisor, const struct child *child, int stage,
                                    int journal) {
    char path[PATH_MAX];
    TEXT_SET(path, "%s/" WORKER_PROGRAM, supervisor->settings.orders.helpers);
    set_environment(supervisor);
    inherit_channels(child);
    execl(path, WORKER_PROGRAM, inherit(stage).text, inherit(journal).text, number(child->process).text, (char *)NULL);
    dprintf(STDERR_FILENO, "hipshake: cannot run %s: %s\n", path, strerror(errno));
    _exit(3);
}

static bool fork_worker(const struct supervisor *supervisor, struct child *child, int stage, int journal,
                        struct error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_set(error, "cannot make a pipe for a worker: %s; try fewer --workers", strerror(errno));
    pid_t parent = getpid();
    child->started = clock_now();
    child->pid = fork();
    if (child->pid == 0) {
        spawn_detach(parent, ends[1]);
        become_worker(supervisor, child, stage, journal);
    }
    int failure = errno;
    close(ends[1]);
    if (child->pid < 0) {
        close(ends[0]);
        return error_set(error, "cannot start a worker: %s; try fewer --workers", strerror(failure));
    }
    setpgid(child->pid, child->pid); /* as the child does, since either may come first */
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    child->output.descriptor = ends[0];
    return true;
}

bool spawn_worker(const struct supervisor *supervisor, struct child *child, int stage_descriptor, struct error *error) {
    int journal_descriptor;
    child->journal = journal_create(child->threads, &journal_descriptor, error);
    if (!child->journal)
        return false;
    bool done = fork_worker(supervisor, child, stage_descriptor, journal_descriptor, error);
    close(journal_descriptor);
    if (!done)
        journal_destroy(child->journal, child->threads);
    return done;
}
