/* hipGraphExecChildGraphNodeSetParams wrongly fails on another child graph for an executable graph that came of a
 * clone, with HIP 7.2.53211 on a software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include G32.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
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
    hipGraph_t h = NULL;
    CHECK(hipGraphCreate(&h, 0) == hipSuccess);
    hipGraphNode_t node_at5 = NULL;
    CHECK(hipGraphAddEmptyNode(&node_at5, h, NULL, 0) == hipSuccess);
    hipGraph_t g = NULL;
    CHECK(hipGraphCreate(&g, 0) == hipSuccess);
    hipGraphNode_t node_at7 = NULL;
    CHECK(hipGraphAddChildGraphNode(&node_at7, g, NULL, 0, h) == hipSuccess);
    hipGraph_t c = NULL;
    CHECK(hipGraphClone(&c, g) == hipSuccess);
    hipGraphNode_t k = NULL;
    size_t value = 1;
    CHECK(hipGraphGetRootNodes(c, &k, &value) == hipSuccess);
    hipGraphExec_t x = NULL;
    CHECK(hipGraphInstantiateWithFlags(&x, c, 0) == hipSuccess);
    CHECK(hipGraphDestroy(g) == hipSuccess);
    hipGraph_t i = NULL;
    CHECK(hipGraphCreate(&i, 0) == hipSuccess);
    hipGraphNode_t node_at13 = NULL;
    CHECK(hipGraphAddEmptyNode(&node_at13, i, NULL, 0) == hipSuccess);
    CHECK(hipGraphExecChildGraphNodeSetParams(x, k, i) == hipSuccess);
}
