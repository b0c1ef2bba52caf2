/* Combines the summaries of several runs into one. Pure. */
#include "collector/attribution/owner.h"
#include "collector/findings/circumstances.h"
#include "collector/findings/rate.h"
#include "collector/json.h"
#include "collector/merge/members.h"
#include "collector/run/environment.h"
#include "collector/run/folder.h"
#include "collector/run/series.h"
#include "collector/run/test_rates.h"
#include "lib/base/clock.h"

#include <string.h>

#define EACH_KEY(key, ...)                                                                                             \
    for (const char *const *key##_at = (const char *const[]){__VA_ARGS__, NULL}, *key; (key = *key##_at); key##_at++)

static void copy_field(json_t *into, const json_t *from, const char *key) {
    if (json_object_get(from, key))
        json_object_set_new(into, key, json_deep_copy(json_object_get(from, key)));
}

/* The field is a count, or an object of counts. */
static void add_counts(json_t *into, const json_t *from, const char *key) {
    json_t *counts = json_object_get(from, key), *count;
    const char *name;
    if (json_is_integer(counts))
        json_add_count(into, key, json_get_count(from, key));
    json_object_foreach (counts, name, count)
        json_add_count(json_need_object(into, key), name, json_get_count(counts, name));
}

static void add_texts(json_t *into, const json_t *from, const char *key) {
    JSON_EACH (text, json_object_get(from, key))
        if (json_is_string(text))
            json_include_text(json_need_array(into, key), json_string_value(text));
}

static void shift(json_t *object, const struct member *member) {
    if (json_object_get(object, "seconds"))
        json_set_seconds(object, "seconds", json_get_seconds(object, "seconds") + (int64_t)member->offset);
}

static void add_items(json_t *into, const json_t *from, const char *key, const struct member *member) {
    JSON_EACH (item, json_object_get(from, key)) {
        json_t *copy = json_deep_copy(item);
        shift(copy, member);
        json_set_text(copy, "run", json_get_text(member->summary, "id"));
        json_array_append_new(json_need_array(into, key), copy);
    }
}

static uint64_t end_of(const struct member *member) {
    int64_t length = json_get_seconds(member->summary, "seconds");
    return member->offset + (length > 0 ? (uint64_t)length : 0);
}

static void add_steps(struct series *series, const json_t *counts, const struct member *member) {
    uint64_t step = (uint64_t)json_get_seconds(json_object_get(member->summary, "over_time"), "step_seconds");
    JSON_EACH (count, counts) {
        uint64_t time = member->offset + count_index * step + step / 2;
        if (json_integer_value(count) > 0)
            series_add(series, time < end_of(member) ? time : end_of(member), (uint64_t)json_integer_value(count));
    }
}

/* Ranks a finding's example as a single run does. A hit in the user's command is best, then one with a milder class of
 * call, and then one whose address has a known owner. A finding from a log has no program, and ranks lowest. */
static int merit_of(const json_t *finding) {
    if (json_get_flag(finding, "evidence_left_out"))
        return 0;
    int class = json_has_text(finding, "class", "valid")     ? 3
                : json_has_text(finding, "class", "invalid") ? 2
                                                             : json_object_get(finding, "program") != NULL;
    class = json_get_flag(finding, "in_command") ? 4 : class;
    return 3 * class + (owner_is_named(finding) ? 2 : json_object_get(finding, "other_hit") != NULL);
}

static const struct member *example_of(const struct members *members, const char *id) {
    const struct member *best = NULL;
    ARRAY_EACH (member, members->list) {
        const json_t *finding = folder_finding(member->summary, id);
        if (finding && (!best || merit_of(finding) > merit_of(folder_finding(best->summary, id))))
            best = member;
    }
    return best;
}

static bool is_comparable(const json_t *one, const json_t *other) {
    EACH_KEY (key, "command", "backend", "device", "profile", "class", "inject", "soft", "avoided", "user_command",
              "env", "wrap", "jitter", "start")
        if (!json_agree_on(one, other, key))
            return false;
    return environment_has_same_runtime(one, other);
}

/* The rate is over the runs with the same settings as the example's. A soak that did not show the finding counts
 * too. */
static void set_rate(json_t *merged, const struct members *members, const struct member *example, uint64_t length) {
    const char *id = json_get_text(merged, "id");
    uint64_t hits = 0, trials = 0;
    struct series series = {0};
    ARRAY_EACH (member, members->list)
        if (is_comparable(member->summary, example->summary) &&
            json_get_flag(folder_finding(member->summary, id), "rate_of_command"))
            json_set_flag(merged, "rate_of_command", true);
    ARRAY_EACH (member, members->list) {
        const json_t *finding = folder_finding(member->summary, id), *rate = json_object_get(finding, "rate");
        bool has_other_rate = json_get_flag(finding, "rate_of_command") != json_get_flag(merged, "rate_of_command");
        bool may_have_left_it_out = finding ? has_other_rate && json_object_get(finding, "trials_before")
                                            : json_object_get(member->summary, "hits_left_out") != NULL;
        if (may_have_left_it_out || !is_comparable(member->summary, example->summary))
            continue;
        if (has_other_rate)
            finding = rate = NULL;
        add_steps(&series, json_object_get(finding, "over_time"), member);
        hits += json_get_count(rate, "hits");
        bool is_soak = json_has_text(member->summary, "command", "soak");
        trials += !rate && is_soak ? rate_trials_for(member->summary, merged) : json_get_count(rate, "trials");
    }
    if (!json_object_get(merged, "rate") || !trials || hits > trials)
        return;
    json_object_set_new(merged, "rate",
                        rate_json(hits, trials, json_get_text(json_object_get(merged, "rate"), "unit")));
    json_object_set_new(merged, "over_time", series_json(&series, length));
}

/* Adds the finding's logs, and returns how many of its hits are from logs that another triage has brought already. */
static uint64_t add_logs(json_t *merged, const json_t *finding) {
    json_t *logs = json_object_get(finding, "logs"), *count;
    const char *log;
    uint64_t repeated = 0;
    json_object_foreach (logs, log, count) {
        uint64_t before = json_get_count(json_need_object(merged, "logs"), log), now = json_get_count(logs, log);
        repeated += before < now ? before : now;
        json_set_count(json_need_object(merged, "logs"), log, before < now ? now : before);
    }
    return repeated;
}

/* `count` gets the number of workers hit, which incident_group_apply later corrects. The merged finding is known only
 * if it was known in every run that has it. */
static void add_hits(json_t *merged, const json_t *finding, const struct member *member) {
    uint64_t hits = json_get_count(finding, "workers_hit") ?: json_get_count(finding, "count");
    uint64_t repeated = add_logs(merged, finding);
    json_add_count(merged, "count", hits > repeated ? hits - repeated : 0);
    json_set_flag(merged, "known", json_get_flag(merged, "known") && json_get_flag(finding, "known"));
    json_t *circumstances = circumstances_of_finding(member->summary, finding);
    circumstances_include(json_need_array(merged, "circumstances"), circumstances);
    json_decref(circumstances);
    EACH_KEY (key, "owners", "in_flight", "start_kinds")
        add_counts(merged, finding, key);
    EACH_KEY (key, "symptoms", "sources")
        add_texts(merged, finding, key);
    json_include_text(json_need_array(merged, "runs"), json_get_text(member->summary, "id"));
}

static json_t *combine_finding(const struct members *members, const char *id, uint64_t length) {
    const struct member *example = example_of(members, id);
    const char *run = json_get_text(example->summary, "id");
    json_t *merged = json_deep_copy(folder_finding(example->summary, id));
    EACH_KEY (key, "count", "workers_hit", "owners", "in_flight", "symptoms", "sources", "runs", "trials_before",
              "start_kinds", "logs", "circumstances")
        json_object_del(merged, key);
    EACH_KEY (key, "program", "journal", "stderr", "backtrace", "timeline")
        if (*json_get_text(merged, key))
            json_object_set_new(merged, key, json_sprintf("runs/%s/%s", run, json_get_text(merged, key)));
    JSON_EACH (path, json_object_get(merged, "more_examples"))
        json_array_set_new(json_object_get(merged, "more_examples"), path_index,
                           json_sprintf("runs/%s/%s", run, json_string_value(path) ?: ""));
    EACH_KEY (key, "replay_flags", "backend")
        if (!json_object_get(merged, key))
            copy_field(merged, example->summary, key);
    EACH_KEY (key, "user_command", "workers", "neighbours", "profile", "threads")
        if (json_get_flag(merged, "in_command"))
            copy_field(merged, example->summary, key);
    json_set_text(merged, "run", run);
    shift(merged, example);
    ARRAY_EACH (member, members->list)
        if (folder_finding(member->summary, id))
            add_hits(merged, folder_finding(member->summary, id), member);
    set_rate(merged, members, example, length);
    return merged;
}

static void add_notes(json_t *summary, const json_t *from) {
    JSON_EACH (note, json_object_get(from, "notes")) {
        json_t *same = NULL;
        JSON_EACH (other, json_need_array(summary, "notes"))
            if (json_agree_on(note, other, "rule") && json_agree_on(note, other, "status"))
                same = other;
        if (same)
            add_counts(same, note, "count");
        else
            json_array_append_new(json_need_array(summary, "notes"), json_deep_copy(note));
    }
}

/* Runs on one machine read the same lines. Each event is kept once, as the run that knew most had it. */
static void add_event(json_t *events, json_t *event) {
    JSON_EACH (other, events) {
        bool same =
            !json_agree_on(event, other, "run") &&
            llabs(json_get_seconds(event, "seconds") - json_get_seconds(other, "seconds")) <= (int64_t)(2 * SECOND);
        EACH_KEY (key, "boot_id", "id", "pid", "pci", "address")
            same &= json_agree_on(event, other, key);
        if (same && json_has_text(event, "whose", "ours"))
            json_array_set(events, other_index, event);
        if (same)
            return;
    }
    json_array_append(events, event);
}

static void add_kernel_log(json_t *summary, const struct member *member) {
    const json_t *from = json_object_get(member->summary, "kernel_log");
    if (!from)
        return;
    json_t *log = json_need_object(summary, "kernel_log"), *shifted = json_object();
    EACH_KEY (key, "source", "problem", "notices", "events_left_out")
        if (!json_object_get(log, key))
            copy_field(log, from, key);
    add_items(shifted, from, "events", member);
    JSON_EACH (event, json_object_get(shifted, "events")) {
        copy_field(event, json_object_get(member->summary, "environment"), "boot_id");
        add_event(json_need_array(log, "events"), event);
    }
    json_decref(shifted);
}

static void add_run(json_t *summary, const struct member *member) {
    const json_t *from = member->summary;
    json_t *run = json_object();
    json_set_text(run, "id", json_get_text(from, "id"));
    json_object_set_new(run, "folder", json_sprintf("runs/%s", json_get_text(from, "id")));
    json_object_set_new(run, "offset", json_real((double)member->offset / SECOND));
    EACH_KEY (key, "command", "started", "seconds", "complete", "stopped", "backend", "runtime", "device",
              "environment", "inject", "workers", "starts", "va", "fuzz", "user_command", "seed", "shard", "devices",
              "resumed_after", "endings", "calls", "short_of_memory", "unfinished_commands", "command_used_no_gpu")
        copy_field(run, from, key);
    json_array_append_new(json_need_array(summary, "runs"), run);
    json_set_flag(summary, "complete", json_get_flag(summary, "complete") && json_get_flag(from, "complete"));
    EACH_KEY (key, "workers", "starts", "cold_starts", "short_of_memory", "trials", "endings", "calls", "calls_by_op",
              "bytes_checked", "checks_unjudged", "undefined_workers", "refusals", "skipped", "inputs", "notices",
              "hits_left_out")
        add_counts(summary, from, key);
    if (json_object_get(from, "trials"))
        json_add_count(summary, "trials_counted", rate_counted_trials(from));
    add_counts(summary, from, "neighbour_trials_counted");
    EACH_KEY (key, "could_not_test", "harness_error", "cut_short", "interrupted")
        if (!json_object_get(summary, key))
            copy_field(summary, from, key);
    EACH_KEY (key, "programs", "unread")
        add_items(summary, from, key, member);
    add_texts(summary, from, "steered_around");
    add_notes(summary, from);
    add_kernel_log(summary, member);
}

/* A run that was killed while it first loaded its runtime has tested nothing, and has recorded few of its settings. */
static bool has_begun(const struct member *member) {
    return json_object_get(member->summary, "clock") || !json_object_get(member->summary, "runtime");
}

static void set_shared(json_t *summary, const struct members *members) {
    const struct member *first = members->list.items;
    bool one_boot = true;
    EACH_KEY (key, "backend", "runtime", "device", "granularity", "unsupported", "profile", "class", "threads", "soft",
              "inject", "avoided", "environment", "user_command", "neighbours", "env", "wrap", "jitter", "start") {
        bool shared = true;
        ARRAY_EACH (member, members->list)
            shared &= !has_begun(member) || json_agree_on(first->summary, member->summary, key);
        if (shared)
            copy_field(summary, first->summary, key);
        else
            json_include_text(json_need_array(summary, "mixed"), key);
    }
    ARRAY_EACH (member, members->list)
        one_boot &= member_shares_boot(first, member) || !json_object_get(member->summary, "clock");
    copy_field(summary, first->summary, "started");
    if (one_boot)
        copy_field(summary, first->summary, "clock");
}

static const json_t *shard_of(const struct member *member) {
    return json_object_get(member->summary, "shard");
}

static bool is_in_set(const struct member *member, const struct member *first) {
    return json_agree_on(member->summary, first->summary, "command") &&
           json_agree_on(shard_of(member), shard_of(first), "count") &&
           json_agree_on(shard_of(member), shard_of(first), "seed");
}

static json_t *describe_set(const struct members *members, const struct member *first, uint64_t count) {
    unsigned *copies = memory_new(count, sizeof *copies);
    json_t *set = json_deep_copy(shard_of(first));
    json_object_del(set, "index");
    json_set_text(set, "command", json_get_text(first->summary, "command"));
    json_t *missing = json_need_array(set, "missing"), *doubled = json_need_array(set, "doubled");
    ARRAY_EACH (member, members->list)
        if (is_in_set(member, first) && json_get_count(shard_of(member), "index") < count)
            copies[json_get_count(shard_of(member), "index")]++;
    for (uint64_t index = 0; index < count; index++)
        if (copies[index] != 1)
            json_array_append_new(copies[index] ? doubled : missing, json_integer((json_int_t)index));
    free(copies);
    return set;
}

/* Adds `shards`: which shards the merge lacks, and which it has twice. */
static void list_shards(const struct members *members, json_t *summary) {
    ARRAY_EACH (member, members->list) {
        uint64_t count = json_get_count(shard_of(member), "count");
        const struct member *first = members->list.items;
        while (first < member && !is_in_set(member, first))
            first++;
        if (first == member && count && count <= FOLDER_MOST_SHARDS)
            json_array_append_new(json_need_array(summary, "shards"), describe_set(members, first, count));
    }
}

/* The runs of each command are added up first, since a start that names no test counts only for that command's. */
static void set_tests(const struct members *members, json_t *summary) {
    struct test_rates all = {0};
    ARRAY_EACH (member, members->list) {
        const struct member *first = members->list.items;
        while (!json_agree_on(first->summary, member->summary, "user_command"))
            first++;
        struct test_rates of_command = {0};
        ARRAY_EACH (other, members->list)
            if (first == member && json_agree_on(other->summary, member->summary, "user_command"))
                test_rates_add_summary(&of_command, other->summary);
        test_rates_take(&all, &of_command);
    }
    test_rates_set_in_summary(&all, summary);
    test_rates_free(&all);
}

json_t *members_combine(const struct members *members) {
    json_t *summary = json_pack("{sisssssb}", "format", FOLDER_FORMAT, "hipshake", HIPSHAKE_VERSION, "command", "merge",
                                "complete", true);
    struct series trials = {0};
    uint64_t length = 0;
    set_shared(summary, members);
    ARRAY_EACH (member, members->list) {
        add_run(summary, member);
        add_steps(&trials, json_object_get(json_object_get(member->summary, "over_time"), "trials"), member);
        length = end_of(member) > length ? end_of(member) : length;
    }
    list_shards(members, summary);
    set_tests(members, summary);
    json_set_seconds(summary, "seconds", (int64_t)length);
    if (json_get_count(summary, "trials"))
        json_object_set_new(summary, "over_time", series_over_time(&trials, length));
    json_t *findings = json_need_array(summary, "findings");
    ARRAY_EACH (member, members->list)
        JSON_EACH (finding, json_object_get(member->summary, "findings"))
            if (!folder_finding(summary, json_get_text(finding, "id")))
                json_array_append_new(findings, combine_finding(members, json_get_text(finding, "id"), length));
    return summary;
}
