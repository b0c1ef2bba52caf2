/* An ordinary HIP program that knows nothing of hipshake. It is built twice: linked against HIP, and opening it. */
#include <assert.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef GUEST_IS_LINKED
int hipStreamCreate(void **stream);
int hipStreamDestroy(void *stream);
int hipMalloc(void **address, size_t size);
int hipMemset(void *address, int value, size_t size);
int hipMemcpy(void *to, const void *from, size_t size, int kind);
int hipStreamWriteValue32(void *stream, void *address, uint32_t value, unsigned flags);
int hipStreamSynchronize(void *stream);
int hipEventRecord(void *event, void *stream);
#define HIP(name) name
#else
#define HIP(name) ((any_call *)dlsym(dlopen("libamdhip64.so.6", RTLD_NOW), #name))
typedef int any_call(void *, ...);
#endif

enum { SIZE = 4096, TO_HOST = 2 };

static int work(void) {
    static char bytes[SIZE];
    void *stream, *address;
    return HIP(hipStreamCreate)(&stream) || HIP(hipMalloc)(&address, (size_t)SIZE) ||
           HIP(hipMemset)(address, 7, (size_t)SIZE) || HIP(hipMemcpy)(bytes, address, (size_t)SIZE, TO_HOST) ||
           HIP(hipStreamDestroy)(stream) || bytes[SIZE - 1] != 7;
}

static int crash_in_hip(void) {
    return HIP(hipEventRecord)((void *)8, NULL);
}

static int crash_after_much_work(void) {
    for (int i = 0; i < 100; i++)
        work();
    return crash_in_hip();
}

__attribute__((noinline, no_sanitize("address", "undefined"))) static int crash_in_guest(void) {
    int *volatile nowhere = (int *)16;
    return *nowhere;
}

static int fail_an_assertion(void) {
    assert(getpid() < 0);
    return 0;
}

static int pass_a_death_test(void) {
    int status = 0;
    if (fork() == 0)
        abort();
    wait(&status);
    puts("HIP error: an illegal memory access was encountered, as this test expects");
    return !WIFSIGNALED(status);
}

static int work_in_children(void) {
    int status, failures = 0;
    for (int i = 0; i < 2; i++)
        if (fork() == 0)
            _exit(work());
    while (wait(&status) > 0)
        failures += status != 0;
    return failures;
}

static int crash_as_pytest_would(void) {
    setenv("PYTEST_CURRENT_TEST", "a.py::test_a (call)", 1);
    unsetenv("PYTEST_CURRENT_TEST");
    setenv("PYTEST_CURRENT_TEST", "a.py::test_b[x y] (call)", 1);
    return crash_in_guest();
}

/* It has the symbol of Catch::Session::run, and names its test only on SIGTERM. */
int hang_as_catch_would(void) __asm__("_ZN5Catch7Session3runEv");
__attribute__((noinline)) int hang_as_catch_would(void) {
    char rule[80] = "";
    sigset_t term;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    sigprocmask(SIG_BLOCK, &term, NULL);
    sigwait(&term, &(int){0});
    memset(rule, '-', sizeof rule - 1);
    printf("guest is a Catch2 v3.16.0 host application.\n%s\nstuck\n%s\nc.cc:20: FAILED:\n"
           "due to a fatal error condition:\n  SIGTERM - Termination request signal\n",
           rule, rule);
    return 1;
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        int (*run)(void);
    } deeds[] = {{"work", work},
                 {"fork", work_in_children},
                 {"crash-in-hip", crash_in_hip},
                 {"crash-late", crash_after_much_work},
                 {"crash", crash_in_guest},
                 {"assert", fail_an_assertion},
                 {"death-test", pass_a_death_test},
                 {"crash-in-pytest", crash_as_pytest_would},
                 {"hang-in-catch", hang_as_catch_would}};
    for (size_t i = 0; count == 2 && i < sizeof deeds / sizeof *deeds; i++)
        if (strcmp(deeds[i].name, arguments[1]) == 0)
            return deeds[i].run();
    return 2;
}
