#include "repro/bundle/record.h"

#include "collector/json.h"
#include "collector/report/clean.h"
#include "collector/run/environment.h"
#include "collector/run/folder.h"
#include "collector/run/replay_flags.h"
#include "collector/run/secrets.h"
#include "repro/bundle/redact.h"

#include <string.h>

/* Fields are named one by one, so that a field that is added to summaries later doesn't get into bundles unreviewed. */
static const char *const run_keys[] = {
    "hipshake", "command", "backend", "runtime", "device",      "soft",          "inject",  "granularity", "profile",
    "class",    "seed",    "workers", "threads", "environment", "replay_flags",  "started", "seconds",     "complete",
    "starts",   "trials",  "endings", "calls",   "calls_by_op", "bytes_checked", NULL};
static const char *const finding_keys[] = {"id",       "kind",        "signature",   "fields",
                                           "injected", "op",          "rule",        "class",
                                           "count",    "workers_hit", "known",       "portability",
                                           "detail",   "symptom",     "symptoms",    "in_flight",
                                           "seconds",  "worker",      "address",     "from_kernel_log",
                                           "owner",    "owners",      "others",      "rate",
                                           "excerpt",  "call",        "kernel",      "evidence_left_out",
                                           "defect",   "start",       "start_kinds", "title",
                                           "api",      "trace",       "in_command",  NULL};
static const char *const rerun_keys[] = {"backend", "runtime",     "device",  "soft",
                                         "inject",  "environment", "started", NULL};

/* These hold only hipshake's own words, which other code reads back. */
static const char *const closed_keys[] = {"id",     "kind",    "reason",    "rule",  "op",     "phase",   "injected",
                                          "class",  "unit",    "backend",   "soft",  "inject", "profile", "program",
                                          "stderr", "journal", "backtrace", "start", NULL};

static bool is_among(const char *word, const char *const *list) {
    while (*list && strcmp(*list, word) != 0)
        list++;
    return *list;
}

static void copy_keys(json_t *into, const json_t *from, const char *const *keys) {
    for (; *keys; keys++)
        if (json_object_get(from, *keys))
            json_object_set_new(into, *keys, clean_copy(json_object_get(from, *keys)));
    json_object_del(json_object_get(into, "environment"), "boot_id");
}

/* A variable stays if a run would record it, but one that picks a GPU means nothing on another machine. */
static bool may_be_in_bundle(const char *variable) {
    return environment_is_the_runtimes(variable) && !text_starts_with(variable, "HIPSHAKE_") &&
           !environment_picks_a_gpu(variable);
}

/* Only the values that a user writes freely are redacted. hipshake's own keywords and numbers stay whole. */
static void add_redacted_flag(const struct replay_flag *flag, struct names *names, struct text *line) {
    static const char *const open_flags[] = {"--runtime", "--wrap", "--env", NULL};
    if (!flag->value || !is_among(flag->name, open_flags)) {
        replay_flags_add(line, flag->name, flag->value);
        return;
    }
    struct text value = {0}, redacted = {0};
    text_print(&value, "%s", flag->value);
    if (strcmp(flag->name, "--wrap") == 0)
        secrets_remove(&value);
    redact_add(names, text_string(&value), &redacted);
    replay_flags_add(line, flag->name, text_string(&redacted));
    text_free(&value);
    text_free(&redacted);
}

static void redact_flags(json_t *record, struct names *names) {
    struct replay_flags flags = replay_flags_split(json_get_text(record, "replay_flags"));
    struct text line = {0};
    ARRAY_EACH (flag, flags.list) {
        if (flag->value && strcmp(flag->name, "--env") == 0 && !(*flag->value && may_be_in_bundle(flag->value))) {
            flag->value[strcspn(flag->value, "=")] = '\0';
            json_include_text(json_need_array(json_need_object(record, "bundle"), "variables_left_out"), flag->value);
        } else if (strcmp(flag->name, "--record-env") != 0) {
            add_redacted_flag(flag, names, &line);
        }
    }
    json_set_text(record, "replay_flags", text_string(&line));
    text_free(&line);
    replay_flags_free(&flags);
}

