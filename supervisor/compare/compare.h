/* `hipshake compare`: trials of several arms in turn, until it is sure how they differ; or of one, for a bisection. */
#pragma once

#include "supervisor/campaign/trial_status.h"
#include "supervisor/compare/arms.h"

/* `git bisect run` skips a build on the first, and stops on the second. It would take 2 or 3 for a bad build. */
enum { EXIT_BISECT_SKIP = 125, EXIT_BISECT_ABORT = 128 };

/* Everything is borrowed. */
struct compare_request {
    const struct campaign_options *options;
    const char *vary;     /* or null, and then: */
    double bisect_rate;   /* at which a bad build fails */
    bool has_workers;     /* --workers was given */
    uint64_t most_trials; /* for each arm; or 0 */

    const char *input;       /* the program's name */
    const struct text *text; /* null for generated programs, or the user's command */
    const char *finding;     /* the id to count; or null for any that isn't known */
    const json_t *fields;    /* of its signature, or null */
    const json_t *logged;    /* the finding, which may be from a log; or null */
};

/* Adds the result to `report`, as text or JSON, if any trial was started. */
int compare_run(const struct compare_request *request, bool json, struct text *report, struct error *error);

/* The rest is for compare_report.c. */
struct comparison {
    const struct compare_request *request;
    struct arms arms;
    struct folder folder;
    struct status status;
    struct arm *running;
    struct trial_result last;
    struct generator_request generated;
    uint64_t rounds, neighbours_started;
    enum sequential_answer bisection;
    const char *stopped; /* why it ended before it was sure, or null */
    /* An id with a site names a finding in one build only. */
    bool saw_other_site, saw_id_without_site;
};

/* Whether the finding may have to be recognised in another build of the runtime than the one that gave its id. */
bool compare_builds_differ(const struct comparison *comparison);
/* "worse", "good", "baseline" ... */
const char *compare_verdict(const struct comparison *comparison, const struct arm *arm);
json_t *compare_json(const struct comparison *comparison);
void compare_print_text(const struct comparison *comparison, struct text *text);
