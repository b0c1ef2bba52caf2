/* hipGraphLaunch leaves wrong data (device-memory), when called with work that is captured from a function whose name
 * starts with hipDrv, with HIP 7.2.53211 on a software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include G28.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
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

static char *copy_back(const char *bytes, size_t size, hipStream_t stream) {
    char *copy = (char *)calloc(size, 1);
    CHECK(copy && hipMemcpyAsync(copy, bytes, size, hipMemcpyDefault, stream) == hipSuccess);
    CHECK(hipStreamSynchronize(stream) == hipSuccess);
    return copy;
}

static int holds_only(char *bytes, size_t size, int byte) {
    while (size && ((unsigned char *)bytes)[size - 1] == byte)
        size--;
    return size == 0;
}

int main(void) {
    hipStream_t s = NULL;
    CHECK(hipStreamCreateWithFlags(&s, hipStreamDefault) == hipSuccess);
    char *d = NULL;
    CHECK(hipMalloc((void **)&d, 64) == hipSuccess);
    CHECK(hipStreamBeginCapture(s, hipStreamCaptureModeGlobal) == hipSuccess);
    HIP_MEMCPY3D memcpy3d = {};
    memcpy3d.dstMemoryType = hipMemoryTypeDevice;
    memcpy3d.dstHost = (void *)d;
    memcpy3d.dstDevice = d;
    memcpy3d.dstPitch = 16;
    memcpy3d.srcMemoryType = hipMemoryTypeDevice;
    memcpy3d.srcHost = (void *)(d + 32);
    memcpy3d.srcDevice = d + 32;
    memcpy3d.srcPitch = 16;
    memcpy3d.WidthInBytes = 8;
    memcpy3d.Height = 2;
    memcpy3d.dstHeight = 2;
    memcpy3d.srcHeight = 2;
    memcpy3d.Depth = 1;
    CHECK(hipDrvMemcpy3DAsync(&memcpy3d, s) == hipSuccess);
    hipGraph_t g = NULL;
    CHECK(hipStreamEndCapture(s, &g) == hipSuccess);
    hipGraphExec_t x = NULL;
    CHECK(hipGraphInstantiateWithFlags(&x, g, 0) == hipSuccess);
    CHECK(hipMemsetAsync(d, 1, 32, s) == hipSuccess);
    CHECK(hipMemsetAsync(d + 32, 2, 32, s) == hipSuccess);
    CHECK(hipGraphLaunch(x, s) == hipSuccess);
    char *copy = copy_back(d, 64, s);
    CHECK(holds_only(copy, 8, 2));
    CHECK(holds_only(copy + 8, 8, 1));
    CHECK(holds_only(copy + 16, 8, 2));
    CHECK(holds_only(copy + 24, 8, 1));
    CHECK(holds_only(copy + 32, 32, 2));
    CHECK(hipDeviceSynchronize() == hipSuccess);
}
