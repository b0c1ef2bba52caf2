/* hipMallocAsync hangs if it has to make the null stream while another thread waits, with HIP 7.2.53211 on a software
 * GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include 78.c -L/opt/rocm/lib -lamdhip64 -pthread && ./a.out */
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

static hipStream_t s = NULL;
static char *p = NULL;
static hipStream_t t = NULL;
static pthread_barrier_t barrier0;
static void *thread1(void *unused) {
    CHECK(hipStreamCreateWithFlags(&t, hipStreamNonBlocking) == hipSuccess);
    pthread_barrier_wait(&barrier0);
    for (long round = 0; round < 20000; round++) {
        CHECK(hipStreamSynchronize(t) == hipSuccess);
    }
    return unused;
}

int main(void) {
    for (int run = 1, status = 0; fork() != 0; run++) { /* Up to 20 processes try the race. */
        CHECK(wait(&status) > 0);
        if (status != 0 || run == 20)
            return WIFSIGNALED(status) ? raise(WTERMSIG(status)) : WEXITSTATUS(status);
    }
    pthread_barrier_init(&barrier0, NULL, 2);
    pthread_t threads[1];
    CHECK(pthread_create(&threads[0], NULL, thread1, NULL) == 0);
    CHECK(hipStreamCreateWithFlags(&s, hipStreamNonBlocking) == hipSuccess);
    pthread_barrier_wait(&barrier0);
    CHECK(hipMallocAsync((void **)&p, 64, s) == hipSuccess);
    pthread_join(threads[0], NULL);
    CHECK(hipDeviceSynchronize() == hipSuccess);
    CHECK(hipStreamDestroy(t) == hipSuccess);
    CHECK(hipStreamDestroy(s) == hipSuccess);
    CHECK(hipFreeAsync(p, NULL) == hipSuccess);
    CHECK(hipDeviceSynchronize() == hipSuccess);
}
