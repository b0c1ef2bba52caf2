#include "stress/worker_exit.h"

#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"
#include "stress/oracles/heap.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

enum { SIGNAL_STACK_SIZE = 256 * 1024 };

static struct journal *journal; /* a signal handler has no other way to it */
static void (*redirection)(const struct journal_report *);

static _Noreturn void wait_for_the_end(void) {
    for (;;)
        pause();
}

/* The first report stands: whatever follows a broken rule is noise. */
static struct journal_report *claim_report(void) {
    if (atomic_exchange(&journal->report_is_claimed, true))
        wait_for_the_end();
    journal->report.tid = gettid();
    journal->report.time = clock_now();
    return &journal->report;
}

static _Noreturn void stop(enum exit_reason exit_reason) {
    __atomic_store_n(&journal->report.exit_reason, exit_reason, __ATOMIC_RELEASE);
    if (redirection)
        redirection(&journal->report);
    raise(SIGSTOP);
    wait_for_the_end();
}

static uint64_t program_counter(const ucontext_t *context) {
#if defined(__x86_64__)
    return (uint64_t)context->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
    return context->uc_mcontext.pc;
#else
    (void)context;
    return 0;
#endif
}

static void on_fatal_signal(int number, siginfo_t *information, void *context) {
    struct journal_report *report = claim_report();
    report->signal = number;
    report->pc = program_counter(context);
    report->address = information->si_code > 0 ? (uint64_t)information->si_addr : 0;
    report->sent_from_outside = information->si_code <= 0 && information->si_pid != getpid();
    if (number == SIGSEGV && heap_is_deleted(report->address))
        memcpy(report->reason, HEAP_REASON, sizeof HEAP_REASON);
    report->deletion = heap_find_deletion(report->address);
    stop(EXIT_REASON_SIGNAL);
}

void worker_exit_install(struct journal *shared) {
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS};
    journal = shared;
    struct sigaction action = {.sa_sigaction = on_fatal_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        sigaction(fatal[i], &action, NULL);
}

void worker_exit_redirect(void (*hook)(const struct journal_report *)) {
    redirection = hook;
}

void *worker_exit_guard_thread(void) {
    stack_t stack;
    if (sigaltstack(NULL, &stack) != 0 || !(stack.ss_flags & SS_DISABLE))
        return NULL;
    stack = (stack_t){.ss_sp = memory_resize(NULL, SIGNAL_STACK_SIZE), .ss_size = SIGNAL_STACK_SIZE};
    sigaltstack(&stack, NULL);
    return stack.ss_sp;
}

void worker_exit_release_thread(void *guard) {
    if (guard)
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    free(guard);
}

void worker_exit_with_finding(struct finding_claim claim, const char *format, ...) {
    struct journal_report *report = claim_report();
    TEXT_SET(report->kind, "%s", claim.kind);
    TEXT_SET(report->reason, "%s", claim.reason);
    report->op = claim.op;
    report->rule = claim.rule;
    report->address = claim.address;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(report->detail, sizeof report->detail, format, arguments);
    va_end(arguments);
    stop(EXIT_REASON_FINDING);
}

void worker_exit(enum exit_reason exit_reason, const char *format, ...) {
    struct journal_report *report = claim_report();
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(report->detail, sizeof report->detail, format, arguments);
    va_end(arguments);
    stop(exit_reason);
}
