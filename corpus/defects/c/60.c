/* hipEventSynchronize uses memory that it has freed, with HIP 7.2.53211 on a software GPU. This should exit with
 * status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include 60.c -L/opt/rocm/lib -lamdhip64 && ./a.out
 * The finding was seen with a guarded heap. This file may pass unless it runs under valgrind, or the runtime was built
 * with AddressSanitizer.
 * The run had these options of hipshake's, which this file doesn't apply: --heap guard */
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
    hipEvent_t e = NULL;
    CHECK(hipEventCreateWithFlags(&e, hipEventDefault) == hipSuccess);
    hipStream_t s = NULL;
    CHECK(hipStreamCreateWithFlags(&s, hipStreamDefault) == hipSuccess);
    CHECK(hipEventRecord(e, s) == hipSuccess);
    CHECK(hipStreamSynchronize(s) == hipSuccess);
    CHECK(hipStreamDestroy(s) == hipSuccess);
    CHECK(hipEventSynchronize(e) == hipSuccess);
}
