#include "stress/preload/current_test.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define VARIABLE "PYTEST_CURRENT_TEST"

static struct launch *watched;

void current_test_watch(struct launch *launch) {
    watched = launch;
}

/* The value is the test's name and its stage, as in "a.py::test_b (call)". */
static void note_test(const char *value) {
    int32_t owner = 0;
    if (!atomic_compare_exchange_strong(&watched->test_pid, &owner, getpid()) && owner != getpid()) {
        watched->has_parallel_tests = true;
        return;
    }
    size_t length = (size_t)((strrchr(value, ' ') ?: strchr(value, '\0')) - value);
    length = length < sizeof watched->test ? length : sizeof watched->test - 1;
    memcpy(watched->test, value, length);
    watched->test[length] = '\0';
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
int setenv(const char *name, const char *value, int replaces) {
    static __typeof__(&setenv) _Atomic next;
    if (!next)
        next = (__typeof__(&setenv))dlsym(RTLD_NEXT, "setenv");
    int result = next(name, value, replaces);
    if (!result && watched && strcmp(name, VARIABLE) == 0)
        note_test(value);
    return result;
}

int unsetenv(const char *name) {
    static __typeof__(&unsetenv) _Atomic next;
    if (!next)
        next = (__typeof__(&unsetenv))dlsym(RTLD_NEXT, "unsetenv");
    int result = next(name);
    if (!result && watched && strcmp(name, VARIABLE) == 0)
        atomic_compare_exchange_strong(&watched->test_pid, &(int32_t){getpid()}, 0);
    return result;
}
