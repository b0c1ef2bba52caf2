/* How a worker gives up: it leaves a report in the journal and stops, and the supervisor takes over. */
#pragma once

#include "lib/ipc/journal.h"
#include "lib/program/rule.h"

/* From here on, a fatal signal in any thread is reported too. */
void worker_exit_install(struct journal *shared);
/* Has `hook` take each report, in place of the supervisor. It must not return. */
void worker_exit_redirect(void (*hook)(const struct journal_report *));
/* Lets the calling thread report an overflow of its own stack. Release the result before the thread ends. */
void *worker_exit_guard_thread(void);
void worker_exit_release_thread(void *guard);

struct finding_claim {
    const char *kind, *reason;
    enum operation_id op;
    enum rule_id rule;
    uint64_t address; /* of wrong data */
};

_Noreturn void worker_exit_with_finding(struct finding_claim claim, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
_Noreturn void worker_exit(enum exit_reason exit_reason, const char *format, ...) __attribute__((format(printf, 2, 3)));
