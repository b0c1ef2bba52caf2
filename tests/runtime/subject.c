#include "tests/runtime/subject.h"

#include "runtime/soft.h"

#include <sys/wait.h>
#include <unistd.h>

struct subject subject;

struct subject subject_on_softgpu(const struct release *release) {
    struct error error;
    if (!soft_preload(TEST_HELPERS_DIR, &error)) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
    return (struct subject){release, {BACKEND_SOFT, release_library(release), TEST_HELPERS_DIR}};
}

static bool passes_in_a_child(const struct CMUnitTest *test) {
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        const struct CMUnitTest alone[] = {*test};
        exit(cmocka_run_group_tests(alone, NULL, NULL));
    }
    int status = -1;
    if (child > 0 && waitpid(child, &status, 0) == child && status == 0)
        return true;
    fprintf(stderr, "FAILED on %s: %s (wait status %#x)\n", subject.options.library, test->name, status);
    return false;
}

int subject_run(struct subject tested, const struct CMUnitTest *tests, size_t count) {
    subject = tested;
    int failures = 0;
    for (size_t i = 0; i < count; i++)
        failures += !passes_in_a_child(&tests[i]);
    return failures;
}

struct runtime *subject_open(void) {
    struct error error;
    struct runtime *runtime = runtime_open(&subject.options, &error);
    if (!runtime) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
    return runtime;
}
