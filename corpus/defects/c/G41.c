/* hipMallocManaged wrongly fails on a capture open whose mode, or the thread's, allows the call, with HIP 7.2.53211 on
 * a software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include G41.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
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

static hipError_t discard_capture(hipStream_t stream) {
    hipGraph_t graph = NULL;
    hipError_t status = hipStreamEndCapture(stream, &graph);
    return status ? status : hipGraphDestroy(graph);
}

int main(void) {
    hipStream_t s = NULL;
    CHECK(hipStreamCreateWithFlags(&s, hipStreamNonBlocking) == hipSuccess);
    hipStreamCaptureMode n = hipStreamCaptureModeRelaxed;
    CHECK(hipThreadExchangeStreamCaptureMode(&n) == hipSuccess);
    CHECK(n == 0);
    CHECK(hipStreamBeginCapture(s, hipStreamCaptureModeGlobal) == hipSuccess);
    char *p = NULL;
    CHECK(hipMallocManaged((void **)&p, 4, hipMemAttachGlobal) == hipSuccess);
    CHECK(discard_capture(s) == hipSuccess);
}
