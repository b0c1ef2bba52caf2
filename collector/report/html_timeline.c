/* Every worker's calls around an incident. Calls last from microseconds to seconds, so no one scale shows them all:
 * there are up to three views, which radio buttons switch between. All times here are microseconds from the incident.
 */
#include "collector/findings/title.h"
#include "collector/json.h"
#include "collector/report/html.h"
#include "collector/report/markup.h"
#include "lib/program/operation.h"

#include <math.h>
#include <string.h>

enum { MOST_LANES = 128, MOST_VIEWS = 3, CALLS_IN_FOCUS = 12, ZOOM = 20, AXIS_HEIGHT = 20 };

#define SHORTEST_SPAN 20.0
/* The share of a view's span that is added after the incident. */
#define AFTERMATH 0.1

enum { MOST_ROWS = 8, ROW_HEIGHT = 16, BAR_HEIGHT = 14, LANE_GAP = 6, MOST_CALLS = 4096 };

/* In percent of the window. */
#define THINNEST_BAR 0.2
#define THINNEST_LABELLED_BAR 2.5

struct window {
    double from, to;
};

struct bar {
    const char *op, *name; /* ours, and the vendor's */
    double began, ended;   /* it ends at infinity if it was still in flight */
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
    enum vendor vendor;
};

/* Returns the field, within bounds that keep sums finite, or `otherwise` if it is not a number. */
static double lane_time(const json_t *object, const char *key, double otherwise) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? fmax(-1e13, fmin(1e13, json_number_value(value))) : otherwise;
}

/* Returns the time's position, from 0 to 100 percent of the window's width. */
static double lane_position(struct window window, double time) {
    return 100 * fmax(0, fmin(1, (time - window.from) / (window.to - window.from)));
}

static struct units_text lane_duration(double time) {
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
    return lane_position(lane->window, fmin(ended, lane->ended)) - lane_position(lane->window, began);
}

