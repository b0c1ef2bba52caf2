/* hipStreamGetDevice crashes (SIGSEGV) on the legacy stream, with HIP 7.2.53211 on a software GPU. This should exit
 * with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include 52.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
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

#ifndef hipStreamLegacy
#define hipStreamLegacy ((hipStream_t)1)
#endif

int main(void) {
    int device_at4 = 0;
    CHECK(hipStreamGetDevice(hipStreamLegacy, &device_at4) == hipSuccess);
    CHECK(device_at4 == 0);
}
