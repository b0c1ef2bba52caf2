#include "collector/triage/tally.h"

#include "collector/findings/circumstances.h"
#include "collector/findings/title.h"
#include "collector/json.h"
#include "collector/report/facts.h"
#include "collector/run/folder.h"
#include "collector/run/secrets.h"
#include "collector/triage/bounds.h"
#include "collector/triage/triage.h"
#include "lib/program/vendor_call.h"

#include <inttypes.h>
#include <string.h>

enum { SOURCE_OVERHEAD = 100 };

struct tally_finding {
    struct log_incident example;
    struct signature_id id;
    char *source;         /* the example's */
    struct traced traced; /* the example's */
    bool has_no_room;     /* for its program */
    json_t *circumstances, *symptoms, *sources;
    json_t *logs; /* by the hash of a log's text: its count in that log */
    uint64_t count, count_in_log, sources_left_out;
    bool has_new_hit;
    uint64_t last_file; /* the number of the last log that showed it */
};

static int compare_signatures(const struct signature *a, const struct signature *b) {
    int order = 0;
    for (enum signature_field field = 0; !order && field < FIELD_COUNT; field++)
        order = strcmp(a->fields[field], b->fields[field]);
    return order;
}

static uint64_t size_of(const struct traced *traced) {
    return traced->program.length + traced->tail.length;
}

static void set_example(struct triage_tally *tally, struct tally_finding *finding,
                        const struct log_incident *incident) {
    struct traced *traced = &finding->traced;
    bool is_guess;
    const struct trace_process *process = log_backlog_find(&tally->backlog, incident, &is_guess);
    size_t size = strlen(tally->source) + 1;
    finding->example = *incident;
    finding->source = memcpy(memory_resize(finding->source, size), tally->source, size);
    tally->traced_bytes -= size_of(traced);
    traced_free(traced);
    finding->has_no_room = false;
    if (!process || tally->choice)
        return;
    traced_describe(traced, process, tally->source, incident);
    json_set_flag(traced->facts, "process_guessed", is_guess);
    import_report_free(&traced->report);
    finding->has_no_room = tally->evidence && tally->traced_bytes + size_of(traced) > MOST_TRACED_BYTES;
    if (!tally->evidence || finding->has_no_room) {
        text_free(&traced->program);
        text_free(&traced->tail);
    }
    tally->traced_bytes += size_of(traced);
}

/* Of two hits that are both new or both known, the better has a trace, or else names its call. Looking for a trace
 * is slow, so that is done only for the first hit in each log. */
static bool is_better_example(struct triage_tally *tally, const struct tally_finding *finding,
                              const struct log_incident *incident, bool is_first_in_log) {
    bool is_guess;
    if (json_object_get(finding->traced.facts, "calls"))
        return false;
    const struct trace_process *process =
        is_first_in_log ? log_backlog_find(&tally->backlog, incident, &is_guess) : NULL;
    return (process && !process->is_mixed) || (*incident->call && !*finding->example.call);
}

static void note_failed_process(struct triage_tally *tally, const struct log_incident *incident) {
    bool is_guess;
    const struct trace_process *process = log_backlog_find(&tally->backlog, incident, &is_guess);
    if (process)
        choice_note_failure(tally->choice, process, incident, is_guess);
}

static void offer_process(void *context, const struct trace_process *process) {
    struct triage_tally *tally = context;
    choice_offer(tally->choice, process, tally->source);
}

