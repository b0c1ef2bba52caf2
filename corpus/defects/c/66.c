/* hipPointerGetAttribute gives only the low 32 bits of a size, with HIP 7.2.53211 on a software GPU. This should exit
 * with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include 66.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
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
    size_t size = ((size_t)4 << 30) + 4096, told = 0;
    void *d = NULL;
    CHECK(hipMalloc(&d, size) == hipSuccess);
    CHECK(hipPointerGetAttribute(&told, HIP_POINTER_ATTRIBUTE_RANGE_SIZE, d) == hipSuccess);
    CHECK(told == size);
}
