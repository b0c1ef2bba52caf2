/* hipMemAddressFree crashes (SIGSEGV), with HIP 7.2.53211 on a software GPU. This should exit with status 0. Sizes are
 * for a granularity of 4096 bytes.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include 5.c -L/opt/rocm/lib -lamdhip64 -pthread && ./a.out */
#include <hip/hip_runtime_api.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#define CHECK(ok)                                                                                                      \
    do {                                                                                                               \
        if (!(ok)) {                                                                                                   \
            fprintf(stderr, "line %d: expected %s; HIP's last error is %s\n", __LINE__, #ok,                           \
                    hipGetErrorName(hipPeekAtLastError()));                                                            \
            _Exit(1);                                                                                                  \
        }                                                                                                              \
    } while (0)

static char *p1_t1_kept[1900];
static void *thread1(void *unused) {
    for (long round = 0; round < 1900; round++) {
        char *p1_t1 = NULL;
        CHECK(hipMemAddressReserve((void **)&p1_t1, 4096, 0, NULL, 0) == hipSuccess);
        p1_t1_kept[round] = p1_t1;
    }
    return unused;
}

int main(void) {
    for (int run = 1, status = 0; fork() != 0; run++) { /* Up to 20 processes try the race. */
        CHECK(wait(&status) > 0);
        if (status != 0 || run == 20)
            return WIFSIGNALED(status) ? raise(WTERMSIG(status)) : WEXITSTATUS(status);
    }
    pthread_t threads[1];
    CHECK(pthread_create(&threads[0], NULL, thread1, NULL) == 0);
    for (long round = 0; round < 2000; round++) {
        char *p1 = NULL;
        CHECK(hipMemAddressReserve((void **)&p1, 4096, 0, NULL, 0) == hipSuccess);
        CHECK(hipMemAddressFree(p1, 4096) == hipSuccess);
    }
    pthread_join(threads[0], NULL);
    for (long round_kept = 1899; round_kept >= 0; round_kept--) {
        CHECK(hipMemAddressFree(p1_t1_kept[round_kept], 4096) == hipSuccess);
    }
}
