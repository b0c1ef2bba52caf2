/* hipDeviceCanAccessPeer wrongly succeeds on a device that doesn't exist, with HIP 7.2.53211 on a software GPU. This
 * should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include 41.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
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
    int peer_at3 = 0;
    CHECK(hipDeviceCanAccessPeer(&peer_at3, 9, 9) != hipSuccess); /* a device that doesn't exist (HIP's header) */
}
