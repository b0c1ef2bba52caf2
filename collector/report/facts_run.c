#include "collector/attribution/incident_group.h"
#include "collector/findings/known_summary.h"
#include "collector/findings/shipped.h"
#include "collector/json.h"
#include "collector/report/facts.h"
#include "lib/base/clock.h"
#include "lib/program/model/call.h"

bool facts_is_soft(const json_t *summary) {
    return json_has_text(summary, "backend", "soft");
}

static void print_backends(const json_t *runs, struct text *text) {
    enum { MOST = 4 };
    json_t *backends = json_array();
    JSON_EACH (run, runs)
        if (json_array_size(backends) < MOST)
            json_include_text(backends,
                              facts_is_soft(run) ? "soft (with no real GPU)" : facts_text_or(run, "backend", "logs"));
    text_print(text, "merge: runs on ");
    facts_print_some(backends, MOST, text);
    json_decref(backends);
}

void facts_print_runtime(const json_t *summary, struct text *text) {
    const json_t *runs = json_object_get(summary, "runs");
    bool merged = json_array_size(runs);
    const char *runtime = facts_text_or(json_object_get(summary, "runtime"), "version",
                                        merged ? "several runtimes" : "an unknown runtime");
    const char *device = facts_text_or(summary, "device", merged ? "several devices" : "an unknown device");
    if (*json_get_text(summary, "backend"))
        text_print(text, "%s: %s on %s", json_get_text(summary, "backend"), runtime,
                   facts_is_soft(summary) ? "softgpu, with no real GPU" : device);
    else if (merged)
        print_backends(runs, text);
    else if (json_has_text(summary, "command", "triage"))
        text_print(text, "triage: from logs alone, with nothing run");
    else
        text_print(text, "%s: on an unknown backend", facts_text_or(summary, "command", "run"));
}

void facts_print_run(const json_t *run, struct text *text) {
    text_print(text, "%s ", facts_text_or(run, "id", "?"));
    facts_print_runtime(run, text);
    if (json_get_count(run, "workers"))
        text_print(text, "; %s for %s, %s", facts_amount(json_get_count(run, "workers"), "worker").text,
                   facts_seconds(run).text, facts_amount(json_get_count(run, "starts"), "start").text);
    if (json_object_get(run, "shard")) {
        text_print(text, "; shard ");
        facts_print_shard(run, text);
    }
    if (*json_get_text(run, "inject"))
        text_print(text, "; injected %s", json_get_text(run, "inject"));
    if (json_is_false(json_object_get(run, "complete")))
        text_print(text, "; did not finish");
    if (*json_get_text(run, "stopped"))
        text_print(text, "; stopped early: %s", json_get_text(run, "stopped"));
}

static void add_starts(const json_t *summary, struct facts *facts) {
    static const char *const endings[][2] = {
        {"killed", "killed on purpose"}, {"cut_short", "cut short"}, {"interrupted", "interrupted"}};
    size_t runs = json_array_size(json_object_get(summary, "runs"));
    uint64_t starts = json_get_count(summary, "starts");
    uint64_t trials = json_get_count(summary, "trials");
    struct facts_amount who =
        runs ? facts_amount(runs, "run") : facts_amount(json_get_count(summary, "workers"), "worker");
    struct text *text = &facts_add(facts, "Starts", "%s %s %s: %s", who.text, runs ? "within" : "for",
                                   facts_seconds(summary).text, facts_amount(starts, "start").text)
                             ->text;
    if (trials != starts)
        text_print(text, " in %s", facts_amount(trials, "trial").text);
    if (json_get_count(summary, "cold_starts"))
        text_print(text, ", %s cold", units_count(json_get_count(summary, "cold_starts")).text);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        uint64_t count = json_get_count(json_object_get(summary, "endings"), endings[i][0]);
        if (count)
            text_print(text, ", %s %s", units_count(count).text, endings[i][1]);
    }
}

static void add_calls(const json_t *summary, struct facts *facts) {
    uint64_t by_family[FAMILY_CONTROL + 1] = {0};
    for (enum operation_id op = OP_NONE + 1; op < OP_COUNT; op++)
        by_family[operation_get(op)->family] +=
            json_get_count(json_object_get(summary, "calls_by_op"), operation_get(op)->name);
    struct text *text = &facts_add(facts, "Calls", "%s, %s of data checked\n",
                                   facts_amount(json_get_count(summary, "calls"), "call").text,
                                   units_size(json_get_count(summary, "bytes_checked")).text)
                             ->text;
    for (enum family family = FAMILY_STREAM; family < FAMILY_CONTROL; family++)
        text_print(text, "%s%s %s", family == FAMILY_STREAM ? "  " : ", ", family_name(family),
                   units_count(by_family[family]).text);
}

