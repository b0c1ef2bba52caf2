/* Finding ROCr, and its calls for queues and ordinary memory. */
#include "softgpu/rocr.h"

#include "lib/base/clock.h"
#include "lib/ipc/redirect.h"
#include "softgpu/activity.h"
#include "softgpu/card.h"
#include "softgpu/devices.h"
#include "softgpu/holdings.h"
#include "softgpu/inject.h"
#include "softgpu/ledger.h"
#include "softgpu/queues.h"
#include "softgpu/report.h"
#include "softgpu/threads.h"

#include <dlfcn.h>
#include <sys/param.h>

/* For ROCr's own thread to report a fault or a reset, and to end the process. */
#define TIME_TO_ABORT (10 * SECOND)

typedef uint32_t visitor(uint64_t object, void *context);
uint32_t hsa_agent_get_info(uint64_t agent, uint32_t attribute, void *value);
uint32_t hsa_iterate_agents(visitor *visit, void *context);
uint32_t hsa_amd_agent_iterate_memory_pools(uint64_t agent, visitor *visit, void *context);

/* Another preloaded library may come next. If HIP was loaded with RTLD_LOCAL, RTLD_NEXT can't see ROCr. */
void *rocr_find(const char *name) {
    void *function = dlsym(RTLD_NEXT, name);
    void *library = function ? NULL : dlopen(ROCR_LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
    function = library ? dlsym(library, name) : function;
    if (!function)
        report_error("%s was called, but the process has no " ROCR_LIBRARY " with that function", name);
    return function;
}

/* Node 0 is the CPU. */
bool rocr_find_gpu(uint64_t agent, unsigned *gpu) {
    uint32_t node = 0;
    ROCR(hsa_agent_get_info)(agent, ROCR_AGENT_INFO_NODE, &node);
    *gpu = node ? node - 1 : 0;
    return node && devices_are_open;
}

struct pool_search {
    uint64_t pool, agent;
};

/* ROCr ends a walk at the first status that is no success. */
static uint32_t check_pool(uint64_t pool, void *context) {
    return pool == ((struct pool_search *)context)->pool ? ROCR_ERROR : ROCR_SUCCESS;
}

static uint32_t check_agent(uint64_t agent, void *context) {
    if (ROCR(hsa_amd_agent_iterate_memory_pools)(agent, check_pool, context) == ROCR_SUCCESS)
        return ROCR_SUCCESS;
    ((struct pool_search *)context)->agent = agent;
    return ROCR_ERROR;
}

bool rocr_find_gpu_of_pool(uint64_t pool, unsigned *gpu) {
    struct pool_search search = {pool};
    ROCR(hsa_iterate_agents)(check_agent, &search);
    *gpu = 0;
    return search.agent && rocr_find_gpu(search.agent, gpu);
}

/* After a fault the call stays in flight until ROCr has reported the fault, so that each hit looks the same. */
uint32_t rocr_admit(enum softgpu_inject_point point, unsigned gpu) {
    if (!devices_are_open)
        return ROCR_SUCCESS;
    threads_lock();
    enum inject_outcome outcome = inject_visit(point, gpu);
    threads_unlock();
    if (outcome == INJECT_HANG)
        threads_hang();
    if (outcome == INJECT_EVICTION)
        clock_sleep(TIME_TO_ABORT);
    if (outcome == INJECT_LOSS)
        return ROCR_ERROR;
    if (outcome != INJECT_REFUSAL)
        return ROCR_SUCCESS;
    activity_note_injection();
    activity_note_shortage();
    return ROCR_ERROR_OUT_OF_RESOURCES;
}

uint32_t rocr_note_allocation(uint32_t status) {
    if (status == ROCR_ERROR_INVALID_ALLOCATION)
        activity_note_shortage();
    return status;
}

/* When refused, HIP asks again and again for half the size. That is all one request, with one answer. */
uint32_t hsa_queue_create(uint64_t agent, uint32_t size, uint32_t type, void *on_error, void *context,
                          uint32_t private_size, uint32_t group_size, void **queue) {
    static _Thread_local uint32_t refused_size;
    static _Thread_local uint32_t answer;
    unsigned gpu;
    if (!refused_size || size != refused_size / 2)
        answer = rocr_find_gpu(agent, &gpu) ? rocr_admit(SOFTGPU_QUEUE_CREATE, gpu) : ROCR_SUCCESS;
    refused_size = answer == ROCR_SUCCESS ? 0 : size;
    if (answer != ROCR_SUCCESS)
        return answer;
    uint32_t status = ROCR(hsa_queue_create)(agent, size, type, on_error, context, private_size, group_size, queue);
    if (status != ROCR_SUCCESS)
        return status;
    threads_lock();
    queues_note_hips(((const uint64_t *)*queue)[ROCR_QUEUE_RING_WORD]);
    threads_unlock();
    return status;
}

uint32_t hsa_amd_memory_pool_allocate(uint64_t pool, uint64_t size, uint32_t flags, uint64_t *address) {
    unsigned gpu;
    bool is_on_gpu = rocr_find_gpu_of_pool(pool, &gpu);
    uint32_t status = rocr_admit(is_on_gpu ? SOFTGPU_ALLOC : SOFTGPU_HOST_ALLOC, gpu);
    if (status == ROCR_SUCCESS)
        status = rocr_note_allocation(ROCR(hsa_amd_memory_pool_allocate)(pool, size, flags, address));
    if (status != ROCR_SUCCESS)
        return status;
    holdings_add(HOLDING_ALLOCATION, (struct holding){{*address, 1}, size});
    if (is_on_gpu)
        ledger_note_address(*address);
    return status;
}

uint32_t hsa_amd_memory_pool_free(uint64_t address) {
    uint64_t last_serial = holdings_last_serial();
    uint32_t status = ROCR(hsa_amd_memory_pool_free)(address);
    if (status == ROCR_SUCCESS)
        holdings_release(HOLDING_ALLOCATION, (struct range){address, 1}, last_serial);
    return status;
}

/* ROCr's granule is a constant that no driver can change, so `gran` raises it here. */
uint32_t hsa_amd_memory_pool_get_info(uint64_t pool, uint32_t attribute, void *value) {
    uint32_t status = ROCR(hsa_amd_memory_pool_get_info)(pool, attribute, value);
    unsigned gpu;
    bool is_granule =
        attribute == ROCR_POOL_INFO_RUNTIME_ALLOC_GRANULE || attribute == ROCR_POOL_INFO_RUNTIME_ALLOC_REC_GRANULE;
    if (status == ROCR_SUCCESS && is_granule && *(uint64_t *)value && rocr_find_gpu_of_pool(pool, &gpu))
        *(uint64_t *)value = MAX(*(uint64_t *)value, card_shape.gran);
    return status;
}
