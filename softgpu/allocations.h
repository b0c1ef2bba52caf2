/* Ordinary allocations from the memory pools. Call these with no lock held. */
#pragma once

#include "softgpu/machine.h"
#include "softgpu/page_table.h"

/* Takes `size` bytes from the pool's budget, unless that is spent or an injection strikes. */
hsa_status_t allocations_charge(const struct machine_pool *pool, uint64_t size);
void allocations_refund(unsigned owner, uint64_t size);

/* Memory for a loaded code object: open to that GPU and to the CPU, and outside the budget and the census.
 * Null if there is no room. Free it with hsa_amd_memory_pool_free. */
void *allocations_make_image(unsigned gpu, uint64_t size);

/* As softgpu_observer.allocation_serial. */
uint64_t allocations_serial(uint64_t address);
