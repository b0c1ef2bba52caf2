/* A replay: one given program at a time, each run in fresh processes. */
#include "collector/json.h"
#include "collector/run/summary.h"
#include "lib/base/units.h"
#include "supervisor/campaign/campaign.h"
#include "supervisor/campaign/neighbour_programs.h"

#include <string.h>

/* Over the runs of one program. */
struct replay_counts {
    uint64_t runs, failed_runs;
    uint64_t outcomes[OUTCOME_COUNT];
    struct run_totals before;
    struct run_trials trials_before;
};

static void note_shape(struct campaign *campaign, const struct program *program) {
    struct run_setting *setting = &campaign->run.setting;
    for (unsigned process = 0; process < MAX_PROCESSES; process++) {
        unsigned threads = program_thread_count(program, process);
        setting->threads = threads > setting->threads ? threads : setting->threads;
    }
    campaign_set_workers(campaign, program_process_count(program));
    campaign_use_whole_programs(campaign, "run");
    campaign_refuse_worse_than(campaign, CLASS_UNDEFINED);
}

void replay_explain_refusal(const struct campaign *campaign, const char *file, const char *why, struct error *error) {
    bool undefined = strstr(why, "'undefined'") && backend_get(campaign->options->backend)->is_hardware;
    error_format(error, "%s:%.700s%s", file, why,
                 undefined
                     ? ". It can crash or hang a GPU that others share: add --allow-undefined, or use --backend soft"
                     : "");
}

/* Returns false if the program is refused. */
static bool run_once(struct campaign *campaign, const char *file, const struct text *text, struct replay_counts *counts,
                     struct error *error) {
    struct trial_result result = {0};
    campaign_run_trial(campaign, &(struct trial_request){.program = text}, &result);
    counts->runs += result.workers > 0;
    counts->failed_runs += result.findings.count > 0;
    for (enum worker_outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        counts->outcomes[outcome] += result.outcomes[outcome];
    bool is_refused = result.end == TRIAL_END_REFUSED;
    if (is_refused) {
        campaign_stop(campaign, "a program was refused");
        replay_explain_refusal(campaign, file, result.why, error);
    }
    trial_result_free(&result);
    return !is_refused;
}

/* Each run gets other neighbours. */
static bool run_all(struct campaign *campaign, const char *file, const struct text *text, const struct program *program,
                    struct replay_counts *counts, struct error *error) {
    const struct campaign_options *options = campaign->options;
    struct generator_request neighbours;
    struct text among = {0};
    bool accepted = !options->neighbours || neighbour_programs_plan(&neighbours, campaign, program, error);
    while (accepted && counts->runs < options->runs && !campaign_is_over(campaign)) {
        if (options->neighbours)
            neighbour_programs_add(neighbours, campaign_seed(options, campaign->run.trials), options->neighbours, text,
                                   &among);
        accepted = run_once(campaign, file, options->neighbours ? &among : text, counts, error);
    }
    text_free(&among);
    return accepted;
}

/* A finding's rate counts only the runs of programs that have shown it. */
static void credit_trials(struct campaign *campaign, uint64_t first_trial, uint64_t runs, json_t *ids) {
    ARRAY_EACH (finding, campaign->run.findings)
        if (finding->recent_trials[(finding->hits - 1) % FINDING_RECENT_TRIALS] >= first_trial) {
            finding->trials += runs;
            json_include_text(ids, finding->id.text);
        }
}

struct result {
    const char *name, *words;
};

static struct result outcome_of(const struct campaign *campaign, const struct replay_counts *counts) {
    const uint64_t *skipped = campaign->run.totals.skipped;
    if (counts->failed_runs)
        return (struct result){"fail", "FAIL"};
    if (counts->outcomes[OUTCOME_HARNESS_ERROR])
        return (struct result){"error", "ERROR"};
    if (skipped[SKIP_UNSUPPORTED] > counts->before.skipped[SKIP_UNSUPPORTED])
        return (struct result){"unsupported", "unsupported"};
    if (skipped[SKIP_LIMIT] > counts->before.skipped[SKIP_LIMIT])
        return (struct result){"incomplete",
                               "incomplete: calls over --vram or another limit of hipshake's were skipped"};
    if (counts->outcomes[OUTCOME_INTERRUPTED] || campaign_is_over(campaign))
        return (struct result){"interrupted", "interrupted"};
    return counts->outcomes[OUTCOME_CUT_SHORT] ? (struct result){"cut-short", "cut short"}
                                               : (struct result){"pass", "pass"};
}

static void note_program(struct campaign *campaign, const char *file, const char *outcome, uint64_t first_trial,
                         const struct replay_counts *counts) {
    const struct run_trials *trials = &campaign->run.of_programs;
    uint64_t counted = trials->counted - counts->trials_before.counted;
    json_t *program = json_object();
    json_set_text(program, "file", file);
    json_set_text(program, "outcome", outcome);
    json_set_count(program, "runs", counts->runs);
    json_set_count(program, "runs_counted", counted);
    json_set_count(program, "clean_runs", trials->clean - counts->trials_before.clean);
    credit_trials(campaign, first_trial, counted, json_need_array(program, "ids"));
    json_array_append_new(json_need_array(campaign->run.notes, "programs"), program);
}

static void announce(struct campaign *campaign, const char *file, const struct replay_counts *counts) {
    struct text line = {0};
    text_print(&line, "%s: %s", file, outcome_of(campaign, counts).words);
    if (counts->runs > 1 && counts->failed_runs)
        text_print(&line, " (%s of %s runs had a finding)", units_count(counts->failed_runs).text,
                   units_count(counts->runs).text);
    progress_say(&campaign->progress, text_string(&line));
    text_free(&line);
}

bool replay_run(struct campaign *campaign, const char *file, const struct text *text, const struct program *program,
                struct error *error) {
    struct replay_counts counts = {.before = campaign->run.totals, .trials_before = campaign->run.of_programs};
    uint64_t first_trial = campaign->run.trials + 1;
    note_shape(campaign, program);
    if (!run_all(campaign, file, text, program, &counts, error)) {
        note_program(campaign, file, "refused", first_trial, &counts);
        return false;
    }
    note_program(campaign, file, outcome_of(campaign, &counts).name, first_trial, &counts);
    announce(campaign, file, &counts);
    return true;
}

void replay_note_sought(struct campaign *campaign, const json_t *sought) {
    const json_t *programs = json_object_get(campaign->run.notes, "programs");
    json_t *program = json_array_get(programs, json_array_size(programs) - 1);
    json_object_set_new(program, "replayed",
                        summary_of_replayed(&campaign->run, sought, json_object_get(program, "ids")));
}

void replay_note_missing(struct campaign *campaign, const json_t *sought) {
    struct replay_counts none = {.trials_before = campaign->run.of_programs};
    note_program(campaign, json_get_text(sought, "id"), "no-program", campaign->run.trials + 1, &none);
}
