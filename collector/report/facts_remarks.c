/* What a run left out, skipped or cut short. */
#include "collector/attribution/incident_group.h"
#include "collector/findings/known_summary.h"
#include "collector/findings/shipped.h"
#include "collector/json.h"
#include "collector/report/facts.h"
#include "lib/base/clock.h"
#include "lib/program/model/call.h"
#include "softgpu/settings.h"

#include <inttypes.h>

void facts_print_shard(const json_t *run, struct text *text) {
    const json_t *shard = json_object_get(run, "shard");
    text_print(text, "%" PRIu64 "/%" PRIu64, json_get_count(shard, "index"), json_get_count(shard, "count"));
}

static void print_numbers(const json_t *numbers, struct text *text) {
    json_t *words = json_array();
    JSON_EACH (number, numbers)
        json_array_append_new(words, json_sprintf("%lld", json_integer_value(number)));
    facts_print_some(words, 20, text);
    json_decref(words);
}

static void print_sets(const json_t *summary, const char *key, struct text *text) {
    JSON_EACH (set, json_object_get(summary, "shards")) {
        if (!json_array_size(json_object_get(set, key)))
            continue;
        text_print(text, "%sOf %s of %s", text->length ? "\n" : "",
                   facts_amount(json_get_count(set, "count"), "shard").text, json_get_text(set, "command"));
        if (json_object_get(set, "seed"))
            text_print(text, " --seed %" PRIu64, json_get_count(set, "seed"));
        text_print(text, ", %s: ", key);
        print_numbers(json_object_get(set, key), text);
    }
}

void facts_print_missing_shards(const json_t *summary, struct text *text) {
    print_sets(summary, "missing", text);
}

static void add_shards(const json_t *summary, struct facts *facts) {
    struct text doubled = {0};
    if (json_object_get(summary, "shard"))
        facts_print_shard(summary, &facts_add(facts, "Shard", "Shard ")->text);
    print_sets(summary, "doubled", &doubled);
    facts_add_row(facts, "Shards", text_string(&doubled));
    text_free(&doubled);
}

/* A soak always has some checks of unwritten bytes. In a given program they are likely a surprise. */
static void add_unjudged(const json_t *summary, struct facts *facts) {
    uint64_t unjudged = json_get_count(summary, "checks_unjudged");
    uint64_t undefined = json_get_count(summary, "undefined_workers");
    if (unjudged && json_has_text(summary, "command", "replay"))
        facts_add(facts, "Not judged",
                  "Not judged: %s, because the bytes were never written, written in no defined order, or shared "
                  "between processes",
                  facts_amount(unjudged, "check").text);
    if (undefined)
        facts_add(facts, "Not judged",
                  "%s made an undefined call. After such a call, only crashes, faults and hangs are reported.",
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
            text_print(&fact->text, " (calls with %s)", rule_get(rule)->situation);
    }
    static const char *const lists[][3] = {
        {"steered_around", "Steered around",
         "Most programs left out the calls of these rules, to get past their findings: "},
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
        facts_add(facts, "Note", "Note: a call under the rule %s was refused with status %.0f, where %.0f is usual",
                  json_get_text(note, "rule"), json_get_real(note, "status"), json_get_real(note, "expected"));
}

static void add_early_ends(const json_t *summary, struct facts *facts) {
    static const char *const ends[][2] = {{"cut_short", "The first worker to be cut short"},
                                          {"interrupted", "A worker was interrupted"},
                                          {"stopped", "Stopped early"}};
    if (json_get_count(summary, "short_of_memory"))
        facts_add(facts, "Short of memory",
                  "The GPU was short of memory: %s ended early because the driver refused memory. A wrong status or a "
                  "crash after a refusal is not counted as a finding.",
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
        facts_add(facts, "Slowed", "hipshake paused for %s in all, because every new worker failed at once",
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
        facts_print_counts(
            notices,
            &facts_add(facts, "Pressure", "The driver's warnings of overload, which are not findings: ")->text);
}

static void add_skipped_kernels(const json_t *summary, struct facts *facts) {
    bool skipped = softgpu_skips_kernels(json_get_text(summary, "soft"));
    JSON_EACH (run, json_object_get(summary, "runs"))
        skipped |= softgpu_skips_kernels(json_get_text(run, "soft"));
    if (skipped)
        facts_add(facts, "Kernels",
                  "With kernels=skip, an application's own kernels don't run, so its results mean nothing.")
            ->is_prose = true;
}

void facts_of_remarks(const json_t *summary, struct facts *facts) {
    add_skipped_kernels(summary, facts);
    add_shards(summary, facts);
    add_unjudged(summary, facts);
    /* A probe's programs ask for more than they can get, by design. */
    if (!json_object_get(summary, "va"))
        add_skips(summary, facts);
    add_rules(summary, facts);
    add_early_ends(summary, facts);
    add_endurance(summary, facts);
    add_shared_incidents(summary, facts);
    add_triage_remarks(summary, facts);
}
