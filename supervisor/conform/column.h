/* Runs the cases on one runtime, each in fresh processes: one column of the table. */
#pragma once

#include "supervisor/campaign/campaign.h"
#include "supervisor/conform/case.h"

/* The table as JSON (docs/reference/formats.md), with a row for each case and no column yet. */
json_t *column_new_table(const struct cases *cases, const struct campaign_options *options);
/* Adds the column of options->runtime. `scratch` is a folder for the workers. False if the runtime can't be tested at
 * all. It sets the table's `stopped` if nothing more should run, and may then have added no column. */
bool column_add(json_t *table, const struct cases *cases, const struct campaign_options *options, const char *scratch,
                struct error *error);

/* The rest is for a command that chooses the runtime for each run. All of them share one set of safety stops. */

/* What one process of a case did. */
struct case_worker {
    unsigned process, threads;
    uint64_t calls;
    bool has_ended_well; /* it came to its end, or to its own `kill` */
    bool has_skipped;    /* it left out a call that another runtime may make */
    bool after_program;  /* its failure came in the clean-up or the exit */
    json_t *failure;     /* in the form of a result in the table; or null */
};

/* All zeros is an empty one. It owns all that it points to. */
struct case_result {
    json_t *cell; /* the result as the table has it */
    ARRAY(struct case_worker) workers;
};

/* It borrows `options` and `scratch`, and ignores options->runtime. Null if it fails. */
struct column *column_open(const struct campaign_options *options, const char *scratch, struct error *error);
/* Probes a runtime, and sets `config` to what it can do. Returns a new reference to its description, or null. */
json_t *column_probe(struct column *column, const char *runtime, struct worker_config *config, struct error *error);
/* Fills an empty `result`. False if the case can't be started, for a reason other than a safety stop. */
bool column_run(struct column *column, const char *runtime, const struct conform_case *item, struct case_result *result,
                struct error *error);
/* As safety_check. */
const char *column_stopped(struct column *column);
/* Sets `stopped` in the report, if there is one, after a last look at the kernel's log. */
void column_close(struct column *column, json_t *report);
void case_result_free(struct case_result *result);
