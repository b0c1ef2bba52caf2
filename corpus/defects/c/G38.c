/* hipMallocAsync wrongly fails on a capture open whose mode, or the thread's, allows the call, with HIP 7.2.53211 on a
 * software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include G38.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
#include <hip/hip_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#define CHECK(ok)                                                                                                      \
    do {                                                                                                               \
        if (!(ok)) {                                                                                                   \
            fprintf(stderr, "line %d: expected %s; HIP's last error is %s\n", __LINE__, #ok,                           \
                    hipGetErrorName(hipPeekAtLastError()));                                                            \
            _Exit(1);                                                                                                  \
        }                                                                                                              \
    } while (0)

int main(void) {
    hipStream_t s = NULL;
    CHECK(hipStreamCreateWithFlags(&s, hipStreamDefault) == hipSuccess);
    hipStream_t t = NULL;
    CHECK(hipStreamCreateWithFlags(&t, hipStreamNonBlocking) == hipSuccess);
    CHECK(hipStreamBeginCapture(s, hipStreamCaptureModeRelaxed) == hipSuccess);
    char *p = NULL;
    CHECK(hipMallocAsync((void **)&p, 64, t) == hipSuccess);
    hipGraph_t g = NULL;
    CHECK(hipStreamEndCapture(s, &g) == hipSuccess);
    CHECK(hipDeviceSynchronize() == hipSuccess);
}
