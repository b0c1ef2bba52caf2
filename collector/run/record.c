/* Counts each worker that ends, and keeps as much of its evidence as --disk has room for. */
#include "collector/attribution/history.h"
#include "collector/attribution/owner.h"
#include "collector/findings/circumstances.h"
#include "collector/findings/hit.h"
#include "collector/json.h"
#include "collector/run/disk.h"
#include "collector/run/example.h"
#include "collector/run/secrets.h"
#include "lib/base/file.h"

#include <string.h>

enum { MOST_SYMPTOMS = 32 };

/* Returns a new reference. `logged` is the incident's own lines in a command's output, or null. */
static json_t *circumstances_of(const struct run *run, const struct evidence *evidence, const struct incident *incident,
                                const struct log_incident *logged) {
    json_t *base = circumstances_of_release(run->setting.vendor, run->setting.version);
    json_t *from_log = logged ? circumstances_of_log(logged) : NULL;
    json_object_update_missing(base, from_log);
    json_t *list = circumstances_of_hit(base, incident, evidence->output, json_object_get(run->notes, "user_command"));
    json_decref(from_log);
    json_decref(base);
    return list;
}

/* Known findings may fill half of the list, and there is always room for the first new one. Once a hit was left out, no
 * finding is added until the run is resumed: it might be the same finding, with some of its hits uncounted. */
static bool has_room_in_list(const struct run *run, bool known) {
    size_t fresh = run_new_findings(run), most = disk_most_findings(run->disk);
    if (known)
        return !run->was_full_for_known && run->findings.count - fresh < most / 2 && run->findings.count < most;
    return !fresh || (!run->was_full_for_new && run->findings.count < most);
}

/* Returns null if the list is full. */
static struct finding *finding_for(struct run *run, const struct signature *signature, bool known) {
    struct finding *finding = run_find(run, signature);
    if (finding)
        return finding;
    if (has_room_in_list(run, known))
        return run_add_finding(run, signature);
    ++*(known ? &run->known_hits_left_out : &run->new_hits_left_out);
    *(known ? &run->was_full_for_known : &run->was_full_for_new) = true;
    return NULL;
}

/* A hit in the user's command is the best example, then one that has its stacks, then one with a milder class of call,
 * and then one whose address has a known owner. Otherwise the example is a hit in the call that is most often in
 * flight. */
static bool is_better_example(const struct finding *finding, const struct incident *incident, const json_t *hit) {
    if (incident->of_command != finding->example.of_command)
        return incident->of_command;
    if (incident->is_from_tests != finding->example.is_from_tests)
        return !incident->is_from_tests;
    if (incident->class != finding->example.class)
        return incident->class < finding->example.class;
    if (owner_is_named(hit) != owner_is_named(finding->example_hit))
        return owner_is_named(hit);
    return finding->in_flight[incident->op] > finding->in_flight[finding->example.op];
}

/* Workers that were started at the same time are one trial. Once the finding has hit the user's command, its rate
 * counts only the command's trials. */
