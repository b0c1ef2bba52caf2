#include "collector/report/html_lane.h"

#include "collector/json.h"
#include "collector/report/markup.h"
#include "lib/program/operation.h"

#include <math.h>
#include <string.h>

enum { MOST_ROWS = 8, ROW_HEIGHT = 16, BAR_HEIGHT = 14, LANE_GAP = 6, MOST_CALLS = 4096 };

/* In percent of the window. */
#define THINNEST_BAR 0.2
#define THINNEST_LABELLED_BAR 2.5

struct bar {
    const char *op;
    double began, ended; /* it ends at infinity if it was still in flight */
    size_t calls;
};

struct lane {
    struct window window;
    bool failed;
    double ended;
    unsigned top, rows;
    uint64_t threads[MOST_ROWS];
    struct bar held[MOST_ROWS]; /* each row's last, which thin calls may still join */
    struct text bars;
};

double lane_time(const json_t *object, const char *key, double otherwise) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? fmax(-1e13, fmin(1e13, json_number_value(value))) : otherwise;
}

double lane_place(struct window window, double time) {
    return 100 * fmax(0, fmin(1, (time - window.from) / (window.to - window.from)));
}

struct units_text lane_duration(double time) {
    struct units_text result;
    if (fabs(time) >= 1e6)
        TEXT_SET(result.text, "%.4g s", time / 1e6);
    else if (fabs(time) >= 1e3)
        TEXT_SET(result.text, "%.4g ms", time / 1e3);
    else
        TEXT_SET(result.text, "%.0f \u00b5s", time);
    return result;
}

static double width_of(const struct lane *lane, double began, double ended) {
    return lane_place(lane->window, fmin(ended, lane->ended)) - lane_place(lane->window, began);
}

static void print_tooltip(const struct bar *bar, struct text *text) {
    markup_add(text, "<title>", bar->op, "");
    if (bar->calls > 1)
        text_print(text, " and %zu more", bar->calls - 1);
    text_print(text, " at %s, %s</title>", lane_duration(bar->began).text,
               isinf(bar->ended) ? "in flight" : lane_duration(bar->ended - bar->began).text);
}

static void print_bar(struct lane *lane, unsigned row) {
    const struct bar *bar = &lane->held[row];
    if (!bar->calls)
        return;
    enum operation_id op = operation_find(bar->op);
    const char *family = family_name(op ? operation_get(op)->family : FAMILY_CONTROL);
    const char *state = isinf(bar->ended) && lane->failed ? " blamed" : "";
    double width = fmax(THINNEST_BAR, width_of(lane, bar->began, bar->ended));
    bool labelled = width >= THINNEST_LABELLED_BAR;
    /* An inner <svg> cuts its label off where the bar ends. */
    text_print(&lane->bars, "<%s class=\"%s%s\" x=\"%.2f%%\" y=\"%u\" width=\"%.2f%%\" height=\"%d\">",
               labelled ? "svg" : "rect", family, state, lane_place(lane->window, bar->began),
               lane->top + LANE_GAP / 2 + row * ROW_HEIGHT + 1, width, BAR_HEIGHT);
    print_tooltip(bar, &lane->bars);
    if (labelled)
        markup_add(&lane->bars, "<rect width=\"100%\" height=\"100%\"/><text x=\"3\" y=\"11\">", bar->op,
                   "</text></svg>");
    else
        text_print(&lane->bars, "</rect>");
}

/* Threads past the last row share it. */
static unsigned row_of(struct lane *lane, uint64_t thread) {
    for (unsigned row = 0; row < lane->rows; row++)
        if (lane->threads[row] == thread)
            return row;
    if (lane->rows < MOST_ROWS)
        lane->threads[lane->rows++] = thread;
    return lane->rows - 1;
}

static void add_call(struct lane *lane, const json_t *call) {
    struct bar bar = {facts_text_or(call, "op", "?"), lane_time(call, "began_us", 0),
                      lane_time(call, "ended_us", INFINITY), 1};
    if (fmin(bar.ended, lane->ended) < lane->window.from || bar.began > lane->window.to)
        return;
    unsigned row = row_of(lane, json_get_count(call, "thread"));
    struct bar *held = &lane->held[row];
    if (held->calls && !isinf(bar.ended) && !isinf(held->ended) && bar.began >= held->began &&
        width_of(lane, held->began, bar.ended) < THINNEST_BAR) {
        held->ended = bar.ended;
        held->calls++;
        return;
    }
    print_bar(lane, row);
    *held = bar;
}

static void print_name(const json_t *worker, unsigned top, struct text *text) {
    text_print(text, "<text class=\"name\" x=\"-8\" y=\"%u\"><title>pid %.0f, process %.0f", top + ROW_HEIGHT - 1,
               json_get_real(worker, "pid"), json_get_real(worker, "process"));
    if (*json_get_text(worker, "run"))
        markup_add(text, ", of run ", json_get_text(worker, "run"), "");
    text_print(text, "</title>");
    struct text run = {0};
    if (*json_get_text(worker, "run")) {
        text_add_printable(&run, json_get_text(worker, "run"), strnlen(json_get_text(worker, "run"), 4));
        markup_take(text, "", &run, " / ");
    } else {
        text_print(text, "%s ", json_get_flag(worker, "failed") ? "failed:" : "worker");
    }
    text_print(text, "%.0f%s</text>", json_get_real(worker, "worker"), json_get_flag(worker, "sampled") ? "*" : "");
}

unsigned lane_print(const json_t *worker, struct window window, unsigned top, struct text *text) {
    const json_t *calls = json_object_get(worker, "calls");
    struct lane lane = {window, json_get_flag(worker, "failed"), lane_time(worker, "ended_us", INFINITY), top};
    size_t count = json_array_size(calls);
    for (size_t i = count > MOST_CALLS ? count - MOST_CALLS : 0; i < count; i++)
        add_call(&lane, json_array_get(calls, i));
    for (unsigned row = 0; row < lane.rows; row++)
        print_bar(&lane, row);
    unsigned height = (lane.rows ? lane.rows : 1) * ROW_HEIGHT + LANE_GAP;
    double began = lane_time(worker, "began_us", -INFINITY);
    text_print(text, "<g class=\"lane%s\">", lane.failed ? " failed" : "");
    text_print(text, "<rect class=\"life\" x=\"%.2f%%\" y=\"%u\" width=\"%.2f%%\" height=\"%u\"/>",
               lane_place(window, began), top + 1, fmax(0, width_of(&lane, began, INFINITY)), height - 2);
    print_name(worker, top, text);
    text_print(text, "%s</g>\n", text_string(&lane.bars));
    text_free(&lane.bars);
    return height;
}

void lane_print_legend(struct text *text) {
    for (enum family family = FAMILY_STREAM; family < FAMILY_CONTROL; family++)
        text_print(text, "<span class=\"key %s\">%s</span> ", family_name(family), family_name(family));
    text_print(
        text,
        "<span class=\"key control\">other</span> <span class=\"key blamed\">in flight in the failed worker</span><br>"
        "A lane is shaded while its worker lived, and has a row for each thread. "
        "A * means that only a sample of its calls was kept. Point at a bar for its times.");
}
