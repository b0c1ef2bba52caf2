/* Holding each kernel against its host version, so that a soak's silence means something. */
#include "lib/base/memory.h"
#include "lib/base/units.h"
#include "lib/kernels/pattern.h"
#include "lib/kernels/source.h"
#include "softgpu/observer.h"
#include "stress/runtime/probe.h"

#include <inttypes.h>
#include <string.h>

enum { GUARD_SIZE = 64, GUARD_BYTE = 0xa5 };

/* More than the widest launch covers in one pass. */
#define LARGEST (4 * MIB + 4099)
#define ROOM (LARGEST + 4 * KIB)

static const struct range {
    uint64_t misalignment, size, origin;
} ranges[] = {{0, 4096, 0}, {0, 1, 0}, {1, 1, 5}, {3, 4099, 0}, {0, 8200, 13}, {5, LARGEST, 1000}};

/* Each holds a range between two guards, at the same alignment. */
struct buffers {
    uint64_t device, pinned;
    unsigned char *expected;
};

struct kernel_test {
    struct buffers buffers;
    struct runtime_launch launch;
    uint64_t start, total; /* of the range in each buffer, and with its guards */
};

static bool copy(struct probe *probe, uint64_t to, uint64_t from, uint64_t size, int direction) {
    return probe->runtime->vendor == VENDOR_HIP ? PROBE_CALL(probe, hip_copy, to, from, size, direction)
                                                : PROBE_CALL(probe, cuda_copy, to, from, size);
}

static bool upload_expected(struct probe *probe, const struct kernel_test *test) {
    const struct buffers *buffers = &test->buffers;
    memcpy((void *)buffers->pinned, buffers->expected, test->total);
    return copy(probe, buffers->device, buffers->pinned, test->total, HOST_TO_DEVICE) && probe_sync(probe);
}

static bool fills_like_the_host(struct probe *probe, const struct kernel_test *test) {
    const struct buffers *buffers = &test->buffers;
    const struct runtime_launch *launch = &test->launch;
    memset(buffers->expected, GUARD_BYTE, test->total);
    if (!upload_expected(probe, test) || !PROBE_RUN(probe, fill, launch) || !probe_sync(probe) ||
        !copy(probe, buffers->pinned, buffers->device, test->total, DEVICE_TO_HOST))
        return false;
    kernel_fill_share(buffers->expected + test->start, launch->size, launch->tag, launch->origin, 0, 1);
    if (memcmp((void *)buffers->pinned, buffers->expected, test->total) != 0)
        return error_set(&probe->error, "a fill of %" PRIu64 " bytes differs from the host's", launch->size);
    return true;
}

static bool checks_like_the_host(struct probe *probe, const struct kernel_test *test) {
    const struct runtime_launch *launch = &test->launch;
    struct kernel_verdict expected = {0}, found;
    kernel_check_share(test->buffers.expected + test->start, launch->size, launch->tag, launch->origin, &expected, 0,
                       1);
    if (!probe_check(probe, *launch, &found))
        return false;
    if (memcmp(&found, &expected, sizeof found) != 0)
        return error_set(&probe->error, "a check of %" PRIu64 " bytes %s", launch->size,
                         expected.bad ? "did not report a planted bad word" : "reported good data as bad");
    return true;
}

static bool try_range(struct probe *probe, struct buffers buffers, const struct range *range) {
    struct kernel_test test = {.buffers = buffers, .start = GUARD_SIZE + range->misalignment};
    test.total = test.start + range->size + GUARD_SIZE;
    test.launch = (struct runtime_launch){.address = buffers.device + test.start,
                                          .size = range->size,
                                          .tag = pattern_tag((struct pattern_source){.seed = range->size}),
                                          .origin = range->origin};
    if (!fills_like_the_host(probe, &test) || !checks_like_the_host(probe, &test))
        return false;
    buffers.expected[test.start + range->size - 1 - range->size / 4096] ^= 0x10;
    return upload_expected(probe, &test) && checks_like_the_host(probe, &test);
}

bool probe_kernels(struct probe *probe) {
    struct buffers buffers = {0};
    if (!probe_load_kernels(probe) ||
        !PROBE_CALL(probe, host_alloc, &probe->verdict, sizeof(struct kernel_verdict),
                    ABI_HOST_PORTABLE | ABI_HOST_MAPPED) ||
        !PROBE_CALL(probe, host_alloc, &buffers.pinned, ROOM, ABI_HOST_PORTABLE | ABI_HOST_MAPPED) ||
        !PROBE_CALL(probe, device_alloc, &buffers.device, ROOM))
        return false;
    if (probe->runtime->observer && !probe->runtime->observer->allocation_serial(buffers.pinned))
        return error_set(&probe->error,
                         "this HIP doesn't link ROCr as a shared library, so softgpu can't see its calls");
    buffers.expected = memory_new(ROOM, 1);
    bool passed = true;
    for (size_t i = 0; passed && i < COUNT_OF(ranges); i++)
        passed = try_range(probe, buffers, &ranges[i]);
    free(buffers.expected);
    return passed && PROBE_CALL(probe, device_free, buffers.device) && PROBE_CALL(probe, host_free, buffers.pinned);
}
