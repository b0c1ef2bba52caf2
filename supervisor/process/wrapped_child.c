#include "supervisor/process/wrapped_child.h"

#include "lib/base/clock.h"
#include "supervisor/process/process_tree.h"
#include "supervisor/process/supervisor.h"
#include "supervisor/process/unwind.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* A debugger prints its stacks and leaves. A tool that only traces never does. */
#define PATIENCE_WITH_TRACER (10 * SECOND)

static pid_t if_below(const struct child *child, pid_t pid) {
    return !child->has_died && process_tree_is_below(pid, child->pid) ? pid : 0;
}

pid_t wrapped_child_process(struct child *child) {
    const struct launch *launch = &child->journal->launch;
    if (!child->is_command)
        return if_below(child, launch->pid);
    pid_t crashed = child->journal->report.exit_reason == EXIT_REASON_SIGNAL ? if_below(child, launch->crashed_pid) : 0;
    struct pid_list descendants = crashed || child->has_died ? (struct pid_list){0} : process_tree_below(child->pid);
    pid_t user = crashed;
    ARRAY_EACH (descendant, descendants.pids)
        user = process_tree_has_runtime(*descendant) ? *descendant : user;
    ARRAY_FREE(descendants.pids);
    child->wrapped.gpu_user = user ? user : child->wrapped.gpu_user;
    return user ? user : if_below(child, launch->pid ? launch->pid : launch->first_pid);
}

pid_t wrapped_child_pid(const struct child *child) {
    const struct launch *launch = &child->journal->launch;
    return child->wrapped.gpu_user ?: launch->pid ?: launch->first_pid ?: child->pid;
}

int wrapped_child_status(const struct child *child, int subreaper_status) {
    const struct launch *launch = &child->journal->launch;
    if (!launch->first_has_ended)
        return subreaper_status;
    return launch->has_exited && !launch_is_direct(launch) ? W_EXITCODE(launch->exit_status, 0) : launch->first_status;
}

/* libdw would wait for ever on a thread that is stuck in the driver. */
static bool stop(pid_t pid) {
    uint64_t deadline = clock_now() + PATIENCE_TO_STOP;
    if (kill(pid, SIGSTOP) != 0)
        return false;
    for (uint64_t pause = 100 * MICROSECOND; !process_tree_is_stopped(pid); pause += pause / 2) {
        if (clock_now() > deadline)
            return false;
        clock_sleep(pause);
    }
    return true;
}

static void unwind(const struct supervisor *supervisor, struct child *child, pid_t pid,
                   const struct journal_report *report) {
    backtrace_free(&child->backtrace);
    *child->backtrace.problem = '\0';
    if (!pid) {
        TEXT_SET(child->backtrace.problem, "No backtrace: the process was dead already. If it ran under a debugger, "
                                           "see stderr.txt.");
    } else if (process_tree_is_traced(pid) || stop(pid)) {
        child->wrapped.unwound_group = getpgid(pid);
        unwind_process(&(struct unwind_request){pid, supervisor->settings.config.helpers, report->tid, report->pc,
                                                child->is_command},
                       &child->backtrace);
    } else {
        TEXT_SET(child->backtrace.problem, "No backtrace: the process would not stop.");
    }
}

/* The process goes on to die, and only the command's status will tell whether that was a failure. */
static void take_crash(const struct supervisor *supervisor, struct child *child) {
    struct journal *journal = child->journal;
    struct wrapped_child *wrapped = &child->wrapped;
    output_read(&child->output);
    wrapped->crash = journal->report;
    wrapped->crashed_pid = wrapped->gpu_user = journal->launch.crashed_pid;
    pid_t pid = if_below(child, wrapped->crashed_pid);
    unwind(supervisor, child, pid, &wrapped->crash);
    wrapped->crash.pc = backtrace_first_interruption(&child->backtrace, wrapped->crash.tid, wrapped->crash.pc);
    suite_note_crash(&child->output.suite, backtrace_culprit(&child->backtrace, wrapped->crash.tid, wrapped->crash.pc));
    __atomic_store_n(&journal->report.exit_reason, EXIT_REASON_NONE, __ATOMIC_RELEASE);
    journal->report_is_claimed = false;
    if (pid)
        kill(pid, SIGCONT);
}

/* A worker that gives up stops itself, and one that hangs is stopped here: a debugger prints its stacks at either. */
static bool is_left_to_tracer(struct child *child, uint64_t now) {
    if (child->wrapped.left_to_tracer)
        return now - child->wrapped.left_to_tracer < PATIENCE_WITH_TRACER;
    pid_t pid = wrapped_child_process(child);
    if (launch_never_began(&child->journal->launch) || (pid && !process_tree_is_traced(pid)))
        return false;
    if (pid && child->evidence.kill_reason)
        kill(pid, SIGSTOP);
    child->wrapped.left_to_tracer = now;
    return true;
}

void wrapped_child_poll(const struct supervisor *supervisor, struct child *child, uint64_t now) {
    enum exit_reason exit_reason = __atomic_load_n(&child->journal->report.exit_reason, __ATOMIC_ACQUIRE);
    if (child->is_command && exit_reason == EXIT_REASON_SIGNAL && !child->evidence.kill_reason)
        take_crash(supervisor, child);
    else if (!child->wrapped.is_over && (exit_reason || child->evidence.kill_reason))
        child->wrapped.is_over = !child->journal->launch.is_wrapped || exit_reason == EXIT_REASON_CUT_SHORT ||
                                 child->evidence.kill_reason > KILL_REASON_STALL || !is_left_to_tracer(child, now);
}

void wrapped_child_take_backtrace(const struct supervisor *supervisor, struct child *child) {
    if (child->wrapped.crashed_pid && (!child->evidence.kill_reason || child->output.failed_at))
        return;
    pid_t pid = wrapped_child_process(child);
    if (pid && child->evidence.kill_reason && !child->journal->report.exit_reason && process_tree_is_stopped(pid))
        child->evidence.kill_reason = KILL_REASON_STOPPED;
    else
        unwind(supervisor, child, pid, &child->journal->report);
}
