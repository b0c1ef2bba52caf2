/* Users' scripts read these fields: add to them, and never rename or remove one. */
#include "base/clock.h"
#include "collector/json.h"
#include "collector/rate.h"
#include "collector/summary.h"

#include <inttypes.h>
#include <math.h>

static void set_count(json_t *object, const char *key, uint64_t value) {
    json_object_set_new(object, key, json_integer((json_int_t)value));
}

static void set_seconds(json_t *object, const char *key, uint64_t nanoseconds) {
    json_object_set_new(object, key, json_real(round((double)nanoseconds / MILLISECOND) / 1000));
}

static json_t *add_object(json_t *parent, const char *key) {
    json_t *object = json_object();
    json_object_set_new(parent, key, object);
    return object;
}

static void set_counts_by_op(json_t *parent, const char *key, const uint64_t counts[OP_COUNT]) {
    json_t *object = add_object(parent, key);
    for (enum operation_id op = OP_NONE + 1; op < OP_COUNT; op++)
        if (counts[op])
            set_count(object, operation_get(op)->name, counts[op]);
}

static void set_files(json_t *object, const struct finding *finding) {
    static const char *const files[][2] = {{"program", "program.prog"},
                                           {"journal", "journal.txt"},
                                           {"stderr", "stderr.txt"},
                                           {"backtrace", "backtrace.txt"}};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        json_object_set_new(object, files[i][0], json_sprintf("findings/%s/%s", finding->id.text, files[i][1]));
}

static json_t *finding_json(const struct run *run, const struct finding *finding) {
    const struct incident *example = &finding->example;
    json_t *object = json_object();
    json_set_signature(object, &example->signature);
    json_set_text(object, "op", operation_get(example->op)->name);
    json_set_text(object, "rule", example->signature.fields[FIELD_RULE]);
    json_set_text(object, "class", call_class_name(example->class));
    set_count(object, "count", finding->count);
    json_object_set_new(object, "known", json_boolean(finding->known));
    json_object_set_new(object, "injected", json_boolean(*example->signature.fields[FIELD_INJECTED]));
    json_object_set_new(object, "portability", json_boolean(example->portability));
    json_set_text(object, "detail", example->detail);
    json_set_text(object, "symptom", example->symptom);
    if (!*example->signature.fields[FIELD_OP] && example->op)
        set_counts_by_op(object, "in_flight", finding->in_flight);
    set_files(object, finding);
    uint64_t trials = run_trials_of(run, finding);
    struct interval interval = rate_interval(finding->hits, trials);
    json_object_set_new(object, "rate",
                        json_pack("{sIsIsssfsf}", "hits", (json_int_t)finding->hits, "trials", (json_int_t)trials,
                                  "unit", run->setting.trial_unit, "low", interval.low, "high", interval.high));
    return object;
}

static void set_setting(json_t *summary, const struct run_setting *setting) {
    json_set_text(summary, "hipshake", HIPSHAKE_VERSION);
    json_set_text(summary, "command", setting->command);
    json_set_text(summary, "backend", setting->backend);
    json_t *runtime = add_object(summary, "runtime");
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
    set_count(summary, "granularity", setting->granularity);
    json_set_text(summary, "profile", setting->profile);
    json_set_text(summary, "class", call_class_name(setting->class));
    set_count(summary, "seed", setting->seed);
    set_count(summary, "workers", setting->workers);
    set_count(summary, "threads", setting->threads);
}

static void set_totals(json_t *summary, const struct run *run) {
    static const char *const fates[FATE_COUNT] = {"finished", "killed",      "cut_short",    "interrupted",
                                                  "finding",  "bad_program", "harness_error"};
    const struct run_totals *totals = &run->totals;
    set_count(summary, "starts", run->starts);
    set_count(summary, "trials", run->trials);
    json_t *endings = add_object(summary, "endings");
    for (enum fate fate = 0; fate < FATE_COUNT; fate++)
        set_count(endings, fates[fate], run->fates[fate]);
    set_count(summary, "calls", totals->calls);
    set_counts_by_op(summary, "calls_by_op", totals->calls_by_op);
    set_count(summary, "bytes_checked", totals->bytes_checked);
    set_count(summary, "checks_unjudged", totals->checks_unjudged);
    json_t *skipped = add_object(summary, "skipped");
    for (enum skip skip = SKIP_NONE + 1; skip < SKIP_COUNT; skip++)
        if (totals->skipped[skip])
            set_count(skipped, skip_name(skip), totals->skipped[skip]);
    json_t *notes = json_array();
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        const struct journal_note *note = &totals->notes[rule];
        if (note->count)
            json_array_append_new(notes, json_pack("{sssisisI}", "rule", rule_get(rule)->id, "status", note->status,
                                                   "expected", note->expected, "count", (json_int_t)note->count));
    }
    json_object_set_new(summary, "notes", notes);
}

static void print_and_free(json_t *json, size_t flags, struct text *text) {
    char *string = json_dumps(json, flags | JSON_REAL_PRECISION(10));
    text_print(text, "%s\n", string ? string : "");
    free(string);
    json_decref(json);
}

void summary_print_json(const struct run *run, struct text *text) {
    json_t *summary = json_object();
    set_count(summary, "format", RUN_FORMAT);
    set_setting(summary, &run->setting);
    json_set_text(summary, "folder", run->folder);
    json_object_set_new(summary, "complete", json_boolean(run->complete));
    json_set_text(summary, "stopped", run->stopped);
    set_seconds(summary, "seconds", run->ended - run->began);
    set_totals(summary, run);
    json_set_text(summary, "harness_error", run->first_details[FATE_HARNESS_ERROR]);
    json_t *findings = json_array();
    ARRAY_EACH (finding, run->findings)
        json_array_append_new(findings, finding_json(run, finding));
    json_object_set_new(summary, "findings", findings);
    print_and_free(summary, JSON_INDENT(2), text);
}

void summary_print_incident(const struct run *run, const struct finding *finding, const struct evidence *evidence,
                            const struct incident *incident, uint64_t trial, struct text *text) {
    json_t *line = json_object();
    set_count(line, "format", RUN_FORMAT);
    json_set_text(line, "id", finding->id.text);
    set_seconds(line, "seconds", evidence->time - run->began);
    set_count(line, "trial", trial);
    set_count(line, "process", evidence->process);
    set_count(line, "pid", (uint64_t)evidence->pid);
    json_set_text(line, "op", operation_get(incident->op)->name);
    json_set_text(line, "class", call_class_name(incident->class));
    if (evidence->log->has_address)
        json_object_set_new(line, "address", json_sprintf("0x%" PRIx64, evidence->log->address));
    print_and_free(line, JSON_COMPACT, text);
}
