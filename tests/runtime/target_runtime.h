/* The runtime under test. A process can open only one, so each test runs in a child of its own. */
#pragma once

#include "stress/runtime/runtime.h"
#include "tests/releases.h"
#include "tests/test.h"

struct target_runtime {
    const struct release *release; /* null on CUDA */
    struct runtime_options options;
};

extern struct target_runtime target_runtime;

/* It may start the program again, so call it first. */
struct target_runtime target_runtime_on_softgpu(const char *version);
/* Returns how many of the tests failed. */
int target_runtime_run(struct target_runtime tested, const struct CMUnitTest *tests, size_t count);
/* Fails the test if it can't. */
struct runtime *target_runtime_open(void);
