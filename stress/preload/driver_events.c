#include "stress/preload/driver_events.h"

#include "lib/ipc/relay.h"
#include "softgpu/kfd_abi.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>

/* The ids of the events through which the driver reports a fault and a reset. */
static _Atomic uint32_t fault_event = UINT32_MAX, reset_event = UINT32_MAX;

/* Node 0 is a CPU, and stands here for a GPU that isn't listed. */
static unsigned node_of(uint32_t gpu_id) {
    enum { MOST_NODES = 256 };
    for (unsigned node = 1; node < MOST_NODES; node++) {
        char text[80];
        snprintf(text, sizeof text, "/sys/devices/virtual/kfd/kfd/topology/nodes/%u/gpu_id", node);
        FILE *file = fopen(text, "re");
        if (!file)
            continue;
        bool is_it = fgets(text, sizeof text, file) && strtoul(text, NULL, 10) == gpu_id;
        fclose(file);
        if (is_it)
            return node;
    }
    return 0;
}

static const char *reason_for(const struct kfd_memory_exception *fault) {
    if (fault->failure.NotPresent)
        return "Page not present or supervisor privilege";
    if (fault->failure.ReadOnly)
        return "Write access to a read-only page";
    return fault->failure.NoExecute ? "Execute access to a page marked NX" : "Unknown";
}

/* The line is worded as ROCr's, so that the finding has the same id as when ROCr's own output is seen. */
static void relay_event(const struct kfd_awaited_event *event) {
    const struct kfd_memory_exception *fault = &event->details.memory;
    const struct kfd_hw_exception *reset = &event->details.hardware;
    char line[RELAY_LONGEST_LINE];
    if (event->event_id == fault_event && fault->gpu_id)
        snprintf(line, sizeof line, "Memory access fault by GPU node-%u on address 0x%" PRIx64 ". Reason: %s.",
                 node_of(fault->gpu_id), fault->va, reason_for(fault));
    else if (event->event_id == reset_event && reset->gpu_id)
        snprintf(line, sizeof line, "HW Exception by GPU node-%u reason :%s", node_of(reset->gpu_id),
                 reset->reset_cause ? "ECC" : "GPU Hang");
    else
        return;
    if (hipshake_relay)
        hipshake_relay(line);
}

void driver_events_watch(unsigned long request, const void *argument) {
    const struct kfd_create_event *made = argument;
    const struct kfd_wait_events *wait = argument;
    if (_IOC_TYPE(request) != KFD_IOCTL_TYPE)
        return;
    if (_IOC_NR(request) == KFD_CREATE_EVENT && _IOC_SIZE(request) >= sizeof *made) {
        if (made->event_type == KFD_EVENT_MEMORY)
            fault_event = made->event_id;
        if (made->event_type == KFD_EVENT_HW_EXCEPTION)
            reset_event = made->event_id;
    }
    if (_IOC_NR(request) == KFD_WAIT_EVENTS && _IOC_SIZE(request) >= sizeof *wait)
        for (uint32_t i = 0; i < wait->num_events; i++)
            relay_event((const struct kfd_awaited_event *)wait->events_ptr + i);
}
