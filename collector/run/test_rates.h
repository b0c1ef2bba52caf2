/* How often each test of a user's command passed, failed and was skipped: the summary's `tests`. Pure. */
#pragma once

#include "collector/findings/incident.h"

#include <jansson.h>

/* All zeros is an empty one. It owns its memory until test_rates_free. */
struct test_rates {
    json_t *by_name;
    uint64_t silent_starts; /* those that ran to their end, and named no test that passed */
    bool is_full;
};

/* Counts a start of the command. At most `most` tests are listed. */
void test_rates_add_start(struct test_rates *rates, const struct evidence *evidence, const struct incident *incident,
                          size_t most);
/* Notes that the finding of that id has struck the test. Call it after test_rates_add_start. */
void test_rates_add_finding(struct test_rates *rates, const char *test, const char *id);
/* Adds the counts in a summary of a run of the same command. */
void test_rates_add_summary(struct test_rates *rates, const json_t *summary);
/* Adds those of another command, which can't have run these tests without naming them. It frees `other`. */
void test_rates_take(struct test_rates *rates, struct test_rates *other);
void test_rates_set_in_summary(const struct test_rates *rates, json_t *summary);
void test_rates_free(struct test_rates *rates);
