/* One worker of timeline.json as SVG: its life, and a row of calls for each of its threads.
 * Times are microseconds from the incident. */
#pragma once

#include "collector/report/facts.h"

struct window {
    double from, to;
};

/* Draws the lane `top` pixels down, and returns its height. */
unsigned lane_print(const json_t *worker, struct window window, unsigned top, struct text *text);
void lane_print_legend(struct text *text);

/* The field, within bounds that keep sums finite; or `otherwise` if it is no number. */
double lane_time(const json_t *object, const char *key, double otherwise);
/* From 0 to 100 percent of the window's width. */
double lane_place(struct window window, double time);
/* "-2.5 ms" */
struct units_text lane_duration(double time);
