/* The machine's shape, agents and memory pools. Agent 0 is the CPU, and the GPUs count from 1. */
#pragma once

#include "softgpu/hsa.h"
#include "softgpu/settings.h"

enum { MACHINE_CPU = 0, MACHINE_MAX_AGENTS = 1 + SOFTGPU_MAX_GPUS, MACHINE_POOLS_PER_AGENT = 3 };

#define MACHINE_PAGE UINT64_C(4096)

/* Set once, before HIP's first call. */
extern struct softgpu_shape machine_shape;

struct machine_pool {
    unsigned owner;
    uint32_t segment, flags;
    uint64_t size, granule;
};

hsa_agent_t machine_agent(unsigned index);
bool machine_find_agent(hsa_agent_t agent, unsigned *index);
hsa_amd_memory_pool_t machine_pool(unsigned owner, unsigned number);
bool machine_find_pool(hsa_amd_memory_pool_t handle, struct machine_pool *pool);
/* Whether the agent can be given access to the owner's allocations. */
bool machine_can_reach(unsigned agent, unsigned owner);

/* `unit` is a power of two. */
static inline uint64_t machine_round_up(uint64_t value, uint64_t unit) {
    return (value + unit - 1) & ~(unit - 1);
}
