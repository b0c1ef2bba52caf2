/* A finding's rate over the run. */
#include "collector/json.h"
#include "collector/report/html.h"
#include "lib/base/clock.h"

#include <math.h>

enum { MOST_STEPS = 64, PLOT_HEIGHT = 100, AXIS_HEIGHT = 36, SPARK_HEIGHT = 16 };

/* A bar spans as many of the run's steps as it needs to hold FEWEST_TRIALS, since the share of one or two trials is
 * either nothing or everything. */
enum { FEWEST_TRIALS = 10, FEWEST_BARS = 3 };

struct chart_bar {
    size_t first, steps;
    double hits, trials, percent;
};

struct series {
    size_t steps, bar_count;
    double step_seconds;
    struct chart_bar bars[MOST_STEPS];
    double top; /* of the vertical axis, in percent */
};

double html_round_up(double value) {
    double power = pow(10, floor(log10(value)));
    double leading = value / power;
    return power * (leading <= 1 ? 1 : leading <= 2 ? 2 : leading <= 5 ? 5 : 10);
}

static double count_at(const json_t *counts, size_t index) {
    return fmax(0, (double)json_integer_value(json_array_get(counts, index)));
}

/* The last bar takes in the steps after it, if those have too few trials for another. */
static void gather_bars(const json_t *hits, const json_t *trials, struct series *series) {
    double left = 0;
    for (size_t i = 0; i < series->steps; i++)
        left += count_at(trials, i);
    struct chart_bar *bar = NULL;
    for (size_t i = 0; i < series->steps; i++) {
        if (!bar || (bar->trials >= FEWEST_TRIALS && left >= FEWEST_TRIALS)) {
            bar = &series->bars[series->bar_count++];
            bar->first = i;
        }
        bar->steps++;
        bar->hits += count_at(hits, i);
        bar->trials += count_at(trials, i);
        bar->percent = 100 * bar->hits / fmax(1, fmax(bar->hits, bar->trials));
        left -= count_at(trials, i);
    }
}

static bool read_series(const json_t *summary, const json_t *finding, struct series *series) {
    const json_t *run = json_object_get(summary, "over_time");
    const json_t *trials = json_object_get(run, "trials");
    double highest = 0;
    *series = (struct series){.steps = json_array_size(trials) < MOST_STEPS ? json_array_size(trials) : MOST_STEPS,
                              .step_seconds = (double)json_get_seconds(run, "step_seconds") / SECOND};
    gather_bars(json_object_get(finding, "over_time"), trials, series);
    for (size_t i = 0; i < series->bar_count; i++)
        highest = fmax(highest, series->bars[i].percent);
    series->top = highest > 0 ? html_round_up(highest) : 0;
    return highest > 0 && series->step_seconds > 0 && series->bar_count >= FEWEST_BARS;
}

void html_print_sparkline(const json_t *summary, const json_t *finding, struct text *text) {
    struct series series;
    if (!read_series(summary, finding, &series))
        return;
    text_print(
        text,
        "<svg class=\"spark\" viewBox=\"0 0 %zu %d\" preserveAspectRatio=\"none\" aria-hidden=\"true\"><path d=\"",
        series.steps, SPARK_HEIGHT);
    for (const struct chart_bar *bar = series.bars; bar < series.bars + series.bar_count; bar++)
        if (bar->hits > 0)
            text_print(text, "M%zu %dv-%.0fh%zuV%d", bar->first, SPARK_HEIGHT,
                       ceil(SPARK_HEIGHT * bar->percent / series.top), bar->steps, SPARK_HEIGHT);
    text_print(text, "\"/></svg>");
}

static double height_of(const struct series *series, double percent) {
    return PLOT_HEIGHT * fmax(0, fmin(1, percent / series->top));
}

static void print_rate_axis(const struct series *series, struct text *text) {
    for (int half = 0; half <= 2; half++) {
        int y = PLOT_HEIGHT - half * PLOT_HEIGHT / 2;
        text_print(text, "<line class=\"grid\" x2=\"100%%\" y1=\"%d\" y2=\"%d\"/>", y, y);
        text_print(text, "<text class=\"end\" x=\"-6\" y=\"%d\">%g%%</text>", y + 4, series->top * half / 2);
    }
}

struct time_unit {
    double seconds;
    const char *name;
};

static struct time_unit unit_for(double seconds) {
    static const struct time_unit units[] = {{3600, "hours"}, {60, "minutes"}, {1, "seconds"}};
    size_t i = 0;
    while (i + 1 < COUNT_OF(units) && seconds < 3 * units[i].seconds)
        i++;
    return units[i];
}

void html_print_time_axis(double seconds, struct text *text) {
    struct time_unit unit = unit_for(seconds);
    double length = seconds / unit.seconds;
    double tick = html_round_up(length / 7);
    for (int i = 0; i * tick <= length; i++) {
        double x = 100 * i * tick / length;
        text_print(text, "<line class=\"grid\" x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"%d\" y2=\"%d\"/>", x, x, PLOT_HEIGHT,
                   PLOT_HEIGHT + 4);
        text_print(text, "<text class=\"middle\" x=\"%.2f%%\" y=\"%d\">%g</text>", x, PLOT_HEIGHT + 16, i * tick);
    }
    text_print(text, "<text class=\"middle\" x=\"50%%\" y=\"%d\">%s into the run</text>", PLOT_HEIGHT + 32, unit.name);
}

static void print_interval(const struct series *series, const json_t *rate, struct text *text) {
    double low = height_of(series, 100 * json_get_real(rate, "low"));
    double high = height_of(series, 100 * json_get_real(rate, "high"));
    if (high > low)
        text_print(text, "<rect class=\"interval\" y=\"%.1f\" width=\"100%%\" height=\"%.1f\"/>", PLOT_HEIGHT - high,
                   high - low);
}

static void print_bars(const struct series *series, struct text *text) {
    double width = 100 / (double)series->steps;
    for (const struct chart_bar *bar = series->bars; bar < series->bars + series->bar_count; bar++) {
        if (bar->hits <= 0)
            continue;
        double height = fmax(1, height_of(series, bar->percent));
        text_print(text, "<rect class=\"bar\" x=\"%.2f%%\" y=\"%.1f\" width=\"%.2f%%\" height=\"%.1f\">",
                   width * ((double)bar->first + 0.1), PLOT_HEIGHT - height, width * ((double)bar->steps - 0.2),
                   height);
        text_print(text, "<title>%.0f of %.0f, from %gs</title></rect>", bar->hits, bar->trials,
                   series->step_seconds * (double)bar->first);
    }
}

void html_print_rate_chart(const json_t *summary, const json_t *finding, struct text *text) {
    struct series series;
    if (!read_series(summary, finding, &series))
        return;
    text_print(text, "<h4>Rate over time</h4><figure class=\"chart\">");
    text_print(text, "<svg height=\"%d\" role=\"img\" aria-label=\"Rate over time\">", PLOT_HEIGHT + AXIS_HEIGHT);
    print_interval(&series, json_object_get(finding, "rate"), text);
    print_rate_axis(&series, text);
    html_print_time_axis(series.step_seconds * (double)series.steps, text);
    print_bars(&series, text);
    text_print(text,
               "</svg><figcaption>Each bar is the share of trials with a hit, over a time in which at least %d began. "
               "The band is the 95%% interval of the overall rate.</figcaption></figure>\n",
               FEWEST_TRIALS);
}
