#include "supervisor/supervisor.h"

#include "base/clock.h"
#include "supervisor/spawn.h"
#include "supervisor/unwind.h"
#include "supervisor/watchdog.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define TICK (100 * MILLISECOND)
/* A thread inside a GPU driver may neither stop nor die. */
#define PATIENCE_TO_STOP (1 * SECOND)
#define PATIENCE_TO_DIE (20 * SECOND)

static bool is_ignored(int number) {
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

bool supervisor_open(struct supervisor *supervisor, const struct supervisor_settings *settings, struct error *error) {
    *supervisor = (struct supervisor){*settings};
    sigset_t taken;
    sigemptyset(&taken);
    sigaddset(&taken, SIGCHLD);
    sigaddset(&taken, SIGINT);
    sigaddset(&taken, SIGTERM);
    if (!is_ignored(SIGHUP)) /* as under nohup */
        sigaddset(&taken, SIGHUP);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);
    sigprocmask(SIG_BLOCK, &taken, NULL);
    supervisor->signals = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
    supervisor->soft_shared = memfd_create("softgpu", MFD_CLOEXEC);
    if (supervisor->signals < 0 || supervisor->soft_shared < 0)
        return error_set(error, "cannot set up the supervisor: %s", strerror(errno));
    return true;
}

static void drop_trial_if_unused(struct trial *trial) {
    if (trial->workers)
        return;
    if (trial->stage)
        stage_destroy(trial->stage);
    program_free(&trial->program);
    text_free(&trial->text);
    free(trial);
}

static bool start_workers(struct supervisor *supervisor, struct trial *trial, int stage_descriptor,
                          struct error *error) {
    ARRAY_EACH (section, trial->program.sections) {
        if (section > trial->program.sections.items && section[-1].process == section->process)
            continue;
        struct child *child = memory_new(1, sizeof *child);
        *child = (struct child){trial, section->process, program_thread_count(&trial->program, section->process)};
        if (!spawn_worker(supervisor, child, stage_descriptor, error)) {
            free(child);
            return false;
        }
        *ARRAY_PUSH(supervisor->children) = child;
        trial->workers++;
        child->sighting.samples = (struct footprint){
            .worker = ++supervisor->starts, .process = child->process, .pid = child->pid, .began = child->started};
    }
    return true;
}

bool supervisor_start(struct supervisor *supervisor, const struct text *text, struct error *error) {
    struct trial *trial = memory_new(1, sizeof *trial);
    int descriptor = -1;
    trial->number = ++supervisor->trials;
    text_add(&trial->text, text_string(text), text->length);
    if (program_parse(&trial->program, "the generated program", text_string(text), text->length, error))
        trial->stage = stage_create(&supervisor->settings.orders, &trial->program, text, &descriptor, error);
    bool done = trial->stage && start_workers(supervisor, trial, descriptor, error);
    if (trial->stage) {
        stage_close_channels(trial->stage);
        close(descriptor);
    }
    drop_trial_if_unused(trial);
    return done;
}

/* A worker that is killed while it is being unwound leaves traced threads, which must be reaped before it can be,
 * unless libdw has reaped it all. So this waits on the worker's whole process group. */
static void take_status(struct child *child) {
    int status;
    for (pid_t pid;
         !child->has_died && (pid = waitpid(-child->pid, &status, WNOHANG | WUNTRACED | WCONTINUED | __WALL));) {
        if (pid > 0 && pid != child->pid)
            continue;
        status = pid < 0 ? SIGKILL : status;
        child->switched_at = clock_now();
        child->has_stopped = WIFSTOPPED(status);
        child->has_died = WIFEXITED(status) || WIFSIGNALED(status);
        child->evidence.wait_status = status;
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
    if (child->evidence.intervention > INTERVENTION_STALL || report->ending == ENDING_CUT_SHORT)
        return;
    if (!child->has_died && signal_and_wait(child, SIGSTOP, &child->has_stopped, PATIENCE_TO_STOP))
        unwind_process(child->pid, supervisor->settings.orders.helpers, report->tid, report->pc, &child->backtrace);
    else
        TEXT_SET(child->backtrace.problem, "No backtrace: the worker %s.",
                 child->has_died ? "was dead already" : "is stuck in the kernel");
}

static void take_evidence(struct supervisor *supervisor, struct child *child) {
    struct evidence *evidence = &child->evidence;
    evidence->time = clock_now();
    take_backtrace(supervisor, child);
    if (!signal_and_wait(child, SIGKILL, &child->has_died, PATIENCE_TO_DIE))
        supervisor->unkillable++;
    output_finish(&child->output);
    child->journal_copy = journal_copy(child->journal, child->threads);
    evidence->process = child->process;
    evidence->pid = child->pid;
    evidence->vendor = supervisor->settings.orders.target.vendor;
    evidence->journal = child->journal_copy;
    evidence->log = &child->output.facts;
    evidence->output = &child->output.kept;
    evidence->backtrace = &child->backtrace;
    witness_testify(supervisor, child);
    const struct program *program = &child->trial->program;
    for (uint32_t section = 0; section < program->sections.count; section++)
        if (program->sections.items[section].process == child->process)
            stage_leave(child->trial->stage, section);
}

/* A worker that somebody else stopped has no report, and is left to the watchdog. */
static bool has_ended(const struct child *child) {
    return child->has_died || child->evidence.intervention ||
           (child->has_stopped && __atomic_load_n(&child->journal->report.ending, __ATOMIC_ACQUIRE));
}

static struct child *take_ended_child(struct supervisor *supervisor) {
    witness_look(supervisor);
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
            supervisor->interrupted = (int)information.ssi_signo;
            supervisor->interruptions++;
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

struct child *supervisor_wait(struct supervisor *supervisor) {
    struct child *child = take_ended_child(supervisor);
    if (child)
        return child;
    wait_for_news(supervisor);
    uint64_t now = clock_now();
    if (now - supervisor->last_look >= TICK) {
        witness_sample(supervisor);
        watchdog_look(supervisor, now);
    }
    return take_ended_child(supervisor);
}

void supervisor_release(struct supervisor *supervisor, struct child *child) {
    witness_release(supervisor, child);
    child->trial->workers--;
    drop_trial_if_unused(child->trial);
    journal_destroy(child->journal, child->threads);
    output_free(&child->output);
    backtrace_free(&child->backtrace);
    free(child->journal_copy);
    free(child);
}

void supervisor_ask_to_stop(struct supervisor *supervisor) {
    ARRAY_EACH (child, supervisor->children)
        (*child)->journal->stop = true;
}

void supervisor_abandon(struct supervisor *supervisor) {
    ARRAY_EACH (child, supervisor->children)
        if (!has_ended(*child))
            (*child)->evidence.intervention = INTERVENTION_ABANDONED;
}

void supervisor_close(struct supervisor *supervisor) {
    supervisor_abandon(supervisor);
    for (struct child *child; (child = take_ended_child(supervisor));)
        supervisor_release(supervisor, child);
    witness_close(supervisor);
    ARRAY_FREE(supervisor->children);
    close(supervisor->signals);
    close(supervisor->soft_shared);
}
