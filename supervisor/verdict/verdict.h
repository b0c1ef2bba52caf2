/* `hipshake verdict`: runs the same programs on two runtimes, and reruns those on which they differ. */
#pragma once

#include "supervisor/verdict/change.h"

/* Everything is borrowed. */
struct verdict_request {
    const struct campaign_options *options;
    const char *runtimes[SIDES];
    const struct cases *cases; /* the fixed ones, and those of the corpus */
    bool soaks;
    const char *folder; /* for the programs that fail only on NEW */
};

/* Returns a new reference to the verdict (docs/reference/formats.md), or null if a runtime can't be tested at all. */
json_t *verdict_run(const struct verdict_request *request, struct error *error);
