/* The parts of the HTML page. Each takes JSON from clean_copy, borrows it, and adds to the caller's text.
 * The page's policy forbids scripts and style attributes, so a drawing is SVG with classes. Its horizontal positions
 * are percentages, so that it fills any window while its letters keep their size. */
#pragma once

#include "collector/report/facts.h"
#include "lib/program/operation.h"

/* Made from page.css by the build. The hash is its SHA-256 in base64. */
extern const char html_style[], html_style_hash[];

/* Prints all that comes before the body. */
void html_print_head(const char *title, struct text *text);
/* Prints the facts as a list of terms, and frees them. */
void html_take_rows(struct facts *rows, struct text *text);
void html_print_findings(const json_t *summary, struct text *text);

/* Each adds nothing if the finding has no rate over time, or the run has too few trials to show one. */
void html_print_rate_chart(const json_t *summary, const json_t *finding, struct text *text);
void html_print_sparkline(const json_t *summary, const json_t *finding, struct text *text);
/* Prints the ticks and the label below a plot that is 100 high, for a run of that length. */
void html_print_time_axis(double seconds, struct text *text);
/* `number` is different for each timeline of the page. */
void html_print_timeline(const json_t *timeline, size_t number, enum vendor vendor, struct text *text);
/* Adds the text of a backtrace.txt, without the frames of hipshake's own at the top of the thread that failed. */
void html_trim_backtrace(const char *backtrace, struct text *trimmed);

/* The smallest of 1, 2 or 5 times a power of ten that is at least the value, which is above zero. */
double html_round_up(double value);
