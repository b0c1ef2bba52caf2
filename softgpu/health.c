#include "softgpu/health.h"

#include "softgpu/card.h"
#include "softgpu/events.h"
#include "softgpu/report.h"

static enum health health[SOFTGPU_MAX_GPUS];

enum health health_of(unsigned gpu) {
    return health[gpu];
}

void health_fault(unsigned gpu, uint64_t address, bool is_read_only) {
    struct kfd_memory_exception fault = {
        {.NotPresent = !is_read_only, .ReadOnly = is_read_only}, address - address % CARD_PAGE, card_id(gpu)};
    health[gpu] = HEALTH_EVICTED;
    events_report(KFD_EVENT_MEMORY, (union kfd_event_details){.memory = fault});
}

void health_reset(unsigned gpu) {
    struct kfd_hw_exception hang = {.memory_lost = 1, .gpu_id = card_id(gpu)};
    health[gpu] = HEALTH_EVICTED;
    events_report(KFD_EVENT_HW_EXCEPTION, (union kfd_event_details){.hardware = hang});
}

void health_survive_fault(unsigned gpu, uint64_t address, enum health afterwards) {
    report_line("Memory access fault by GPU node-%u (Agent handle: %#x) on address %p. Reason: Page not present or "
                "supervisor privilege.",
                1 + gpu, card_id(gpu), (void *)(address - address % CARD_PAGE));
    health[gpu] = afterwards;
}
