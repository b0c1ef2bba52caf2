/* hipDeviceSynchronize crashes (SIGSEGV), with HIP 7.2.53211 on a software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include 65.c -L/opt/rocm/lib -lamdhip64 -pthread && ./a.out */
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

static void *thread1(void *unused) {
    for (long round = 0; round < 30000; round++) {
        CHECK(hipDeviceSynchronize() == hipSuccess);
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
    for (long round = 0; round < 600; round++) {
        hipMemPool_t o = NULL;
        hipMemPoolProps props = {};
        props.allocType = hipMemAllocationTypePinned;
        props.handleTypes = hipMemHandleTypeNone;
        props.location.type = hipMemLocationTypeDevice;
        CHECK(hipMemPoolCreate(&o, &props) == hipSuccess);
        char *p = NULL;
        CHECK(hipMallocFromPoolAsync((void **)&p, 64, o, NULL) == hipSuccess);
        CHECK(hipFreeAsync(p, NULL) == hipSuccess);
        CHECK(hipMemPoolDestroy(o) == hipSuccess);
    }
    pthread_join(threads[0], NULL);
    CHECK(hipDeviceSynchronize() == hipSuccess);
}
