/* The coverage report for a terminal. The lists come first, so that the figures are what stays on the screen. */
#include "collector/coverage/result.h"
#include "collector/json.h"
#include "collector/report/form.h"

enum { MOST_FUNCTIONS = 10, CURVE_ROWS = 8, NAME_WIDTH = 76 };

/* It frees the words. */
static void take_prose(struct text *words, int indent, struct text *text) {
    struct facts facts = {0};
    facts_add(&facts, "", "%s", text_string(words))->is_prose = true;
    form_print_facts(&facts, indent, text);
    facts_free(&facts);
    text_free(words);
}

/* Only the items with that reason are named. Most have none. */
static void print_names(const json_t *items, bool is_reached, const char *reason, int indent, struct text *text) {
    struct text names = {0};
    JSON_EACH (item, items)
        if (json_get_flag(item, "reached") == is_reached && json_has_text(item, "reason", reason))
            text_print(&names, "%s%s", names.length ? ", " : "", json_get_text(item, "name"));
    take_prose(&names, indent, text);
}

static void print_items(const json_t *figure, const char *title, struct text *text) {
    const json_t *items = json_object_get(figure, "items");
    if (json_get_count(figure, "reached")) {
        text_print(text, "%s that were reached:\n", title);
        print_names(items, true, "", 2, text);
        text_print(text, "\n");
    }
    if (json_get_count(figure, "reached") == json_get_count(figure, "in_all"))
        return;
    json_t *reasons = json_array();
    JSON_EACH (item, items)
        if (*json_get_text(item, "reason"))
            json_include_text(reasons, json_get_text(item, "reason"));
    text_print(text, "%s that were not reached:\n", title);
    print_names(items, false, "", 2, text);
    JSON_EACH (reason, reasons) {
        text_print(text, "  %s\n", json_string_value(reason));
        print_names(items, false, json_string_value(reason), 6, text);
    }
    text_print(text, "\n");
    json_decref(reasons);
}

static void print_blocks(const json_t *figure, const char *library, struct text *text) {
    unsigned shown = 0;
    JSON_EACH (item, json_object_get(figure, "items")) {
        if (!json_get_count(item, "reached") || shown == MOST_FUNCTIONS)
            continue;
        if (!shown++)
            text_print(text,
                       "The functions of %s that were entered and have the most blocks left (--format html has all):\n",
                       library);
        text_print(text, "  %6s of %-6s %.*s\n", units_count(json_get_count(item, "reached")).text,
                   units_count(json_get_count(item, "in_all")).text, NAME_WIDTH, json_get_text(item, "name"));
    }
    text_print(text, "%s", shown ? "\n" : "");
}

/* Each row is at about twice the time of the one before. */
static void print_curve(const json_t *run, struct text *text) {
    const json_t *curve = json_object_get(run, "curve"), *rows[CURVE_ROWS];
    size_t count = 0;
    for (size_t i = json_array_size(curve); i-- && count < CURVE_ROWS;)
        if (!count ||
            json_get_real(json_array_get(curve, i), "seconds") <= json_get_real(rows[count - 1], "seconds") / 2)
            rows[count++] = json_array_get(curve, i);
    if (count < 2 || !json_object_get(rows[0], "blocks"))
        return;
    text_print(text, "Blocks over time, in %s:\n  %10s %12s %9s %9s\n", json_get_text(run, "folder"), "after",
               "programs", "HIP", "ROCr");
    while (count--)
        text_print(text, "  %10s %12s %9s %9s\n", facts_seconds(rows[count]).text,
                   units_count(json_get_count(rows[count], "programs")).text,
                   units_count(json_get_count(rows[count], "blocks")).text,
                   units_count(json_get_count(rows[count], "rocr_blocks")).text);
    text_print(text, "\n");
}

static void print_figures(const json_t *result, struct text *text) {
    struct text words = {0};
    facts_print_runtime(result, text);
    text_print(text, "\n");
    for (const struct figure_row *row = figure_rows; row < figure_rows + FIGURES; row++) {
        text_print(text, "  %-19s ", row->title);
        result_print_figure(json_object_get(result, row->key), text);
        text_print(text, "\n");
    }
    JSON_EACH (remark, json_object_get(result, "remarks")) {
        text_print(&words, "%s", json_string_value(remark));
        take_prose(&words, 0, text);
    }
    if (result_judge(result, &words) == FLOORS_MET && json_object_get(result, "floors"))
        text_print(&words, "Every floor is met.");
    take_prose(&words, 0, text);
}

void result_print_text(const json_t *result, struct text *text) {
    for (enum figure figure = 0; figure < FIGURE_BLOCKS; figure++)
        print_items(json_object_get(result, figure_rows[figure].key), figure_rows[figure].title, text);
    for (const struct coverage_library *library = coverage_libraries; library < coverage_libraries + FUZZ_LIBRARIES;
         library++)
        print_blocks(json_object_get(result, library->key), library->name, text);
    JSON_EACH (run, json_object_get(result, "runs"))
        print_curve(run, text);
    print_figures(result, text);
}
