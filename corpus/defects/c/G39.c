/* hipGraphAddMemcpyNode1D wrongly fails on a copy from host to host, of which only one side is pageable, with HIP
 * 7.2.53211 on a software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include G39.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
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
    char *b = NULL;
    CHECK(hipHostMalloc((void **)&b, 64, hipHostMallocPortable | hipHostMallocMapped) == hipSuccess);
    char *m = (char *)calloc(64, 1);
    hipGraph_t g = NULL;
    CHECK(hipGraphCreate(&g, 0) == hipSuccess);
    hipGraphNode_t node_at6 = NULL;
    CHECK(hipGraphAddMemcpyNode1D(&node_at6, g, NULL, 0, m, b, 64, hipMemcpyHostToHost) == hipSuccess);
}