static void add_command(const json_t *summary, struct facts *facts) {
    const json_t *words = json_object_get(summary, "user_command");
    uint64_t neighbours = json_get_count(summary, "neighbours");
    if (!json_array_size(words))
        return;
    struct text *text = &facts_add(facts, "Command", "Your command")->text;
    if (neighbours)
        text_print(text, ", beside %s", facts_amount(neighbours, "generated worker").text);
    text_print(text, ":");
    facts_print_words(words, text);
    const json_t *settings = json_object_get(json_object_get(summary, "environment"), "set_by_hipshake");
    if (json_array_size(settings))
        facts_print_some(settings, SIZE_MAX, &facts_add(facts, "Set for it", "Set for it by hipshake: ")->text);
}

void facts_of_work(const json_t *summary, struct facts *facts) {
    const json_t *inputs = json_object_get(summary, "inputs");
    if (json_is_object(json_object_get(summary, "fuzz"))) {
        facts_of_fuzzing(summary, facts);
        add_calls(summary, facts);
    } else if (json_is_integer(json_object_get(summary, "starts")) && (!inputs || json_get_count(summary, "starts"))) {
        add_command(summary, facts);
        add_starts(summary, facts);
        if (!json_object_get(summary, "user_command") || json_get_count(summary, "calls"))
            add_calls(summary, facts);
        facts_of_rates(summary, facts);
    }
    facts_of_address_space(summary, facts);
    if (json_is_object(inputs))
        facts_add(facts, "Logs", "%s read, %s in all", facts_amount(json_get_count(inputs, "files"), "file").text,
                  units_size(json_get_count(inputs, "bytes")).text);
}

/* A soak always has some checks of unwritten bytes. In a given program they are likely a surprise. */
static void add_blind_spots(const json_t *summary, struct facts *facts) {
    uint64_t unjudged = json_get_count(summary, "checks_unjudged");
    uint64_t undefined = json_get_count(summary, "undefined_workers");
    if (unjudged && json_has_text(summary, "command", "replay"))
        facts_add(facts, "Not judged",
                  "Not judged: %s of bytes that were unwritten, unordered, or shared between processes",
                  facts_amount(unjudged, "check").text);
    if (undefined)
        facts_add(facts, "Not judged", "Undefined calls in %s: after one, only crashes, faults and hangs are judged",
                  facts_amount(undefined, "worker").text);
}

static void add_skips(const json_t *summary, struct facts *facts) {
    static const char *const skips[SKIP_COUNT] = {
        [SKIP_UNSUPPORTED] = "that the runtime doesn't support",
        [SKIP_UNBOUND] = "that needed the result of a failed or skipped call",
        [SKIP_OCCUPIED] = "whose stale or stray address could have hit something else",
        [SKIP_TAINTED] = "on memory in an unspecified state",
        [SKIP_LIMIT] = "over --vram or another limit of hipshake's",
        [SKIP_CLASS] = "of a worse class than --class",
    };
    const char *unsupported = json_get_text(summary, "unsupported");
    if (*unsupported)
        facts_add(facts, "Skipped", "Skipped as unsupported: %s", unsupported)->is_prose = true;
    if (json_get_count(summary, "refusals"))
        facts_add(facts, "Refused", "Refused for lack of memory or queues: %s",
                  facts_amount(json_get_count(summary, "refusals"), "call").text);
    for (enum skip skip = SKIP_NONE + 1; skip < SKIP_COUNT; skip++) {
        uint64_t count = json_get_count(json_object_get(summary, "skipped"), skip_name(skip));
        if (count)
            facts_add(facts, "Skipped", "Skipped %s %s", facts_amount(count, "call").text, skips[skip]);
    }
}

