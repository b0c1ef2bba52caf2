/* hipGraphLaunch leaves wrong data (device-memory), when called with an update of a graph that has a child graph, with
 * HIP 7.2.53211 on a software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include G9.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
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
    hipGraph_t h = NULL;
    CHECK(hipGraphCreate(&h, 0) == hipSuccess);
    hipGraphNode_t k = NULL;
    hipMemsetParams params = {};
    params.dst = d;
    params.elementSize = 1;
    params.value = 1;
    params.width = 8;
    params.height = 1;
    CHECK(hipGraphAddMemsetNode(&k, h, NULL, 0, &params) == hipSuccess);
    hipGraphNode_t node_at8 = NULL;
    CHECK(hipGraphAddChildGraphNode(&node_at8, g, NULL, 0, h) == hipSuccess);
    hipGraphExec_t x = NULL;
    CHECK(hipGraphInstantiateWithFlags(&x, g, 0) == hipSuccess);
    hipMemsetParams params2 = {};
    params2.dst = d;
    params2.elementSize = 1;
    params2.value = 2;
    params2.width = 8;
    params2.height = 1;
    CHECK(hipGraphMemsetNodeSetParams(k, &params2) == hipSuccess);
    hipGraph_t i = NULL;
    CHECK(hipGraphCreate(&i, 0) == hipSuccess);
    hipGraphNode_t node_at12 = NULL;
    CHECK(hipGraphAddChildGraphNode(&node_at12, i, NULL, 0, h) == hipSuccess);
    hipGraphNode_t refused_node;
    hipGraphExecUpdateResult update_result;
    CHECK(hipGraphExecUpdate(x, i, &refused_node, &update_result) == hipSuccess);
    CHECK(hipGraphLaunch(x, s) == hipSuccess);
    char *copy = copy_back(d, 64, s);
    CHECK(holds_only(copy, 8, 2));
    CHECK(hipDeviceSynchronize() == hipSuccess);
}
