/* Users' scripts read these fields: add to them, and never rename or remove one. */
#include "collector/run/summary.h"

#include "collector/findings/hit.h"
#include "collector/findings/rate.h"
#include "collector/findings/shipped.h"
#include "collector/findings/title.h"
#include "collector/json.h"
#include "collector/merge/diff.h"
#include "collector/triage/recognise.h"
#include "lib/base/file.h"

#include <sys/param.h>

static void set_counts_by_op(json_t *parent, const char *key, const uint64_t counts[OP_COUNT]) {
    json_t *object = json_need_object(parent, key);
    for (enum operation_id op = OP_NONE + 1; op < OP_COUNT; op++)
        if (counts[op])
            json_set_count(object, operation_get(op)->name, counts[op]);
}

/* A finding in a user's command has a program and a journal only if its calls were recorded. */
static bool has_program(const struct run *run, const struct finding *finding) {
    char path[PATH_MAX];
    TEXT_SET(path, "%s/findings/%s/program.prog", run->folder.path, finding->id.text);
    return !finding->example.of_command || file_exists(path);
}

static void set_files(json_t *object, const struct run *run, const struct finding *finding) {
    static const char *const files[][2] = {{"program", "program.prog"},
                                           {"journal", "journal.txt"},
                                           {"stderr", "stderr.txt"},
                                           {"backtrace", "backtrace.txt"},
                                           {"timeline", "timeline.json"}};
    if (!finding->evidence_bytes) {
        json_set_flag(object, "evidence_left_out", true);
        return;
    }
    for (size_t i = has_program(run, finding) ? 0 : 2; i < COUNT_OF(files); i++)
        json_object_set_new(object, files[i][0], json_sprintf("findings/%s/%s", finding->id.text, files[i][1]));
    for (unsigned i = 0; i < finding->more_examples; i++)
        json_array_append_new(json_need_array(object, "more_examples"),
                              json_sprintf(RUN_EXAMPLE_PATH, finding->id.text, i + 2));
}

static void set_starts(json_t *object, const struct run *run, const struct finding *finding) {
    struct text flags = {0};
    if (json_object_size(finding->start_kinds))
        json_object_set_new(object, "start_kinds", json_copy(finding->start_kinds));
    if (run_print_replay_flags(run, finding->example_hit, &flags)) {
        json_set_text(object, "replay_flags", text_string(&flags));
        json_set_text(object, "backend", run->setting.backend);
    }
    text_free(&flags);
}

json_t *summary_of_finding(const struct run *run, const struct finding *finding) {
    const struct incident *example = &finding->example;
    json_t *object = json_object();
    json_set_signature(object, &example->signature);
    json_set_text(object, "op", operation_get(example->op)->name);
    json_set_text(object, "api", example->api);
    json_set_text(object, "rule", example->signature.fields[FIELD_RULE]);
    json_set_text(object, "class", example->of_command ? NULL : call_class_name(example->class));
    json_set_count(object, "count", finding->count);
    json_set_flag(object, "known", finding->known);
    json_object_set_new(object, "circumstances", json_copy(finding->circumstances));
    shipped_set_defect(object,
                       known_find(shipped_lists(), &example->signature, run->setting.vendor, run->setting.version));
    json_set_flag(object, "portability", example->portability);
    json_set_text(object, "test", example->test);
    json_set_text(object, "detail", example->detail);
    title_add_to_finding(object, run->setting.vendor);
    json_set_text(object, "symptom", example->symptoms[0]);
    if (json_array_size(finding->symptoms))
        json_object_set_new(object, "symptoms", json_copy(finding->symptoms));
    hit_fill_finding(finding->example_hit, object);
    if (json_object_size(finding->owners))
        json_object_set_new(object, "owners", json_copy(finding->owners));
    if (!*example->signature.fields[FIELD_OP] && example->op)
        set_counts_by_op(object, "in_flight", finding->in_flight);
    set_starts(object, run, finding);
    set_files(object, run, finding);
    if (finding->rate_of_command)
        json_set_flag(object, "rate_of_command", true);
    if (run->setting.trial_unit && (finding->trials_before.programs || finding->trials_before.command)) {
        json_set_count(json_need_object(object, "trials_before"), "programs", finding->trials_before.programs);
        json_set_count(json_need_object(object, "trials_before"), "command", finding->trials_before.command);
    }
    /* A fuzzing campaign's trials are the second runs of its hits. They give no rate, and run with no other workers. */
    if (run->setting.trial_unit)
        json_object_set_new(object, "rate",
                            rate_json(finding->hits, run_trials_of(run, finding), run->setting.trial_unit));
    else
        json_object_del(object, "others");
    json_object_set_new(object, "over_time", series_json(&finding->over_time, run->ended - run->began));
    return object;
}

