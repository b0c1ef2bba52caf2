/* hipStreamWaitEvent wrongly fails on an event that was recorded before its stream began to capture, with HIP
 * 7.2.53211 on a software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include G31.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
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
    hipStream_t t = NULL;
    CHECK(hipStreamCreateWithFlags(&t, hipStreamNonBlocking) == hipSuccess);
    hipEvent_t e = NULL;
    CHECK(hipEventCreateWithFlags(&e, hipEventDefault) == hipSuccess);
    CHECK(hipEventRecord(e, s) == hipSuccess);
    CHECK(hipStreamBeginCapture(s, hipStreamCaptureModeRelaxed) == hipSuccess);
    CHECK(hipStreamWaitEvent(t, e, 0) == hipSuccess);
    CHECK(discard_capture(s) == hipSuccess);
    CHECK(hipDeviceSynchronize() == hipSuccess);
}
