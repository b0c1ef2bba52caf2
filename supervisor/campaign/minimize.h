/* `hipshake minimize`: the minimiser, with real trials. */
#pragma once

#include "supervisor/campaign/campaign.h"

/* Everything is borrowed. */
struct minimize_request {
    const struct campaign_options *options; /* `time` is the budget */
    const char *input, *output;             /* the files' names */
    const struct text *text;
    const struct program *program;
    const char *finding;      /* an id; or null for the commonest */
    const json_t *logged;     /* that finding, if it is from a log's trace or a command; or null */
    unsigned jobs;            /* how many trials may run at once */
    uint64_t most_clean_runs; /* before it gives up on a program that doesn't fail; or 0 to leave that to the time */
};

/* If it wrote the output it adds the result to `report`, as text or JSON, whatever the status. */
enum exit_status minimize_run(const struct minimize_request *request, bool json, struct text *report,
                              struct error *error);
