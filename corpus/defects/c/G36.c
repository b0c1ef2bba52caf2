/* hipGraphLaunch hangs on a graph with a free node while another thread uses a pool, with HIP 7.2.53211 on a software
 * GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include G36.c -L/opt/rocm/lib -lamdhip64 -pthread && ./a.out */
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
static hipGraph_t g = NULL;
static hipGraphExec_t x = NULL;
static pthread_barrier_t barrier0;
static void *thread1(void *unused) {
    pthread_barrier_wait(&barrier0);
    for (long round = 0; round < 1000; round++) {
        char *q = NULL;
        CHECK(hipMallocAsync((void **)&q, 64, NULL) == hipSuccess);
        CHECK(hipFreeAsync(q, NULL) == hipSuccess);
        CHECK(hipStreamSynchronize(NULL) == hipSuccess);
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
    CHECK(hipStreamCreateWithFlags(&s, hipStreamDefault) == hipSuccess);
    CHECK(hipGraphCreate(&g, 0) == hipSuccess);
    hipGraphNode_t k = NULL;
    hipDevice_t found_device;
    CHECK(hipGetDevice(&found_device) == hipSuccess);
    hipMemAllocNodeParams params = {};
    params.poolProps.allocType = hipMemAllocationTypePinned;
    params.poolProps.location.type = hipMemLocationTypeDevice;
    params.poolProps.location.id = found_device;
    params.bytesize = 64;
    CHECK(hipGraphAddMemAllocNode(&k, g, NULL, 0, &params) == hipSuccess);
    char *p = NULL;
    hipMemAllocNodeParams node_allocation;
    CHECK(hipGraphMemAllocNodeGetParams(k, &node_allocation) == hipSuccess);
    p = (char *)node_allocation.dptr;
    hipGraphNode_t node_at7 = NULL;
    CHECK(hipGraphAddMemFreeNode(&node_at7, g, &k, 1, p) == hipSuccess);
    CHECK(hipGraphInstantiateWithFlags(&x, g, 0) == hipSuccess);
    pthread_barrier_wait(&barrier0);
    for (long round = 0; round < 200; round++) {
        CHECK(hipGraphLaunch(x, s) == hipSuccess);
    }
    pthread_join(threads[0], NULL);
    CHECK(hipDeviceSynchronize() == hipSuccess);
    CHECK(hipGraphExecDestroy(x) == hipSuccess);
    CHECK(hipGraphDestroy(g) == hipSuccess);
    CHECK(hipStreamDestroy(s) == hipSuccess);
}
