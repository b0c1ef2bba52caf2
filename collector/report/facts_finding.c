#include "collector/findings/shipped.h"
#include "collector/findings/title.h"
#include "collector/json.h"
#include "collector/report/facts.h"

#include <string.h>

json_t *facts_findings_in_order(const json_t *summary) {
    json_t *findings = json_array();
    for (int known = 0; known <= 1; known++)
        JSON_EACH (finding, json_object_get(summary, "findings"))
            if (json_get_flag(finding, "known") == known)
                json_array_append(findings, finding);
    return findings;
}

struct units_text facts_percent(const json_t *finding) {
    const json_t *rate = json_object_get(finding, "rate");
    struct units_text percent = {0};
    if (json_get_count(rate, "trials"))
        TEXT_SET(percent.text, "%.3g%%",
                 100 * (double)json_get_count(rate, "hits") / (double)json_get_count(rate, "trials"));
    return percent;
}

struct facts_amount facts_short_rate(const json_t *finding) {
    const json_t *rate = json_object_get(finding, "rate");
    struct facts_amount words = {0};
    if (json_get_count(rate, "trials"))
        TEXT_SET(words.text, "%s (%s of %s)", facts_percent(finding).text,
                 units_count(json_get_count(rate, "hits")).text,
                 facts_amount(json_get_count(rate, "trials"), "trial").text);
    return words;
}

bool facts_is_injected(const json_t *finding) {
    return json_get_flag(finding, "injected") || *json_get_text(json_object_get(finding, "fields"), "injected");
}

void facts_print_signature(const json_t *finding, struct text *text) {
    const char *signature = json_get_text(finding, "signature");
    bool unmarked = facts_is_injected(finding) && !text_starts_with(signature, "injected ");
    text_print(text, "%s: %s%s", facts_text_or(finding, "kind", "finding"), unmarked ? "injected " : "", signature);
}

/* Only a damaged summary has a finding with no title. */
void facts_print_title(const json_t *finding, struct text *text) {
    const char *title = json_get_text(finding, "title");
    if (*title)
        text_print(text, "%s%s", title, facts_is_injected(finding) && !strstr(title, "injected") ? " (injected)" : "");
    else
        facts_print_signature(finding, text);
}

void facts_of_signature(const json_t *finding, struct facts *facts) {
    facts_print_signature(finding, &facts_add(facts, "Signature", "Signature: ")->text);
}

/* The detail and the owner are those of one hit, the example, and need not hold for the others. */
static void add_detail(const json_t *finding, struct facts *facts) {
    const char *detail = json_get_text(finding, "detail");
    uint64_t count = json_get_count(finding, "count");
    if (*detail && count > 1)
        facts_add(facts, "What happened", "In one of its %s: %s", facts_amount(count, "hit").text, detail);
    else
        facts_add_row(facts, "What happened", detail);
}

static void add_owners(const json_t *finding, struct facts *facts) {
    const json_t *owners = json_object_get(finding, "owners");
    const char *owner = json_get_text(json_object_get(finding, "owner"), "text");
    if (*owner)
        facts_add(facts, "Whose address", "%s%s", json_get_count(finding, "count") > 1 ? "In that hit: " : "", owner);
    const json_t *other = json_object_get(finding, "other_hit");
    if (other)
        facts_add(facts, "Another hit", "Another hit was on %s. %s", json_get_text(other, "address"),
                  json_get_text(json_object_get(other, "owner"), "text"));
    if (json_object_size(owners) < 2)
        return;
    struct text *text = &facts_add(facts, "All addresses", "Whose address it was, over all hits: ")->text;
    facts_print_counts(owners, text);
    text_print(text, ".");
}