const json_t *record_run_of(const json_t *summary, const json_t *finding) {
    JSON_EACH (run, json_object_get(summary, "runs"))
        if (json_has_text(run, "id", json_get_text(finding, "run")))
            return run;
    return summary;
}

/* A command's arguments may hold secrets, so only its name is kept. */
static void set_command(json_t *record, const json_t *summary) {
    const char *path = json_string_value(json_array_get(json_object_get(summary, "user_command"), 0));
    json_t *name = path ? json_string(basename(path)) : NULL;
    if (name)
        json_object_set_new(json_need_object(record, "bundle"), "user_command", clean_copy(name));
    json_decref(name);
}

/* A run folder from an earlier release has these values unredacted, so they are learnt and then removed. */
static void learn_secrets(const json_t *run) {
    ARRAY(char *) words = {0};
    JSON_EACH (variable, json_object_get(run, "env"))
        secrets_learn_variable(json_string_value(variable) ?: "");
    secrets_learn_wrapper(json_get_text(run, "wrap"));
    JSON_EACH (word, json_object_get(run, "user_command"))
        *ARRAY_PUSH(words) = (char *)json_string_value(word);
    ARRAY_OPEN(words, words.count);
    secrets_learn_command(words.items);
    free((void *)words.items);
}

/* The release and the target of a finding from a log are those that its trace shows, whatever it was merged with. */
static void take_trace(json_t *record, const json_t *trace) {
    if (!trace)
        return;
    for (const char *const *key = rerun_keys; *key; key++)
        json_object_del(record, *key);
    json_object_del(record, "replay_flags");
    if (json_object_get(trace, "release"))
        json_set_text(json_need_object(record, "runtime"), "version", json_get_text(trace, "release"));
    if (json_object_get(trace, "target"))
        json_set_text(json_need_object(json_need_object(record, "environment"), "gpu"), "target",
                      json_get_text(trace, "target"));
}

json_t *record_new(const json_t *summary, const json_t *finding) {
    learn_secrets(summary);
    learn_secrets(record_run_of(summary, finding));
    json_t *record = json_pack("{siss}", "format", FOLDER_FORMAT, "hipshake", HIPSHAKE_VERSION);
    json_t *clean = clean_copy(finding), *kept = json_object();
    copy_keys(record, summary, run_keys);
    copy_keys(record, record_run_of(summary, finding), run_keys);
    copy_keys(record, finding, (const char *const[]){"backend", "replay_flags", NULL});
    for (const char *const *key = finding_keys; *key; key++)
        json_object_set(kept, *key, json_object_get(clean, *key));
    take_trace(record, json_object_get(kept, "trace"));
    secrets_remove_from_finding(kept);
    json_array_append_new(json_need_array(record, "findings"), kept);
    json_need_array(json_need_object(record, "bundle"), "missing");
    set_command(record, summary);
    json_decref(clean);
    return record;
}

json_t *record_finding(const json_t *record) {
    return json_array_get(json_object_get(record, "findings"), 0);
}

void record_set_reruns(json_t *record, const json_t *replay) {
    copy_keys(json_need_object(json_need_object(record, "bundle"), "reruns"), replay, rerun_keys);
}

void record_add_words(const json_t *record, struct names *names) {
    const json_t *environment = json_object_get(record, "environment");
    names_add_words(names, json_get_text(environment, "os"));
    names_add_words(names, json_get_text(environment, "cpu"));
    names_add_words(names, json_get_text(record, "device"));
}

/* NOLINTNEXTLINE(misc-no-recursion): clean_copy has bounded the depth */
static void visit(json_t *json, struct names *names, bool changes) {
    const char *key;
    json_t *value;
    JSON_EACH (item, json)
        visit(item, names, changes);
    json_object_foreach (json, key, value)
        if (!is_among(key, closed_keys) && strcmp(key, "replay_flags") != 0)
            visit(value, names, changes);
    if (!json_is_string(json))
        return;
    struct text text = {0};
    redact_add(names, json_string_value(json), &text);
    if (changes)
        json_string_set(json, text_string(&text));
    text_free(&text);
}

void record_learn(json_t *record, struct names *names) {
    visit(record, names, false);
    redact_learn(names, json_get_text(record, "replay_flags"));
}

void record_redact(json_t *record, struct names *names) {
    redact_flags(record, names);
    visit(record, names, true);
}
