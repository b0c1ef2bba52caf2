#include "softgpu/machine.h"

#include "base/units.h"

#include <unistd.h>

/* Handles look like ROCr's pointers, because a fault line shows one. */
enum { FIRST_AGENT = 0x50f70000, FIRST_POOL = 0x50f80000, HANDLE_STEP = 0x100 };

struct softgpu_shape machine_shape;

hsa_agent_t machine_agent(unsigned index) {
    return (hsa_agent_t){FIRST_AGENT + (uint64_t)index * HANDLE_STEP};
}

bool machine_find_agent(hsa_agent_t agent, unsigned *index) {
    *index = (unsigned)((agent.handle - FIRST_AGENT) / HANDLE_STEP);
    return *index <= machine_shape.gpus && machine_agent(*index).handle == agent.handle;
}

hsa_amd_memory_pool_t machine_pool(unsigned owner, unsigned number) {
    return (hsa_amd_memory_pool_t){FIRST_POOL + (uint64_t)owner * HANDLE_STEP + number};
}

static uint64_t host_memory(void) {
    static _Atomic uint64_t bytes;
    if (!bytes)
        bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    return bytes;
}

static uint64_t pool_size(const struct machine_pool *pool) {
    if (pool->segment == HSA_AMD_SEGMENT_GROUP)
        return 64 * KIB;
    return pool->owner == MACHINE_CPU ? host_memory() : machine_shape.vram;
}

bool machine_find_pool(hsa_amd_memory_pool_t handle, struct machine_pool *pool) {
    enum {
        FINE = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED,
        COARSE = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED,
        KERNARG = FINE | HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT,
        GROUP = 0,
    };
    static const uint32_t cpu_pools[MACHINE_POOLS_PER_AGENT] = {FINE, KERNARG, COARSE};
    static const uint32_t gpu_pools[MACHINE_POOLS_PER_AGENT] = {COARSE, FINE, GROUP};
    uint64_t owner = (handle.handle - FIRST_POOL) / HANDLE_STEP;
    uint64_t number = (handle.handle - FIRST_POOL) % HANDLE_STEP;
    if (owner > machine_shape.gpus || number >= MACHINE_POOLS_PER_AGENT)
        return false;
    pool->owner = (unsigned)owner;
    pool->flags = (owner == MACHINE_CPU ? cpu_pools : gpu_pools)[number];
    pool->segment = pool->flags == GROUP ? HSA_AMD_SEGMENT_GROUP : HSA_AMD_SEGMENT_GLOBAL;
    pool->granule = owner == MACHINE_CPU ? MACHINE_PAGE : machine_shape.gran;
    pool->size = pool_size(pool);
    return true;
}

bool machine_can_reach(unsigned agent, unsigned owner) {
    if (agent == owner || owner == MACHINE_CPU)
        return true;
    return agent == MACHINE_CPU ? machine_shape.large_bar : machine_shape.peer;
}
