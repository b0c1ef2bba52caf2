/* hipStreamGetFlags wrongly fails on the null stream, with HIP 7.2.53211 on a software GPU. This should exit with
 * status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include P8.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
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
    unsigned flags_at3 = 0;
    CHECK(hipStreamGetFlags(NULL, &flags_at3) == hipSuccess);
}
