/* A run's shard, and those that a merge lacks or has twice. */
#include "collector/json.h"
#include "collector/report/facts.h"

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

void facts_of_shards(const json_t *summary, struct facts *facts) {
    struct text doubled = {0};
    if (json_object_get(summary, "shard"))
        facts_print_shard(summary, &facts_add(facts, "Shard", "Shard ")->text);
    print_sets(summary, "doubled", &doubled);
    facts_add_row(facts, "Shards", text_string(&doubled));
    text_free(&doubled);
}
