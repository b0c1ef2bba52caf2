/* The coverage report as one page, with the style and the policy of a run's. */
#include "collector/coverage/result.h"
#include "collector/json.h"
#include "collector/report/html.h"
#include "collector/report/markup.h"

#include <math.h>

enum { PLOT_HEIGHT = 100, AXIS_HEIGHT = 36, FIRST_ROWS = 15 };

static double share_of(const json_t *counts, const char *key) {
    return 100 * (double)json_get_count(counts, key) / fmax(1, (double)json_get_count(counts, "in_all"));
}

static void print_meter(const json_t *counts, struct text *text) {
    double reached = share_of(counts, "reached");
    text_print(text,
               "<svg class=\"meter\" aria-hidden=\"true\"><rect class=\"bar\" width=\"%.1f%%\" height=\"100%%\"/>",
               reached);
    if (json_get_count(counts, "at_start"))
        text_print(text, "<rect class=\"at-start\" x=\"%.1f%%\" width=\"%.1f%%\" height=\"100%%\"/>", reached,
                   share_of(counts, "at_start"));
    text_print(text, "</svg>");
}

static void print_header(const json_t *result, struct text *text) {
    static const char *const verdicts[][2] = {[FLOORS_MET] = {"pass", "Coverage meets every floor"},
                                              [FLOORS_MISSED] = {"failure", "Coverage is below a floor"},
                                              [FLOORS_UNMEASURED] = {"error", "A floor can't be checked"}};
    static const char *const no_floor[2] = {"plain", "Coverage"};
    struct text why = {0}, words = {0};
    const char *const *verdict = json_object_get(result, "floors") ? verdicts[result_judge(result, &why)] : no_floor;
    html_print_head(verdict[1], text);
    text_print(text, "<body><main>\n<header class=\"%s\"><p class=\"aside\"><b>hipshake coverage</b>", verdict[0]);
    JSON_EACH (run, json_object_get(result, "runs"))
        markup_add(text, " &middot; ", json_get_text(run, "folder"), "");
    markup_add(text, "</p><h1>", verdict[1], "</h1>");
    facts_print_runtime(result, &words);
    markup_take(text, "<p class=\"subject\">", &words, "</p></header>\n");
    if (why.length) {
        text_print(text, "<p class=\"notice %s\">", verdict[0]);
        markup_take(text, "", &why, "</p>\n");
    }
    JSON_EACH (remark, json_object_get(result, "remarks"))
        markup_add(text, "<p class=\"notice error\">", json_string_value(remark), "</p>\n");
}

static void print_figures(const json_t *result, struct text *text) {
    const json_t *floors = json_object_get(result, "floors");
    text_print(text,
               "<table class=\"figures\"><thead><tr><th><th class=\"number\">Reached<th class=\"main\">%s<tbody>\n",
               floors ? "<th class=\"number\">Floor" : "");
    for (const struct figure_row *row = figure_rows; row < figure_rows + FIGURES; row++) {
        const json_t *figure = json_object_get(result, row->key);
        uint64_t least = json_get_count(floors, row->key);
        if (json_object_get(figure, "items"))
            text_print(text, "<tr><td class=\"state\"><a href=\"#%s\">%s</a>", row->key, row->title);
        else
            text_print(text, "<tr><td class=\"state\">%s", row->title);
        text_print(text, "<td class=\"number\">");
        result_print_figure(figure, text);
        text_print(text, "<td>");
        if (figure)
            print_meter(figure, text);
        if (floors)
            text_print(text, "<td class=\"number\">");
        if (least)
            text_print(text, "<span class=\"badge %s\">%s</span>",
                       json_get_count(figure, "reached") >= least ? "pass" : "failure", units_count(least).text);
    }
    text_print(text, "</table>\n");
}

static double highest(const json_t *runs, const char *key) {
    double most = 0;
    JSON_EACH (run, runs)
        JSON_EACH (point, json_object_get(run, "curve"))
            most = fmax(most, fmin(json_get_real(point, key), UINT32_MAX));
    return most;
}

/* The inner drawing is stretched to the window's width, and the axes' letters are not. */
static void print_chart(const json_t *runs, const struct coverage_library *library, struct text *text) {
    double seconds = highest(runs, "seconds"), most = highest(runs, library->key);
    if (seconds <= 0 || most <= 0)
        return;
    double top = 2 * html_round_up(most / 10) * ceil(most / 2 / html_round_up(most / 10));
    text_print(text, "<figure class=\"chart\"><h4>Blocks of %s over time</h4>", library->name);
    text_print(text, "<svg height=\"%d\" role=\"img\" aria-label=\"Blocks over time\">", PLOT_HEIGHT + AXIS_HEIGHT);
    for (int half = 0; half <= 2; half++) {
        int y = PLOT_HEIGHT - half * PLOT_HEIGHT / 2;
        text_print(text, "<line class=\"grid\" x2=\"100%%\" y1=\"%d\" y2=\"%d\"/>", y, y);
        text_print(text, "<text class=\"end\" x=\"-6\" y=\"%d\">%s</text>", y + 4,
                   units_count((uint64_t)(top * half / 2)).text);
    }
    html_print_time_axis(seconds, text);
    text_print(text, "<svg height=\"%d\" viewBox=\"0 0 100 100\" preserveAspectRatio=\"none\">", PLOT_HEIGHT);
    JSON_EACH (run, runs) {
        if (!json_array_size(json_object_get(run, "curve")))
            continue;
        text_print(text, "<polyline class=\"curve\" points=\"0,100");
        JSON_EACH (point, json_object_get(run, "curve"))
            text_print(text, " %.2f,%.2f", 100 * json_get_real(point, "seconds") / seconds,
                       100 - 100 * json_get_real(point, library->key) / top);
        markup_add(text, "\"><title>", json_get_text(run, "folder"), "</title></polyline>");
    }
    text_print(text, "</svg></svg></figure>\n");
}

