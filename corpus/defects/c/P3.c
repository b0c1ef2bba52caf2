/* hipMemAddressReserve gives a wrong result on an alignment above a page, with HIP 7.2.53211 on a software GPU. This
 * should exit with status 0. Sizes are for a granularity of 4096 bytes.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include P3.c -L/opt/rocm/lib -lamdhip64 && ./a.out */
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

/* Addresses get reused, so a call with a stale one is made only if none of the other ranges lies there now. */
static struct { size_t start, size; } held_ranges[1 << 16];

static size_t held_count;

static int is_vacant(char *address, size_t size, char *own) {
    for (size_t i = 0, first = (size_t)address; i < held_count; i++)
        if (held_ranges[i].start != (size_t)own &&
            (first - held_ranges[i].start < held_ranges[i].size || held_ranges[i].start - first < size))
            return 0;
    return 1;
}

static int hold_range(char *address, size_t size) {
    int is_new = is_vacant(address, size, 0);
    CHECK(held_count < 1 << 16);
    held_ranges[held_count].start = (size_t)address;
    held_ranges[held_count].size = size;
    held_count += address != 0;
    return is_new;
}

int main(void) {
    char *address_at3 = NULL;
    CHECK(hipMemAddressReserve((void **)&address_at3, 4096, 1 << 30, NULL, 0) == hipSuccess);
    CHECK(address_at3 && hold_range(address_at3, 4096));
    CHECK((size_t)address_at3 % (1 << 30) == 0);
    char *address_at4 = NULL;
    CHECK(hipMemAddressReserve((void **)&address_at4, 4096, 1 << 30, NULL, 0) == hipSuccess);
    CHECK(address_at4 && hold_range(address_at4, 4096));
    CHECK((size_t)address_at4 % (1 << 30) == 0);
}
