/* The report of `hipshake coverage`: its JSON (docs/reference/formats.md), its floors, and its other forms. */
#pragma once

#include "collector/coverage/united.h"
#include "collector/report/report.h"

enum figure { FIGURE_FUNCTIONS, FIGURE_OPERATIONS, FIGURE_RULES, FIGURE_BLOCKS, FIGURE_ROCR_BLOCKS, FIGURES };

/* The key names the figure in the JSON and in --floor. */
extern const struct figure_row { const char *key, *title; } figure_rows[FIGURES];

/* For each figure, the least that must be reached, or 0. */
struct floors {
    uint64_t least[FIGURES];
};

/* Adds those of "blocks=13000,functions=250". */
bool floors_parse(const char *text, struct floors *floors, struct error *error);

/* From the best to the worst. */
enum floors_verdict { FLOORS_MET, FLOORS_MISSED, FLOORS_UNMEASURED };

/* Returns a new reference. It needs at least one run. */
json_t *result_make(struct united *united, const struct floors *floors);
/* Unless they are met, it adds a sentence for each floor that isn't. */
enum floors_verdict result_judge(const json_t *result, struct text *why);
/* "120 of 525 (22.9%)" */
void result_print_figure(const json_t *figure, struct text *text);
/* The format is text, JSON or HTML. */
void result_print(const json_t *result, enum report_format format, struct text *text);

/* These two take JSON from clean_copy. */
void result_print_text(const json_t *result, struct text *text);
void result_print_html(const json_t *result, struct text *text);

/* lcov.c: adds a record for each source file of the library. False if it has no line tables. */
bool lcov_print(struct symbols *symbols, const struct coverage_blocks *blocks, struct text *text);
