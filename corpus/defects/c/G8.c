/* hipGraphLaunch leaves wrong data (device-memory), when called with a node that is turned on or off after a launch
 * with a disabled node, with HIP 7.2.53211 on a software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include G8.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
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
    hipGraph_t g = NULL;
    CHECK(hipGraphCreate(&g, 0) == hipSuccess);
    hipGraphNode_t k = NULL;
    hipMemsetParams params = {};
    params.dst = d;
    params.elementSize = 1;
    params.value = 1;
    params.width = 8;
    params.height = 1;
    CHECK(hipGraphAddMemsetNode(&k, g, NULL, 0, &params) == hipSuccess);
    hipGraphNode_t l = NULL;
    hipMemsetParams params2 = {};
    params2.dst = d + 8;
    params2.elementSize = 1;
    params2.value = 2;
    params2.width = 8;
    params2.height = 1;
    CHECK(hipGraphAddMemsetNode(&l, g, &k, 1, &params2) == hipSuccess);
    hipGraphExec_t x = NULL;
    CHECK(hipGraphInstantiateWithFlags(&x, g, 0) == hipSuccess);
    CHECK(hipGraphNodeSetEnabled(x, k, 0) == hipSuccess);
    CHECK(hipGraphLaunch(x, s) == hipSuccess);
    CHECK(hipStreamSynchronize(s) == hipSuccess);
    CHECK(hipGraphNodeSetEnabled(x, k, 1) == hipSuccess);
    CHECK(hipGraphNodeSetEnabled(x, l, 0) == hipSuccess);
    CHECK(hipMemsetAsync(d, 9, 64, s) == hipSuccess);
    CHECK(hipGraphLaunch(x, s) == hipSuccess);
    char *copy = copy_back(d, 64, s);
    CHECK(holds_only(copy, 8, 1));
    CHECK(holds_only(copy + 8, 56, 9));
    CHECK(hipDeviceSynchronize() == hipSuccess);
}
