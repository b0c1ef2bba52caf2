#include "collector/run.h"

#include "base/file.h"
#include "collector/example.h"
#include "collector/history.h"
#include "collector/hit.h"
#include "collector/json.h"
#include "collector/owner.h"
#include "collector/summary.h"

#include <errno.h>
#include <string.h>

static bool make_scratch(struct run *run, struct error *error) {
    char path[PATH_MAX];
    TEXT_SET(path, "%s/tmp-XXXXXX", run->folder.path);
    if (mkdtemp(path) && realpath(path, run->scratch))
        return true;
    *run->scratch = '\0';
    return error_set(error, "cannot make a folder in %s: %s", run->folder.path, strerror(errno));
}

bool run_open(struct run *run, const char *folder, const struct known *known, struct error *error) {
    run->known = known;
    if (!folder_claim(&run->folder, folder, error))
        return false;
    run->notes = json_object();
    if (make_scratch(run, error))
        return true;
    run_abandon(run);
    return false;
}

void run_close(struct run *run) {
    if (*run->scratch)
        file_remove_tree(run->scratch);
    *run->scratch = '\0';
    ARRAY_EACH (finding, run->findings) {
        json_decref(finding->example_hit);
        json_decref(finding->symptoms);
        json_decref(finding->owners);
    }
    ARRAY_FREE(run->findings);
    json_decref(run->notes);
    together_free(&run->together);
    kernel_log_free(&run->kernel_log);
}

void run_abandon(struct run *run) {
    run_close(run);
    folder_give_back(&run->folder);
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
    totals->refusals += journal->readings.now.refusals;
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
    finding->symptoms = json_array();
    finding->owners = json_object();
    finding->known = known_matches(run->known, &incident->signature, run->setting.vendor, run->setting.version);
    return finding;
}

/* A hit in the user's command matters most, then one on milder calls, and then one whose address is somebody's.
 * Otherwise the example follows the call that is most often in flight. */
static bool is_better_example(const struct finding *finding, const struct incident *incident, const json_t *hit) {
    if (incident->of_command != finding->example.of_command)
        return incident->of_command;
    if (incident->class != finding->example.class)
        return incident->class < finding->example.class;
    if (owner_is_named(hit) != owner_is_named(finding->example_hit))
        return owner_is_named(hit);
    return finding->in_flight[incident->op] > finding->in_flight[finding->example.op];
}

/* Workers that were started together are one trial. Once the user's command has a finding, the rate is the command's.
 */
static void count_trial(struct finding *finding, const struct incident *incident, uint64_t trial, uint64_t elapsed) {
    if (finding->example.of_command && !incident->of_command)
        return;
    if (incident->of_command && !finding->example.of_command) {
        finding->hits = 0;
        finding->over_time = (struct series){0};
    }
    for (size_t i = 0; i < FINDING_RECENT_TRIALS; i++)
        if (finding->recent_trials[i] == trial)
            return;
    finding->recent_trials[finding->hits++ % FINDING_RECENT_TRIALS] = trial;
    series_add(&finding->over_time, elapsed, 1);
}

static void count_hit(struct finding *finding, const struct incident *incident, const json_t *hit) {
    finding->count++;
    finding->in_flight[incident->op]++;
    for (size_t i = 0; i < LOG_SYMPTOMS; i++)
        json_include_text(finding->symptoms, incident->symptoms[i]);
    if (json_object_get(hit, "owner"))
        json_add_count(finding->owners, json_get_text(json_object_get(hit, "owner"), "class"), 1);
}

static bool keep_example(struct run *run, struct finding *finding, const struct example *example, struct error *error) {
    char name[32];
    finding->example = *example->incident;
    json_decref(finding->example_hit);
    finding->example_hit = json_deep_copy(example->hit);
    TEXT_SET(name, "findings/%s", finding->id.text);
    return example_save(run, name, example, error);
}

static bool record_finding(struct run *run, struct example example, uint64_t trial, const struct finding **first_hit,
                           struct error *error) {
    struct finding *finding = finding_for(run, example.incident);
    bool first = !finding->count;
    uint64_t elapsed = example.evidence->moment - run->began;
    json_t *hit =
        hit_describe(example.evidence, example.incident, trial, run->began,
                     json_get_flag(json_object_get(run->notes, "environment"), "random_addresses"), finding->owners);
    json_t *line = hit_shorten(hit);
    example.hit = hit;
    count_hit(finding, example.incident, hit);
    count_trial(finding, example.incident, trial, elapsed);
    together_add(&run->together, line, elapsed);
    bool done = ((!first && !is_better_example(finding, example.incident, hit)) ||
                 keep_example(run, finding, &example, error)) &&
                folder_append_line(run->folder.path, HITS_FILE, line, error) &&
                (!first || run_write_summary(run, error));
    *first_hit = first ? finding : NULL;
    json_decref(hit);
    json_decref(line);
    return done;
}

bool run_record(struct run *run, const struct evidence *evidence, const struct incident *incident, uint64_t trial,
                struct program_source program, const struct finding **first_hit, struct error *error) {
    uint64_t count = ++run->fates[incident->fate];
    *first_hit = NULL;
    run_totals_add(&run->totals, evidence->journal, evidence->journal->thread_count);
    if (!*run->first_details[incident->fate])
        TEXT_SET(run->first_details[incident->fate], "%s", incident->detail);
    if (!history_append(run->folder.path, evidence->footprint, fate_name(incident->fate), run->began, error) &&
        incident->fate != FATE_FINDING)
        return false;
    struct example example = {evidence, incident, NULL, program};
    if (incident->fate == FATE_FINDING)
        return record_finding(run, example, trial, first_hit, error);
    if (incident->fate != FATE_HARNESS_ERROR || count > RUN_KEPT_ERRORS)
        return true;
    char name[32];
    TEXT_SET(name, "errors/%d", (int)count);
    return example_save(run, name, &example, error);
}

bool run_write_summary(const struct run *run, struct error *error) {
    json_t *summary = summary_of_run(run);
    kernel_log_list(&run->kernel_log, summary);
    bool done = folder_write_summary(run->folder.path, summary, error);
    json_decref(summary);
    return done;
}

json_t *run_conclude(struct run *run) {
    struct error error;
    run->complete = true;
    together_settle(&run->together);
    json_t *summary = summary_of_run(run);
    struct kernel_known known = {run->known, run->setting.vendor, run->setting.version};
    if (!kernel_log_tie(&run->kernel_log, summary, known, &error))
        json_set_text(json_object_get(summary, "kernel_log"), "problem", error.message);
    return summary;
}

size_t run_new_findings(const struct run *run) {
    size_t count = 0;
    ARRAY_EACH (finding, run->findings)
        count += !finding->known;
    return count;
}

uint64_t run_trials_of(const struct run *run, const struct finding *finding) {
    uint64_t all = finding->example.of_command ? run->of_command.counted : run->of_programs.counted;
    return finding->trials >= finding->hits ? finding->trials : all;
}