static void set_setting(json_t *summary, const struct run_setting *setting) {
    json_set_text(summary, "hipshake", HIPSHAKE_VERSION);
    json_set_text(summary, "command", setting->command);
    json_set_text(summary, "backend", setting->backend);
    json_t *runtime = json_need_object(summary, "runtime");
    json_set_text(runtime, "path", setting->runtime_path);
    json_set_text(runtime, "version", setting->runtime_version);
    json_set_text(summary, "device", setting->device);
    json_set_text(summary, "soft", setting->soft);
    json_set_text(summary, "inject", setting->inject);
    json_set_text(summary, "unsupported", setting->unsupported);
    json_t *avoided = json_array();
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++)
        if (setting->avoided[rule])
            json_array_append_new(avoided, json_string(rule_get(rule)->id));
    json_object_set_new(summary, "avoided", avoided);
    for (enum rule_id rule = RULE_NONE + 1; rule < RULE_COUNT; rule++)
        if (setting->steered[rule] && !setting->avoided[rule])
            json_include_text(json_need_array(summary, "steered_around"), rule_get(rule)->id);
    json_set_count(summary, "granularity", setting->granularity);
    json_set_text(summary, "profile", setting->profile);
    json_set_text(summary, "class", call_class_name(setting->class));
    json_set_count(summary, "seed", setting->seed);
    json_set_count(summary, "workers", setting->workers);
    json_set_count(summary, "threads", setting->threads);
    json_set_text(summary, "replay_flags", setting->replay_flags);
}

static void set_totals(json_t *summary, const struct run *run) {
    const struct run_totals *totals = &run->totals;
    json_set_count(summary, "starts", run->starts);
    if (run->short_of_memory)
        json_set_count(summary, "short_of_memory", run->short_of_memory);
    if (run->cold_starts)
        json_set_count(summary, "cold_starts", run->cold_starts);
    json_set_count(summary, "trials", run->trials);
    json_t *endings = json_need_object(summary, "endings");
    for (enum worker_outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        json_set_count(endings, outcome_name(outcome), run->outcomes[outcome]);
    json_set_count(summary, "calls", totals->calls);
    set_counts_by_op(summary, "calls_by_op", totals->calls_by_op);
    json_set_count(summary, "bytes_checked", totals->bytes_checked);
    json_set_count(summary, "checks_unjudged", totals->checks_unjudged);
    json_set_count(summary, "undefined_workers", totals->undefined_workers);
    json_set_count(summary, "refusals", totals->refusals);
    json_t *skipped = json_need_object(summary, "skipped");
    for (enum skip skip = SKIP_NONE + 1; skip < SKIP_COUNT; skip++)
        if (totals->skipped[skip])
            json_set_count(skipped, skip_name(skip), totals->skipped[skip]);
    json_t *notes = json_array();
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        const struct journal_note *note = &totals->notes[rule];
        if (note->count)
            json_array_append_new(notes, json_pack("{sssisisI}", "rule", rule_get(rule)->id, "status", note->status,
                                                   "expected", note->expected, "count", (json_int_t)note->count));
    }
    json_object_set_new(summary, "notes", notes);
}

/* Counts the trials that ended with no finding at all, since one that met a known finding stopped there. Each of a
 * replay's programs is a test of its own, so the one with the fewest such trials sets the bound. */
static uint64_t clean_trials(const struct run *run) {
    uint64_t trials = json_object_get(run->notes, "user_command") ? run->of_command.clean : run->of_programs.clean;
    JSON_EACH (program, json_object_get(run->notes, "programs"))
        trials = MIN(trials, json_get_count(program, "clean_runs"));
    return trials;
}

static const json_t *find_again(const json_t *summary, const json_t *sought) {
    const json_t *same = folder_finding(summary, json_get_text(sought, "id"));
    JSON_EACH (finding, json_object_get(summary, "findings"))
        same = !same && (diff_is_only_build(sought, finding) || recognise_finding(sought, finding)) ? finding : same;
    return same;
}

