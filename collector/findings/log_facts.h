/* What a worker's own output says went wrong. Lines are searched, not anchored: a message can start in mid-line. */
#pragma once

#include "collector/logs/log.h"

enum { LOG_INJECTION_KINDS = 5, LOG_DISTINCT = 8 };

/* It starts as all zeros, apart from `is_foreign`, and must not move in memory after the first line. Of each kind of
 * message, the first is kept. */
struct log_facts {
    bool gpu_failed;
    struct log_incident failure;
    bool has_reset; /* any of the GPU's failures shows a reset, and not only the first */

    /* Set for a user's command. Its sanitizers aren't ours, and it may print a status without having failed. */
    bool is_foreign;
    bool has_other;
    struct log_incident other; /* the last incident that isn't `failure` */
    bool has_sanitizer_report;
    struct log_incident sanitizer_report; /* the first */
    size_t distinct_count;
    struct log_incident distinct[LOG_DISTINCT]; /* no two are alike; when it is full, the last is replaced */

    struct log_injection {
        char kind[16], point[24];
    } injections[LOG_INJECTION_KINDS]; /* one for each kind of injection; empty ones follow */
    char harness_error[400];

    struct log_reader *reader; /* until log_facts_finish */
    bool is_settled;           /* no more log events will join `failure` */
};

void log_read_line(struct log_facts *facts, const char *line);
/* Call it after the last line. */
void log_facts_finish(struct log_facts *facts);
/* Whether it is a report of a sanitizer, and not of a mere signal. */
bool log_is_of_sanitizer(const struct log_incident *incident);
/* Whether they have the same signature, call and test. */
bool log_is_alike(const struct log_incident *one, const struct log_incident *other);
/* Returns the point at which that kind of failure was injected, or null. */
const char *log_injected_at(const struct log_facts *facts, const char *kind);
