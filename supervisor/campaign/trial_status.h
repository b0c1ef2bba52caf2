/* What minimize and compare say: a line of progress, and rates in words. */
#pragma once

#include "repro/search/sequential.h"
#include "supervisor/campaign/campaign.h"

struct status {
    struct progress progress;
    uint64_t began, planned;
    void (*describe)(const void *context, struct text *line); /* adds what follows the time */
    const void *context;
};

void status_init(struct status *status, uint64_t planned, void (*describe)(const void *, struct text *),
                 const void *context);
uint64_t status_elapsed(const struct status *status);
/* Shows the line, if that is due. */
void status_tick(struct status *status);
/* A line that stays. */
void status_say(struct status *status, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* "Minimising soft: HIP 6.3.42134 on ..." */
void status_say_runtime(struct status *status, const char *verb, const struct campaign *campaign);

struct units_text status_percent(double share);
/* "12 of 300 runs (4%; 95% interval: 2.08% to 6.88%)" */
void status_print_rate(struct tally tally, const char *unit, struct text *text);
/* "1 thread", "2 processes" */
void status_print_count(uint64_t count, const char *noun, struct text *text);