static void count_trial(struct finding *finding, const struct incident *incident, uint64_t trial, uint64_t elapsed) {
    if (finding->rate_of_command && !incident->of_command)
        return;
    if (incident->of_command && !finding->rate_of_command) {
        finding->rate_of_command = true;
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
    for (size_t i = 0; i < LOG_SYMPTOMS && json_array_size(finding->symptoms) < MOST_SYMPTOMS; i++)
        json_include_text(finding->symptoms, incident->symptoms[i]);
    if (json_object_get(hit, "start"))
        json_add_count(finding->start_kinds, json_get_text(hit, "start"), 1);
    if (json_object_get(hit, "owner"))
        json_add_count(finding->owners, json_get_text(json_object_get(hit, "owner"), "class"), 1);
}

/* Half of the room is kept for the main examples of new findings. */
static uint64_t room_for(const struct run *run, bool matters_most, uint64_t freed) {
    uint64_t share = disk_for_evidence(run->disk) / (matters_most ? 1 : 2) + freed;
    return share > run->evidence_bytes ? share - run->evidence_bytes : 0;
}

static bool save(struct run *run, const char *name, const struct hit_example *example, uint64_t room, uint64_t *size,
                 struct error *error) {
    bool done = example_save(run, name, example, room, size, error);
    run->evidence_bytes += *size;
    return done;
}

/* Where there is no room, an earlier example stays. */
static bool keep_example(struct run *run, struct finding *finding, const struct hit_example *example,
                         struct error *error) {
    char name[32];
    uint64_t size;
    TEXT_SET(name, "findings/%s", finding->id.text);
    bool done = save(run, name, example, room_for(run, !finding->known, finding->evidence_bytes), &size, error);
    if (!size && finding->example_hit)
        return done;
    run->evidence_bytes -= finding->evidence_bytes;
    finding->evidence_bytes = size;
    finding->example = *example->incident;
    json_decref(finding->example_hit);
    finding->example_hit = json_deep_copy(example->hit);
    if (!size)
        json_object_del(finding->example_hit, "others");
    return done;
}

static bool keep_another(struct run *run, struct finding *finding, const struct hit_example *example,
                         struct error *error) {
    char name[48];
    uint64_t size = 0;
    TEXT_SET(name, RUN_EXAMPLE_PATH, finding->id.text, finding->more_examples + 2);
    bool done =
        finding->more_examples >= RUN_MORE_EXAMPLES || save(run, name, example, room_for(run, false, 0), &size, error);
    finding->more_examples += size > 0;
    return done;
}

/* A hit that is not known makes its finding new, and becomes the example. */
static bool record_hit(struct run *run, struct finding *finding, struct hit_example example, bool known, uint64_t trial,
                       struct error *error) {
    uint64_t elapsed = example.evidence->moment - run->began;
    json_t *hit =
        hit_describe(example.evidence, example.incident, trial, run->began,
                     json_get_flag(json_object_get(run->notes, "environment"), "random_addresses"), finding->owners);
    json_t *line = hit_shorten(hit);
    example.hit = hit;
    bool turns_new = finding->count && finding->known && !known;
    finding->known = known && (finding->known || !finding->count);
    circumstances_include(finding->circumstances, example.circumstances);
    count_hit(finding, example.incident, hit);
    count_trial(finding, example.incident, trial, elapsed);
    incident_group_add(&run->groups, line, elapsed);
    bool is_main = !finding->evidence_bytes || turns_new ||
                   (known == finding->known && is_better_example(finding, example.incident, hit));
    /* With this order, a kill never leaves a summary that names missing files, or a line that the summary hasn't
     * counted. */
    bool done = (is_main ? keep_example : keep_another)(run, finding, &example, error) &&
                run_write_summary(run, finding->count == 1 || turns_new, error) &&
                folder_append_line(run->folder.path, HITS_FILES, disk_for_lines(run->disk), line, error);
    json_decref(hit);
    json_decref(line);
    return done;
}

static bool record_finding(struct run *run, struct hit_example example, const struct log_incident *logged,
                           uint64_t trial, struct error *error) {
    json_t *circumstances = circumstances_of(run, example.evidence, example.incident, logged);
    bool known = known_accepts(run->known, &example.incident->signature, circumstances);
    struct finding *finding = finding_for(run, &example.incident->signature, known);
    example.circumstances = circumstances;
    if (finding)
        test_rates_add_finding(&run->tests, example.incident->test, finding->id.text);
    bool done = !finding || record_hit(run, finding, example, known, trial, error);
    json_decref(circumstances);
    return done;
}

static bool is_known(const struct run *run, const struct evidence *evidence, const struct incident *incident,
                     const struct log_incident *logged) {
    json_t *circumstances = circumstances_of(run, evidence, incident, logged);
    bool known = known_accepts(run->known, &incident->signature, circumstances);
    json_decref(circumstances);
    return known;
}

/* The incident in a command's output that its finding goes with, or null. */
static const struct log_incident *logged_incident_of(const struct evidence *evidence, const struct incident *incident) {
    const struct log_facts *log = evidence->log;
    if (!incident->of_command || incident->is_from_tests || !(log->gpu_failed || log->has_other))
        return NULL;
    if (log->gpu_failed)
        return &log->failure;
    bool is_sanitizers = log->has_sanitizer_report && strcmp(signature_id(&log->sanitizer_report.signature).text,
                                                             signature_id(&incident->signature).text) == 0;
    return is_sanitizers ? &log->sanitizer_report : &log->other;
}

/* A process has one finding, but a command's output may report several incidents. If the finding is known, this looks
 * for another incident that is not. It skips what follows an injection, which may be its effect, and the crashes of a
 * command that passed, which may have expected them. Under ctest, each test's output has been judged by itself. */
static const struct log_incident *find_unknown(const struct run *run, const struct evidence *evidence,
                                               const struct incident *incident, struct incident *other) {
    const struct log_facts *log = evidence->log;
    const struct log_incident *own = logged_incident_of(evidence, incident);
    if (!own || suite_is_of_ctest(evidence->suite) || *log->injections[0].kind ||
        !is_known(run, evidence, incident, own))
        return NULL;
    for (const struct log_incident *logged = log->distinct; logged < log->distinct + log->distinct_count; logged++) {
        bool is_of_gpu = text_starts_with(logged->signature.fields[FIELD_KIND], "gpu-") &&
                         !text_starts_with(logged->symptoms[0], LOG_STATUS_FAMILY);
        if (log_is_alike(logged, own) || (!is_of_gpu && !log_is_of_sanitizer(logged) && !evidence->wait_status))
            continue;
        *other = *incident;
        other->signature = logged->signature;
        other->op = OP_NONE;
        *other->api = '\0';
        TEXT_SET(other->test, "%s", logged->context.test);
        secrets_remove_from_buffer(other->test, sizeof other->test);
        memcpy(other->symptoms, logged->symptoms, sizeof other->symptoms);
        TEXT_SET(other->detail, "%s", logged->message);
        secrets_remove_from_signature(&other->signature);
        secrets_remove_from_buffer(other->detail, sizeof other->detail);
        for (size_t i = 0; i < LOG_SYMPTOMS; i++)
            secrets_remove_from_buffer(other->symptoms[i], sizeof *other->symptoms);
        if (!is_known(run, evidence, other, logged))
            return logged;
    }
    return NULL;
}

static bool record_findings(struct run *run, struct hit_example example, uint64_t trial, struct error *error) {
    struct incident other;
    struct incident_list of_tests = {0};
    incident_judge_tests(example.evidence, example.incident, &of_tests);
    const struct log_incident *logged = find_unknown(run, example.evidence, example.incident, &other);
    /* One start is one hit of a finding. */
    bool is_same =
        logged && strcmp(signature_id(&other.signature).text, signature_id(&example.incident->signature).text) == 0;
    bool done =
        is_same || record_finding(run, example, logged_incident_of(example.evidence, example.incident), trial, error);
    example.incident = &other;
    done = done && (!logged || record_finding(run, example, logged, trial, error));
    ARRAY_EACH (incident, of_tests.incidents) {
        example.incident = incident;
        done = done && record_finding(run, example, NULL, trial, error);
    }
    ARRAY_FREE(of_tests.incidents);
    return done;
}

/* Of the findings from that index on, this returns the first new one, or else the last. */
static const struct finding *first_new_from(const struct run *run, size_t index) {
    while (index + 1 < run->findings.count && run->findings.items[index].known)
        index++;
    return index < run->findings.count ? &run->findings.items[index] : NULL;
}

bool run_record(struct run *run, const struct evidence *evidence, const struct incident *incident, uint64_t trial,
                struct program_source program, const struct finding **first_hit, struct error *error) {
    uint64_t count = ++run->outcomes[incident->outcome];
    run->short_of_memory += incident->lacked_memory;
    run->cold_starts += evidence->start == START_COLD;
    run_totals_add(&run->totals, evidence->journal, evidence->journal->thread_count);
    coverage_add_journal(&run->coverage, evidence->journal);
    if (!*run->first_details[incident->outcome])
        TEXT_SET(run->first_details[incident->outcome], "%s", incident->detail);
    struct hit_example example = {evidence, incident, NULL, program};
    size_t listed = run->findings.count;
    test_rates_add_start(&run->tests, evidence, incident, disk_most_tests(run->disk));
    bool done = incident->outcome != OUTCOME_FINDING || record_findings(run, example, trial, error);
    *first_hit = done ? first_new_from(run, listed) : NULL;
    if (incident->outcome == OUTCOME_HARNESS_ERROR && count <= RUN_KEPT_ERRORS) {
        char name[32];
        TEXT_SET(name, "errors/%d", (int)count);
        done = save(run, name, &example, room_for(run, false, 0), &(uint64_t){0}, error);
    }
    return done && history_append(run->folder.path, disk_for_lines(run->disk), evidence->snapshot,
                                  outcome_name(incident->outcome), run->began, error);
}

void run_sync_finding(const struct run *run, const struct finding *finding) {
    char name[32];
    TEXT_SET(name, "findings/%s", finding->id.text);
    const char *const names[] = {name, "findings", "summary.json", "."};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char path[PATH_MAX];
        TEXT_SET(path, "%s/%s", run->folder.path, names[i]);
        file_sync(path, names[i] == name);
    }
}
