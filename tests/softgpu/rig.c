#include "tests/softgpu/rig.h"

#include "lib/base/clock.h"
#include "softgpu/settings.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void set_variable(const char *name, const char *value) {
    assert_int_equal(value ? setenv(name, value, 1) : unsetenv(name), 0);
}

static void become_child(int log_file, struct rig_settings settings) {
    const int caught_by_cmocka[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGSYS};
    for (size_t i = 0; i < COUNT_OF(caught_by_cmocka); i++)
        signal(caught_by_cmocka[i], SIG_DFL);
    set_variable("CMOCKA_TEST_ABORT", "1");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    dup2(log_file, STDERR_FILENO);
    dup2(log_file, STDOUT_FILENO);
    set_variable(SOFTGPU_SHAPE_VARIABLE, settings.shape);
    set_variable(SOFTGPU_INJECT_VARIABLE, settings.inject);
    set_variable(SOFTGPU_SEED_VARIABLE, settings.seed);
    set_variable(SOFTGPU_SHARED_VARIABLE, settings.shared);
}

struct rig_child rig_start(void (*body)(void), struct rig_settings settings) {
    struct rig_child child = {.log_file = memfd_create("log", 0)};
    assert_int_equal(fcntl(child.log_file, F_SETFL, O_APPEND), 0);
    fflush(NULL);
    child.id = fork();
    assert_true(child.id >= 0);
    if (child.id == 0) {
        become_child(child.log_file, settings);
        body();
        exit(0);
    }
    return child;
}

void rig_wait(struct rig_child *child) {
    int status = 0;
    assert_int_equal(waitpid(child->id, &status, 0), child->id);
    child->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    assert_true(pread(child->log_file, child->log, sizeof child->log - 1, 0) >= 0);
    close(child->log_file);
}

struct rig_child rig_run(void (*body)(void), struct rig_settings settings, int status) {
    struct rig_child child = rig_start(body, settings);
    rig_wait(&child);
    if (child.status != status)
        fail_msg("the child's status is %d, not %d:\n%s", child.status, status, child.log);
    return child;
}

void rig_await_log(const char *text) {
    for (char log[4096] = ""; !strstr(log, text); clock_sleep(MILLISECOND))
        assert_true(pread(STDERR_FILENO, log, sizeof log - 1, 0) >= 0);
}
