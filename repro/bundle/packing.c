#include "repro/bundle/packing.h"

#include "collector/findings/rate.h"
#include "collector/json.h"
#include "collector/report/clean.h"
#include "collector/report/facts.h"
#include "collector/report/run_file.h"
#include "collector/run/folder.h"
#include "collector/run/replay_flags.h"
#include "collector/run/secrets.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/program/model/call.h"
#include "repro/bundle/issue.h"
#include "repro/bundle/machine.h"
#include "repro/bundle/record.h"
#include "repro/bundle/redact.h"
#include "repro/emit/emit.h"

#include <stdarg.h>
#include <string.h>

#define MOST_EVIDENCE (4 * MIB)
#define ROCMINFO_TIMEOUT (30 * SECOND)

static const struct evidence_file {
    const char *key, *of_run, *of_rerun;
} evidence_files[] = {
    {"stderr", "run-stderr.txt", ISSUE_LOG},
    {"journal", "run-journal.txt", "rerun-journal.txt"},
    {"backtrace", "run-backtrace.txt", "rerun-backtrace.txt"},
};

static json_t *notes_of(const struct packing *packing) {
    return json_object_get(packing->record, "bundle");
}

void packing_lack(struct packing *packing, const char *format, ...) {
    char sentence[2048];
    struct text clean = {0};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    clean_add(&clean, sentence, strlen(sentence));
    json_include_text(json_need_array(notes_of(packing), "missing"), text_string(&clean));
    text_free(&clean);
}

/* HIP and rocminfo colour their lines, and a colour's code would join the word after it. */
static size_t decoration_length(const char *at) {
    if (at[0] == '\r' && at[1] == '\n')
        return 1;
    size_t length = text_starts_with(at, "\033[") ? 2 + strspn(at + 2, "0123456789;") : 0;
    return length && at[length] == 'm' ? length + 1 : 0;
}

/* Adds the text as a member, and frees it. Empty text makes no member. Returns whether it made one. */
static bool take_text(struct packing *packing, const char *name, struct text *text) {
    size_t kept = 0;
    for (size_t at = 0; at < text->length;) {
        size_t skipped = decoration_length(text->bytes + at);
        if (!skipped)
            text->bytes[kept++] = text->bytes[at];
        at += skipped ?: 1;
    }
    if (kept) {
        struct text *member = bundle_add(&packing->bundle, name);
        clean_add(member, text->bytes, kept);
        secrets_remove(member);
        redact_learn(&packing->names, text_string(member));
    }
    text_free(text);
    return kept;
}

static bool add_file(struct packing *packing, const json_t *summary, const char *path, const char *name) {
    struct text text = {0};
    struct error error;
    if (*path && !run_file_read(json_get_text(summary, "folder"), path, RUN_FILE_TAIL, MOST_EVIDENCE, &text, &error))
        packing_lack(packing, "No %s: %s.", name, error.message);
    return take_text(packing, name, &text);
}

static void add_kernel_events(struct packing *packing, const json_t *summary, const char *id) {
    struct text text = {0};
    JSON_EACH (event, facts_kernel_events(summary))
        if (json_has_text(event, "finding", id))
            text_print(&text, "%s into the run: %s\n", facts_seconds(event).text, json_get_text(event, "message"));
    take_text(packing, ISSUE_KERNEL_LOG, &text);
}

static bool add_programs(struct packing *packing, const struct text *own, const struct text *given,
                         struct error *error) {
    if (!own)
        return true;
    json_set_text(record_finding(packing->record), "program", ISSUE_PROGRAM);
    json_set_flag(notes_of(packing), "program_given", given);
    return redact_program(&packing->names, given ?: own, &packing->text, error) &&
           program_parse(&packing->program, ISSUE_PROGRAM, packing->text.bytes, packing->text.length, error) &&
           (!given || redact_program(&packing->names, own, &packing->own_text, error));
}

bool packing_open(struct packing *packing, const json_t *summary, const json_t *finding, const struct text *own,
                  const struct text *given, struct error *error) {
    const char *folder = json_get_text(summary, "folder");
    char *full_path = realpath(folder, NULL);
    *packing = (struct packing){.record = record_new(summary, finding)};
    names_init(&packing->names);
    names_add_local(&packing->names, folder);
    record_add_words(packing->record, &packing->names);
    record_learn(packing->record, &packing->names);
    redact_learn(&packing->names, full_path ?: "");
    redact_learn(&packing->names, json_get_text(finding, "source"));
    free(full_path);
    for (const struct evidence_file *file = evidence_files; file < evidence_files + COUNT_OF(evidence_files); file++)
        if (add_file(packing, summary, json_get_text(finding, file->key), file->of_run))
            json_set_text(record_finding(packing->record), file->key, file->of_run);
    add_kernel_events(packing, summary, json_get_text(finding, "id"));
    return add_programs(packing, own, given, error);
}

