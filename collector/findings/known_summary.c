#include "collector/findings/known_summary.h"

#include "collector/findings/circumstances.h"
#include "collector/json.h"
#include "collector/run/folder.h"

void known_judge_summary(const struct known *known, json_t *summary) {
    JSON_EACH (finding, json_object_get(summary, "findings")) {
        struct signature signature = json_get_signature(finding);
        json_t *list = circumstances_of_finding(summary, finding);
        json_set_flag(finding, "known", known_accepts(known, &signature, list));
        json_decref(list);
    }
    if (folder_new_findings(summary))
        json_object_del(summary, "rules_out");
    known_list_unmatched(known, summary);
}

void known_list_unmatched(const struct known *known, json_t *summary) {
    json_object_del(summary, "known_unmatched");
    /* An entry may have matched a hit that the summary doesn't list. */
    if (!known || !known->entries.count || json_get_count(json_object_get(summary, "hits_left_out"), "known") ||
        json_get_count(summary, "incidents_left_out"))
        return;
    bool *matched = memory_new(known->entries.count, sizeof *matched);
    JSON_EACH (finding, json_object_get(summary, "findings")) {
        struct signature signature = json_get_signature(finding);
        json_t *list = circumstances_of_finding(summary, finding);
        JSON_EACH (one, list)
            for (size_t i = 0; i < known->entries.count; i++)
                matched[i] = matched[i] || known_entry_accepts(&known->entries.items[i], &signature, one);
        json_decref(list);
    }
    for (size_t i = 0; i < known->entries.count; i++) {
        const struct known_entry *entry = &known->entries.items[i];
        if (!matched[i] && !entry->avoid && *entry->location)
            json_include_text(json_need_array(summary, "known_unmatched"), entry->location);
    }
    free(matched);
}

void known_print_entries(const struct known *known, const json_t *summary, const json_t *finding, struct text *text) {
    struct signature signature = json_get_signature(finding);
    json_t *list = circumstances_of_finding(summary, finding), *open = json_array();
    JSON_EACH (one, list)
        if (!known || !known_find_in(known, &signature, one))
            json_array_append(open, one);
    known_print_lines(&signature, open, text);
    json_decref(open);
    json_decref(list);
}