static void add_others(const json_t *summary, const json_t *finding, struct facts *facts) {
    const json_t *others = json_object_get(finding, "others");
    if (!json_array_size(others))
        return;
    json_t *by_call = json_object();
    size_t ended = 0;
    JSON_EACH (other, others)
        if (json_get_flag(other, "ended"))
            ended++;
        else
            json_add_count(by_call,
                           title_name_stored_call(facts_text_or(other, "op", "no call that was seen"),
                                                  title_vendor_of(summary, finding)),
                           1);
    size_t running = json_array_size(others) - ended;
    struct text *text = &facts_add(facts, "Meanwhile", "At that moment, %s %s running",
                                   running ? facts_amount(running, "other worker").text : "no other worker",
                                   running > 1 ? "were" : "was")
                             ->text;
    const char *separator = " (";
    const char *call;
    json_t *count;
    json_object_foreach (by_call, call, count) {
        text_print(text, "%s%lld in %s", separator, json_integer_value(count), call);
        separator = ", ";
    }
    text_print(text, "%s", running ? ")" : "");
    if (ended)
        text_print(text, ", and %zu had just ended", ended);
    text_print(text, ".");
    json_decref(by_call);
}

static void add_rate(const json_t *finding, struct facts *facts) {
    const json_t *rate = json_object_get(finding, "rate");
    if (!json_get_count(rate, "trials"))
        return;
    struct fact *fact = facts_add(facts, "Rate", "It showed in %s of %s (95%% interval: %.3g%% to %.3g%%)",
                                  units_count(json_get_count(rate, "hits")).text,
                                  facts_amount(json_get_count(rate, "trials"), "trial").text,
                                  100 * json_get_real(rate, "low"), 100 * json_get_real(rate, "high"));
    if (json_object_get(finding, "trials_before"))
        text_print(&fact->text, ", counted from when the run was resumed with room to list it");
    text_print(&fact->text, ".");
    if (json_get_count(finding, "count") > json_get_count(rate, "hits"))
        facts_add(facts, "Hits", "It had %s in all, but the rate counts a trial once, however many hits it has.",
                  facts_amount(json_get_count(finding, "count"), "hit").text);
}

/* A failure that only a fuzzing engine's process showed has the campaign's class, and not that of its own calls. */
static void add_class(const json_t *finding, struct facts *facts) {
    static const char *const classes[][2] = {
        {"valid", "The worker had made only valid calls."},
        {"invalid", "The worker had made an invalid call, but none whose behaviour is undefined."},
        {"undefined", "The worker had made a call whose behaviour is undefined, so this may be no defect."}};
    if (json_has_text(json_object_get(finding, "fields"), "phase", "fuzzing"))
        return;
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (json_has_text(finding, "class", classes[i][0]))
            facts_add_row(facts, "Calls", classes[i][1]);
}

/* The kind of a command's start is known only if hipshake made it cold. */
static void add_starts(const json_t *finding, struct facts *facts) {
    const json_t *kinds = json_object_get(finding, "start_kinds");
    uint64_t cold = json_get_count(kinds, "cold"), warm = json_get_count(kinds, "warm");
    if (cold && warm)
        facts_add(facts, "Starts", "%s had a cold start (HIP compiled its built-in kernels), and %s a warm one.",
                  facts_amount(cold, "hit").text, units_count(warm).text);
    else if (cold)
        facts_add(facts, "Starts", "%s had a cold start (HIP compiled its built-in kernels).",
                  facts_amount(cold, "hit").text);
    else if (warm)
        facts_add(facts, "Starts", "%s had a warm start (HIP's built-in kernels were cached).",
                  facts_amount(warm, "hit").text);
}

static void add_spread(const json_t *summary, const json_t *finding, struct facts *facts) {
    uint64_t count = json_get_count(finding, "count");
    uint64_t workers = json_get_count(finding, "workers_hit");
    size_t runs = json_array_size(json_object_get(finding, "runs"));
    if (workers > count)
        facts_add(facts, "Workers hit", "Its %s hit %s.", facts_amount(count, "incident").text,
                  facts_amount(workers, "worker").text);
    if (!runs)
        return;
    struct text *text = &facts_add(facts, "Runs", "In %s of %s: ", units_count(runs).text,
                                   facts_amount(json_array_size(json_object_get(summary, "runs")), "run").text)
                             ->text;
    facts_print_some(json_object_get(finding, "runs"), FACTS_FEW, text);
    if (facts_is_soft(finding) && !facts_is_soft(summary))
        text_print(text, ". The example is from soft, with no real GPU");
    text_print(text, ".");
}

