/* hipMemAddressFree crashes (SIGSEGV) on a range that was reserved while another thread destroyed a pool, with HIP
 * 7.2.53211 on a software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include 75.c -L/opt/rocm/lib -lamdhip64 -pthread && ./a.out */
#include <hip/hip_runtime_api.h>
#include <pthread.h>
#include <stdint.h>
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

static void *destroy(void *pool) {
    CHECK(hipMemPoolDestroy((hipMemPool_t)pool) == hipSuccess);
    return NULL;
}

int main(void) {
    for (long round = 0; round < 2000; round++) {
        hipMemPool_t pool = NULL;
        hipMemPoolProps props = {};
        props.allocType = hipMemAllocationTypePinned;
        props.location.type = hipMemLocationTypeDevice;
        CHECK(hipMemPoolCreate(&pool, &props) == hipSuccess);
        void *p = NULL;
        CHECK(hipMallocFromPoolAsync(&p, 4, pool, NULL) == hipSuccess);
        CHECK(hipDeviceSynchronize() == hipSuccess);
        CHECK(hipFree(p) == hipSuccess);

        /* This thread asks for the start of the pool's range until the other has given it back. */
        void *start = (void *)((uintptr_t)p / 4096 * 4096), *range = NULL;
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, destroy, pool) == 0);
        for (long tries = 0; tries < 10000 && range != start; tries++) {
            if (range)
                CHECK(hipMemAddressFree(range, 4096) == hipSuccess);
            CHECK(hipMemAddressReserve(&range, 4096, 0, start, 0) == hipSuccess);
        }
        pthread_join(thread, NULL);
        CHECK(hipMemAddressFree(range, 4096) == hipSuccess);
    }
}
