#include "tests/runtime/tested_runtime.h"

#include "lib/base/restart.h"
#include "lib/ipc/root_audit.h"
#include "lib/locate/root_links.h"
#include "stress/runtime/soft.h"

#include <sys/wait.h>
#include <unistd.h>

struct tested_runtime tested_runtime;

static bool enter_root(const char *library, struct error *error) {
    struct root_links root;
    char resolved[PATH_MAX];
    if (getenv(ROOT_LIBRARIES_VARIABLE) || !realpath(library, resolved))
        return true;
    if (!root_links_make(resolved, TEST_HELPERS_DIR, &root, error))
        return false;
    root_links_export(&root, NULL);
    return !*root.folder || restart_program(error);
}

struct tested_runtime tested_runtime_on_softgpu(const char *version) {
    struct error error;
    const struct release *release = releases;
    while (release < releases + COUNT_OF(releases) && strcmp(release->version, version) != 0)
        release++;
    if (release == releases + COUNT_OF(releases))
        error_format(&error, "tests/releases.h has no release %s", version);
    else if (soft_preload(TEST_HELPERS_DIR, &error) && enter_root(release_library(release), &error))
        return (struct tested_runtime){release, {BACKEND_SOFT, release_library(release), TEST_HELPERS_DIR}};
    fprintf(stderr, "%s\n", error.message);
    exit(EXIT_FAILURE);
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
    fprintf(stderr, "FAILED on %s: %s (wait status %#x)\n", tested_runtime.options.library, test->name, status);
    return false;
}

int tested_runtime_run(struct tested_runtime tested, const struct CMUnitTest *tests, size_t count) {
    tested_runtime = tested;
    int failures = 0;
    for (size_t i = 0; i < count; i++)
        failures += !passes_in_a_child(&tests[i]);
    return failures;
}

struct runtime *tested_runtime_open(void) {
    struct error error;
    struct runtime *runtime = runtime_open(&tested_runtime.options, &error);
    if (!runtime) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
    return runtime;
}