/* Returns null if the finding is new and there is no room for it. */
static struct tally_finding *finding_for(struct triage_tally *tally, const struct log_incident *incident) {
    size_t low = 0;
    for (size_t high = tally->findings.count; low < high;) {
        size_t middle = (low + high) / 2;
        int order = compare_signatures(&incident->signature, &tally->findings.items[middle]->example.signature);
        if (!order)
            return tally->findings.items[middle];
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    if (tally->findings.count == MOST_FINDINGS)
        return NULL;
    struct tally_finding *finding = memory_new(1, sizeof *finding);
    set_example(tally, finding, incident);
    finding->id = signature_id(&incident->signature);
    finding->circumstances = json_array();
    finding->symptoms = json_array();
    finding->sources = json_array();
    finding->logs = json_object();
    return *ARRAY_INSERT(tally->findings, low) = finding;
}

static void add_source(struct triage_tally *tally, struct tally_finding *finding) {
    bool is_first = !finding->last_file;
    finding->last_file = tally->files;
    tally->source_bytes += strlen(tally->source) + SOURCE_OVERHEAD;
    if (!is_first && tally->source_bytes > MOST_SOURCE_BYTES) {
        finding->sources_left_out++;
        return;
    }
    struct text name = {0};
    text_add_printable(&name, tally->source, strlen(tally->source));
    json_array_append_new(finding->sources, json_string(text_string(&name)));
    text_free(&name);
}

static void take_incident(void *context, const struct log_incident *incident) {
    struct triage_tally *tally = context;
    if (tally->choice)
        note_failed_process(tally, incident);
    struct tally_finding *finding = finding_for(tally, incident);
    if (!finding) {
        tally->incidents_left_out++;
        tally->overflowed = true;
        return;
    }
    bool is_first = !finding->last_file, is_first_in_log = finding->last_file != tally->files;
    finding->count_in_log += !repeats_seen(&tally->repeats, finding->id.text);
    if (is_first_in_log)
        add_source(tally, finding);
    json_t *circumstances = json_pack("[o]", circumstances_of_log(incident));
    circumstances_include(finding->circumstances, circumstances);
    bool known = tally->known && known_accepts(tally->known, &incident->signature, circumstances);
    json_decref(circumstances);
    /* The best example is a hit that makes the finding new. */
    if (!is_first &&
        (known == finding->has_new_hit ? !known : is_better_example(tally, finding, incident, is_first_in_log)))
        set_example(tally, finding, incident);
    finding->has_new_hit |= !known;
    for (size_t i = 0; i < LOG_SYMPTOMS && *incident->symptoms[i]; i++)
        if (json_array_size(finding->symptoms) < MOST_SYMPTOMS)
            json_include_text(finding->symptoms, incident->symptoms[i]);
}

static void take_notice(void *context, const char *name) {
    struct triage_tally *tally = context;
    if (!tally->new_notices)
        tally->new_notices = json_object();
    json_add_count(tally->new_notices, name, !repeats_seen(&tally->repeats, name));
}

void tally_begin_log(struct triage_tally *tally, const char *source) {
    tally->source = source;
    tally->files++;
    tally->overflowed = false;
    tally->reader = log_reader_new((struct log_listener){take_incident, take_notice, tally, &tally->backlog});
    tally->backlog.forgets_nothing = tally->choice != NULL;
    tally->backlog.trace.retire = tally->choice ? offer_process : NULL;
    tally->backlog.trace.context = tally;
    tally->hasher = XXH3_createState();
    XXH3_64bits_reset(tally->hasher);
    repeats_begin_log(&tally->repeats, source);
}

void tally_feed(struct triage_tally *tally, const char *bytes, size_t length) {
    tally->bytes += length;
    XXH3_64bits_update(tally->hasher, bytes, length);
    log_reader_feed(tally->reader, bytes, length);
}

void tally_end_process(struct triage_tally *tally) {
    log_reader_end_process(tally->reader);
}

/* A copy of a log that has been read is named as a source, and adds nothing to the counts. */
static void count_findings(struct triage_tally *tally, const char *log) {
    ARRAY_EACH (each, tally->findings) {
        struct tally_finding *finding = *each;
        if (finding->last_file == tally->files && !json_object_get(finding->logs, log)) {
            finding->count += finding->count_in_log;
            if (!finding->sources_left_out)
                json_set_count(finding->logs, log, finding->count_in_log);
        }
        finding->count_in_log = 0;
    }
}

static void count_notices(struct triage_tally *tally, const char *log) {
    const char *name;
    json_t *count;
    if (!tally->new_notices)
        return;
    if (!tally->notices) {
        tally->notices = json_object();
        tally->noticed_logs = json_object();
    }
    if (!json_object_get(tally->noticed_logs, log))
        json_object_foreach (tally->new_notices, name, count)
            json_add_count(tally->notices, name, (uint64_t)json_integer_value(count));
    if (json_object_size(tally->noticed_logs) < MOST_REPEATS)
        json_set_flag(tally->noticed_logs, log, true);
    json_decref(tally->new_notices);
    tally->new_notices = NULL;
}

/* The id is a sum, so that the same logs give the same id in any order and under any names. */
void tally_end_log(struct triage_tally *tally) {
    log_reader_flush(tally->reader);
    log_reader_free(tally->reader);
    if (tally->choice) {
        log_backlog_read(&tally->backlog);
        tally->choice->highest_level = tally->backlog.trace.highest_level;
    }
    log_backlog_free(&tally->backlog);
    char log[17];
    uint64_t hash = XXH3_64bits_digest(tally->hasher);
    TEXT_SET(log, "%016" PRIx64, hash);
    count_findings(tally, log);
    count_notices(tally, log);
    tally->hash += hash;
    XXH3_freeState(tally->hasher);
    if (!tally->overflowed)
        return;
    struct error problem;
    error_format(&problem, "its findings past the limit of %s are left out: triage less at once",
                 units_count(MOST_FINDINGS).text);
    tally_unread(tally, tally->source, problem.message);
}

static void complain(const struct triage_tally *tally, const char *subject, const char *label, const char *problem) {
    if (!tally->complaints)
        return;
    struct text line = {0};
    triage_print_line(&line, "hipshake: %s: %s%s", subject, label, problem);
    fputs(text_string(&line), tally->complaints);
    text_free(&line);
}

/* Skips have a limit of their own, so that they can't crowd out a failure. */
static void name_file(struct triage_tally *tally, const char *path, const char *problem, bool skipped) {
    complain(tally, path, skipped ? "skipped: " : "", problem);
    if (!tally->unread)
        tally->unread = json_array();
    if ((skipped ? tally->skips_kept : json_array_size(tally->unread) - tally->skips_kept) == MOST_UNREAD) {
        tally->unread_left_out++;
        return;
    }
    json_t *entry = json_object();
    json_set_text(entry, "path", path);
    json_set_text(entry, "problem", problem);
    if (skipped)
        json_set_flag(entry, "skipped", true);
    tally->skips_kept += skipped;
    json_array_append_new(tally->unread, entry);
}

void tally_unread(struct triage_tally *tally, const char *path, const char *problem) {
    name_file(tally, path, problem, false);
}

void tally_skipped(struct triage_tally *tally, const char *path, const char *why) {
    name_file(tally, path, why, true);
}

static bool is_known(const struct triage_tally *tally, const struct tally_finding *finding) {
    const struct signature *signature = &finding->example.signature;
    if (!tally->known)
        return false;
    JSON_EACH (circumstances, finding->circumstances)
        if (known_lacks_release(tally->known, signature, circumstances)) {
            complain(tally, finding->id.text, "counted as new: ",
                     "its entry in the known list has runtime= or version=, and the log doesn't show its release");
            return false;
        }
    return known_accepts(tally->known, signature, finding->circumstances);
}

static void set_count_if_any(json_t *object, const char *key, uint64_t count) {
    if (count)
        json_set_count(object, key, count);
}

static void add_file(const struct triage_tally *tally, json_t *finding, const char *key, const char *name,
                     const struct text *text) {
    char path[64];
    if (!text->length)
        return;
    TEXT_SET(path, "findings/%s/%s", json_get_text(finding, "id"), name);
    json_set_text(finding, key, path);
    json_set_text(tally->evidence, path, text->bytes);
}

static void add_trace(const struct triage_tally *tally, struct tally_finding *finding, json_t *object) {
    json_object_set(object, "trace", finding->traced.facts);
    json_object_set(object, "owner", finding->traced.owner);
    add_file(tally, object, "program", "program.prog", &finding->traced.program);
    add_file(tally, object, "stderr", "trace.txt", &finding->traced.tail);
    if (finding->has_no_room)
        json_set_flag(object, "evidence_left_out", true);
    traced_free(&finding->traced);
}

/* Frees the finding. */
static json_t *finish_finding(const struct triage_tally *tally, struct tally_finding *finding) {
    const struct log_incident *example = &finding->example;
    json_t *object = json_object();
    json_set_signature(object, &example->signature);
    json_set_flag(object, "known", is_known(tally, finding));
    json_set_count(object, "count", finding->count);
    json_set_text(object, "detail", example->message);
    json_set_text(object, "symptom", example->symptoms[0]);
    json_object_set_new(object, "circumstances", finding->circumstances);
    json_object_set_new(object, "symptoms", finding->symptoms);
    json_object_set_new(object, "sources", finding->sources);
    json_object_set_new(object, "logs", finding->logs);
    set_count_if_any(object, "sources_left_out", finding->sources_left_out);
    json_set_text(object, "source", finding->source);
    json_set_count(object, "line", example->line);
    json_set_text(object, "excerpt", example->excerpt);
    json_set_text(object, "call", example->call);
    json_set_text(object, "op", operation_get(vendor_call_operation(example->call))->name);
    title_add_to_finding(object, VENDOR_HIP);
    json_set_text(object, "kernel", example->kernel);
    if (example->has_address)
        json_set_address(object, "address", example->address);
    add_trace(tally, finding, object);
    free(finding->source);
    free(finding);
    return object;
}

static int by_count_then_id(const void *left, const void *right) {
    const struct tally_finding *a = *(struct tally_finding *const *)left;
    const struct tally_finding *b = *(struct tally_finding *const *)right;
    return a->count != b->count ? (a->count < b->count) - (a->count > b->count) : strcmp(a->id.text, b->id.text);
}

json_t *tally_finish(struct triage_tally *tally) {
    json_t *summary = json_object();
    json_set_count(summary, "format", FOLDER_FORMAT);
    json_set_text(summary, "hipshake", HIPSHAKE_VERSION);
    json_set_text(summary, "command", "triage");
    json_object_set_new(summary, "id", json_sprintf("%016" PRIx64, tally->hash));
    json_set_flag(summary, "complete", true);
    json_set_count(json_need_object(summary, "inputs"), "files", tally->files);
    json_set_count(json_need_object(summary, "inputs"), "bytes", tally->bytes);
    struct text undone = {0};
    facts_print_undone(summary, &undone);
    json_set_text(summary, "could_not_test", text_string(&undone));
    text_free(&undone);
    json_object_set_new(summary, "unread", tally->unread ? tally->unread : json_array());
    set_count_if_any(summary, "unread_left_out", tally->unread_left_out);
    json_object_set_new(summary, "notices", tally->notices ? tally->notices : json_object());
    set_count_if_any(summary, "incidents_left_out", tally->incidents_left_out);
    json_t *findings = json_need_array(summary, "findings");
    if (tally->findings.count)
        qsort(tally->findings.items, tally->findings.count, sizeof *tally->findings.items, by_count_then_id);
    ARRAY_EACH (finding, tally->findings)
        json_array_append_new(findings, finish_finding(tally, *finding));
    JSON_EACH (finding, findings)
        secrets_remove_from_finding(finding);
    ARRAY_FREE(tally->findings);
    json_decref(tally->noticed_logs);
    repeats_free(&tally->repeats);
    return summary;
}
