/* Two threads that make a process's first calls get different tables of kernels, with HIP 7.2.53211 on a software GPU.
 * This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include 76.c -L/opt/rocm/lib -lamdhip64 -pthread && ./a.out */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

/* What a compiler's start-up code calls. It returns the bundle's place in the table. */
extern void **register_code(const void *wrapper) __asm__("__hipRegisterFatBinary");

/* HIP reads a bundle only once it has started, which it never does here. */
static const char bundle[4096] = "__CLANG_OFFLOAD_BUNDLE__";
static const struct {
    unsigned magic, version;
    const void *bundle, *unused;
} wrapper = {0x48495046, 1, bundle, NULL};
static atomic_int arrived;

static void *register_together(void *unused) {
    (void)unused;
    for (arrived++; arrived < 2;)
        ;
    return register_code(&wrapper);
}

int main(void) {
    for (int run = 1, status = 0; fork() != 0; run++) { /* Up to 1,000 processes try the race. */
        if (wait(&status) < 0 || status != 0 || run == 1000)
            return status != 0;
    }
    pthread_t thread;
    void *theirs = NULL;
    if (pthread_create(&thread, NULL, register_together, NULL) != 0)
        _exit(2);
    void *mine = register_together(NULL);
    pthread_join(thread, &theirs);
    if (mine != theirs)
        fprintf(stderr, "line %d: expected one handle for one bundle, and got %p and %p\n", __LINE__, mine, theirs);
    _exit(mine != theirs);
}
