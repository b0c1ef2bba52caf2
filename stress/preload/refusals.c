#include "stress/preload/refusals.h"

#include "lib/base/clock.h"
#include "softgpu/drm_abi.h"
#include "softgpu/kfd_abi.h"
#include "stress/preload/driver_events.h"
#include "stress/preload/loaded_runtime.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <sys/ioctl.h>

enum { NVIDIA_IOCTL_TYPE = 'F', WSL_IOCTL_TYPE = 'G' };

static struct journal *watched;
static bool watches_command;

void refusals_watch(struct journal *journal, bool is_command) {
    watches_command = is_command;
    watched = journal;
}

/* A refusal is imposed if other processes must have caused it. It isn't if this process has asked for over half of the
 * card. A worker does that on purpose only after `allow_oom`, and two more kinds of refusal are then its own doing: any
 * on softgpu, whose oracles can judge what follows; and one of host memory, which some releases allocate to reserve
 * addresses. */
static bool is_imposed(uint64_t size, bool is_of_host) {
    const struct shortage *shortage = &watched->shortage;
    uint64_t half = shortage->device_memory ? shortage->device_memory / 2 : UINT64_MAX;
    if (size > half)
        return false;
    if (watches_command)
        return shortage->granted + size <= half;
    return !shortage->is_allowed || (!shortage->is_on_softgpu && !is_of_host && watched->device_bytes + size <= half);
}

static void note_answer(unsigned long request, const void *argument, int result) {
    const struct kfd_alloc_memory_of_gpu *allocation = argument;
    bool is_kfd = _IOC_TYPE(request) == KFD_IOCTL_TYPE;
    bool allocates = is_kfd && _IOC_NR(request) == KFD_ALLOC_MEMORY_OF_GPU && _IOC_SIZE(request) >= sizeof *allocation;
    bool is_for_gpu = _IOC_SIZE(request) &&
                      (is_kfd || _IOC_TYPE(request) == NVIDIA_IOCTL_TYPE || _IOC_TYPE(request) == WSL_IOCTL_TYPE);
    if (is_for_gpu && !watched->launch.has_used_gpu)
        watched->launch.has_used_gpu = true;
    if (is_for_gpu && watches_command)
        loaded_runtime_note(&watched->launch);
    if (!result && allocates && watches_command)
        watched->launch.allocated_at = clock_now();
    if (!result && allocates && allocation->flags & KFD_MEMORY_VRAM)
        watched->shortage.granted += allocation->size;
    if (result >= 0 || errno != ENOMEM || !(is_kfd || _IOC_TYPE(request) == RENDER_IOCTL_TYPE))
        return;
    watched->shortage.imposed +=
        is_imposed(allocates ? allocation->size : 0, allocates && !(allocation->flags & KFD_MEMORY_VRAM));
    watched->shortage.refusals++;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
int ioctl(int descriptor, unsigned long request, ...) {
    static __typeof__(&ioctl) _Atomic next;
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if (!next)
        next = (__typeof__(&ioctl))dlsym(RTLD_NEXT, "ioctl");
    int result = next(descriptor, request, argument);
    if (watched && watches_command && !result)
        driver_events_watch(request, argument);
    if (watched)
        note_answer(request, argument, result);
    return result;
}
