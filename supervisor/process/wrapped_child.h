/* The supervisor's side of a child that runs under a subreaper: a wrapped worker, or a user's command. The child's
 * `pid` is then the subreaper's. A pid from the journal is used only once /proc shows it to be a descendant of that. */
#pragma once

#include "lib/ipc/journal.h"

#include <sys/types.h>

struct child;
struct supervisor;

struct wrapped_child {
    bool has_subreaper;
    bool is_over;            /* its evidence can be taken */
    uint64_t left_to_tracer; /* since when a debugger has had its turn, or 0 */
    pid_t unwound_group;     /* which may have left traced threads to reap */
    pid_t gpu_user;          /* in a command: the process that was last seen with the runtime, or crashed */
    pid_t crashed_pid;
    struct journal_report crash; /* the last in a command or its children */
};

/* The process whose memory and stacks matter, or 0 if it can't be reached. */
pid_t wrapped_child_process(struct child *child);
/* The same, for the record: it may be dead. */
pid_t wrapped_child_pid(const struct child *child);
/* The wait status of the worker or command, as far as it is known, from its subreaper's. */
int wrapped_child_status(const struct child *child, int subreaper_status);
/* At every tick. */
void wrapped_child_poll(const struct supervisor *supervisor, struct child *child, uint64_t now);
/* For one that is over, and about to be killed. */
void wrapped_child_take_backtrace(const struct supervisor *supervisor, struct child *child);
