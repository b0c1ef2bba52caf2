/* The addresses of a graph's memory stay reserved once it is freed outside the graph, with HIP 7.2.53211 on a
 * software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include G18.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
#include <hip/hip_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#define CHECK(ok)                                                                                                      \
    do {                                                                                                               \
        if (!(ok)) {                                                                                                   \
            fprintf(stderr, "line %d: expected %s; HIP's last error is %s\n", __LINE__, #ok,                           \
                    hipGetErrorName(hipPeekAtLastError()));                                                            \
            _Exit(1);                                                                                                  \
        }                                                                                                              \
    } while (0)

enum { SIZE = 2 << 20, ROUNDS = 8 };

int main(void) {
    hipStream_t s = NULL;
    int still_reserved = 0;
    CHECK(hipStreamCreate(&s) == hipSuccess);
    for (int round = 0; round < ROUNDS; round++) {
        hipGraph_t g = NULL;
        hipGraphExec_t x = NULL;
        void *p = NULL;
        CHECK(hipStreamBeginCapture(s, hipStreamCaptureModeGlobal) == hipSuccess);
        CHECK(hipMallocAsync(&p, SIZE, s) == hipSuccess);
        CHECK(hipStreamEndCapture(s, &g) == hipSuccess);
        CHECK(hipGraphInstantiate(&x, g, NULL, NULL, 0) == hipSuccess);
        CHECK(hipGraphLaunch(x, s) == hipSuccess);
        CHECK(hipFreeAsync(p, s) == hipSuccess);
        CHECK(hipStreamSynchronize(s) == hipSuccess);
        usleep(20000); /* HIP lets go of a launch on another thread. */
        CHECK(hipGraphExecDestroy(x) == hipSuccess);
        CHECK(hipGraphDestroy(g) == hipSuccess);
        CHECK(hipDeviceGraphMemTrim(0) == hipSuccess);
        still_reserved += msync(p, SIZE, MS_ASYNC) == 0; /* It fails where the process has no mapping. */
    }
    CHECK(still_reserved < ROUNDS);
}
