/* Each captured hipMemcpyAsync leaks host memory, with HIP 7.2.53211 on a software GPU. This should exit with status
 * 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include G17.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
#include <hip/hip_runtime_api.h>
#include <malloc.h>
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
    char *d = NULL;
    hipStream_t s = NULL;
    size_t before = 0;
    CHECK(hipMalloc((void **)&d, 128) == hipSuccess);
    CHECK(hipStreamCreate(&s) == hipSuccess);
    for (int round = 0; round < 11000; round++) {
        hipGraph_t g = NULL;
        before = round == 1000 ? mallinfo2().uordblks : before;
        CHECK(hipStreamBeginCapture(s, hipStreamCaptureModeGlobal) == hipSuccess);
        CHECK(hipMemcpyAsync(d, d + 64, 32, hipMemcpyDeviceToDevice, s) == hipSuccess);
        CHECK(hipStreamEndCapture(s, &g) == hipSuccess);
        CHECK(hipGraphDestroy(g) == hipSuccess);
    }
    CHECK(mallinfo2().uordblks < before + 1000000);
}
