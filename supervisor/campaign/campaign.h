/* What the commands that run workers have in common: a probed runtime, a supervisor, and a run in which the outcome of
 * every worker is recorded. */
#pragma once

#include "collector/run/run.h"
#include "lib/base/clock.h"
#include "lib/base/units.h"
#include "lib/program/generator/generator.h"
#include "supervisor/campaign/health.h"
#include "supervisor/campaign/progress.h"
#include "supervisor/campaign/race_search.h"
#include "supervisor/campaign/target_runtime.h"
#include "supervisor/campaign/trial.h"
#include "supervisor/campaign/user_command.h"
#include "supervisor/options/campaign_options.h"

enum exit_status { EXIT_NOTHING_NEW, EXIT_NEW_FINDING, EXIT_BAD_INPUT, EXIT_COULD_NOT_TEST };

/* It must not move once it is open. */
struct campaign {
    /* Any code may read these, and add to `run` what its own command has to say in the summary. */
    const struct campaign_options *options; /* borrowed */
    struct target_runtime target_runtime;
    struct run run;
    json_t *summary; /* once it is finished */

    /* The rest is private to this folder. */
    struct launcher launcher;
    struct safety safety;
    struct supervisor supervisor;
    struct health health;
    struct user_command user_command;
    struct progress progress;
    struct progress_fuzzing fuzzed;
    struct text replay_flags;
    bool whole_programs; /* a finding keeps its trial's text as it is, and not one section for each live worker */
    bool announces;
    uint64_t summary_written;
    unsigned fruitless_searches; /* in a row, under the heap guard */
    struct race_memory races;
    char why_stopped[512]; /* for run.stopped, after a hang or a reset */
    struct error failure;  /* for run.stopped, where that is a failure of ours; or empty */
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
/* The part of it that each of so many workers gets. */
uint64_t campaign_worker_budget(const struct campaign_options *options, const struct target *target, unsigned workers);
/* Shares --vram among this many workers. */
void campaign_set_workers(struct campaign *campaign, unsigned workers);
/* Has each finding keep the whole program of its trial. `trial_unit` names a trial in rates, or is null for none. */
void campaign_use_whole_programs(struct campaign *campaign, const char *trial_unit);
/* From here on a worker refuses its program, and doesn't merely skip the call, when that is worse than `class` or than
 * --class. */
void campaign_refuse_worse_than(struct campaign *campaign, enum call_class class);
/* What the next worker will get. */
const struct supervisor_settings *campaign_worker_settings(const struct campaign *campaign);
/* Keeps the stalls of a soak or a fuzzer out of the races that are known, or that it has found before. */
void campaign_steer_around_races(struct campaign *campaign);
/* From here on, workers follow only the schedules that their programs give. */
void campaign_end_chaos(struct campaign *campaign);
/* Lowers the time after which a call counts as a hang, unless the GPU is real or a wrapper slows the workers down. */
void campaign_hurry(struct campaign *campaign, uint64_t hang_after);
/* Tells the processes that have that table of the races which the run has found. */
void campaign_share_races(const struct campaign *campaign, struct chaos_table *table);
/* The path by which a process other than a worker reaches the file that softgpu shares among the workers. */
void campaign_name_soft_shared(const struct campaign *campaign, char *path, size_t size);
/* Whether it has a `setup`. Such a run can be resumed, backs off, looks for a lost GPU, and watches its disk. */
bool campaign_is_resumable(const struct campaign *campaign);
/* Whether some of --time is left. */
bool campaign_has_time(const struct campaign *campaign);

/* Says what is about to run, and from here on each new finding as it comes. */
void campaign_announce(struct campaign *campaign, const char *verb, const char *flags);
/* Turns its line of progress off, for a command that draws its own. */
void campaign_hide_progress(struct campaign *campaign);
/* Gives the line of progress the totals of a fuzzing campaign. */
void campaign_show_fuzzing(struct campaign *campaign, uint64_t programs, uint64_t blocks);

/* Runs a trial as trial_run does, and records each worker before the request's hook sees it. */
void campaign_run_trial(struct campaign *campaign, const struct trial_request *request, struct trial_result *result);
void campaign_run_side_by_side(struct campaign *campaign, const struct trial_request *request,
                               const struct text *const *programs, size_t count, struct trial_result *results);
/* These three are for trials that overlap, as in a soak. The first two start one, unless the campaign is over. */
void campaign_start(struct campaign *campaign, const struct text *program);
void campaign_start_command(struct campaign *campaign);
/* Waits a moment. If a worker ends it is recorded, `incident` says how it ended, and the result is true. */
bool campaign_step(struct campaign *campaign, struct incident *incident);
/* Whether a neighbour of the user's command that ends now should be replaced. */
bool campaign_wants_neighbours(const struct campaign *campaign);

/* Stops the run, unless it is over already. `reason` must outlive the campaign. */
void campaign_stop(struct campaign *campaign, const char *reason);
/* Stops the run, for a failure of ours. */
void campaign_fail(struct campaign *campaign, const struct error *error);
/* Stops the run, for a process other than a worker that has outlasted SIGKILL. */
void campaign_fail_to_kill(struct campaign *campaign, pid_t pid);
/* Stops a run on a real GPU, for a hang or a reset that a process other than a worker has met. `trouble` is as for
 * safety_note_gpu_trouble, and `detail` goes into the reason. */
void campaign_note_gpu_trouble(struct campaign *campaign, const char *trouble, const char *detail);
/* Stops the run if `other`, which is a part of the same command, has met a safety stop. */
void campaign_share_stops(struct campaign *campaign, const struct campaign *other);
/* Fails if the ids of several of its findings start with `prefix`, which may be null. */
bool campaign_check_prefix(const struct campaign *campaign, const char *prefix, struct error *error);
/* Whether to start nothing more. run.stopped then says why. */
bool campaign_is_over(const struct campaign *campaign);
bool campaign_has_failed(const struct campaign *campaign);
/* Whether the user's signal, and nothing worse, has stopped it. */
bool campaign_was_interrupted(const struct campaign *campaign);
/* Winds the workers down, writes the summary, and gives the run's status. */
enum exit_status campaign_finish(struct campaign *campaign, struct error *error);
/* The exit status for the verdict on a run or a merge. With EXIT_COULD_NOT_TEST, an empty `error` gets the reason. */
enum exit_status campaign_status(const json_t *summary, struct error *error);
/* Adds a failure from outside the workers to the run. */
void campaign_record_outside(struct campaign *campaign, const struct outside_hit *hit);
void campaign_close(struct campaign *campaign);
/* In place of the last two, for one that has started nothing: leaves nothing behind. */
void campaign_abandon(struct campaign *campaign);

/* soak.c: keeps every worker's slot filled with generated programs, for the time given. False, with nothing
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
/* For a replay of several findings. The first says of the program that has just run whether that finding came back.
 * The second lists a finding that has no program. */
void replay_note_sought(struct campaign *campaign, const json_t *sought);
void replay_note_missing(struct campaign *campaign, const json_t *sought);
/* `why` is the detail of a worker that refused its program. */
void replay_explain_refusal(const struct campaign *campaign, const char *file, const char *why, struct error *error);
