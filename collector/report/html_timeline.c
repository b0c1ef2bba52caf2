/* Every worker's calls around an incident. Calls last from microseconds to seconds, so no one scale shows them all:
 * there are up to three views, which radio buttons switch between. All times here are microseconds from the incident.
 */
#include "collector/json.h"
#include "collector/report/html.h"
#include "collector/report/html_lane.h"

#include <math.h>

enum { MOST_LANES = 128, MOST_VIEWS = 3, CALLS_IN_FOCUS = 12, ZOOM = 20, AXIS_HEIGHT = 20 };

#define SHORTEST_SPAN 20.0
/* The share of a view's span that is added after the incident. */
#define AFTERMATH 0.1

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

/* Widest first. Returns how many there are; `chosen` is the one that suits the failing worker's last calls. */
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
                   lane_place(window, -i * tick), lane_duration(-i * tick).text);
    text_print(text, "<text class=\"middle moment\" x=\"%.2f%%\" y=\"14\">incident</text></svg></div>",
               lane_place(window, 0));
}

static void print_upright(struct window window, double time, const char *class, struct text *text) {
    double x = lane_place(window, time);
    text_print(text, "<line class=\"%s\" x1=\"%.2f%%\" x2=\"%.2f%%\" y2=\"100%%\"/>", class, x, x);
}

static void print_view(const json_t *workers, double span, struct text *text) {
    struct window window = {-span, span * AFTERMATH};
    struct text lanes = {0};
    unsigned height = 0;
    for (size_t i = 0; i < json_array_size(workers) && i < MOST_LANES; i++)
        height += lane_print(json_array_get(workers, i), window, height, &lanes);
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

void html_print_timeline(const json_t *timeline, size_t number, struct text *text) {
    const json_t *workers = json_object_get(timeline, "workers");
    double spans[MOST_VIEWS];
    size_t chosen;
    size_t count = choose_spans(workers, spans, &chosen);
    text_print(text, "<figure class=\"timeline\">");
    for (size_t i = 0; i < count; i++) {
        text_print(text, "<input type=\"radio\" name=\"t%zu\" id=\"t%zu-%zu\"%s>", number, number, i,
                   i == chosen ? " checked" : "");
        text_print(text, "<label for=\"t%zu-%zu\">Last %s</label>", number, i, lane_duration(spans[i]).text);
        print_view(workers, spans[i], text);
    }
    text_print(text, "<figcaption>");
    lane_print_legend(text);
    if (json_array_size(workers) > MOST_LANES)
        text_print(text, " Only %d of %zu workers are drawn.", MOST_LANES, json_array_size(workers));
    text_print(text, "</figcaption></figure>\n");
}
