/* A chain of host functions overflows the stack, with HIP 7.2.53211 on a software GPU. This should exit with status
 * 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include 53.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
#include <hip/hip_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>
#define CHECK(ok)                                                                                                      \
    do {                                                                                                               \
        if (!(ok)) {                                                                                                   \
            fprintf(stderr, "line %d: expected %s; HIP's last error is %s\n", __LINE__, #ok,                           \
                    hipGetErrorName(hipPeekAtLastError()));                                                            \
            _Exit(1);                                                                                                  \
        }                                                                                                              \
    } while (0)

static void nothing(void *unused) {
    (void)unused;
}

int main(int count, char **arguments) {
    struct rlimit small = {512 << 10, 512 << 10};
    if (count == 1) { /* With the usual stack it takes 70,000 rounds, and minutes. */
        CHECK(setrlimit(RLIMIT_STACK, &small) == 0);
        CHECK(execl("/proc/self/exe", arguments[0], "again", (char *)NULL) == 0);
    }
    hipStream_t s = NULL;
    CHECK(hipStreamCreate(&s) == hipSuccess);
    for (int round = 0; round < 5000; round++)
        CHECK(hipLaunchHostFunc(s, nothing, NULL) == hipSuccess);
    CHECK(hipStreamSynchronize(s) == hipSuccess);
    CHECK(hipStreamDestroy(s) == hipSuccess);
}