static json_t *rerun_finding(const json_t *replay) {
    return folder_finding(replay, json_get_text(json_object_get(replay, "replayed"), "came_back_as"));
}

static void add_other_findings(struct packing *packing, const json_t *replay) {
    JSON_EACH (finding, json_object_get(replay, "findings")) {
        if (finding == rerun_finding(replay))
            continue;
        json_t *other = json_pack("{sOsOsOsOsO?}", "id", json_object_get(finding, "id"), "kind",
                                  json_object_get(finding, "kind"), "signature", json_object_get(finding, "signature"),
                                  "title", json_object_get(finding, "title"), "rate", json_object_get(finding, "rate"));
        json_array_append_new(json_need_array(notes_of(packing), "other_findings"), clean_copy(other));
        json_decref(other);
    }
}

/* A run's wrapper, and most of its variables, reach the reruns only if the user gives them again. */
static void note_unused_options(struct packing *packing, const char *rerun_line) {
    struct replay_flags flags = replay_flags_split(json_get_text(packing->record, "replay_flags"));
    struct replay_flags rerun = replay_flags_split(rerun_line);
    ARRAY_EACH (flag, flags.list) {
        if (strcmp(flag->name, "--wrap") == 0 && !*replay_flags_value(&rerun, "--wrap"))
            packing_lack(packing, "The reruns lacked the run's --wrap.");
        if (strcmp(flag->name, "--env") != 0 || !flag->value)
            continue;
        flag->value[strcspn(flag->value, "=")] = '\0';
        if (replay_flags_sets_variable(&rerun, flag->value))
            continue;
        packing_lack(packing, "The reruns lacked the run's --env %s.", flag->value);
        json_include_text(json_need_array(notes_of(packing), "variables_left_out"), flag->value);
    }
    replay_flags_free(&flags);
    replay_flags_free(&rerun);
}

void packing_add_rate(struct packing *packing, struct packing_reruns reruns) {
    uint64_t hits = json_get_count(json_object_get(rerun_finding(reruns.replay), "rate"), "hits");
    json_object_set_new(notes_of(packing), "rate", rate_json(hits, reruns.runs, "run"));
    record_set_reruns(packing->record, reruns.replay);
    note_unused_options(packing, json_get_text(reruns.replay, "replay_flags"));
    json_set_text(packing->record, "replay_flags", json_get_text(reruns.replay, "replay_flags"));
    add_other_findings(packing, reruns.replay);
    const json_t *skipped = json_object_get(reruns.replay, "skipped");
    if (json_get_count(skipped, skip_name(SKIP_UNSUPPORTED)) || json_get_count(skipped, skip_name(SKIP_LIMIT)))
        packing_lack(packing,
                     "The reruns skipped calls that the runtime lacks, or that were over a limit such as --vram.");
}

void packing_add_log(struct packing *packing, struct packing_reruns reruns) {
    const json_t *finding = rerun_finding(reruns.replay);
    json_t *log = json_need_object(notes_of(packing), "log");
    json_set_count(log, "runs", reruns.runs);
    json_set_flag(log, "failed", finding);
    record_set_reruns(packing->record, reruns.replay);
    if (!finding)
        packing_lack(packing, "No log: none of %s at AMD_LOG_LEVEL=4 failed in this way.",
                     facts_amount(reruns.runs, "rerun").text);
    for (const struct evidence_file *file = evidence_files; file < evidence_files + COUNT_OF(evidence_files); file++)
        add_file(packing, reruns.replay, json_get_text(finding, file->key), file->of_rerun);
}

static bool is_same_boot(const json_t *summary, const json_t *finding) {
    struct text boot = {0};
    struct error error;
    const char *id = json_get_text(json_object_get(record_run_of(summary, finding), "environment"), "boot_id");
    bool same = *id && file_read("/proc/sys/kernel/random/boot_id", KIB, &boot, &error) &&
                strlen(id) + 1 == boot.length && text_starts_with(boot.bytes, id);
    text_free(&boot);
    return same;
}

static void add_rocminfo(struct packing *packing, const char *library) {
    struct text text = {0};
    struct error error;
    if (!machine_run_rocminfo(library, ROCMINFO_TIMEOUT, &text, &error))
        packing_lack(packing, "%s rocminfo output: %s.", text.length ? "Incomplete" : "No", error.message);
    take_text(packing, ISSUE_ROCMINFO, &text);
}