static void print_tooltip(const struct bar *bar, struct text *text) {
    markup_add(text, "<title>", bar->name, "");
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
               labelled ? "svg" : "rect", family, state, lane_position(lane->window, bar->began),
               lane->top + LANE_GAP / 2 + row * ROW_HEIGHT + 1, width, BAR_HEIGHT);
    print_tooltip(bar, &lane->bars);
    if (labelled)
        markup_add(&lane->bars, "<rect width=\"100%\" height=\"100%\"/><text x=\"3\" y=\"11\">", bar->name,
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
    const char *op = facts_text_or(call, "op", "?");
    struct bar bar = {op, title_name_stored_call(op, lane->vendor), lane_time(call, "began_us", 0),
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

/* Draws one worker's lane `top` pixels down, with a row of calls for each thread, and returns its height. */
static unsigned lane_print(const json_t *worker, struct window window, unsigned top, enum vendor vendor,
                           struct text *text) {
    const json_t *calls = json_object_get(worker, "calls");
    struct lane lane = {window, json_get_flag(worker, "failed"), lane_time(worker, "ended_us", INFINITY), top,
                        .vendor = vendor};
    size_t count = json_array_size(calls);
    for (size_t i = count > MOST_CALLS ? count - MOST_CALLS : 0; i < count; i++)
        add_call(&lane, json_array_get(calls, i));
    for (unsigned row = 0; row < lane.rows; row++)
        print_bar(&lane, row);
    unsigned height = (lane.rows ? lane.rows : 1) * ROW_HEIGHT + LANE_GAP;
    double began = lane_time(worker, "began_us", -INFINITY);
    text_print(text, "<g class=\"lane%s\">", lane.failed ? " failed" : "");
    text_print(text, "<rect class=\"life\" x=\"%.2f%%\" y=\"%u\" width=\"%.2f%%\" height=\"%u\"/>",
               lane_position(window, began), top + 1, fmax(0, width_of(&lane, began, INFINITY)), height - 2);
    print_name(worker, top, text);
    text_print(text, "%s</g>\n", text_string(&lane.bars));
    text_free(&lane.bars);
    return height;
}

static void lane_print_legend(struct text *text) {
    for (enum family family = FAMILY_STREAM; family < FAMILY_CONTROL; family++)
        text_print(text, "<span class=\"key %s\">%s</span> ", family_name(family), family_name(family));
    text_print(
        text,
        "<span class=\"key control\">other</span> <span class=\"key blamed\">in flight in the failed worker</span><br>"
        "A lane is shaded while its worker lived, and has a row for each thread. "
        "A * means that only a sample of its calls was kept. Point at a bar for its times.");
}

static int compare_descending(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a < b) - (a > b);
}

/* How far back a view must reach to hold the starts of the worker's last `count` calls. */
static double reach_of(const json_t *worker, size_t count) {
    ARRAY(double) starts = {0};
    JSON_EACH (call, json_object_get(worker, "calls"))
        *ARRAY_PUSH(starts) = lane_time(call, "began_us", 0);
    if (!starts.count)
        return -lane_time(worker, "began_us", 0);
    qsort(starts.items, starts.count, sizeof *starts.items, compare_descending);
    double reach = -starts.items[(count < starts.count ? count : starts.count) - 1];
    ARRAY_FREE(starts);
    return reach;
}

static double span_for(double reach) {
    return html_round_up(fmax(SHORTEST_SPAN, reach));
}

/* Fills in the spans, widest first, and returns how many there are. `chosen` is the one that suits the failing worker's
 * last calls. */
static size_t choose_spans(const json_t *workers, double spans[MOST_VIEWS], size_t *chosen) {
    const json_t *failed = json_array_get(workers, 0);
    double focus = span_for(reach_of(failed, CALLS_IN_FOCUS));
    double whole = focus;
    JSON_EACH (worker, workers)
        whole = fmax(whole, span_for(reach_of(worker, SIZE_MAX)));
    size_t count = 0;
    if (whole > focus)
        spans[count++] = whole;
    *chosen = count;
    spans[count++] = focus;
    if (focus / ZOOM >= SHORTEST_SPAN)
        spans[count++] = html_round_up(focus / ZOOM);
    return count;
}

static void print_axis(struct window window, struct text *text) {
    double tick = html_round_up(-window.from / 5);
    text_print(text, "<div class=\"axis\"><svg height=\"%d\">", AXIS_HEIGHT);
    for (int i = 1; - i * tick >= window.from; i++)
        text_print(text, "<text class=\"middle%s\" x=\"%.2f%%\" y=\"14\">%s</text>", i % 2 ? " minor" : "",
                   lane_position(window, -i * tick), lane_duration(-i * tick).text);
    text_print(text, "<text class=\"middle moment\" x=\"%.2f%%\" y=\"14\">incident</text></svg></div>",
               lane_position(window, 0));
}

static void print_upright(struct window window, double time, const char *class, struct text *text) {
    double x = lane_position(window, time);
    text_print(text, "<line class=\"%s\" x1=\"%.2f%%\" x2=\"%.2f%%\" y2=\"100%%\"/>", class, x, x);
}

static void print_view(const json_t *workers, double span, enum vendor vendor, struct text *text) {
    struct window window = {-span, span * AFTERMATH};
    struct text lanes = {0};
    unsigned height = 0;
    for (size_t i = 0; i < json_array_size(workers) && i < MOST_LANES; i++)
        height += lane_print(json_array_get(workers, i), window, height, vendor, &lanes);
    text_print(text, "<div class=\"view\" tabindex=\"0\">");
    print_axis(window, text);
    text_print(text, "<svg height=\"%u\" role=\"img\" aria-label=\"Each worker's calls\">", height);
    double tick = html_round_up(span / 5);
    for (int i = 1; i * tick <= span; i++)
        print_upright(window, -i * tick, "grid", text);
    text_print(text, "%s", text_string(&lanes));
    print_upright(window, 0, "moment", text);
    text_print(text, "</svg></div>\n");
    text_free(&lanes);
}

void html_print_timeline(const json_t *timeline, size_t number, enum vendor vendor, struct text *text) {
    const json_t *workers = json_object_get(timeline, "workers");
    double spans[MOST_VIEWS];
    size_t chosen;
    size_t count = choose_spans(workers, spans, &chosen);
    text_print(text, "<figure class=\"timeline\">");
    for (size_t i = 0; i < count; i++) {
        text_print(text, "<input type=\"radio\" name=\"t%zu\" id=\"t%zu-%zu\"%s>", number, number, i,
                   i == chosen ? " checked" : "");
        text_print(text, "<label for=\"t%zu-%zu\">Last %s</label>", number, i, lane_duration(spans[i]).text);
        print_view(workers, spans[i], vendor, text);
    }
    text_print(text, "<figcaption>");
    lane_print_legend(text);
    if (json_array_size(workers) > MOST_LANES)
        text_print(text, " Only %d of %zu workers are drawn.", MOST_LANES, json_array_size(workers));
    text_print(text, "</figcaption></figure>\n");
}
