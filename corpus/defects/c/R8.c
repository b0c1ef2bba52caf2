/* hipMemAddressReserve crashes (SIGABRT) on a size that no address space holds, with HIP 7.2.53211 on a software GPU.
 * This should exit with status 0. Sizes are for a granularity of 4096 bytes.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include R8.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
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
    int count_at3 = 0;
    CHECK(hipGetDeviceCount(&count_at3) == hipSuccess);
    CHECK(count_at3 >= 1);
    char *address_at4 = NULL;
    CHECK(hipMemAddressReserve((void **)&address_at4, (size_t)-4096, 0, NULL, 0) !=
          hipSuccess); /* a size that no address space holds (HIP's header) */
}
