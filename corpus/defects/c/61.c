/* hipStreamWaitEvent crashes (SIGSEGV) on an event for other processes that was never recorded, with HIP 7.2.53211 on
 * a software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include 61.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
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
    hipEvent_t e = NULL;
    CHECK(hipEventCreateWithFlags(&e, hipEventDisableTiming | hipEventInterprocess) == hipSuccess);
    CHECK(hipStreamWaitEvent(NULL, e, 0) == hipSuccess);
    CHECK(hipDeviceSynchronize() == hipSuccess);
}
