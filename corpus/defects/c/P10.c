/* hipHostRegister wrongly succeeds on memory that is registered already, with HIP 7.2.53211 on a software GPU. This
 * should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include P10.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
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
    char *m = (char *)calloc(4096, 1);
    CHECK(hipHostRegister(m, 4096, hipHostRegisterDefault) == hipSuccess);
    CHECK(hipHostRegister(m, 4096, hipHostRegisterDefault) !=
          hipSuccess); /* memory that is registered already (CUDA's documentation) */
}
