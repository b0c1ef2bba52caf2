/* hipStreamEndCapture crashes (SIGSEGV) on a capture in which forked streams have waited for each other, with HIP
 * 7.2.53211 on a software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include G2.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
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
    CHECK(hipStreamCreateWithFlags(&t, hipStreamDefault) == hipSuccess);
    hipStream_t u = NULL;
    CHECK(hipStreamCreateWithFlags(&u, hipStreamDefault) == hipSuccess);
    hipEvent_t e = NULL;
    CHECK(hipEventCreateWithFlags(&e, hipEventDefault) == hipSuccess);
    CHECK(hipStreamBeginCapture(s, hipStreamCaptureModeGlobal) == hipSuccess);
    CHECK(hipEventRecord(e, s) == hipSuccess);
    CHECK(hipStreamWaitEvent(t, e, 0) == hipSuccess);
    CHECK(hipEventRecord(e, t) == hipSuccess);
    CHECK(hipStreamWaitEvent(u, e, 0) == hipSuccess);
    CHECK(hipEventRecord(e, s) == hipSuccess);
    CHECK(hipStreamWaitEvent(u, e, 0) == hipSuccess);
    CHECK(hipEventRecord(e, u) == hipSuccess);
    CHECK(hipStreamWaitEvent(t, e, 0) == hipSuccess);
    hipGraph_t g = NULL;
    CHECK(hipStreamEndCapture(s, &g) == hipSuccess);
}
