#include "supervisor/process/supervisor.h"

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/ipc/shared_memory.h"
#include "softgpu/settings.h"
#include "supervisor/process/running_test.h"
#include "supervisor/process/spawn.h"
#include "supervisor/process/unwind.h"
#include "supervisor/process/variables.h"
#include "supervisor/process/watchdog.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define TICK (100 * MILLISECOND)

static bool is_ignored(int number) {
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

bool supervisor_open(struct supervisor *supervisor, const struct supervisor_settings *settings, struct error *error) {
    *supervisor = (struct supervisor){.is_open = true, .settings = *settings};
    sigset_t taken;
    sigemptyset(&taken);
    sigaddset(&taken, SIGCHLD);
    sigaddset(&taken, SIGINT);
    sigaddset(&taken, SIGTERM);
    if (!is_ignored(SIGHUP)) /* as under nohup */
        sigaddset(&taken, SIGHUP);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sigprocmask(SIG_BLOCK, &taken, NULL);
    supervisor->signals = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
    supervisor->soft_shared = memfd_create(SOFTGPU_SHARED_NAME, MFD_CLOEXEC);
    supervisor->helpers = open(settings->config.helpers, O_PATH | O_CLOEXEC);
    if (supervisor->signals < 0 || supervisor->soft_shared < 0 ||
        readlink("/proc/self", supervisor->proc_name, sizeof supervisor->proc_name - 1) < 0)
        return error_set(error, "cannot set up the supervisor: %s", strerror(errno));
    if (settings->chaos)
        supervisor->chaos =
            shared_memory_create(CHAOS_NAME, sizeof *supervisor->chaos, &supervisor->chaos_descriptor, error);
    return !settings->chaos || supervisor->chaos;
}

static void remove_tmpdir(const struct supervisor *supervisor, const struct child *child) {
    char path[PATH_MAX];
    variables_name_tmpdir(supervisor, child, path);
    if (!supervisor->settings.config.is_probing && rmdir(path) != 0)
        file_remove_tree(path);
}

static void drop_trial_if_unused(struct trial *trial) {
    if (trial->workers)
        return;
    if (trial->shm)
        trial_shm_destroy(trial->shm);
    program_free(&trial->program);
    text_free(&trial->text);
    free(trial);
}

static bool is_taken(const struct supervisor *supervisor, unsigned slot) {
    ARRAY_EACH (child, supervisor->children)
        if ((*child)->is_command && (*child)->slot == slot)
            return true;
    return false;
}

static bool start_child(struct supervisor *supervisor, struct trial *trial, unsigned process, int trial_shm_descriptor,
                        struct error *error) {
    struct child *child = memory_new(1, sizeof *child);
    unsigned command_threads = supervisor->settings.launcher.recorded_calls ? RECORDED_THREADS : 1;
    *child =
        (struct child){trial, process, trial->shm ? program_thread_count(&trial->program, process) : command_threads,
                       .is_command = !trial->shm, .number = supervisor->starts + 1};
    while (child->is_command && is_taken(supervisor, child->slot))
        child->slot++;
    if (!spawn_child(supervisor, child, trial_shm_descriptor, error)) {
        free(child);
        return false;
    }
    *ARRAY_PUSH(supervisor->children) = child;
    trial->workers++;
    child->observed.samples = (struct worker_snapshot){.worker = ++supervisor->starts,
                                                       .process = child->process,
                                                       .pid = child->pid,
                                                       .began = child->started,
                                                       .has_no_journal = child->is_command};
    return true;
}

static bool start_workers(struct supervisor *supervisor, struct trial *trial, int trial_shm_descriptor,
                          struct error *error) {
    ARRAY_EACH (section, trial->program.sections) {
        bool is_first = section == trial->program.sections.items || section[-1].process != section->process;
        if (is_first && !start_child(supervisor, trial, section->process, trial_shm_descriptor, error))
            return false;
    }
    return true;
}

static bool may_start(const struct supervisor *supervisor, struct error *error) {
    const char *reason = safety_check(supervisor->settings.safety);
    return !reason || error_set(error, "nothing more is started after %s", reason);
}

bool supervisor_start_command(struct supervisor *supervisor, unsigned copies, struct error *error) {
    if (!may_start(supervisor, error))
        return false;
    struct trial *trial = memory_new(1, sizeof *trial);
    bool done = true;
    trial->number = ++supervisor->trials;
    for (unsigned copy = 0; done && copy < copies; copy++)
        done = start_child(supervisor, trial, copy, -1, error);
    drop_trial_if_unused(trial);
    return done;
}

unsigned supervisor_count_commands(const struct supervisor *supervisor) {
    unsigned count = 0;
    ARRAY_EACH (child, supervisor->children)
        count += (*child)->is_command;
    return count;
}

bool supervisor_start(struct supervisor *supervisor, const struct text *text, struct error *error) {
    if (!may_start(supervisor, error))
        return false;
    struct trial *trial = memory_new(1, sizeof *trial);
    int descriptor = -1;
    trial->number = ++supervisor->trials;
    text_add(&trial->text, text_string(text), text->length);
    if (program_parse(&trial->program, "the generated program", text_string(text), text->length, error))
        trial->shm = trial_shm_create(&supervisor->settings.config, &trial->program, text, &descriptor, error);
    bool done = trial->shm && start_workers(supervisor, trial, descriptor, error);
    if (trial->shm) {
        trial_shm_close_channels(trial->shm);
        close(descriptor);
    }
    drop_trial_if_unused(trial);
    return done;
}

/* A worker that is killed while it is being unwound leaves traced threads, which must be reaped before it can be,
 * unless libdw has reaped it all. So this waits on the worker's whole process group. */
static void take_status(struct child *child) {
    int status;
    while (child->wrapped.unwound_group > 0 && waitpid(-child->wrapped.unwound_group, &status, WNOHANG | __WALL) > 0)
        ;
    for (pid_t pid;
         !child->has_died && (pid = waitpid(-child->pid, &status, WNOHANG | WUNTRACED | WCONTINUED | __WALL));) {
        if (pid > 0 && pid != child->pid)
            continue;
        status = pid < 0 ? SIGKILL : status;
        child->switched_at = clock_now();
        child->has_stopped = WIFSTOPPED(status);
        child->has_died = WIFEXITED(status) || WIFSIGNALED(status);
        child->evidence.wait_status =
            child->wrapped.has_subreaper && child->has_died ? wrapped_child_status(child, status) : status;
    }
}

static bool signal_and_wait(struct child *child, int number, const bool *effect, uint64_t patience) {
    uint64_t deadline = clock_now() + patience;
    if (!child->has_died)
        kill(child->pid, number);
    for (uint64_t pause = 50 * MICROSECOND; take_status(child), !*effect && !child->has_died; pause += pause / 4) {
        if (clock_now() > deadline)
            return false;
        clock_sleep(pause);
    }
    return !child->has_died || effect == &child->has_died;
}

static void take_backtrace(const struct supervisor *supervisor, struct child *child) {
    const struct journal_report *report = &child->journal->report;
    if (child->evidence.kill_reason > KILL_REASON_STALL || report->exit_reason == EXIT_REASON_CUT_SHORT)
        return;
    if (child->wrapped.has_subreaper)
        wrapped_child_take_backtrace(supervisor, child);
    else if (!child->has_died && signal_and_wait(child, SIGSTOP, &child->has_stopped, PATIENCE_TO_STOP))
        unwind_process(&(struct unwind_request){child->pid, supervisor->settings.config.helpers, report->tid,
                                                report->pc, .deleters = report->deletion.callers,
                                                COUNT_OF(report->deletion.callers)},
                       &child->backtrace);
    else
        TEXT_SET(child->backtrace.problem, "No backtrace: the worker %s.",
                 child->has_died ? "was dead already" : "is stuck in the kernel");
}

/* On SIGTERM a subreaper kills its descendants, and then exits. Once one worker is stuck in the driver, the others are
 * not waited for long. */
static bool end(const struct supervisor *supervisor, struct child *child) {
    if (child->wrapped.has_subreaper && child->has_stopped)
        kill(child->pid, SIGCONT);
    return signal_and_wait(child, child->wrapped.has_subreaper ? SIGTERM : SIGKILL, &child->has_died,
                           *supervisor->settings.safety->unkillable ? PATIENCE_TO_STOP : PATIENCE_TO_DIE);
}

static void take_command_evidence(const struct supervisor *supervisor, struct child *child) {
    struct evidence *evidence = &child->evidence;
    evidence->command = basename(supervisor->settings.launcher.command_path);
    running_test_note(child);
    evidence->suite = &child->output.suite;
    evidence->silence = supervisor->settings.hang_after;
    if (!child->wrapped.crashed_pid || child->journal->report.exit_reason)
        return;
    child->journal->report = child->wrapped.crash;
    child->journal->launch.crashed_pid = child->wrapped.crashed_pid;
}

static void take_evidence(struct supervisor *supervisor, struct child *child) {
    struct evidence *evidence = &child->evidence;
    evidence->time = clock_now();
    if (evidence->kill_reason == KILL_REASON_HANG)
        recorded_note_stuck(child);
    take_backtrace(supervisor, child);
    running_test_ask(child);
    bool has_died = end(supervisor, child);
    output_finish(&child->output);
    if (child->is_command)
        take_command_evidence(supervisor, child);
    recorded_take_evidence(child);
    child->journal_copy = journal_copy(child->journal, child->threads);
    evidence->process = child->process;
    evidence->pid = child->observed.samples.pid = child->wrapped.has_subreaper ? wrapped_child_pid(child) : child->pid;
    evidence->vendor = supervisor->settings.config.target.vendor;
    evidence->version = supervisor->settings.config.target.version;
    evidence->journal = child->journal_copy;
    evidence->log = &child->output.facts;
    evidence->output = &child->output.kept;
    evidence->backtrace = &child->backtrace;
    sampler_complete_evidence(supervisor, child);
    const struct program *program = &child->trial->program;
    for (uint32_t section = 0; section < program->sections.count; section++)
        if (program->sections.items[section].process == child->process)
            trial_shm_end_section(child->trial->shm, section);
    incident_judge(evidence, &child->incident);
    safety_note_gpu_trouble(supervisor->settings.safety, incident_reason_to_stop(&child->incident));
    if (!has_died)
        safety_note_unkillable(supervisor->settings.safety, evidence->pid);
}

/* A worker that somebody else stopped has no report, and is left to the watchdog. */
static bool has_ended(const struct child *child) {
    if (child->wrapped.has_subreaper)
        return child->has_died || child->wrapped.is_over;
    return child->has_died || child->evidence.kill_reason ||
           (child->has_stopped && __atomic_load_n(&child->journal->report.exit_reason, __ATOMIC_ACQUIRE));
}

static struct child *take_ended_child(struct supervisor *supervisor) {
    sampler_note_neighbours(supervisor);
    for (size_t i = 0; i < supervisor->children.count; i++) {
        struct child *child = supervisor->children.items[i];
        if (!has_ended(child))
            continue;
        ARRAY_REMOVE(supervisor->children, i, 1);
        take_evidence(supervisor, child);
        return child;
    }
    return NULL;
}

static void take_signals(struct supervisor *supervisor) {
    struct signalfd_siginfo information;
    while (read(supervisor->signals, &information, sizeof information) == sizeof information)
        if (information.ssi_signo != SIGCHLD) {
            supervisor->settings.safety->signal = (int)information.ssi_signo;
            supervisor->settings.safety->signal_count++;
        }
    ARRAY_EACH (child, supervisor->children)
        take_status(*child);
}

static void wait_for_news(struct supervisor *supervisor) {
    size_t count = supervisor->children.count;
    struct pollfd *watched = memory_new(count + 1, sizeof *watched);
    for (size_t i = 0; i < count; i++)
        watched[i] = (struct pollfd){supervisor->children.items[i]->output.descriptor, POLLIN};
    watched[count] = (struct pollfd){supervisor->signals, POLLIN};
    poll(watched, count + 1, TICK / MILLISECOND);
    for (size_t i = 0; i < count; i++)
        if (watched[i].revents)
            output_read(&supervisor->children.items[i]->output);
    if (watched[count].revents)
        take_signals(supervisor);
    free(watched);
}

static void poll_wrapped_children(struct supervisor *supervisor, uint64_t now) {
    sampler_note_neighbours(supervisor);
    ARRAY_EACH (child, supervisor->children)
        if ((*child)->wrapped.has_subreaper)
            wrapped_child_poll(supervisor, *child, now);
}

struct child *supervisor_wait(struct supervisor *supervisor) {
    struct child *child = take_ended_child(supervisor);
    if (child)
        return child;
    wait_for_news(supervisor);
    uint64_t now = clock_now();
    if (now - supervisor->last_look >= TICK) {
        sampler_sample(supervisor);
        watchdog_look(supervisor, now);
        poll_wrapped_children(supervisor, now);
    }
    return take_ended_child(supervisor);
}

void supervisor_release(struct supervisor *supervisor, struct child *child) {
    sampler_release(supervisor, child);
    remove_tmpdir(supervisor, child);
    child->trial->workers--;
    drop_trial_if_unused(child->trial);
    journal_destroy(child->journal, child->threads);
    if (child->is_command)
        close(child->journal_descriptor);
    recording_destroy(&child->recording);
    recording_free_processes(&child->recorded);
    output_free(&child->output);
    backtrace_free(&child->backtrace);
    free(child->journal_copy);
    free(child);
}

void supervisor_ask_to_stop(struct supervisor *supervisor) {
    if (!supervisor->asked_to_stop)
        supervisor->asked_to_stop = clock_now();
    ARRAY_EACH (child, supervisor->children)
        (*child)->journal->stop = true;
}

void supervisor_abandon(struct supervisor *supervisor) {
    ARRAY_EACH (entry, supervisor->children) {
        struct child *child = *entry;
        if (!has_ended(child) && !child->evidence.kill_reason)
            child->evidence.kill_reason = KILL_REASON_ABANDONED;
        child->wrapped.is_over = true;
    }
}

void supervisor_close(struct supervisor *supervisor) {
    if (!supervisor->is_open)
        return;
    supervisor_abandon(supervisor);
    for (struct child *child; (child = take_ended_child(supervisor));)
        supervisor_release(supervisor, child);
    sampler_close(supervisor);
    ARRAY_FREE(supervisor->children);
    close(supervisor->signals);
    close(supervisor->soft_shared);
    close(supervisor->helpers);
    if (supervisor->chaos) {
        munmap(supervisor->chaos, sizeof *supervisor->chaos);
        close(supervisor->chaos_descriptor);
    }
    supervisor->is_open = false;
    /* If another supervisor stood still meanwhile, this one has taken the signals about its children. */
    raise(SIGCHLD);
}
