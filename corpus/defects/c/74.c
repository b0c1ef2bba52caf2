/* hipGraphRemoveDependencies crashes (SIGSEGV) on a null stream, event or address, with HIP 7.2.53211 on a software
 * GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include 74.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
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
    hipGraphNode_t k = NULL;
    CHECK(hipGraphAddEmptyNode(&k, g, NULL, 0) == hipSuccess);
    hipGraphNode_t from = NULL;
    (void)hipGraphRemoveDependencies(g, &from, &k, 1); /* Any status will do. */
}
