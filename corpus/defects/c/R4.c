/* The process fails an assertion in GpuAgent::ReleaseQueueMainScratch:scratch.main_queue_base, after an injected
 * failure, with HIP 7.2.53211 on a software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include R4.c -L/opt/rocm/lib -lamdhip64 && ./a.out
 * The failure was injected into a software GPU. Without that injection this file should pass. */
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
    hipStream_t stream_at2 = NULL;
    CHECK(hipStreamCreateWithFlags(&stream_at2, hipStreamDefault) == hipSuccess);
    CHECK(hipStreamDestroy(stream_at2) == hipSuccess);
}
