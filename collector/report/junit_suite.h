/* Writes one suite of JUnit XML. Every string must be clean (clean.h), and is escaped here. */
#pragma once

#include "collector/report/facts.h"

/* Set `summary`, which is borrowed, and leave the rest zero. The suite takes its `command`, `started` and `seconds`. */
struct junit {
    const json_t *summary;
    struct text cases;
    size_t total, counts[VERDICTS];
    json_t *names; /* how often each has been used */
};

struct test_case {
    const char *class, *name;
    enum verdict verdict;
    const char *type, *message, *body;
    double seconds;
    bool keeps_message; /* as its output, if it passes */
};

void junit_add_case(struct junit *suite, struct test_case test);
double junit_seconds(const json_t *summary);
/* Adds the document to `text`, and frees the suite. */
void junit_finish(struct junit *suite, const struct facts *properties, const char *output, struct text *text);
