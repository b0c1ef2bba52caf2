/* What soak, replay, fuzz and probe have in common: a surveyed runtime, a supervisor, and a run that every ending goes
 * to. */
#pragma once

#include "collector/run/run.h"
#include "lib/base/clock.h"
#include "lib/base/units.h"
#include "lib/program/generator/generator.h"
#include "supervisor/campaign/health.h"
#include "supervisor/campaign/progress.h"
#include "supervisor/campaign/target_runtime.h"
#include "supervisor/options/campaign_options.h"
#include "supervisor/process/kernel_watch.h"

enum exit_status { EXIT_NOTHING_NEW, EXIT_NEW_FINDING, EXIT_BAD_INPUT, EXIT_COULD_NOT_TEST };

struct campaign {
    const struct campaign_options *options;
    struct launcher launcher;
    struct target_runtime target_runtime;
    struct supervisor supervisor;
    struct run run;
    struct kernel_watch kernel_watch;
    json_t *summary; /* once it is finished */
    struct progress progress;
    struct health health;
    struct text replay_flags;
    bool whole_programs; /* a finding keeps its trial's text as it is, and not one section for each live worker */
    bool announces;
    struct progress_fuzzing fuzzed;
    struct journal_readings readings; /* of the last worker that ended */
    uint64_t summary_written;
    unsigned fruitless_searches; /* in a row, under the heap guard */
    uint64_t longest_command;    /* of the starts of the user's that ended by themselves */
    uint64_t commands_watched, commands_on_gpu;
    struct error failure; /* why run.stopped is set, where that is a failure of ours */
    bool failed;
};

/* campaign_open.c: returns EXIT_NOTHING_NEW if the campaign is open; otherwise nothing is left behind but a
 * run folder with the findings of the first trial, if it had any. `needs` is of enum feature. */
enum exit_status campaign_open(struct campaign *campaign, const struct campaign_options *options, const char *command,
                               unsigned needs, struct error *error);
/* The seed for the run's program or engine of that number, which is below 2^48. No two shards get the same. */
uint64_t campaign_seed(const struct campaign_options *options, uint64_t number);
/* For all else that is drawn at random: groups, injections and jitter. */
uint64_t campaign_side_seed(const struct campaign_options *options);
/* --vram, in bytes. */
uint64_t campaign_total_budget(const struct campaign_options *options, const struct target *target);
/* Shares --vram among this many workers. */
void campaign_set_workers(struct campaign *campaign, unsigned workers);
/* Whether it has a `setup`: then it can be resumed, backs off, looks for a lost GPU, and watches its use of the disk.
 */
bool campaign_is_resumable(const struct campaign *campaign);
/* Whether some of --time is left. */
bool campaign_has_time(const struct campaign *campaign);
/* Says what is about to run, and from here on each new finding as it comes. */
void campaign_announce(struct campaign *campaign, const char *verb, const char *flags);
/* Stops the run, for a failure of ours. */
void campaign_fail(struct campaign *campaign, const struct error *error);
void campaign_fail_to_kill(struct campaign *campaign, pid_t pid);
void campaign_start(struct campaign *campaign, const struct text *program);
/* Starts that many copies of the user's command, as one trial. */
void campaign_start_command(struct campaign *campaign, unsigned copies);
/* Waits a moment. If a worker ends it is recorded, `incident` says how it ended, and the result is true. */
bool campaign_step(struct campaign *campaign, struct incident *incident);
/* Whether to start nothing more. */
bool campaign_is_over(const struct campaign *campaign);
/* Winds the workers down, writes the summary, and gives the run's status. */
enum exit_status campaign_finish(struct campaign *campaign, struct error *error);
/* The exit status for the verdict on a run or a merge. With EXIT_COULD_NOT_TEST, an empty `error` gets the reason. */
enum exit_status campaign_status(const json_t *summary, struct error *error);
/* Adds a failure from outside the workers to the run. */
void campaign_record_outside(struct campaign *campaign, const struct outside_hit *hit);
void campaign_close(struct campaign *campaign);
/* In place of the last two, for one that has started nothing: leaves nothing behind. */
void campaign_abandon(struct campaign *campaign);

/* soak.c: keeps every worker's place filled with generated programs, for the time given. False, with nothing
 * started, if a known list rules the profile out. */
bool soak_run(struct campaign *campaign, struct error *error);
/* Once known lists have steered it: leaves out what is unsafe or has no point. False if that rules the profile out. */
bool soak_settle_request(struct generator_request *request, const struct campaign_options *options,
                         struct error *error);

/* probe_va.c: runs its three phases, and adds `va` to the summary. */
void probe_va_run(struct campaign *campaign);

/* replay.c: runs one program `runs` times. False if it is at fault itself. */
bool replay_run(struct campaign *campaign, const char *file, const struct text *text, const struct program *program,
                struct error *error);
/* `why` is the detail of a worker that refused its program. */
void replay_explain_refusal(const struct campaign *campaign, const char *file, const char *why, struct error *error);
