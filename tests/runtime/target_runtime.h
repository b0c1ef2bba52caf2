/* The runtime under test. A process can open only one, so each test runs in a child of its own. */
#pragma once

#include "stress/runtime/runtime.h"
#include "tests/releases.h"
#include "tests/test.h"

struct subject {
    const struct release *release; /* null on CUDA */
    struct runtime_options options;
};

extern struct subject subject;

/* It may start the program again, so call it first. */
struct subject subject_on_softgpu(const char *version);
/* Returns how many of the tests failed. */
int subject_run(struct subject tested, const struct CMUnitTest *tests, size_t count);
/* Fails the test if it can't. */
struct runtime *subject_open(void);