static void add_sources(const json_t *finding, struct facts *facts) {
    const json_t *sources = json_object_get(finding, "sources");
    const char *source = json_get_text(finding, "source");
    const char *the = json_get_count(finding, "count") > 1 ? "In one hit, the" : "The";
    if (*json_get_text(finding, "call"))
        facts_add(facts, "Call", "%s call in flight was %s.", the, json_get_text(finding, "call"));
    if (*json_get_text(finding, "kernel"))
        facts_add(facts, "Kernel", "%s GPU kernel was %s.", the, json_get_text(finding, "kernel"));
    if (json_array_size(sources)) {
        struct fact *fact =
            facts_add(facts, "Seen", "%s in %s: ", facts_amount(json_get_count(finding, "count"), "hit").text,
                      facts_amount(json_array_size(sources), "file").text);
        facts_print_some(sources, FACTS_FEW, &fact->text);
    }
    if (!*source)
        return;
    struct fact *fact = facts_add(facts, "Example", "See %s", source);
    if (json_get_count(finding, "line"))
        text_print(&fact->text, ":%llu", (unsigned long long)json_get_count(finding, "line"));
}

/* Different calls can crash on one bug, at the same site. The search is bounded, since it is made for every finding. */
static void add_same_site(const json_t *summary, const json_t *finding, struct facts *facts) {
    enum { MOST_SEARCHED = 1000 };
    const json_t *fields = json_object_get(finding, "fields");
    const char *site = json_get_text(fields, "site");
    JSON_EACH (other, json_object_get(summary, "findings")) {
        if (!*site || other == finding || other_index == MOST_SEARCHED)
            return;
        const json_t *other_fields = json_object_get(other, "fields");
        if (json_has_text(other_fields, "site", site) &&
            json_has_text(other_fields, "reason", json_get_text(fields, "reason"))) {
            facts_add(facts, "Same site", "It is at the same site as %s, so it may be the same bug.",
                      json_get_text(other, "id"));
            return;
        }
    }
}

static void add_consequences(const json_t *finding, struct facts *facts) {
    enum { MOST_NAMED = 5 };
    struct text list = {0};
    facts_print_some(json_object_get(finding, "symptoms"), MOST_NAMED, &list);
    if (json_has_text(finding, "kind", "race") && list.length)
        facts_add(facts, "Consequences", "It has shown as %s.", text_string(&list));
    text_free(&list);
}

void facts_of_defect(const json_t *finding, struct facts *facts) {
    const json_t *defect = json_object_get(finding, "defect");
    if (defect)
        facts_add(facts, "Defect", SHIPPED_DEFECT_REMARK, json_get_text(defect, "row"), json_get_text(defect, "title"));
}

void facts_of_finding(const json_t *summary, const json_t *finding, struct facts *facts) {
    facts_of_signature(finding, facts);
    size_t first_prose = facts->list.count;
    add_detail(finding, facts);
    add_consequences(finding, facts);
    facts_of_struck_tests(finding, facts);
    facts_of_defect(finding, facts);
    add_owners(finding, facts);
    add_others(summary, finding, facts);
    for (size_t i = first_prose; i < facts->list.count; i++)
        facts->list.items[i].is_prose = true;
    add_rate(finding, facts);
    add_class(finding, facts);
    add_starts(finding, facts);
    add_spread(summary, finding, facts);
    add_sources(finding, facts);
    facts_of_trace(finding, facts);
    if (json_get_flag(finding, "portability"))
        facts_add(facts, "Portability", "This is a matter of portability: CUDA documents this rule, and HIP doesn't.");
    add_same_site(summary, finding, facts);
    if (json_get_flag(finding, "evidence_left_out"))
        facts_add(facts, "No evidence", "Its files were not saved, because --disk was used up or the disk was full.");
}
