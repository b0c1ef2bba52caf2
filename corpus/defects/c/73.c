/* hipDrvPointerGetAttributes crashes (SIGSEGV) on a null output, with HIP 7.2.53211 on a software GPU. This should
 * exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include 73.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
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
    char *d = NULL;
    CHECK(hipMalloc((void **)&d, 64) == hipSuccess);
    hipPointer_attribute attribute = HIP_POINTER_ATTRIBUTE_RANGE_SIZE;
    hipDeviceptr_t value = NULL;
    (void)hipDrvPointerGetAttributes(1, &attribute, &value, d); /* Any status will do. */
}
