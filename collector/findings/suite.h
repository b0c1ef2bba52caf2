/* What a command's output says of its tests, if it runs a test suite (docs/reference/test-suites.md). Pure. */
#pragma once

#include "collector/findings/backtrace.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"

#include <jansson.h>

enum { SUITE_LONGEST_NAME = 256 };

/* If a test runs several times in one start, the last of these that it reached counts. */
enum suite_result { SUITE_UNKNOWN, SUITE_SKIPPED, SUITE_PASSED, SUITE_FAILED };

struct suite_check {
    char place[128]; /* "pool.cc:31"; empty for a failure that has no place, such as an exception in GoogleTest */
    char message[300];
    bool follows_gpu_failure;
};

struct suite_test {
    char name[SUITE_LONGEST_NAME]; /* empty for what fails outside any test */
    enum suite_result result;
    bool is_running;
    uint64_t order;       /* in which the tests ended */
    unsigned last_crash;  /* the number of the last crash that came while it ran, from 1; or 0 */
    char crash_site[128]; /* of that crash, or empty */
    bool ran_at_gpu_failure;
    bool follows_gpu_failure; /* it was reported as failed only after the GPU had failed */
    unsigned ctest_number;    /* if ctest ran it, as a process of its own; or 0 */
    char ending[16];          /* "SIGSEGV", "timeout" or "not-run", if it didn't just fail */
    ARRAY(struct suite_check) checks;
    struct text output; /* if ctest or pytest repeats it for a failure */
};

/* All zeros is an empty one. It owns its memory until suite_free. */
struct suite {
    ARRAY(struct suite_test) tests;
    unsigned crashes;
    bool has_gpu_failure;
    bool some_ran, says_none_ran; /* from the frameworks' totals */
    unsigned skip_statuses;       /* a bit for each status with which those frameworks say that no test ran */
    bool stopped_early;           /* the framework left tests out after a failure */

    /* The rest is the reader's. A position is an index of `tests` plus 1, or 0 for none. */
    json_t *positions; /* by name */
    uint64_t endings;
    size_t current, quoted, quoted_bytes;
    enum suite_part { SUITE_PART_NONE, CATCH_NAME, CATCH_SECTIONS, PYTEST_FAILURES, PYTEST_CAPTURED } part;
    bool is_ctest, is_catch, is_in_pytest_summary;
    size_t before_catch; /* how many tests there were at its banner */
    char heading[SUITE_LONGEST_NAME];
    struct suite_test unnamed;         /* checks whose test is yet to be named */
    ARRAY(struct suite_test) sections; /* pytest's accounts of failures, each named by its heading */
    struct suite_check *open_check;    /* the one whose message goes on, or null */
};

void suite_read_line(struct suite *suite, const char *line);
/* Call it after the last line. */
void suite_finish(struct suite *suite);
void suite_free(struct suite *suite);

/* These two note which tests are running now. Only the first GPU failure counts. */
void suite_note_crash(struct suite *suite, const struct frame *culprit);
void suite_note_gpu_failure(struct suite *suite);
/* Notes a running test that the output doesn't name. An empty name is ignored. */
void suite_note_running(struct suite *suite, const char *name);

/* Whether the command skipped every test, or had none, given that it exited with this status. */
bool suite_tested_nothing(const struct suite *suite, int status);
/* Whether ctest ran the tests. It takes null too. */
bool suite_is_of_ctest(const struct suite *suite);
