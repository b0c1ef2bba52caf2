/* hipGraphLaunch leaves wrong data (pinned-memory), when called with an update of a graph that has a child graph, with
 * HIP 7.2.53211 on a software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include G10.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
#include <hip/hip_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

static void mark_bytes(void *bytes) {
    memset(bytes, 0x4d, 8);
}

int main(void) {
    hipStream_t s = NULL;
    CHECK(hipStreamCreateWithFlags(&s, hipStreamDefault) == hipSuccess);
    char *b = NULL;
    CHECK(hipHostMalloc((void **)&b, 16, hipHostMallocPortable | hipHostMallocMapped) == hipSuccess);
    hipGraph_t g = NULL;
    CHECK(hipGraphCreate(&g, 0) == hipSuccess);
    hipGraph_t h = NULL;
    CHECK(hipGraphCreate(&h, 0) == hipSuccess);
    hipGraphNode_t k = NULL;
    hipHostNodeParams params = {mark_bytes, (void *)b};
    CHECK(hipGraphAddHostNode(&k, h, NULL, 0, &params) == hipSuccess);
    hipGraphNode_t node_at8 = NULL;
    CHECK(hipGraphAddChildGraphNode(&node_at8, g, NULL, 0, h) == hipSuccess);
    hipGraphExec_t x = NULL;
    CHECK(hipGraphInstantiateWithFlags(&x, g, 0) == hipSuccess);
    hipHostNodeParams params2 = {mark_bytes, (void *)(b + 8)};
    CHECK(hipGraphHostNodeSetParams(k, &params2) == hipSuccess);
    hipGraph_t i = NULL;
    CHECK(hipGraphCreate(&i, 0) == hipSuccess);
    hipGraphNode_t node_at12 = NULL;
    CHECK(hipGraphAddChildGraphNode(&node_at12, i, NULL, 0, h) == hipSuccess);
    hipGraphNode_t refused_node;
    hipGraphExecUpdateResult update_result;
    CHECK(hipGraphExecUpdate(x, i, &refused_node, &update_result) == hipSuccess);
    CHECK(hipGraphLaunch(x, s) == hipSuccess);
    char *copy = copy_back(b, 16, s);
    CHECK(holds_only(copy + 8, 8, 77));
    CHECK(hipDeviceSynchronize() == hipSuccess);
}
