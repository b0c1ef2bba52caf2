/* Preloaded into a user's command and its children. It reports a fatal signal and holds the process for its backtrace,
 * and it notes the command's exit status, which a wrapper may hide. It uses nothing but libc. */
#include "lib/base/clock.h"
#include "stress/preload/current_test.h"
#include "stress/preload/refusals.h"
#include "stress/preload/shared_file.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#define LONGEST_HOLD (30 * SECOND)

static struct journal *journal;
static _Atomic pid_t dying; /* this process, once it has had a fatal signal */

/* While a crash is being reported, other threads must not end the process. Without this library it would be dead. */
static void yield_to_crash(void) {
    while (dying == getpid())
        pause();
}

static void report_and_hold(int number, const siginfo_t *information, const ucontext_t *context) {
    struct journal_report *report = &journal->report;
    journal->launch.crashed_pid = getpid();
    report->tid = gettid();
    report->time = clock_now();
    report->signal = number;
    report->pc = (uint64_t)context->uc_mcontext.gregs[REG_RIP];
    report->address = information->si_code > 0 ? (uint64_t)information->si_addr : 0;
    report->sent_from_outside = information->si_code <= 0 && information->si_pid != getpid();
    __atomic_store_n(&report->exit_reason, EXIT_REASON_SIGNAL, __ATOMIC_RELEASE);
    uint64_t deadline = clock_now() + LONGEST_HOLD;
    while (__atomic_load_n(&report->exit_reason, __ATOMIC_ACQUIRE) && journal->launch.crashed_pid == getpid() &&
           clock_now() < deadline)
        clock_sleep(2 * MILLISECOND);
}

static void on_fatal_signal(int number, siginfo_t *information, void *context) {
    if (atomic_exchange(&dying, getpid()) == getpid())
        yield_to_crash();
    if (!atomic_exchange(&journal->report_is_claimed, true))
        report_and_hold(number, information, context);
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, number);
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    raise(number);
    dying = 0; /* the first process of a PID namespace survives that signal */
}

/* Several processes of the command may relay the same line, for the same injection. */
void hipshake_relay(const char *line) {
    if (!journal)
        return;
    struct relay *relay = &journal->relay;
    for (const struct relay_line *other = relay->lines; other < relay->lines + RELAY_LINES; other++)
        if (other->is_written && strncmp(other->text, line, sizeof other->text - 1) == 0)
            return;
    unsigned index = relay->claimed++;
    if (index >= RELAY_LINES)
        return;
    memcpy(relay->lines[index].text, line, strnlen(line, RELAY_LONGEST_LINE - 1));
    relay->lines[index].is_written = true;
}

static void note_exit(int status, void *unused) {
    (void)unused;
    yield_to_crash();
    if (!journal || journal->launch.pid != getpid())
        return;
    journal->launch.exit_status = status & 0xff;
    journal->launch.has_exited = true;
}

/* Shells end with _exit, which runs no exit handler. */
void _exit(int status) { /* NOLINT(bugprone-reserved-identifier) */
    note_exit(status, NULL);
    for (;;)
        syscall(SYS_exit_group, status);
}

void _Exit(int status) { /* NOLINT(bugprone-reserved-identifier) */
    _exit(status);
}

static struct journal *attach(const char *path) {
    size_t size;
    struct journal *memory = shared_file_attach(path, "journal", &size);
    return memory && size >= sizeof *memory ? memory : NULL;
}

static bool is_the_command(void) {
    const char *file = (const char *)getauxval(AT_EXECFN);
    struct stat status;
    return file && stat(file, &status) == 0 && status.st_dev == journal->launch.device &&
           status.st_ino == journal->launch.inode;
}

static void watch_signal(int number) {
    struct sigaction action = {.sa_sigaction = on_fatal_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    struct sigaction present;
    sigfillset(&action.sa_mask);
    if (sigaction(number, NULL, &present) == 0 && present.sa_handler == SIG_DFL)
        sigaction(number, &action, NULL);
}

__attribute__((constructor)) static void take_post(void) {
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS, 0};
    int saved = errno;
    journal = attach(getenv(LAUNCH_JOURNAL_VARIABLE));
    refusals_watch(journal, true);
    current_test_watch(journal ? &journal->launch : NULL);
    if (journal && is_the_command())
        atomic_compare_exchange_strong(&journal->launch.pid, &(int32_t){0}, getpid());
    for (const int *number = fatal; journal && *number; number++)
        watch_signal(*number);
    on_exit(note_exit, NULL);
    errno = saved;
}
