#include "collector/merge/diff.h"

#include "collector/json.h"
#include "collector/run/folder.h"
#include "lib/base/memory.h"

#include <string.h>

/* From the weakest to the strongest. */
enum match { MATCH_NONE, MATCH_SYMPTOM, MATCH_FIELDS, MATCH_ID };
enum agreement { CALL_DIFFERS, CALL_UNKNOWN, CALL_AGREES };

static bool is_from_log(const json_t *finding) {
    return json_array_size(json_object_get(finding, "sources"));
}

static bool has_symptom(const json_t *finding, const char *symptom) {
    return symptom && *symptom &&
           (json_has_text(finding, "symptom", symptom) ||
            json_includes_text(json_object_get(finding, "symptoms"), symptom));
}

static const char *shared_symptom(const json_t *a, const json_t *b) {
    if (has_symptom(b, json_get_text(a, "symptom")))
        return json_get_text(a, "symptom");
    JSON_EACH (symptom, json_object_get(a, "symptoms"))
        if (has_symptom(b, json_string_value(symptom)))
            return json_string_value(symptom);
    return NULL;
}

/* A site is LIBRARY@BUILD+OFFSET. Within one build, another offset is another crash. */
static bool are_in_two_builds(const char *a, const char *b) {
    size_t library = strcspn(a, "@");
    return a[library] && strncmp(a, b, library + 1) == 0 && strncmp(a, b, library + strcspn(a + library, "+") + 1) != 0;
}

bool diff_is_only_build(const json_t *a, const json_t *b) {
    const json_t *fields_a = json_object_get(a, "fields");
    const json_t *fields_b = json_object_get(b, "fields");
    if (!json_has_text(fields_a, "kind", "crash"))
        return false;
    for (enum signature_field field = 0; field < FIELD_COUNT; field++) {
        const char *value_a = json_get_text(fields_a, signature_field_name(field));
        const char *value_b = json_get_text(fields_b, signature_field_name(field));
        if (field == FIELD_SITE ? !are_in_two_builds(value_a, value_b) : strcmp(value_a, value_b) != 0)
            return false;
    }
    return true;
}

static enum match match_of(const json_t *a, const json_t *b) {
    if (json_has_text(a, "id", json_get_text(b, "id")))
        return MATCH_ID;
    if (diff_is_only_build(a, b))
        return MATCH_FIELDS;
    return (is_from_log(a) || is_from_log(b)) && shared_symptom(a, b) ? MATCH_SYMPTOM : MATCH_NONE;
}

/* Returns our name for the finding's call if there is one, or else HIP's. */
static const char *call_of(const json_t *finding) {
    return json_get_text(finding, *json_get_text(finding, "op") ? "op" : "call");
}

static bool was_in_flight(const json_t *finding, const char *call) {
    return strcmp(call_of(finding), call) == 0 || json_get_count(json_object_get(finding, "in_flight"), call);
}

static enum agreement agreement_of(const json_t *a, const json_t *b) {
    if (!*call_of(a) || !*call_of(b))
        return CALL_UNKNOWN;
    return was_in_flight(a, call_of(b)) || was_in_flight(b, call_of(a)) ? CALL_AGREES : CALL_DIFFERS;
}

/* Among equal matches, it prefers one that agrees on being injected or real, and then one in the same call. */
static json_t *best_partner(const json_t *finding, const json_t *candidates) {
    json_t *best = NULL;
    unsigned best_rank = 0;
    JSON_EACH (candidate, candidates) {
        enum match match = match_of(finding, candidate);
        if (match == MATCH_NONE)
            continue;
        bool is_alike = json_get_flag(finding, "injected") == json_get_flag(candidate, "injected");
        unsigned rank = match * 100U + is_alike * 10U + agreement_of(finding, candidate);
        if (rank > best_rank) {
            best = candidate;
            best_rank = rank;
        }
    }
    return best;
}

static void print_call(const json_t *finding, const char *preferred, struct text *text) {
    const char *call = *preferred && was_in_flight(finding, preferred) ? preferred : call_of(finding);
    uint64_t hits = json_get_count(json_object_get(finding, "in_flight"), call);
    text_print(text, "%s",
               *json_get_text(finding, "call") ? json_get_text(finding, "call")
               : *call                         ? call
                                               : "none shown");
    if (hits)
        text_print(text, " (%llu of %llu hits)", (unsigned long long)hits,
                   (unsigned long long)json_get_count(finding, "count"));
}

