/* A comparison's result, for people and for scripts. */
#include "collector/json.h"
#include "collector/merge/diff.h"
#include "collector/report/report.h"
#include "supervisor/compare/compare.h"

#include <string.h>

enum { FINDINGS_SHOWN = 5 };

bool compare_builds_differ(const struct comparison *comparison) {
    return comparison->arms.key == KEY_RUNTIME || !comparison->request->vary;
}

/* Whether the finding that was asked for may have come under another id, so that no verdict can be trusted. */
static bool is_in_doubt(const struct comparison *comparison) {
    return compare_builds_differ(comparison) && !comparison->request->fields && comparison->saw_other_site &&
           !comparison->saw_id_without_site && comparison->bisection != SEQUENTIAL_HIGH;
}

/* Skipped calls explain why one arm passes where another fails only if it has less room for them. */
static bool may_have_skipped_more(const struct arm *passing, const struct arm *failing) {
    const struct target *own = &campaign_worker_settings(&passing->campaign)->config.target;
    const struct target *other = &campaign_worker_settings(&failing->campaign)->config.target;
    return passing->partial && (own->memory_budget < other->memory_budget || own->granularity != other->granularity);
}

static enum verdict trusted_verdict(const struct comparison *comparison, const struct arm *arm) {
    const struct arm *baseline = comparison->arms.list.items[0];
    bool is_unfair = arm->arm_test.verdict == VERDICT_WORSE ? may_have_skipped_more(baseline, arm)
                                                            : may_have_skipped_more(arm, baseline);
    return is_unfair || is_in_doubt(comparison) ? VERDICT_INCONCLUSIVE : arm->arm_test.verdict;
}

const char *compare_verdict(const struct comparison *comparison, const struct arm *arm) {
    static const char *const bisections[] = {
        [SEQUENTIAL_OPEN] = "inconclusive", [SEQUENTIAL_HIGH] = "bad", [SEQUENTIAL_LOW] = "good"};
    if (!comparison->request->vary)
        return bisections[is_in_doubt(comparison) ? SEQUENTIAL_OPEN : comparison->bisection];
    if (arm == comparison->arms.list.items[0])
        return "baseline";
    return verdict_name(trusted_verdict(comparison, arm));
}

static struct tally starts_of(const struct arm *arm) {
    struct tally starts = {0, arm->tally.trials * arm->counted};
    for (unsigned failures = 1; failures <= arm->counted; failures++)
        starts.hits += failures * arm->by_failures[failures];
    return starts;
}

static json_t *arm_json(const struct comparison *comparison, const struct arm *arm) {
    const struct run_setting *setting = &arm->campaign.run.setting;
    json_t *object = json_object();
    json_set_text(object, "value", arm->value);
    json_set_text(object, "verdict", compare_verdict(comparison, arm));
    json_set_text(json_need_object(object, "runtime"), "path", setting->runtime_path);
    json_set_text(json_need_object(object, "runtime"), "version", setting->runtime_version);
    json_set_count(object, "workers", arm->options.workers);
    if (arm->tally.trials)
        json_object_set_new(object, "rate", rate_json(arm->tally.hits, arm->tally.trials, "run"));
    if (arm->tally.trials && arm->counted) {
        struct tally starts = starts_of(arm);
        struct interval interval = arm_test_share_interval(arm->by_failures, arm->counted);
        json_object_set_new(object, "per_start",
                            json_pack("{sIsIsisfsf}", "hits", (json_int_t)starts.hits, "starts",
                                      (json_int_t)starts.trials, "workers_counted", arm->counted, "low", interval.low,
                                      "high", interval.high));
    }
    json_set_count(object, "void_trials", arm->voids);
    json_set_count(object, "preempted_trials", arm->preempted);
    json_set_count(object, "partial_trials", arm->partial);
    json_t *ids = json_need_array(object, "ids");
    ARRAY_EACH (finding, arm->campaign.run.findings)
        json_include_text(ids, finding->id.text);
    json_set_text(object, "folder", arm->folder);
    return object;
}

json_t *compare_json(const struct comparison *comparison) {
    const struct compare_request *request = comparison->request;
    json_t *result = json_pack("{siss}", "format", 1, "command", "compare");
    json_set_text(result, "backend", backend_name(request->options->backend));
    json_set_text(result, "inject", request->options->inject);
    json_set_count(result, "seed", request->options->seed);
    json_set_text(result, "vary", comparison->arms.name);
    if (!request->vary)
        json_object_set_new(result, "bisect_rate", json_real(request->bisect_rate));
    json_set_text(result, "finding", request->finding);
    json_set_text(result, "unit", comparison->arms.key == KEY_WORKERS ? "start" : "run");
    json_set_count(result, "rounds", comparison->rounds);
    json_set_seconds(result, "seconds", (int64_t)status_elapsed(&comparison->status));
    json_set_text(result, "stopped", comparison->stopped);
    json_set_text(result, "folder", comparison->folder.path);
    ARRAY_EACH (arm, comparison->arms.list)
        json_array_append_new(json_need_array(result, "arms"), arm_json(comparison, *arm));
    return result;
}

