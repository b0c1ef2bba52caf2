#include "supervisor/conform/table.h"

#include "collector/json.h"
#include "collector/report/form.h"

#include <string.h>

enum { CELL = 17 };

static int widest(const json_t *rows, const char *key) {
    size_t width = strlen(key);
    JSON_EACH (row, rows)
        width = strlen(json_get_text(row, key)) > width ? strlen(json_get_text(row, key)) : width;
    return (int)width + 2;
}

static const char *word_for(const json_t *result) {
    if (json_has_text(result, "outcome", "fail"))
        return json_get_flag(result, "known") ? "fail, known" : "FAIL";
    return json_has_text(result, "outcome", "error") ? "ERROR" : json_get_text(result, "outcome");
}

static void end_line(struct text *text) {
    while (text->length && text->bytes[text->length - 1] == ' ')
        text->length--;
    text_print(text, "\n");
}

static void print_rows(const json_t *table, struct text *text) {
    const json_t *rows = json_object_get(table, "cases");
    const json_t *runtimes = json_object_get(table, "runtimes");
    int names = widest(rows, "name");
    int rules = widest(rows, "rule");
    text_print(text, "%-*s%-*s", names, "Case", rules, "Rule");
    JSON_EACH (runtime, runtimes)
        text_print(text, "%-*s ", CELL - 1, json_get_text(runtime, "version"));
    end_line(text);
    JSON_EACH (row, rows) {
        text_print(text, "%-*s%-*s", names, json_get_text(row, "name"), rules, json_get_text(row, "rule"));
        JSON_EACH (result, json_object_get(row, "results")) {
            text_print(text, "%s", word_for(result));
            if (json_array_size(runtimes) == 1 && json_has_text(result, "outcome", "unsupported"))
                text_print(text, ": %s", json_get_text(result, "detail"));
            text_print(text, "%*s", CELL - (int)strlen(word_for(result)), "");
        }
        end_line(text);
    }
}

static const json_t *result_at(const json_t *row, size_t column) {
    return json_array_get(json_object_get(row, "results"), column);
}

/* Each failure once, with the cases that showed it. */
static void print_failure(const json_t *rows, size_t first, size_t column, struct text *text) {
    const json_t *example = result_at(json_array_get(rows, first), column);
    json_t *names = json_array();
    struct facts facts = {0};
    JSON_EACH (row, rows)
        if (json_agree_on(result_at(row, column), example, "id"))
            json_include_text(names, json_get_text(row, "name"));
    if (json_has_text(json_array_get(rows, first), "name", json_string_value(json_array_get(names, 0)))) {
        form_print_headline(example, text);
        text_print(text, "%s\n", json_get_flag(example, "portability") ? ", a matter of portability" : "");
        if (!json_get_flag(example, "known")) {
            facts_of_signature(example, &facts);
            facts_add_row(&facts, "Detail", json_get_text(example, "detail"));
            facts_of_defect(example, &facts);
            facts_print_some(names, 4, &facts_add(&facts, "Cases", "In ")->text);
            ARRAY_EACH (fact, facts.list)
                fact->is_prose = true;
            form_print_facts(&facts, 6, text);
        }
    }
    facts_free(&facts);
    json_decref(names);
}

static void print_column(const json_t *table, size_t column, struct text *text) {
    static const char *const outcomes[] = {"pass", "fail", "unsupported", "error"};
    const json_t *rows = json_object_get(table, "cases");
    const json_t *runtime = json_array_get(json_object_get(table, "runtimes"), column);
    text_print(text, "\n%s on %s", json_get_text(runtime, "version"),
               facts_is_soft(table) ? "softgpu, with no real GPU" : json_get_text(runtime, "device"));
    for (size_t i = 0; i < COUNT_OF(outcomes); i++) {
        size_t count = 0;
        JSON_EACH (row, rows)
            count += json_has_text(result_at(row, column), "outcome", outcomes[i]);
        if (count || i < 3)
            text_print(text, "%s %zu %s", i ? "," : ":", count, outcomes[i]);
    }
    if (*json_get_text(runtime, "import"))
        text_print(text, ". It imports a descriptor %s", json_get_text(runtime, "import"));
    text_print(text, ".\n");
    JSON_EACH (row, rows) {
        const json_t *result = result_at(row, column);
        if (json_has_text(result, "outcome", "fail"))
            print_failure(rows, row_index, column, text);
        else if (json_has_text(result, "outcome", "error") &&
                 !text_starts_with(json_get_text(result, "detail"), "not run"))
            text_print(text, "ERROR %s: %s\n", json_get_text(row, "name"), json_get_text(result, "detail"));
    }
}

void table_print(const json_t *table, struct text *text) {
    print_rows(table, text);
    for (size_t column = 0; column < json_array_size(json_object_get(table, "runtimes")); column++)
        print_column(table, column, text);
    if (json_object_get(table, "stopped"))
        text_print(text, "\nStopped early, after %s.\n", json_get_text(table, "stopped"));
    if (table_count_new(table, "fail"))
        text_print(text,
                   "\nFor a journal and a backtrace: hipshake conform --print CASE | hipshake replay [OPTIONS] -\n");
    if (table_count_new(table, "fail") && json_array_size(json_object_get(table, "runtimes")) > 1)
        text_print(text, "To see what regressed or was fixed: hipshake verdict --only cases OLD NEW\n");
}

size_t table_count_new(const json_t *table, const char *outcome) {
    size_t count = 0;
    JSON_EACH (row, json_object_get(table, "cases"))
        JSON_EACH (result, json_object_get(row, "results"))
            count += json_has_text(result, "outcome", outcome) && !json_get_flag(result, "known");
    return count;
}
