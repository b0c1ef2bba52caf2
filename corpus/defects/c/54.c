/* hipStreamSynchronize hangs, with HIP 7.2.53211 on a software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include 54.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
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

static void do_nothing(void *context) {
    (void)context;
}

static hipError_t call_nothing(hipStream_t stream) {
    return hipLaunchHostFunc(stream, do_nothing, NULL);
}

int main(void) {
    for (long round = 0; round < 1000; round++) {
        hipStream_t s = NULL;
        uint32_t mask = 255;
        CHECK(hipExtStreamCreateWithCUMask(&s, 1, &mask) == hipSuccess);
        CHECK(call_nothing(s) == hipSuccess);
        CHECK(hipStreamSynchronize(s) == hipSuccess);
        CHECK(hipStreamDestroy(s) == hipSuccess);
    }
}
