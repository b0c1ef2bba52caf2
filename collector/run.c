#include "collector/run.h"

#include "base/file.h"
#include "collector/example.h"
#include "collector/summary.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Whoever makes summary.json owns the folder, so two runs can't both take it. */
static bool claim(struct run *run, bool *taken, struct error *error) {
    static const char *const parts[] = {"findings", "errors", "incidents.jsonl", "summary.txt"};
    char path[PATH_MAX];
    run->made_folder = !file_exists(run->folder);
    *taken = false;
    if (!file_make_folder(run->folder, error))
        return false;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        TEXT_SET(path, "%s/%s", run->folder, parts[i]);
        *taken |= file_exists(path);
    }
    TEXT_SET(path, "%s/summary.json", run->folder);
    int descriptor = *taken ? -1 : open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor >= 0) {
        close(descriptor);
        return true;
    }
    *taken |= errno == EEXIST;
    if (*taken)
        return error_set(error, "%s already holds a run: give --out another folder", run->folder);
    return error_set(error, "cannot write %s: %s", path, strerror(errno));
}

static bool claim_new_folder(struct run *run, struct error *error) {
    char stamp[32];
    struct tm now;
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime_r(&(time_t){time(NULL)}, &now));
    TEXT_SET(run->folder, "hipshake-runs/%s", stamp);
    bool taken;
    for (unsigned number = 2; !claim(run, &taken, error); number++) {
        if (!taken)
            return false;
        TEXT_SET(run->folder, "hipshake-runs/%s-%u", stamp, number);
    }
    return true;
}

static bool make_scratch(struct run *run, struct error *error) {
    char path[PATH_MAX];
    TEXT_SET(path, "%s/tmp-XXXXXX", run->folder);
    if (mkdtemp(path) && realpath(path, run->scratch))
        return true;
    *run->scratch = '\0';
    return error_set(error, "cannot make a folder in %s: %s", run->folder, strerror(errno));
}

bool run_open(struct run *run, const char *folder, const struct known *known, struct error *error) {
    bool taken;
    run->known = known;
    if (folder && strlen(folder) > sizeof run->folder - 256)
        return error_set(error, "the path for --out is too long");
    TEXT_SET(run->folder, "%s", folder ? folder : "");
    if (!(folder ? claim(run, &taken, error) : claim_new_folder(run, error)))
        return false;
    if (make_scratch(run, error))
        return true;
    run_abandon(run);
    return false;
}

void run_close(struct run *run) {
    if (*run->scratch)
        file_remove_tree(run->scratch);
    *run->scratch = '\0';
    ARRAY_FREE(run->findings);
}

void run_abandon(struct run *run) {
    char path[PATH_MAX];
    run_close(run);
    TEXT_SET(path, "%s/summary.json", run->folder);
    unlink(path);
    if (run->made_folder && rmdir(run->folder) == 0 && text_starts_with(run->folder, "hipshake-runs/"))
        rmdir("hipshake-runs");
}

void run_totals_add(struct run_totals *totals, const struct journal *journal, unsigned threads) {
    for (const struct journal_thread *thread = journal->threads; thread < journal->threads + threads; thread++) {
        totals->bytes_checked += thread->bytes_checked;
        totals->checks_unjudged += thread->checks_unjudged;
        for (enum operation_id op = 0; op < OP_COUNT; op++) {
            uint64_t calls = operation_get(op)->family == FAMILY_CONTROL ? 0 : thread->calls[op];
            totals->calls += calls;
            totals->calls_by_op[op] += calls;
        }
        for (enum skip skip = 0; skip < SKIP_COUNT; skip++)
            totals->skipped[skip] += thread->skipped[skip];
    }
    totals->undefined_workers += journal->worst_class == CLASS_UNDEFINED;
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        struct journal_note note = journal->notes[rule];
        if (note.count)
            totals->notes[rule] =
                (struct journal_note){totals->notes[rule].count + note.count, note.status, note.expected};
    }
}

