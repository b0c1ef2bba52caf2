#include "stress/runtime/probe.h"

#include "lib/kernels/source.h"

void probe_note_failure(struct probe *probe, const char *call, int status) {
    probe->capabilities->status = status;
    error_format(&probe->error, "%s gave %s (%d)", call, runtime_status_name(probe->runtime, status), status);
}

bool probe_sync(struct probe *probe) {
    return probe_accepts(probe, "device_sync", RUNTIME_CALL(probe->runtime, device_sync, ));
}

bool probe_check(struct probe *probe, struct runtime_launch launch, struct kernel_verdict *verdict) {
    struct kernel_verdict *pinned = (struct kernel_verdict *)probe->verdict;
    *pinned = (struct kernel_verdict){0};
    launch.verdict = probe->verdict;
    if (!PROBE_RUN(probe, check, &launch) || !probe_sync(probe))
        return false;
    *verdict = *pinned;
    return verdict->ran || error_set(&probe->error, "the check kernel left no verdict in host memory");
}
