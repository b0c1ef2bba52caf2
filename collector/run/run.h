/* A run: its totals, its findings, each once, and the folder that keeps them (docs/reference/formats.md). */
#pragma once

#include "collector/attribution/incident_group.h"
#include "collector/attribution/kernel_log.h"
#include "collector/coverage/record.h"
#include "collector/findings/incident.h"
#include "collector/findings/known.h"
#include "collector/run/folder.h"
#include "collector/run/series.h"
#include "collector/run/test_rates.h"
#include "lib/program/model/call.h"

#include <limits.h>

#define RUN_EXAMPLE_PATH "examples/%s-%u" /* a finding's id, and a number from 2 */

enum { RUN_KEPT_ERRORS = 5, RUN_MORE_EXAMPLES = 2, FINDING_RECENT_TRIALS = 256 };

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
    uint64_t seed, granularity, time;
    bool avoided[RULE_COUNT]; /* never generated, as a known list asks */
    bool steered[RULE_COUNT]; /* left out for a part of the run, since it has a finding */
};

struct run_totals {
    uint64_t calls, bytes_checked, checks_unjudged;
    uint64_t undefined_workers, refusals;
    uint64_t calls_by_op[OP_COUNT], skipped[SKIP_COUNT];
    struct journal_note notes[RULE_COUNT];
};

/* Counts of the trials that have ended, or had a finding. */
struct run_trials {
    uint64_t counted; /* all but those that failed to set up, or were broken off */
    uint64_t clean;   /* with no finding, new or known */
};

/* The counted trials that are left out of a finding's rate, since the list was full and its hits in them may not have
 * been counted. */
struct trials_before {
    uint64_t programs, command;
};

struct finding {
    struct signature_id id;
    struct incident example; /* the hit whose evidence is in the folder */
    json_t *example_hit;
    uint64_t evidence_bytes; /* 0 if there was no room for it */
    unsigned more_examples;
    json_t *symptoms, *owners, *start_kinds; /* of all hits */
    json_t *circumstances;                   /* of all hits */
    struct series over_time;
    bool known;           /* a known list accepts every hit of it */
    bool rate_of_command; /* it has hit the user's command, even if the example is a neighbour's */
    uint64_t count;
    uint64_t hits, trials;                         /* for its rate. `trials` is 0 where it means all of the run's */
    uint64_t recent_trials[FINDING_RECENT_TRIALS]; /* a ring of those that it hit, since trials overlap */
    uint64_t in_flight[OP_COUNT];
    struct trials_before trials_before;
};

struct run {
    struct folder folder;
    char scratch[PATH_MAX]; /* absolute; it is removed when the run ends */
    const struct known *known;
    struct run_setting setting;
    const json_t *sought; /* the finding of another run that this one replays, or null; borrowed */
    json_t *notes;        /* fields that go into the summary as they are: the environment, and a replay's programs */
    uint64_t disk, evidence_bytes;

    json_t *former;                  /* the summary that it is resumed from, or null */
    uint64_t resumes, resumed_after; /* how often it was resumed, and how long it had run by the last time */
    uint64_t seeds_used;

    uint64_t began, ended; /* on the monotonic clock; a resumed run's as if it had never stopped */
    const char *stopped;   /* why it ended early, or null */
    bool complete;
    uint64_t starts, cold_starts, short_of_memory, trials, outcomes[OUTCOME_COUNT];
    struct run_trials of_programs, of_command;
    struct run_totals totals;
    struct coverage coverage;
    struct test_rates tests;
    ARRAY(struct finding) findings;
    uint64_t new_hits_left_out, known_hits_left_out; /* of findings that the list had no room for */
    bool was_full_for_new, was_full_for_known;       /* a hit was left out since the run began or was resumed */
    struct trials_before trials_before;              /* for the findings that are yet to be listed */
    struct series trials_over_time;
    struct incident_group groups;
    struct kernel_log kernel_log;
    char first_details[OUTCOME_COUNT][INCIDENT_DETAIL];
};

/* run_open and run_reopen take a run that is zeroed but for `known`, `disk`, `notes` and what is known of its
 * `setting`. Call run_abandon if they fail. run_open claims a folder that holds no run yet; null picks a new one in
 * hipshake-runs/. */
bool run_open(struct run *run, const char *folder, struct error *error);
/* Locks a folder that holds a run, and sets `former`. */
bool run_reopen(struct run *run, const char *folder, struct error *error);
/* Makes `scratch`, and removes what a killed run left. Call it after either of those. */
bool run_make_scratch(struct run *run, struct error *error);
/* Sets aside disk space for the last summary, if the disk has enough. */
void run_reserve_room(const struct run *run);
/* What a file or folder in the run folder takes of the disk. */
uint64_t run_size_of(const struct run *run, const char *name);
/* Fails if the run's files take more than `disk`. Only the files that workers write can cause that. */
bool run_check_disk(const struct run *run, struct error *error);
/* For a run that never began: gives the folder back as it was. */
void run_abandon(struct run *run);
void run_close(struct run *run);

void run_totals_add(struct run_totals *totals, const struct journal *journal, unsigned threads);

/* The text of the program that was running, written only when it is needed. */
struct program_source {
    void (*write)(const void *context, struct text *text);
    const void *context;
    unsigned prefix_count; /* the statements that it puts before each of the failed worker's sections */
};

/* Counts a worker that has ended, and stores what is worth keeping. `trial` counts from 1. Sets `first_hit` to a
 * finding that had its first hit here and that the summary on disk has, or else to null. */
bool run_record(struct run *run, const struct evidence *evidence, const struct incident *incident, uint64_t trial,
                struct program_source program, const struct finding **first_hit, struct error *error);
/* Waits until the finding would outlast a crash of the machine. */
void run_sync_finding(const struct run *run, const struct finding *finding);
/* Null if it isn't listed. */
struct finding *run_find(const struct run *run, const struct signature *signature);
/* Whether the known lists accept every hit of it so far. */
bool run_is_known(const struct run *run, const struct signature *signature);
struct finding *run_add_finding(struct run *run, const struct signature *signature);
bool run_write_summary(const struct run *run, bool with_text, struct error *error);
/* It writes nothing before a worker or a fuzz target has started. */
bool run_write_coverage(struct run *run, struct error *error);
/* For a run whose workers have all ended: a new reference to its summary, which the caller writes. If the workers
 * can't be read back to go with the kernel's log, the summary says so. */
json_t *run_conclude(struct run *run);
size_t run_new_findings(const struct run *run);
/* Adds the run's `replay_flags`, with the options that make a worker start as that hit's did. Returns whether it needed
 * any such option. */
bool run_print_replay_flags(const struct run *run, const json_t *hit, struct text *flags);
uint64_t run_trials_of(const struct run *run, const struct finding *finding);