static void add_rules(const json_t *summary, struct facts *facts) {
    if (json_is_false(json_object_get(summary, "shipped_list")))
        facts_add(facts, "Known lists", SHIPPED_NONE_REMARK,
                  json_get_text(json_object_get(summary, "runtime"), "version"));
    JSON_EACH (id, json_object_get(summary, "avoided")) {
        if (!json_is_string(id))
            continue;
        enum rule_id rule = rule_find(json_string_value(id));
        struct fact *fact = facts_add(facts, "Left out", "Left out, as a known list asks: %s", json_string_value(id));
        if (rule)
            text_print(&fact->text, " (%s)", rule_get(rule)->situation);
    }
    static const char *const lists[][3] = {
        {"steered_around", "Steered around", "Left out of most programs, since they have findings: "},
        {"known_unmatched", "Known lists", KNOWN_UNMATCHED_REMARK}};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const json_t *names = json_object_get(summary, lists[i][0]);
        if (!json_array_size(names))
            continue;
        struct fact *fact = facts_add(facts, lists[i][1], "%s", lists[i][2]);
        fact->is_prose = true;
        facts_print_some(names, SIZE_MAX, &fact->text);
    }
    JSON_EACH (note, json_object_get(summary, "notes"))
        facts_add(facts, "Note", "Note: %s was refused with status %.0f, where %.0f is usual",
                  json_get_text(note, "rule"), json_get_real(note, "status"), json_get_real(note, "expected"));
}

static void add_early_ends(const json_t *summary, struct facts *facts) {
    static const char *const ends[][2] = {{"cut_short", "The first to be cut short"},
                                          {"interrupted", "A worker was interrupted"},
                                          {"stopped", "Stopped early"}};
    if (json_get_count(summary, "short_of_memory"))
        facts_add(facts, "Short of memory",
                  "The GPU was short of memory: the driver's refusals cut %s short. A wrong status or a crash after "
                  "one is no finding.",
                  facts_amount(json_get_count(summary, "short_of_memory"), "start").text)
            ->is_prose = true;
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        if (*json_get_text(summary, ends[i][0]))
            facts_add(facts, "Ended early", "%s: %s", ends[i][1], json_get_text(summary, ends[i][0]));
}

static void add_endurance(const json_t *summary, struct facts *facts) {
    const json_t *left_out = json_object_get(summary, "hits_left_out");
    uint64_t resumes = json_get_count(json_object_get(summary, "resume"), "count");
    int64_t paused = json_get_seconds(summary, "backed_off");
    if (resumes)
        facts_add(facts, "Resumed", "Resumed %s", facts_amount(resumes, "time").text);
    if (paused >= (int64_t)SECOND)
        facts_add(facts, "Slowed", "No worker was started for %s in all, since every one failed at once",
                  units_duration((uint64_t)paused).text);
    if (left_out)
        facts_add(facts, "Left out", "The list of findings was full. Left out: %s of new ones, and %s of known ones",
                  facts_amount(json_get_count(left_out, "new"), "hit").text,
                  units_count(json_get_count(left_out, "known")).text);
}

static void add_shared_incidents(const json_t *summary, struct facts *facts) {
    const json_t *incidents = json_object_get(summary, "shared_incidents");
    const json_t *first = json_array_get(incidents, 0);
    if (!first)
        return;
    size_t count = json_array_size(incidents);
    struct fact *fact = facts_add(facts, "Shared", "%s%s hit several workers at once. The first, at %s, hit %s: ",
                                  count == INCIDENT_GROUP_KEPT ? "At least " : "", facts_amount(count, "incident").text,
                                  facts_seconds(first).text, units_count(json_get_count(first, "workers")).text);
    facts_print_some(json_object_get(first, "ids"), FACTS_FEW, &fact->text);
}

static void add_triage_remarks(const json_t *summary, struct facts *facts) {
    const json_t *notices = json_object_get(summary, "notices");
    json_t *skipped = json_array();
    JSON_EACH (file, json_object_get(summary, "unread"))
        if (json_get_flag(file, "skipped"))
            json_array_append_new(skipped,
                                  json_sprintf("%s (%s)", json_get_text(file, "path"), json_get_text(file, "problem")));
    if (json_array_size(skipped))
        facts_print_some(
            skipped, 5,
            &facts_add(facts, "Skipped", "Skipped %s: ", facts_amount(json_array_size(skipped), "file").text)->text);
    json_decref(skipped);
    if (json_object_size(notices))
        facts_print_counts(notices, &facts_add(facts, "Pressure", "Signs of pressure, which are not findings: ")->text);
}

void facts_of_remarks(const json_t *summary, struct facts *facts) {
    facts_of_shards(summary, facts);
    add_blind_spots(summary, facts);
    /* A probe's programs ask for more than they can get, by design. */
    if (!json_object_get(summary, "va"))
        add_skips(summary, facts);
    add_rules(summary, facts);
    add_early_ends(summary, facts);
    add_endurance(summary, facts);
    add_shared_incidents(summary, facts);
    add_triage_remarks(summary, facts);
}
