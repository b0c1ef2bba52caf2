/* Decides what happened to a worker that has ended, from its journal, output, stacks and exit status. Pure. */
#pragma once

#include "collector/attribution/worker_snapshot.h"
#include "collector/findings/backtrace.h"
#include "collector/findings/log_facts.h"
#include "collector/findings/signature.h"
#include "collector/findings/start.h"
#include "collector/findings/suite.h"
#include "lib/ipc/journal.h"
#include "lib/program/import/observed.h"
#include "lib/program/rule.h"

/* Why the supervisor ended a worker, if it did. */
enum kill_reason {
    KILL_REASON_NONE,
    KILL_REASON_HANG,      /* a call, the start or the exit took too long */
    KILL_REASON_STALL,     /* it made no call for as long */
    KILL_REASON_STOPPED,   /* somebody else kept it stopped for as long */
    KILL_REASON_DEADLOCK,  /* every section of its program waits for another */
    KILL_REASON_ABANDONED, /* the run was over */
};

/* All that is known of a worker that has ended. Every pointer is borrowed. */
struct evidence {
    unsigned process;
    int pid;
    const char *command; /* the file name of the user's command; null for a worker */
    uint64_t silence;    /* how long the command had printed nothing */
    enum vendor vendor;
    int version; /* major * 100 + minor */
    enum start_kind start;
    const struct journal *journal; /* a copy */
    /* For a command with a recording: the calls of the process that failed, or else of the one that made the last. */
    const struct observed_process *recorded;
    bool is_recorded_at_fault; /* it is known to be the one that failed */
    const struct log_facts *log;
    const struct suite *suite; /* null for a worker */
    const struct text *output;
    const struct backtrace *backtrace;
    bool is_guarded; /* it ran under --heap guard, though its run does not */
    enum kill_reason kill_reason;
    int wait_status;
    uint64_t time;   /* when the supervisor took it */
    uint64_t moment; /* when the worker failed */
    const struct worker_snapshot *snapshot;
    const struct neighbours *neighbours; /* the others that were alive at that moment, or not long before */
};

enum worker_outcome {
    OUTCOME_FINISHED,
    OUTCOME_KILLED,      /* by its own program */
    OUTCOME_CUT_SHORT,   /* as a rule, memory ran out */
    OUTCOME_INTERRUPTED, /* at the end of the run, or by somebody else's signal */
    OUTCOME_FINDING,
    OUTCOME_BAD_PROGRAM,
    OUTCOME_HARNESS_ERROR,
    OUTCOME_SKIPPED, /* the user's command skipped all its tests */
    OUTCOME_COUNT,
};

enum { INCIDENT_DETAIL = 1400 };

#define INCIDENT_SKIPPED "the command skipped all its tests, or had none"
#define INCIDENT_TEST_FAILURE "test-failure"
#define INCIDENT_EXIT_SITE "%.100s:status-%d" /* a command and its exit status */

#define INCIDENT_HANG "a hang on a real GPU"
#define INCIDENT_RESET "what may be a reset of a real GPU"

struct incident {
    enum worker_outcome outcome;
    char detail[INCIDENT_DETAIL]; /* printable */
    int tid;                      /* of the thread that failed, or 0 */
    unsigned process;             /* of the program; 0 for a command */
    bool of_command;              /* it was the user's command, and not a worker */
    bool after_program;           /* in the clean-up or the exit */
    bool lacked_memory;           /* it was cut short because the driver had refused it memory */
    bool crashed_in_ours;         /* in hipshake's own code, where heap damage by anyone can show */
    bool may_be_reset;            /* the GPU may have been reset, whatever the outcome */

    /* For a finding. */
    struct signature signature;
    enum call_class class;
    enum operation_id op;    /* the signature's, or else the call that was in flight */
    char api[OBSERVED_NAME]; /* the function that a command called for `op`, or empty */
    bool portability;        /* HIP broke a rule that only CUDA documents */
    bool is_race_that_hung;
    char symptoms[LOG_SYMPTOMS][LOG_SYMPTOM];

    /* For a finding in a test suite. */
    char test[SUITE_LONGEST_NAME];
    size_t
        struck_test; /* that test's position in the evidence's suite, from 1, if the command's own finding struck it */
    bool is_from_tests;  /* it comes from a test's result, so the evidence's stacks and fault are another's */
    bool has_hung_test;  /* ctest ended some test at its time limit */
    char exit_site[128]; /* how the command exited, if the finding is a test's result; or empty */
};

struct incident_list {
    ARRAY(struct incident) incidents;
};

const char *outcome_name(enum worker_outcome outcome);
void incident_judge(const struct evidence *evidence, struct incident *incident);
/* Adds the further findings of a command's tests. `own` is the result of incident_judge. The caller frees the list. */
void incident_judge_tests(const struct evidence *evidence, const struct incident *own, struct incident_list *list);
/* Marks a finding that follows an injection. If it is exactly the injected failure, its signature then names only the
 * point of the injection. */
void incident_mark_injected(const struct log_facts *log, struct incident *incident);
/* Whether a call or the GPU hung. */
bool incident_is_hang(const struct incident *incident);
/* Why a real GPU should get no more work after this: INCIDENT_HANG, INCIDENT_RESET, or null. */
const char *incident_reason_to_stop(const struct incident *incident);