static void add_driver(struct packing *packing, const char *backend) {
    struct text text = {0};
    machine_print_driver("", backend, &text);
    if (!take_text(packing, ISSUE_DRIVER, &text))
        packing_lack(packing, "No firmware versions or module parameters: /sys here shows no GPU driver.");
}

static void add_rocm_version(struct packing *packing, const char *library) {
    struct text text = {0};
    machine_print_rocm_version(library, &text);
    json_set_text(json_object_get(notes_of(packing), "reruns"), "rocm", text_string(&text));
    text_free(&text);
}

void packing_add_machine(struct packing *packing, const json_t *summary, const json_t *finding, const char *library) {
    bool is_hip = json_has_text(packing->record, "backend", "hip");
    bool same_boot = is_same_boot(summary, finding);
    json_set_flag(notes_of(packing), "same_boot", same_boot);
    if (library)
        add_rocm_version(packing, library);
    if (!is_hip && !json_has_text(packing->record, "backend", "cuda"))
        return;
    if (!same_boot && !library) {
        packing_lack(packing,
                     "No %sfirmware versions or module parameters: the run was on another machine, or before a "
                     "reboot.",
                     is_hip ? "rocminfo output, " : "");
        return;
    }
    add_driver(packing, json_get_text(packing->record, "backend"));
    if (is_hip)
        add_rocminfo(packing, library);
}

static void redact_all(struct packing *packing) {
    record_learn(packing->record, &packing->names);
    record_redact(packing->record, &packing->names);
    ARRAY_EACH (member, packing->bundle.members) {
        struct text redacted = {0};
        redact_add(&packing->names, text_string(&member->bytes), &redacted);
        text_free(&member->bytes);
        member->bytes = redacted;
    }
}

static void add_copy(struct packing *packing, const char *name, const struct text *text) {
    if (text->length)
        text_add(bundle_add(&packing->bundle, name), text->bytes, text->length);
}

/* Its notes are in its first comment. */
static void add_minimal_file(struct packing *packing, struct emit_options options) {
    struct text code = {0};
    struct error error;
    options.style = STYLE_MINIMAL;
    options.name = ISSUE_MINIMAL_FILE;
    options.notes = NULL;
    if (!emit_c(&packing->program, &options, &code, &error))
        packing_lack(packing, "No " ISSUE_MINIMAL_FILE ":%.*s.", (int)strcspn(error.message, ";"), error.message);
    add_copy(packing, ISSUE_MINIMAL_FILE, &code);
    text_free(&code);
}

/* The C file is written from the redacted program and record. Redacting the file afterwards could break its code. */
static void add_c_file(struct packing *packing, uint64_t hang_after) {
    struct text code = {0}, notes = {0};
    struct emit_options options = {json_has_text(packing->record, "backend", "cuda") ? VENDOR_CUDA : VENDOR_HIP};
    struct error error;
    emit_describe_finding(&options, packing->record, record_finding(packing->record));
    options.name = ISSUE_C_FILE;
    options.hang_after = hang_after;
    options.notes = &notes;
    if (!emit_c(&packing->program, &options, &code, &error))
        packing_lack(packing, "No C file: " ISSUE_PROGRAM ":%s.", error.message);
    json_set_text(notes_of(packing), "c_notes", text_string(&notes));
    add_copy(packing, ISSUE_C_FILE, &code);
    if (code.length)
        add_minimal_file(packing, options);
    text_free(&code);
    text_free(&notes);
}

bool packing_finish(struct packing *packing, uint64_t hang_after, struct text *packed, struct error *error) {
    char folder[32];
    struct text issue = {0};
    redact_all(packing);
    add_copy(packing, ISSUE_PROGRAM, &packing->text);
    add_copy(packing, "run-program.prog", &packing->own_text);
    if (packing->text.length)
        add_c_file(packing, hang_after);
    issue_print_title(packing->record, &issue);
    json_set_text(notes_of(packing), "title", text_string(&issue));
    text_clear(&issue);
    json_print(packing->record, bundle_add(&packing->bundle, BUNDLE_SUMMARY));
    issue_print(packing->record, &packing->bundle, &issue);
    *bundle_add(&packing->bundle, ISSUE_TEXT) = issue;
    TEXT_SET(folder, "hipshake-%s", json_get_text(record_finding(packing->record), "id"));
    return bundle_pack(&packing->bundle, folder, packed, error);
}

void packing_free(struct packing *packing) {
    bundle_free(&packing->bundle);
    names_free(&packing->names);
    json_decref(packing->record);
    text_free(&packing->text);
    text_free(&packing->own_text);
    program_free(&packing->program);
}