static struct finding *finding_for(struct run *run, const struct incident *incident) {
    struct signature_id id = signature_id(&incident->signature);
    ARRAY_EACH (finding, run->findings)
        if (strcmp(finding->id.text, id.text) == 0)
            return finding;
    struct finding *finding = ARRAY_PUSH(run->findings);
    finding->id = id;
    finding->known = known_matches(run->known, &incident->signature, run->setting.vendor, run->setting.version);
    return finding;
}

/* A hit on milder calls matters more. Otherwise the example follows the call that is most often in flight. */
static bool is_better_example(const struct finding *finding, const struct incident *incident) {
    if (incident->class != finding->example.class)
        return incident->class < finding->example.class;
    return finding->in_flight[incident->op] > finding->in_flight[finding->example.op];
}

/* Workers that were started together are one trial. */
static void count_trial(struct finding *finding, uint64_t trial) {
    for (size_t i = 0; i < FINDING_RECENT_TRIALS; i++)
        if (finding->recent_trials[i] == trial)
            return;
    finding->recent_trials[finding->hits++ % FINDING_RECENT_TRIALS] = trial;
}

static bool append(const struct run *run, const char *file, struct text *text, struct error *error) {
    char path[PATH_MAX];
    TEXT_SET(path, "%s/%s", run->folder, file);
    bool done = file_append(path, text_string(text), text->length, error);
    text_free(text);
    return done;
}

static bool record_finding(struct run *run, const struct evidence *evidence, const struct incident *incident,
                           uint64_t trial, struct program_source program, const struct finding **first_hit,
                           struct error *error) {
    struct finding *finding = finding_for(run, incident);
    bool first = finding->count++ == 0;
    count_trial(finding, trial);
    finding->in_flight[incident->op]++;
    if (first || is_better_example(finding, incident)) {
        char name[32];
        finding->example = *incident;
        TEXT_SET(name, "findings/%s", finding->id.text);
        if (!example_save(run, name, evidence, incident, program, error))
            return false;
    }
    *first_hit = first ? finding : NULL;
    struct text line = {0};
    summary_print_incident(run, finding, evidence, incident, trial, &line);
    return append(run, "incidents.jsonl", &line, error) && (!first || run_write_summary(run, error));
}

bool run_record(struct run *run, const struct evidence *evidence, const struct incident *incident, uint64_t trial,
                struct program_source program, const struct finding **first_hit, struct error *error) {
    uint64_t count = ++run->fates[incident->fate];
    *first_hit = NULL;
    run_totals_add(&run->totals, evidence->journal, evidence->journal->thread_count);
    if (!*run->first_details[incident->fate])
        TEXT_SET(run->first_details[incident->fate], "%s", incident->detail);
    if (incident->fate == FATE_FINDING)
        return record_finding(run, evidence, incident, trial, program, first_hit, error);
    if (incident->fate != FATE_HARNESS_ERROR || count > RUN_KEPT_ERRORS)
        return true;
    char name[32];
    TEXT_SET(name, "errors/%d", (int)count);
    return example_save(run, name, evidence, incident, program, error);
}

static bool write_file(const struct run *run, const char *file, void (*print)(const struct run *, struct text *),
                       struct error *error) {
    char path[PATH_MAX];
    struct text text = {0};
    TEXT_SET(path, "%s/%s", run->folder, file);
    print(run, &text);
    bool done = file_write(path, text_string(&text), text.length, error);
    text_free(&text);
    return done;
}

bool run_write_summary(const struct run *run, struct error *error) {
    return write_file(run, "summary.json", summary_print_json, error) &&
           write_file(run, "summary.txt", summary_print_text, error);
}

size_t run_new_findings(const struct run *run) {
    size_t count = 0;
    ARRAY_EACH (finding, run->findings)
        count += !finding->known;
    return count;
}

uint64_t run_trials_of(const struct run *run, const struct finding *finding) {
    return finding->trials >= finding->hits ? finding->trials : run->trials;
}
