#include "supervisor/process/running_test.h"

#include "supervisor/process/process_tree.h"

#include <signal.h>

#define PATIENCE_WITH_CATCH (2 * SECOND)

/* Returns the process's id, which is that of its first thread, or 0. */
static pid_t process_in_catch(const struct backtrace *backtrace) {
    ARRAY_EACH (stack, backtrace->stacks)
        ARRAY_EACH (frame, stack->frames)
            if (text_starts_with(frame->function, "_ZN5Catch") || text_starts_with(frame->function, "Catch::"))
                return stack->tid;
    return 0;
}

void running_test_ask(struct child *child) {
    const struct suite *suite = &child->output.suite;
    if (!child->is_command || child->evidence.kill_reason != KILL_REASON_HANG || suite->is_ctest)
        return;
    pid_t pid = process_in_catch(&child->backtrace);
    if (!pid || !process_tree_is_below(pid, child->pid) || kill(pid, SIGTERM) != 0)
        return;
    kill(pid, SIGCONT);
    for (uint64_t deadline = clock_now() + PATIENCE_WITH_CATCH; !suite->stopped_early && clock_now() < deadline;) {
        clock_sleep(5 * MILLISECOND);
        output_read(&child->output);
    }
}

void running_test_note(struct child *child) {
    const struct launch *launch = &child->journal->launch;
    char name[sizeof launch->test];
    TEXT_SET(name, "%.*s", (int)sizeof name - 1, launch->test);
    if (launch->test_pid && !launch->has_parallel_tests)
        suite_note_running(&child->output.suite, name);
}
