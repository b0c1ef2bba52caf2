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

struct trial {
    struct buffers buffers;
    struct runtime_launch launch;
    uint64_t start, total; /* of the range in each buffer, and with its guards */
};

static bool upload_expected(struct probe *probe, const struct trial *trial) {
    const struct buffers *buffers = &trial->buffers;
    memcpy((void *)buffers->pinned, buffers->expected, trial->total);
    return PROBE_CALL(probe, copy, buffers->device, buffers->pinned, trial->total, RUNTIME_HOST_TO_DEVICE) &&
           probe_sync(probe);
}

static bool fills_like_the_host(struct probe *probe, const struct trial *trial) {
    const struct buffers *buffers = &trial->buffers;
    const struct runtime_launch *launch = &trial->launch;
    memset(buffers->expected, GUARD_BYTE, trial->total);
    if (!upload_expected(probe, trial) || !PROBE_CALL(probe, fill, launch) || !probe_sync(probe) ||
        !PROBE_CALL(probe, copy, buffers->pinned, buffers->device, trial->total, RUNTIME_DEVICE_TO_HOST))
        return false;
    kernel_fill_share(buffers->expected + trial->start, launch->size, launch->tag, launch->origin, 0, 1);
    if (memcmp((void *)buffers->pinned, buffers->expected, trial->total) != 0)
        return error_set(&probe->error, "a fill of %" PRIu64 " bytes differs from the host's", launch->size);
    return true;
}

static bool checks_like_the_host(struct probe *probe, const struct trial *trial) {
    const struct runtime_launch *launch = &trial->launch;
    struct kernel_verdict expected = {0}, found;
    kernel_check_share(trial->buffers.expected + trial->start, launch->size, launch->tag, launch->origin, &expected, 0,
                       1);
    if (!probe_check(probe, *launch, &found))
        return false;
    if (memcmp(&found, &expected, sizeof found) != 0)
        return error_set(&probe->error, "a check of %" PRIu64 " bytes %s", launch->size,
                         expected.bad ? "did not report a planted bad word" : "reported good data as bad");
    return true;
}

static bool try_range(struct probe *probe, struct buffers buffers, const struct range *range) {
    struct trial trial = {.buffers = buffers, .start = GUARD_SIZE + range->misalignment};
    trial.total = trial.start + range->size + GUARD_SIZE;
    trial.launch = (struct runtime_launch){.address = buffers.device + trial.start,
                                           .size = range->size,
                                           .tag = pattern_tag((struct pattern_source){.seed = range->size}),
                                           .origin = range->origin};
    if (!fills_like_the_host(probe, &trial) || !checks_like_the_host(probe, &trial))
        return false;
    buffers.expected[trial.start + range->size - 1 - range->size / 4096] ^= 0x10;
    return upload_expected(probe, &trial) && checks_like_the_host(probe, &trial);
}

bool probe_kernels(struct probe *probe) {
    struct buffers buffers = {0};
    if (!probe_load_kernels(probe) || !PROBE_CALL(probe, host_alloc, &probe->verdict, sizeof(struct kernel_verdict)) ||
        !PROBE_CALL(probe, host_alloc, &buffers.pinned, ROOM) ||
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