static json_t *describe_replayed(const json_t *sought, const json_t *again) {
    json_t *replayed = json_object();
    json_set_text(replayed, "id", json_get_text(sought, "id"));
    if (json_object_get(sought, "trace"))
        json_set_flag(replayed, "from_log", true);
    if (json_get_flag(sought, "in_command"))
        json_set_flag(replayed, "from_command", true);
    json_set_flag(replayed, "came_back", again != NULL);
    json_set_text(replayed, "came_back_as", json_get_text(again, "id"));
    return replayed;
}

json_t *summary_of_replayed(const struct run *run, const json_t *sought, const json_t *ids) {
    json_t *part = json_object();
    ARRAY_EACH (finding, run->findings)
        if (json_includes_text(ids, finding->id.text))
            json_array_append_new(json_need_array(part, "findings"), summary_of_finding(run, finding));
    json_t *replayed = describe_replayed(sought, find_again(part, sought));
    json_decref(part);
    return replayed;
}

static void set_replayed(json_t *summary, const struct run *run) {
    const json_t *again = find_again(summary, run->sought);
    json_t *replayed = describe_replayed(run->sought, again);
    json_object_set_new(summary, "replayed", replayed);
    if (again)
        json_object_set_new(replayed, "rate", json_deep_copy(json_object_get(again, "rate")));
    else if (clean_trials(run))
        json_object_set_new(replayed, "rate", rate_json(0, clean_trials(run), run->setting.trial_unit));
}

static void set_rates(json_t *summary, const struct run *run) {
    bool has_command = json_object_get(summary, "user_command");
    json_set_count(summary, "trials_counted", has_command ? run->of_command.counted : run->of_programs.counted);
    if (json_get_count(summary, "neighbours"))
        json_set_count(summary, "neighbour_trials_counted", run->of_programs.counted);
    if (!run_new_findings(run) && clean_trials(run))
        json_object_set_new(summary, "rules_out", rate_json(0, clean_trials(run), run->setting.trial_unit));
    if (run->sought)
        set_replayed(summary, run);
}

static void set_endurance(json_t *summary, const struct run *run) {
    if (run->new_hits_left_out || run->known_hits_left_out) {
        json_set_count(json_need_object(summary, "hits_left_out"), "new", run->new_hits_left_out);
        json_set_count(json_need_object(summary, "hits_left_out"), "known", run->known_hits_left_out);
    }
    if (run->resumes)
        json_set_seconds(summary, "resumed_after", (int64_t)run->resumed_after);
    if (!json_object_get(summary, "setup"))
        return;
    json_t *state = json_need_object(summary, "resume");
    json_set_count(state, "count", run->resumes);
    json_set_seconds(state, "planned_seconds", (int64_t)(run->resumed_after + run->setting.time));
    json_set_count(state, "seeds_used", run->seeds_used);
    json_set_count(state, "clean_trials", run->of_programs.clean);
    json_set_count(state, "clean_command_trials", run->of_command.clean);
}

json_t *summary_of_run(const struct run *run) {
    static const enum worker_outcome explained[] = {OUTCOME_HARNESS_ERROR, OUTCOME_CUT_SHORT, OUTCOME_INTERRUPTED};
    uint64_t length = run->ended - run->began;
    json_t *summary = json_object(), *notes = json_deep_copy(run->notes);
    json_set_count(summary, "format", FOLDER_FORMAT);
    set_setting(summary, &run->setting);
    json_object_update_recursive(summary, notes);
    json_decref(notes);
    json_set_text(summary, "folder", run->folder.path);
    json_set_flag(summary, "complete", run->complete);
    json_set_text(summary, "stopped", run->stopped);
    json_set_seconds(summary, "seconds", (int64_t)length);
    set_totals(summary, run);
    set_endurance(summary, run);
    test_rates_set_in_summary(&run->tests, summary);
    for (size_t i = 0; i < COUNT_OF(explained); i++)
        json_set_text(summary, outcome_name(explained[i]), run->first_details[explained[i]]);
    json_object_set_new(summary, "over_time", series_over_time(&run->trials_over_time, length));
    json_t *findings = json_need_array(summary, "findings");
    ARRAY_EACH (finding, run->findings)
        json_array_append_new(findings, summary_of_finding(run, finding));
    if (run->setting.trial_unit && !json_has_text(summary, "command", "probe"))
        set_rates(summary, run);
    incident_group_apply(&run->groups, summary);
    return summary;
}
