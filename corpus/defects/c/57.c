/* hipMemRangeGetAttributes wrongly fails on a list of one attribute, with HIP 7.2.53211 on a software GPU. This should
 * exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include 57.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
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
    char *m = NULL;
    CHECK(hipMallocManaged((void **)&m, 65536, hipMemAttachGlobal) == hipSuccess);
    int attribute_at5 = 0;
    hipDeviceptr_t value = &attribute_at5;
    size_t value2 = 4;
    hipMemRangeAttribute attribute = hipMemRangeAttributeReadMostly;
    CHECK(hipMemRangeGetAttributes(&value, &value2, &attribute, 1, m, 65536) == hipSuccess);
}
