/* What HIP would do with the HSA calls, in short form. Each asserts that its calls succeed. Agent 0 is the CPU. */
#pragma once

#include "tests/softgpu/rig.h"

#define NOT_PRESENT "Reason: Page not present or supervisor privilege.\n"

enum { ABORTED = 134, COULD_NOT_TEST = 3 };

hsa_agent_t gpu_agent(unsigned index);
hsa_amd_memory_pool_t gpu_pool(unsigned agent);
uint64_t gpu_free_memory(unsigned agent);

/* Host memory is opened to GPU 1. */
unsigned char *gpu_allocate(unsigned agent, size_t size);
unsigned char *gpu_reserve(size_t size);
hsa_amd_vmem_alloc_handle_t gpu_create(size_t size);
/* Both functions give GPU 1 access to the mapping. The second maps at a new reservation. */
void gpu_set_access(void *address, size_t size);
unsigned char *gpu_map(hsa_amd_vmem_alloc_handle_t handle, size_t size);

hsa_signal_t gpu_signal(hsa_signal_value_t value);
/* Waits for zero, and destroys the signal. */
void gpu_finish(hsa_signal_t signal);
/* False unless it reaches zero in a short while. Only a false answer can be relied on. */
bool gpu_finishes_soon(hsa_signal_t signal);
/* On GPU 1's copy engine. */
hsa_signal_t gpu_start_copy(void *to, const void *from, size_t size);
void gpu_copy(void *to, const void *from, size_t size);

hsa_status_t gpu_try_queue(uint32_t size, hsa_queue_t **queue);
/* An error of the queue ends the process, with its status in the log. */
hsa_queue_t *gpu_queue(void);
/* Gives the packet a completion signal, and returns it. */
hsa_signal_t gpu_submit(hsa_queue_t *queue, const void *packet);

/* A kernel's name and how many explicit arguments it has, each 8 bytes wide, or 32 from `first_vector` on if set. */
struct gpu_kernel {
    const char *name;
    unsigned arguments, first_vector;
};

/* Puts a code object with just that kernel in GPU 1's reach, and gives the kernel's address. */
uint64_t gpu_load(const struct gpu_kernel *kernel);

struct gpu_launch {
    struct gpu_kernel kernel;
    uint32_t grid[3]; /* 0 stands for 1 */
    uint64_t words[16];
};

hsa_kernel_dispatch_packet_t gpu_packet(const struct gpu_launch *launch);
hsa_signal_t gpu_start_kernel(hsa_queue_t *queue, const struct gpu_launch *launch);
void gpu_run(struct gpu_launch launch);
/* hipshake's two kernels, with a fixed pattern. */
struct gpu_launch gpu_fill(void *address, uint64_t size);
struct gpu_launch gpu_check(void *address, uint64_t size, void *verdict);

#define GPU_TAG UINT64_C(0x123456789)
enum { GPU_ORIGIN = 3 };
