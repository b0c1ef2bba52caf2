#include "collector/run/resume.h"

#include "collector/attribution/history.h"
#include "collector/findings/circumstances.h"
#include "collector/findings/hit.h"
#include "collector/findings/rate.h"
#include "collector/json.h"
#include "collector/run/example.h"

#include <string.h>
#include <sys/param.h>

/* A resumed run skips this many seeds, which is far more than it can have used since its last summary. */
#define SEEDS_SKIPPED (UINT64_C(1) << 24)

enum { MOST_KERNEL_EVENTS = 1000 };

static uint64_t time_in(const json_t *object, const char *key) {
    return (uint64_t)MAX(json_get_seconds(object, key), 0);
}

static void read_counts_by_op(const json_t *object, uint64_t counts[OP_COUNT]) {
    for (enum operation_id op = OP_NONE + 1; op < OP_COUNT; op++)
        counts[op] = json_get_count(object, operation_get(op)->name);
}

static void read_series(const struct run *run, const json_t *counts, struct series *series) {
    uint64_t step = time_in(json_object_get(run->former, "over_time"), "step_seconds");
    JSON_EACH (count, counts)
        if (json_integer_value(count) > 0)
            series_add(series, MIN(count_index * step, run->resumed_after), (uint64_t)json_integer_value(count));
}

static void read_totals(const json_t *summary, struct run_totals *totals) {
    totals->calls = json_get_count(summary, "calls");
    totals->bytes_checked = json_get_count(summary, "bytes_checked");
    totals->checks_unjudged = json_get_count(summary, "checks_unjudged");
    totals->undefined_workers = json_get_count(summary, "undefined_workers");
    totals->refusals = json_get_count(summary, "refusals");
    read_counts_by_op(json_object_get(summary, "calls_by_op"), totals->calls_by_op);
    for (enum skip skip = SKIP_NONE + 1; skip < SKIP_COUNT; skip++)
        totals->skipped[skip] = json_get_count(json_object_get(summary, "skipped"), skip_name(skip));
    JSON_EACH (note, json_object_get(summary, "notes")) {
        enum rule_id rule = rule_find(json_get_text(note, "rule"));
        if (rule)
            totals->notes[rule] = (struct journal_note){json_get_count(note, "count"),
                                                        (int32_t)json_integer_value(json_object_get(note, "status")),
                                                        (int32_t)json_integer_value(json_object_get(note, "expected"))};
    }
}

static void read_trials(struct run *run) {
    const json_t *summary = run->former, *state = json_object_get(summary, "resume");
    bool has_command = json_object_get(summary, "user_command");
    run->trials = json_get_count(summary, "trials");
    run->short_of_memory = json_get_count(summary, "short_of_memory");
    run->cold_starts = json_get_count(summary, "cold_starts");
    run->of_command = (struct run_trials){has_command ? json_get_count(summary, "trials_counted") : 0,
                                          json_get_count(state, "clean_command_trials")};
    run->of_programs =
        (struct run_trials){json_get_count(summary, has_command ? "neighbour_trials_counted" : "trials_counted"),
                            json_get_count(state, "clean_trials")};
    read_series(run, json_object_get(json_object_get(summary, "over_time"), "trials"), &run->trials_over_time);
    for (enum worker_outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
        run->outcomes[outcome] = json_get_count(json_object_get(summary, "endings"), outcome_name(outcome));
        TEXT_SET(run->first_details[outcome], "%s", json_get_text(summary, outcome_name(outcome)));
    }
    run->new_hits_left_out = json_get_count(json_object_get(summary, "hits_left_out"), "new");
    run->known_hits_left_out = json_get_count(json_object_get(summary, "hits_left_out"), "known");
    if (run->new_hits_left_out || run->known_hits_left_out)
        run->trials_before = (struct trials_before){run->of_programs.counted, run->of_command.counted};
}

static void read_example(const json_t *json, struct incident *example) {
    *example = (struct incident){OUTCOME_FINDING, .of_command = json_get_flag(json, "in_command"),
                                 .op = operation_find(json_get_text(json, "op")),
                                 .portability = json_get_flag(json, "portability")};
    example->signature = json_get_signature(json);
    for (enum call_class class = 0; class < CLASS_COUNT; class ++)
        example->class = json_has_text(json, "class", call_class_name(class)) ? class : example->class;
    TEXT_SET(example->api, "%s", example->of_command ? json_get_text(json, "api") : "");
    TEXT_SET(example->test, "%s", json_get_text(json, "test"));
    TEXT_SET(example->detail, "%s", json_get_text(json, "detail"));
    TEXT_SET(example->symptoms[0], "%s", json_get_text(json, "symptom"));
}

