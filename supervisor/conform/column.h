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
