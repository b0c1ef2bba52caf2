/* softgpu runs lib/kernels/source.h in place of a file's short kernels, so only here do those run without a GPU. */
#include "lib/kernels/source.h"
#include "tests/test.h"

#define KERNEL static __attribute__((unused))
#define __device__
#define __shared__ static
#define __builtin_amdgcn_s_sleep(time) (void)0

static struct { unsigned x; } blockIdx, threadIdx;

#include "repro/emit/support/kernels.h"

enum { ITEMS = 2 * KERNEL_GROUP_SIZE, SIZE = 3 * ITEMS + 5, ORIGIN = 13 };

static const kernel_word tags[] = {0, 255, 256, (1ULL << 63) + (5ULL << 49)};

static void become(unsigned item) {
    blockIdx.x = item / KERNEL_GROUP_SIZE;
    threadIdx.x = item % KERNEL_GROUP_SIZE;
}

static struct kernel_verdict check(const unsigned char *bytes, kernel_word tag) {
    word_t verdict[4] = {0};
    for (unsigned item = 0; item < ITEMS; item++) {
        become(item);
        hipshake_check(bytes, SIZE, tag, ORIGIN, ITEMS, verdict);
    }
    return (struct kernel_verdict){verdict[0], verdict[1], verdict[2], verdict[3]};
}

TEST(a_fill_writes_the_workers_pattern_and_nothing_beyond) {
    for (size_t i = 0; i < sizeof tags / sizeof *tags; i++) {
        unsigned char bytes[SIZE + 1] = {[SIZE] = 77}, expected[SIZE + 1] = {[SIZE] = 77};
        kernel_fill_share(expected, SIZE, tags[i], ORIGIN, 0, 1);
        for (unsigned item = 0; item < ITEMS; item++) {
            become(item);
            hipshake_fill(bytes, SIZE, tags[i], ORIGIN, ITEMS);
        }
        assert_memory_equal(bytes, expected, sizeof bytes);
    }
}

TEST(a_check_passes_that_pattern_and_finds_a_planted_byte) {
    for (size_t i = 0; i < sizeof tags / sizeof *tags; i++) {
        unsigned char bytes[SIZE] = {0};
        kernel_fill_share(bytes, SIZE, tags[i], ORIGIN, 0, 1);
        assert_true(check(bytes, tags[i]).ran && !check(bytes, tags[i]).bad);
        bytes[SIZE - 1] ^= 1;
        struct kernel_verdict verdict = check(bytes, tags[i]);
        assert_int_equal(verdict.bad, ORIGIN + SIZE);
        assert_int_equal(verdict.actual, bytes[SIZE - 1]);
        assert_int_equal(verdict.seal, verdict.bad ^ verdict.actual);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fill_writes_the_workers_pattern_and_nothing_beyond),
        cmocka_unit_test(a_check_passes_that_pattern_and_finds_a_planted_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
