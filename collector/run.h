/* A run: its totals, its findings, each once, and the folder that keeps them (docs/run-folder.md). */
#pragma once

#include "collector/folder.h"
#include "collector/incident.h"
#include "collector/kernel_log.h"
#include "collector/known.h"
#include "collector/series.h"
#include "collector/together.h"
#include "program/model/call.h"

#include <limits.h>

enum { RUN_KEPT_ERRORS = 5, FINDING_RECENT_TRIALS = 256 };

/* What was tested, and how. The strings are borrowed, and null where they don't apply. */
struct run_setting {
    const char *command, *backend, *profile, *soft, *inject;
    const char *runtime_path, *runtime_version, *device;
    const char *unsupported;  /* what the runtime lacks, and so was skipped */
    const char *replay_flags; /* quoted for a shell */
    const char *trial_unit;   /* null in a fuzzing campaign */
    enum vendor vendor;
    int version;
    enum call_class class;
    unsigned workers, threads;
    uint64_t seed, granularity;
    bool avoided[RULE_COUNT]; /* never generated, as a known list asks */
};

struct run_totals {
    uint64_t calls, bytes_checked, checks_unjudged;
    uint64_t undefined_workers, refusals;
    uint64_t calls_by_op[OP_COUNT], skipped[SKIP_COUNT];
    struct journal_note notes[RULE_COUNT];
};

/* Of trials that have ended, or had a finding. */
struct run_trials {
    uint64_t counted; /* all but those that failed to set up, or were broken off */
    uint64_t clean;   /* with no finding, new or known */
};

struct finding {
    struct signature_id id;
    struct incident example; /* the hit whose evidence is in the folder */
    json_t *example_hit;
    json_t *symptoms, *owners; /* of all hits */
    struct series over_time;
    bool known;
    uint64_t count;
    uint64_t hits, trials;                         /* for its rate. `trials` is 0 where it means all of the run's */
    uint64_t recent_trials[FINDING_RECENT_TRIALS]; /* a ring of those that it hit, since trials overlap */
    uint64_t in_flight[OP_COUNT];
};

struct run {
    struct folder folder;
    char scratch[PATH_MAX]; /* absolute; it goes with the run */
    const struct known *known;
    struct run_setting setting;
    const json_t *sought; /* the finding of another run that this one replays, or null; borrowed */
    json_t *notes;        /* fields that go into the summary as they are: the environment, and a replay's programs */

    uint64_t began, ended; /* on the monotonic clock */
    const char *stopped;   /* why it ended early, or null */
    bool complete;
    uint64_t starts, trials, fates[FATE_COUNT];
    struct run_trials of_programs, of_command;
    struct run_totals totals;
    ARRAY(struct finding) findings;
    struct series trials_over_time;
    struct together together;
    struct kernel_log kernel_log;
    char first_details[FATE_COUNT][INCIDENT_DETAIL];
};

/* Claims a folder that holds no run yet; null picks a new one under hipshake-runs/. The run must start zeroed. */
bool run_open(struct run *run, const char *folder, const struct known *known, struct error *error);
/* For a run that never began: gives the folder back as it was. */
void run_abandon(struct run *run);
void run_close(struct run *run);

void run_totals_add(struct run_totals *totals, const struct journal *journal, unsigned threads);

/* The text of the program that was running, written only when it is needed. */
struct program_source {
    void (*write)(const void *context, struct text *text);
    const void *context;
    unsigned cues; /* the statements that it puts before each of the failed worker's sections */
};

/* Counts a worker that has ended, and stores what is worth keeping. `trial` counts from 1. Sets `first_hit` to the
 * finding if this is its first hit, else to null. */
bool run_record(struct run *run, const struct evidence *evidence, const struct incident *incident, uint64_t trial,
                struct program_source program, const struct finding **first_hit, struct error *error);
bool run_write_summary(const struct run *run, struct error *error);
/* For a run whose workers have all ended: a new reference to its summary, which the caller writes. If the workers
 * can't be read back to go with the kernel's log, the summary says so. */
json_t *run_conclude(struct run *run);
size_t run_new_findings(const struct run *run);
uint64_t run_trials_of(const struct run *run, const struct finding *finding);
