/* The runtime under test. A process can open only one, so each test runs in a child of its own. */
#pragma once

#include "stress/runtime/runtime.h"
#include "tests/releases.h"
#include "tests/test.h"

struct tested_runtime {
    const struct release *release; /* null on CUDA */
    struct runtime_options options;
};

extern struct tested_runtime tested_runtime;

/* It may start the program again, so call it first. */
struct tested_runtime tested_runtime_on_softgpu(const char *version);
/* Returns how many of the tests failed. */
int tested_runtime_run(struct tested_runtime tested, const struct CMUnitTest *tests, size_t count);
/* Fails the test if it can't. */
struct runtime *tested_runtime_open(void);
