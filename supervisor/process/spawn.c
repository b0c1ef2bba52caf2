#include "supervisor/process/spawn.h"

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/random.h"
#include "supervisor/process/debugger.h"
#include "supervisor/process/process_tree.h"
#include "supervisor/process/starts.h"
#include "supervisor/process/variables.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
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

static void inherit_channels(const struct child *child) {
    const struct trial_shm *shm = child->trial->shm;
    for (const struct channel *channel = shm->channels; channel < shm->channels + shm->channel_count; channel++)
        if (channel->from == child->process || channel->to == child->process)
            inherit(channel->from == child->process ? channel->sending_end : channel->receiving_end);
}

/* ROCr writes a GPU's memory out before it aborts. That would hold the evidence back, and a soak would fill the disk.
 * The hard limit stays, so a command can still ask for its own. */
static void forbid_core_files(void) {
    struct rlimit limit = {0, 0};
    getrlimit(RLIMIT_CORE, &limit);
    limit.rlim_cur = 0;
    setrlimit(RLIMIT_CORE, &limit);
}

void spawn_detach(pid_t parent, int output) {
    sigset_t none;
    sigemptyset(&none);
    /* The supervisor may have died before the request was made. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        _exit(3);
    setpgid(0, 0);
    forbid_core_files();
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static void wait_for_first(struct launch *launch, pid_t first, const sigset_t *taken) {
    for (int number; (number = sigwaitinfo(taken, NULL)) == SIGCHLD || number < 0;) {
        int status;
        for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
            if (pid == first) {
                launch->first_status = status;
                launch->first_has_ended = true;
                return;
            }
    }
}

static bool has_children(void) {
    pid_t pid;
    while ((pid = waitpid(-1, NULL, WNOHANG | __WALL)) > 0)
        ;
    return pid == 0;
}

static void kill_the_rest(pid_t group) {
    kill(-group, SIGKILL);
    for (uint64_t pause = MILLISECOND; has_children() && process_tree_is_visible();
         pause += pause < SECOND ? pause : 0) {
        struct pid_list descendants = process_tree_below(getpid());
        ARRAY_EACH (descendant, descendants.pids)
            kill(*descendant, SIGKILL);
        ARRAY_FREE(descendants.pids);
        clock_sleep(pause);
    }
}

/* Turns this child into a subreaper, which stands between the supervisor and code that isn't ours: a wrapper, or a
 * user's command. It adopts every process that they leave behind, and kills those when the first process ends, on
 * SIGTERM, and when the supervisor dies. Last of all it removes the folder `scratch`, unless that is empty text.
 * The function returns only in the subreaper's own child. */
static void subreaper_fork(struct launch *launch, const char *scratch) {
    pid_t subreaper = getpid();
    sigset_t all, taken;
    sigfillset(&all);
    sigemptyset(&taken);
    sigaddset(&taken, SIGCHLD);
    sigaddset(&taken, SIGTERM);
    sigprocmask(SIG_SETMASK, &all, NULL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t first = fork();
    if (first == 0) {
        spawn_detach(subreaper, STDERR_FILENO);
        launch->first_pid = getpid();
        return;
    }
    if (first < 0) {
        dprintf(STDERR_FILENO, "hipshake: cannot start a process: %s\n", strerror(errno));
        _exit(3);
    }
    setpgid(first, first);
    prctl(PR_SET_NAME, "hipshake-reaper");
    file_close_descriptors(); /* a channel must close when its worker dies */
    wait_for_first(launch, first, &taken);
    kill_the_rest(first);
    if (*scratch)
        file_remove_tree(scratch);
    _exit(0);
}

static void note_program(struct launch *launch, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return;
    launch->device = status.st_dev;
    launch->inode = status.st_ino;
}

static _Noreturn void fail_to_run(const struct child *child, const char *file) {
    struct journal_report *report = &child->journal->report;
    TEXT_SET(report->detail, "cannot run %s: %s", file, strerror(errno));
    __atomic_store_n(&report->exit_reason, EXIT_REASON_ERROR, __ATOMIC_RELEASE);
    _exit(3);
}

static const char *exec_worker(const struct launcher *launcher, const struct child *child, const char *path, int shm) {
    struct number numbers[] = {inherit(shm), inherit(child->journal_descriptor), number(child->process)};
    inherit_channels(child);
    if (child->journal->launch.chaos_descriptor)
        inherit(child->journal->launch.chaos_descriptor);
    return launcher_exec(launcher, path,
                         (char *const[]){WORKER_PROGRAM, numbers[0].text, numbers[1].text, numbers[2].text, NULL});
}

static const char *exec_command(const struct launcher *launcher, const struct child *child, const char *path) {
    note_program(&child->journal->launch, path);
    clock_sleep(child->journal->launch.jitter);
    return launcher_exec(launcher, path, launcher->command);
}

static _Noreturn void become(const struct supervisor *supervisor, const struct child *child, int shm) {
    const struct launcher *launcher = &supervisor->settings.launcher;
    const struct worker_config *config = &supervisor->settings.config;
    bool has_runtime = !child->is_command || variables_give_command_runtime(&supervisor->settings);
    char path[PATH_MAX];
    char copies[PATH_MAX] = ""; /* outside the run folder, which may be published */
    if (child->is_command)
        TEXT_SET(path, "%s", launcher->command_path);
    else
        TEXT_SET(path, "%s/" WORKER_PROGRAM, config->helpers);
    if (has_runtime && config->root.has_loader && debugger_is_wrapper(launcher) &&
        !file_make_scratch(copies, sizeof copies, &(struct error){""}))
        fail_to_run(child, "a copy of the program in TMPDIR");
    if (child->wrapped.has_subreaper)
        subreaper_fork(&child->journal->launch, copies);
    if (*copies && !debugger_copy_program(path, config->root.folder, copies))
        fail_to_run(child, path);
    variables_set(supervisor, child);
    starts_export(supervisor, child);
    if (has_runtime)
        variables_set_loader(config, launcher->wrapper.count ? path : NULL);
    fail_to_run(child,
                child->is_command ? exec_command(launcher, child, path) : exec_worker(launcher, child, path, shm));
}

static bool fork_child(const struct supervisor *supervisor, struct child *child, int shm, struct error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_set(error, "cannot make a pipe for a worker: %s; try fewer --workers", strerror(errno));
    pid_t parent = getpid();
    child->started = clock_now();
    child->pid = fork();
    if (child->pid == 0) {
        spawn_detach(parent, ends[1]);
        become(supervisor, child, shm);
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

static void plan_launch(const struct supervisor *supervisor, struct child *child) {
    const struct launcher *launcher = &supervisor->settings.launcher;
    struct launch *launch = &child->journal->launch;
    struct random random = {random_derive(~supervisor->settings.seed, supervisor->starts)};
    launch->jitter = random_below(&random, launcher->jitter);
    launch->chaos_seed = random_next(&random);
    launch->chaos_descriptor = supervisor->settings.chaos ? supervisor->chaos_descriptor : 0;
    TEXT_SET(launch->runtime_stem, "%s", backend_get(supervisor->settings.config.backend)->library);
    launch->is_wrapped = launcher->wrapper.count;
    child->wrapped.has_subreaper = launch->is_wrapped || child->is_command;
    child->journal->shortage.device_memory = supervisor->settings.config.target.device_memory;
    child->evidence.start = starts_choose(supervisor, child);
    child->output.facts.is_foreign = child->is_command;
    child->output.is_shown = child->is_command && launcher->shows_output;
    /* Under a low limit on the size of files, the command runs with no recording. */
    if (child->is_command && launcher->recorded_calls)
        recording_create(&child->recording, launcher->recorded_calls, &(struct error){""});
}

bool spawn_child(const struct supervisor *supervisor, struct child *child, int trial_shm_descriptor,
                 struct error *error) {
    child->journal = journal_create(child->threads, &child->journal_descriptor, error);
    if (!child->journal)
        return false;
    plan_launch(supervisor, child);
    bool done = fork_child(supervisor, child, trial_shm_descriptor, error);
    if (!done || !child->is_command)
        close(child->journal_descriptor);
    if (done)
        return true;
    journal_destroy(child->journal, child->threads);
    recording_destroy(&child->recording);
    return false;
}