static void print_item(const json_t *item, struct text *text) {
    markup_add(text, "<tr><td class=\"symbol\">", json_get_text(item, "name"), "");
    markup_add(text, "<td class=\"main\">", json_get_text(item, "reason"), "");
    if (*json_get_text(item, "situation"))
        markup_add(text, "A call with ", json_get_text(item, "situation"), "");
    if (json_get_count(item, "calls"))
        text_print(text, "%s", facts_amount(json_get_count(item, "calls"), "call").text);
    text_print(text, "\n");
}

/* A short list starts open. */
static void print_items(const json_t *figure, bool is_reached, struct text *text) {
    uint64_t reached = json_get_count(figure, "reached");
    uint64_t count = is_reached ? reached : json_get_count(figure, "in_all") - reached;
    if (!count)
        return;
    text_print(text, "<details class=\"more\"%s><summary>%s %s</summary><table>\n",
               !is_reached && count <= FIRST_ROWS ? " open" : "", units_count(count).text,
               is_reached ? "reached" : "not reached");
    JSON_EACH (item, json_object_get(figure, "items"))
        if (json_get_flag(item, "reached") == is_reached)
            print_item(item, text);
    text_print(text, "</table></details>\n");
}

static bool was_entered(const json_t *function) {
    return json_get_count(function, "reached") || json_get_count(function, "at_start");
}

/* Of the functions that were entered, or of the others, it prints those from `first` up to `end`. */
static void print_functions(const json_t *functions, bool is_entered, size_t first, size_t end, struct text *text) {
    size_t number = 0;
    text_print(text,
               "<table class=\"blocks\"><thead><tr><th class=\"main\">Function%s<th class=\"number\">Blocks%s<tbody>\n",
               is_entered ? "<th class=\"number\">Reached<th class=\"number wide\">In the warm-up" : "",
               is_entered ? "<th class=\"wide\">" : "");
    JSON_EACH (function, functions) {
        if (was_entered(function) != is_entered || number++ < first || number > end)
            continue;
        markup_add(text, "<tr><td class=\"id\">", json_get_text(function, "name"), "");
        if (is_entered)
            text_print(text, "<td class=\"number\">%s<td class=\"number wide\">%s",
                       units_count(json_get_count(function, "reached")).text,
                       units_count(json_get_count(function, "at_start")).text);
        text_print(text, "<td class=\"number\">%s", units_count(json_get_count(function, "in_all")).text);
        if (is_entered) {
            text_print(text, "<td class=\"wide\">");
            print_meter(function, text);
        }
        text_print(text, "\n");
    }
    text_print(text, "</table>");
}

static void print_blocks(const json_t *functions, struct text *text) {
    size_t entered = 0, count = json_array_size(functions);
    JSON_EACH (function, functions)
        entered += was_entered(function);
    text_print(
        text,
        "<p class=\"aside\">%s of %s were entered. Those with the most blocks left come first. The blocks that a "
        "process reaches as it warms up are counted apart. A function with no symbol is named by its offset.</p>\n",
        units_count(entered).text, facts_amount(count, "function").text);
    print_functions(functions, true, 0, FIRST_ROWS, text);
    if (entered > FIRST_ROWS) {
        text_print(text, "<details class=\"more\"><summary>%s more entered</summary>",
                   units_count(entered - FIRST_ROWS).text);
        print_functions(functions, true, FIRST_ROWS, count, text);
        text_print(text, "</details>\n");
    }
    text_print(text, "<details class=\"more\"><summary>%s not entered</summary>", units_count(count - entered).text);
    print_functions(functions, false, 0, count, text);
    text_print(text, "</details>\n");
}

void result_print_html(const json_t *result, struct text *text) {
    print_header(result, text);
    print_figures(result, text);
    text_print(text, "<div class=\"charts\">");
    for (enum fuzz_library library = 0; library < FUZZ_LIBRARIES; library++)
        print_chart(json_object_get(result, "runs"), &coverage_libraries[library], text);
    text_print(text, "</div>\n");
    for (enum figure which = 0; which < FIGURES; which++) {
        const json_t *figure = json_object_get(result, figure_rows[which].key);
        if (!json_object_get(figure, "items"))
            continue;
        text_print(text, "<h2 id=\"%s\">%s</h2>\n", figure_rows[which].key, figure_rows[which].title);
        if (which >= FIGURE_BLOCKS) {
            print_blocks(json_object_get(figure, "items"), text);
            continue;
        }
        print_items(figure, false, text);
        print_items(figure, true, text);
    }
    text_print(text, "</main></body></html>\n");
}