static void read_evidence(struct run *run, const json_t *json, struct finding *finding) {
    char name[32];
    TEXT_SET(name, "findings/%s", finding->id.text);
    finding->example_hit = json_object();
    hit_fill_finding(json, finding->example_hit);
    finding->more_examples = (unsigned)MIN(json_array_size(json_object_get(json, "more_examples")), RUN_MORE_EXAMPLES);
    finding->evidence_bytes = json_get_flag(json, "evidence_left_out") ? 0 : run_size_of(run, name);
    if (!finding->evidence_bytes)
        return;
    finding->evidence_bytes += example_size_in_summary(finding->example_hit);
    run->evidence_bytes += example_size_in_summary(finding->example_hit);
}

static bool read_finding(struct run *run, const json_t *json, struct error *error) {
    struct incident example;
    read_example(json, &example);
    struct finding *finding = run_add_finding(run, &example.signature);
    finding->example = example;
    json_t *circumstances = circumstances_of_finding(run->former, json);
    circumstances_include(finding->circumstances, circumstances);
    json_decref(circumstances);
    finding->known = known_accepts(run->known, &example.signature, finding->circumstances);
    finding->rate_of_command = json_get_flag(json, "rate_of_command");
    const json_t *before = json_object_get(json, "trials_before");
    finding->trials_before = (struct trials_before){MIN(json_get_count(before, "programs"), run->of_programs.counted),
                                                    MIN(json_get_count(before, "command"), run->of_command.counted)};
    finding->count = json_get_count(json, "workers_hit") ?: json_get_count(json, "count");
    finding->hits = json_get_count(json_object_get(json, "rate"), "hits");
    json_array_extend(finding->symptoms, json_object_get(json, "symptoms"));
    json_object_update(finding->owners, json_object_get(json, "owners"));
    json_object_update(finding->start_kinds, json_object_get(json, "start_kinds"));
    read_counts_by_op(json_object_get(json, "in_flight"), finding->in_flight);
    read_series(run, json_object_get(json, "over_time"), &finding->over_time);
    read_evidence(run, json, finding);
    return (json_has_text(json, "id", finding->id.text) && finding->hits <= run_trials_of(run, finding)) ||
           error_set(error, "the summary in %s is damaged at finding %s", run->folder.path, json_get_text(json, "id"));
}

/* A run that was killed went on past its last summary. This makes sure that no worker's number or time is used
 * again. */
static void take_worker(void *context, json_t *line) {
    struct run *run = context;
    run->starts = MAX(run->starts, json_get_count(line, "worker"));
    run->resumed_after = MAX(run->resumed_after, history_end_of(line) + MILLISECOND);
}

static void keep_notes(struct run *run) {
    static const char *const keys[] = {"started", "shard", "kernel_log", "backed_off"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (json_object_get(run->former, keys[i]))
            json_object_set_new(run->notes, keys[i], json_deep_copy(json_object_get(run->former, keys[i])));
    json_t *events = json_object_get(json_object_get(run->notes, "kernel_log"), "events");
    while (json_array_size(events) > MOST_KERNEL_EVENTS)
        json_array_remove(events, MOST_KERNEL_EVENTS);
}

bool resume_run(struct run *run, struct error *error) {
    const json_t *summary = run->former, *state = json_object_get(summary, "resume");
    run->resumes = json_get_count(state, "count") + 1;
    run->seeds_used = json_get_count(state, "seeds_used") + SEEDS_SKIPPED;
    run->starts = json_get_count(summary, "starts");
    run->resumed_after = time_in(summary, "seconds") + MILLISECOND;
    if (!folder_read_lines(run->folder.path, HISTORY_FILES, take_worker, run, error))
        return false;
    if (coverage_is_in(run->folder.path) && !coverage_read(&run->coverage, run->folder.path, error))
        return false;
    run->resumed_after -= run->resumed_after % MILLISECOND;
    read_totals(summary, &run->totals);
    read_trials(run);
    test_rates_add_summary(&run->tests, summary);
    keep_notes(run);
    incident_group_resume(&run->groups, summary);
    run->evidence_bytes = run_size_of(run, "findings") + run_size_of(run, "examples") + run_size_of(run, "errors");
    JSON_EACH (finding, json_object_get(summary, "findings"))
        if (!json_get_flag(finding, "from_kernel_log") && !read_finding(run, finding, error))
            return false;
    return folder_mend_lines(run->folder.path, HISTORY_FILES, error) &&
           folder_mend_lines(run->folder.path, HITS_FILES, error);
}

void resume_add_logged_findings(const struct run *run, json_t *summary) {
    JSON_EACH (former, json_object_get(run->former, "findings")) {
        if (!json_get_flag(former, "from_kernel_log"))
            continue;
        json_t *same = folder_finding(summary, json_get_text(former, "id"));
        if (same)
            json_add_count(same, "count", json_get_count(former, "count"));
        else
            json_array_append_new(json_need_array(summary, "findings"), json_deep_copy(former));
    }
}