static void explain_call(json_t *entry, const json_t *old, const json_t *new) {
    static const char *const words[][2] = {[CALL_DIFFERS] = {"differs", "differs"},
                                           [CALL_UNKNOWN] = {"unknown", "can't be compared"},
                                           [CALL_AGREES] = {"agrees", "agrees"}};
    enum agreement agreement = agreement_of(old, new);
    struct text calls = {0};
    print_call(old, call_of(new), &calls);
    text_print(&calls, " in OLD, ");
    print_call(new, call_of(old), &calls);
    json_set_text(entry, "call_in_flight", words[agreement][0]);
    diff_remark(entry, "The call in flight %s: %s in NEW.", words[agreement][1], text_string(&calls));
    text_free(&calls);
}

static void explain_symptom(json_t *entry, const json_t *old, const json_t *new) {
    const char *symptom = shared_symptom(new, old);
    json_set_text(entry, "shared_symptom", symptom);
    diff_remark(entry, "Matched by symptom only: %s.", symptom);
    diff_remark(entry, "Both printed that kind of message. Unrelated bugs do too, so they may have different causes.");
    explain_call(entry, old, new);
    if (json_get_flag(old, "injected") != json_get_flag(new, "injected"))
        diff_remark(entry, "The one in %s is an injected fault: it imitates the other, and doesn't reproduce it.",
                    json_get_flag(old, "injected") ? "OLD" : "NEW");
}

/* Returns a copy of the finding, without the fields that diff sets itself. */
static json_t *entry_for(json_t *finding) {
    static const char *const ours[] = {"old", "matched_by", "remarks", "evidence"};
    json_t *entry = json_copy(finding);
    for (size_t i = 0; i < COUNT_OF(ours); i++)
        json_object_del(entry, ours[i]);
    return entry;
}

static json_t *pair(json_t *old, json_t *new) {
    static const char *const names[] = {[MATCH_SYMPTOM] = "symptom", [MATCH_FIELDS] = "fields", [MATCH_ID] = "id"};
    enum match match = match_of(old, new);
    json_t *entry = entry_for(new);
    json_set_text(entry, "matched_by", names[match]);
    json_object_set(entry, "old", old);
    if (match == MATCH_SYMPTOM)
        explain_symptom(entry, old, new);
    if (match == MATCH_FIELDS)
        diff_remark(entry, "Matched by every field but the site, which is in another build of the runtime. "
                           "It may be another crash in the same call.");
    if (json_get_flag(old, "injected") && json_get_flag(new, "injected"))
        diff_remark(entry, "Both are injected faults.");
    return entry;
}

static bool is_paired(const json_t *still, const json_t *old) {
    JSON_EACH (entry, still)
        if (json_object_get(entry, "old") == old)
            return true;
    return false;
}

static void describe_side(json_t *object, struct diff_side side) {
    static const char *const keys[] = {"command", "id",     "backend", "runtime", "complete",
                                       "stopped", "trials", "inputs",  "unread",  "known_unmatched"};
    json_set_text(object, "path", side.path);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (json_object_get(side.summary, keys[i]))
            json_object_set(object, keys[i], json_object_get(side.summary, keys[i]));
}

json_t *diff_compare(struct diff_side old, struct diff_side new) {
    const json_t *old_findings = json_object_get(old.summary, "findings");
    const json_t *new_findings = json_object_get(new.summary, "findings");
    json_t *diff = json_object();
    json_set_count(diff, "format", FOLDER_FORMAT);
    json_set_text(diff, "hipshake", HIPSHAKE_VERSION);
    json_set_text(diff, "command", "diff");
    describe_side(json_need_object(diff, "old_run"), old);
    describe_side(json_need_object(diff, "new_run"), new);
    json_t *fresh = json_need_array(diff, "new");
    json_t *gone = json_need_array(diff, "gone");
    json_t *still = json_need_array(diff, "still");
    JSON_EACH (finding, new_findings) {
        json_t *partner = best_partner(finding, old_findings);
        json_array_append_new(partner ? still : fresh, partner ? pair(partner, finding) : entry_for(finding));
    }
    JSON_EACH (finding, old_findings) {
        if (is_paired(still, finding))
            continue;
        json_t *partner = best_partner(finding, new_findings);
        json_t *entry = partner ? pair(finding, partner) : entry_for(finding);
        if (!partner)
            diff_weigh_absence(entry, old.summary, new.summary);
        json_array_append_new(partner ? still : gone, entry);
    }
    return diff;
}

bool diff_fails(const json_t *diff) {
    JSON_EACH (finding, json_object_get(diff, "new"))
        if (!json_get_flag(finding, "known"))
            return true;
    return false;
}
