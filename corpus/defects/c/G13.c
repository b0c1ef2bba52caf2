/* hipGraphGetNodes gives a wrong result on a question about a graph's shape, with HIP 7.2.53211 on a software GPU.
 * This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include G13.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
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
    hipGraph_t g = NULL;
    CHECK(hipGraphCreate(&g, 0) == hipSuccess);
    CHECK(g != 0);
    hipGraph_t h = NULL;
    CHECK(hipGraphCreate(&h, 0) == hipSuccess);
    CHECK(h != 0);
    hipGraphNode_t k = NULL;
    CHECK(hipGraphAddEmptyNode(&k, g, NULL, 0) == hipSuccess);
    CHECK(k != 0);
    hipGraphNode_t node_at6 = NULL;
    CHECK(hipGraphAddEmptyNode(&node_at6, h, &k, 1) != hipSuccess); /* a node of another graph (HIP's own tests) */
    size_t count_at7 = 0;
    CHECK(hipGraphGetNodes(h, NULL, &count_at7) == hipSuccess);
    void *some_room = calloc(count_at7 + 1, 8);
    CHECK(hipGraphGetNodes(h, (hipGraphNode_t *)some_room, &count_at7) == hipSuccess);
    free(some_room);
    CHECK(count_at7 == 0);
}
