/* hipMemAddressFree crashes (SIGSEGV) on an address that isn't reserved, with HIP 7.2.53211 on a software GPU. This
 * should exit with status 0. Sizes are for a granularity of 4096 bytes.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include 32.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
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
    char *p = NULL;
    CHECK(hipMemAddressReserve((void **)&p, 8192, 0, NULL, 0) == hipSuccess);
    CHECK(hipMemAddressFree(p, 8192) == hipSuccess);
    CHECK(hipMemAddressFree(p, 8192) != hipSuccess); /* an address that isn't reserved (CUDA's documentation) */
}
