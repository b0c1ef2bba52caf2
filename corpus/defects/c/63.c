/* close wrongly fails, with HIP 7.2.53211 on a software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include 63.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
#include <hip/hip_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#define CHECK(ok)                                                                                                      \
    do {                                                                                                               \
        if (!(ok)) {                                                                                                   \
            fprintf(stderr, "line %d: expected %s; HIP's last error is %s\n", __LINE__, #ok,                           \
                    hipGetErrorName(hipPeekAtLastError()));                                                            \
            _Exit(1);                                                                                                  \
        }                                                                                                              \
    } while (0)

int main(void) {
    hipMemPool_t o = NULL;
    hipMemPoolProps props = {};
    props.allocType = hipMemAllocationTypePinned;
    props.handleTypes = hipMemHandleTypePosixFileDescriptor;
    props.location.type = hipMemLocationTypeDevice;
    CHECK(hipMemPoolCreate(&o, &props) == hipSuccess);
    int f = -1;
    CHECK(hipMemPoolExportToShareableHandle(&f, o, hipMemHandleTypePosixFileDescriptor, 0) == hipSuccess);
    CHECK(close(f) == 0);
    int g = -1;
    CHECK(hipMemPoolExportToShareableHandle(&g, o, hipMemHandleTypePosixFileDescriptor, 0) == hipSuccess);
    CHECK(close(g) == 0);
}