static void print_starts(const struct arm *arm, struct text *text) {
    struct tally starts = starts_of(arm);
    struct interval interval = arm_test_share_interval(arm->by_failures, arm->counted);
    text_print(text, "  %s of ", units_count(starts.hits).text);
    status_print_count(starts.trials, "start", text);
    text_print(text, " (%s; 95%% interval: %s to %s)", status_percent((double)starts.hits / (double)starts.trials).text,
               status_percent(interval.low).text, status_percent(interval.high).text);
    if (arm->counted < arm->options.workers)
        text_print(text, ", of the first %u in each run", arm->counted);
    text_print(text, "\n");
}

static void print_findings(const struct arm *arm, struct text *text) {
    const json_t *findings = json_object_get(arm->campaign.summary, "findings");
    JSON_EACH (finding, findings) {
        if (finding_index == FINDINGS_SHOWN) {
            text_print(text, "  and %zu more: see 'hipshake report %s'\n", json_array_size(findings) - FINDINGS_SHOWN,
                       arm->folder);
            return;
        }
        text_print(text, "  ");
        report_print_headline(finding, text);
        text_print(text, ", ");
        status_print_count(json_get_count(finding, "count"), "hit", text);
        text_print(text, "\n");
    }
}

static bool has_shown(const struct arm *arm, const json_t *finding) {
    JSON_EACH (own, json_object_get(arm->campaign.summary, "findings"))
        if (json_agree_on(own, finding, "id") || diff_is_only_build(own, finding))
            return true;
    return false;
}

/* An arm's verdict is about the rate of all failures together, which says nothing of which they are. */
static void print_findings_of_its_own(const struct comparison *comparison, const struct arm *arm, struct text *text) {
    const struct arm *baseline = comparison->arms.list.items[0];
    json_t *ids = json_array();
    JSON_EACH (finding, json_object_get(arm->campaign.summary, "findings"))
        if (!has_shown(baseline, finding))
            json_include_text(ids, json_get_text(finding, "id"));
    if (json_array_size(ids)) {
        text_print(text, "  Not seen with the first runtime:");
        JSON_EACH (id, ids)
            text_print(text, " %s", json_string_value(id));
        text_print(text, "\n  To judge each failure by itself: hipshake verdict OLD NEW\n");
    }
    json_decref(ids);
}

static void print_arm(const struct comparison *comparison, const struct arm *arm, struct text *text) {
    text_print(text, "%s: %s", arm->label.bytes, compare_verdict(comparison, arm));
    if (trusted_verdict(comparison, arm))
        text_print(text, " than %s%s", comparison->arms.list.items[0]->label.bytes,
                   arm->counted ? ", start for start" : "");
    text_print(text, "\n  ");
    status_print_rate(arm->tally, "run", text);
    if (arm->voids > arm->preempted)
        text_print(text, ", and %s that failed to set up", units_count(arm->voids - arm->preempted).text);
    if (arm->preempted)
        text_print(text, ", and %s that another finding ended early", units_count(arm->preempted).text);
    text_print(text, "\n");
    if (arm->partial)
        text_print(text,
                   "  In %s of the passes there were " TRIAL_OVER_LIMIT ", so the bound is not the whole program's.\n",
                   units_count(arm->partial).text);
    if (arm->counted && arm->tally.trials)
        print_starts(arm, text);
    print_findings(arm, text);
    if (comparison->arms.key == KEY_RUNTIME)
        print_findings_of_its_own(comparison, arm, text);
}

void compare_print_text(const struct comparison *comparison, struct text *text) {
    const struct compare_request *request = comparison->request;
    text_print(text, "Counting %s%s.\n", request->finding ? "finding " : "any finding that is not known",
               request->finding ? request->finding : "");
    ARRAY_EACH (arm, comparison->arms.list)
        print_arm(comparison, *arm, text);
    if (is_in_doubt(comparison))
        text_print(text, "\nA crash has another id in each build, and may be the one that was asked for. Give RUN ID, "
                         "or leave out --finding.");
    if (comparison->stopped)
        text_print(text, "\nStopped: %.200s.", comparison->stopped);
    text_print(text, "\n");
    status_print_count(comparison->rounds, "round", text);
    text_print(text, " in %s. Run folders: %s/arm-*\n", units_duration(status_elapsed(&comparison->status)).text,
               comparison->folder.path);
}
