#include "softgpu/kfd.h"

#include "lib/base/clock.h"
#include "softgpu/addresses.h"
#include "softgpu/card.h"
#include "softgpu/events.h"
#include "softgpu/kfd_memory.h"
#include "softgpu/ledger.h"
#include "softgpu/page_table.h"
#include "softgpu/queues.h"

#include <sys/param.h>

static int get_version(struct kfd_get_version *version) {
    *version = (struct kfd_get_version){KFD_MAJOR, KFD_MINOR};
    return 0;
}

static int get_clocks(struct kfd_get_clock_counters *clocks) {
    uint64_t now = clock_now();
    *clocks = (struct kfd_get_clock_counters){now / CARD_NANOSECONDS_PER_TICK, now, now, SECOND};
    return 0;
}

/* A GPU has all the addresses that the CPU has, so the thunk takes them from mmap. LDS and scratch lie above. */
static int get_apertures(struct kfd_get_process_apertures_new *request) {
    const uint64_t lds = UINT64_C(1) << 48;
    const uint64_t scratch = UINT64_C(2) << 48;
    struct kfd_apertures *list = (struct kfd_apertures *)request->kfd_process_device_apertures_ptr;
    for (unsigned gpu = 0; gpu < MIN(request->num_of_nodes, card_shape.gpus); gpu++)
        list[gpu] = (struct kfd_apertures){
            lds,         lds + UINT32_MAX, scratch, scratch + UINT32_MAX, CARD_LOWEST_ADDRESS, CARD_ADDRESS_LIMIT - 1,
            card_id(gpu)};
    request->num_of_nodes = request->num_of_nodes ? MIN(request->num_of_nodes, card_shape.gpus) : card_shape.gpus;
    return 0;
}

/* A negative mode only asks. The mode is that of `isa`, and can't be changed. */
static int set_xnack_mode(int32_t *mode) {
    if (*mode >= 0 && (*mode != 0) != card.has_xnack)
        return EPERM;
    *mode = card.has_xnack;
    return 0;
}

static int get_available_memory(struct kfd_get_available_memory *request) {
    unsigned gpu;
    if (!card_find(request->gpu_id, &gpu))
        return EINVAL;
    request->available = ledger_free_memory(gpu);
    return 0;
}

static int get_tile_config(struct kfd_get_tile_config *request) {
    request->num_tile_configs = request->num_macro_tile_configs = 0;
    request->gb_addr_config = 0x444;
    return 0;
}

static int set_scratch(const struct kfd_set_scratch_backing_va *request) {
    unsigned gpu;
    if (!card_find(request->gpu_id, &gpu))
        return EINVAL;
    addresses_note_scratch(gpu);
    return 0;
}

static int enable_runtime(struct kfd_runtime_enable *request) {
    request->capabilities_mask = 0;
    return 0;
}

int kfd_ioctl(unsigned number, void *argument) {
    /* clang-format off */
    switch (number) {
    case KFD_GET_VERSION:               return get_version(argument);
    case KFD_GET_CLOCK_COUNTERS:        return get_clocks(argument);
    case KFD_GET_PROCESS_APERTURES_NEW: return get_apertures(argument);
    case KFD_SET_XNACK_MODE:            return set_xnack_mode(argument);
    case KFD_AVAILABLE_MEMORY:          return get_available_memory(argument);
    case KFD_GET_TILE_CONFIG:           return get_tile_config(argument);
    case KFD_SET_SCRATCH_BACKING_VA:    return set_scratch(argument);
    case KFD_RUNTIME_ENABLE:            return enable_runtime(argument);
    case KFD_ALLOC_MEMORY_OF_GPU:       return kfd_memory_allocate(argument);
    case KFD_FREE_MEMORY_OF_GPU:        return kfd_memory_free(argument);
    case KFD_MAP_MEMORY_TO_GPU:         return kfd_memory_map(argument);
    case KFD_UNMAP_MEMORY_FROM_GPU:     return kfd_memory_unmap(argument);
    case KFD_EXPORT_DMABUF:             return kfd_memory_export(argument);
    case KFD_GET_DMABUF_INFO:           return kfd_memory_describe(argument);
    case KFD_IMPORT_DMABUF:             return kfd_memory_import(argument);
    case KFD_IPC_EXPORT_HANDLE:         return kfd_memory_share(argument);
    case KFD_IPC_IMPORT_HANDLE:         return kfd_memory_open_shared(argument);
    case KFD_SVM:                       return svm_ioctl(argument);
    case KFD_CREATE_QUEUE:              return queues_create(argument);
    case KFD_UPDATE_QUEUE:              return queues_update(argument);
    case KFD_DESTROY_QUEUE:             return queues_destroy(*(uint32_t *)argument);
    case KFD_CREATE_EVENT:              return events_create(argument);
    case KFD_DESTROY_EVENT:             return events_destroy(*(uint32_t *)argument);
    case KFD_SET_EVENT:                 return events_set(*(uint32_t *)argument);
    case KFD_RESET_EVENT:               return events_reset(*(uint32_t *)argument);
    case KFD_WAIT_EVENTS:               return events_wait(argument);
    /* These matter only to machine code, or to how fast it runs. */
    case KFD_ACQUIRE_VM:
    case KFD_SET_MEMORY_POLICY:
    case KFD_SET_TRAP_HANDLER:
    case KFD_SET_CU_MASK:
    case KFD_ALLOC_QUEUE_GWS:           return 0;
    /* As a kernel answers a call that it lacks. ROCr tries some, such as the debugger's, and does without. */
    default:                            return EINVAL;
    }
    /* clang-format on */
}
