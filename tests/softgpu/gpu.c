#include "tests/softgpu/gpu.h"

#include "lib/base/clock.h"

#include <sys/param.h>

struct nth {
    unsigned left;
    uint64_t found;
};

static hsa_status_t keep_nth_agent(hsa_agent_t agent, void *context) {
    struct nth *nth = context;
    if (nth->left-- == 0)
        nth->found = agent.handle;
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t keep_first_pool(hsa_amd_memory_pool_t pool, void *first) {
    *(hsa_amd_memory_pool_t *)first = pool;
    return HSA_STATUS_INFO_BREAK;
}

hsa_agent_t gpu_agent(unsigned index) {
    struct nth nth = {index};
    assert_ok(hsa_iterate_agents(keep_nth_agent, &nth));
    return (hsa_agent_t){nth.found};
}

hsa_amd_memory_pool_t gpu_pool(unsigned agent) {
    hsa_amd_memory_pool_t pool = {0};
    assert_int_equal(hsa_amd_agent_iterate_memory_pools(gpu_agent(agent), keep_first_pool, &pool),
                     HSA_STATUS_INFO_BREAK);
    return pool;
}

uint64_t gpu_free_memory(unsigned agent) {
    uint64_t bytes = 0;
    assert_ok(hsa_agent_get_info(gpu_agent(agent), (hsa_agent_info_t)HSA_AMD_AGENT_INFO_MEMORY_AVAIL, &bytes));
    return bytes;
}

unsigned char *gpu_allocate(unsigned agent, size_t size) {
    void *address = NULL;
    assert_ok(hsa_amd_memory_pool_allocate(gpu_pool(agent), size, 0, &address));
    if (agent == 0)
        assert_ok(hsa_amd_agents_allow_access(1, (hsa_agent_t[]){gpu_agent(1)}, NULL, address));
    return address;
}

unsigned char *gpu_reserve(size_t size) {
    void *address = NULL;
    assert_ok(hsa_amd_vmem_address_reserve(&address, size, 0, 0));
    return address;
}

hsa_amd_vmem_alloc_handle_t gpu_create(size_t size) {
    hsa_amd_vmem_alloc_handle_t handle = {0};
    assert_ok(hsa_amd_vmem_handle_create(gpu_pool(1), size, MEMORY_TYPE_PINNED, 0, &handle));
    return handle;
}

void gpu_set_access(void *address, size_t size) {
    hsa_amd_memory_access_desc_t grant = {HSA_ACCESS_PERMISSION_RW, gpu_agent(1)};
    assert_ok(hsa_amd_vmem_set_access(address, size, &grant, 1));
}

unsigned char *gpu_map(hsa_amd_vmem_alloc_handle_t handle, size_t size) {
    unsigned char *address = gpu_reserve(size);
    assert_ok(hsa_amd_vmem_map(address, size, 0, handle, 0));
    gpu_set_access(address, size);
    return address;
}

hsa_signal_t gpu_signal(hsa_signal_value_t value) {
    hsa_signal_t signal = {0};
    assert_ok(hsa_signal_create(value, 0, NULL, &signal));
    return signal;
}

void gpu_finish(hsa_signal_t signal) {
    assert_int_equal(hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_LT, 1, UINT64_MAX, 0), 0);
    assert_ok(hsa_signal_destroy(signal));
}

bool gpu_finishes_soon(hsa_signal_t signal) {
    return hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_EQ, 0, 20 * MILLISECOND, 0) == 0;
}

hsa_signal_t gpu_start_copy(void *to, const void *from, size_t size) {
    hsa_signal_t done = gpu_signal(1);
    assert_ok(hsa_amd_memory_async_copy(to, gpu_agent(1), from, gpu_agent(0), size, 0, NULL, done));
    return done;
}

void gpu_copy(void *to, const void *from, size_t size) {
    gpu_finish(gpu_start_copy(to, from, size));
}

static void end_for_queue_error(hsa_status_t status, hsa_queue_t *queue, void *context) {
    (void)queue, (void)context;
    print_error("queue error %#x\n", status);
    abort();
}

hsa_status_t gpu_try_queue(uint32_t size, hsa_queue_t **queue) {
    return hsa_queue_create(gpu_agent(1), size, 0, end_for_queue_error, NULL, 0, 0, queue);
}

hsa_queue_t *gpu_queue(void) {
    hsa_queue_t *queue = NULL;
    assert_ok(gpu_try_queue(64, &queue));
    return queue;
}

hsa_signal_t gpu_submit(hsa_queue_t *queue, const void *packet) {
    hsa_kernel_dispatch_packet_t copy;
    memcpy(&copy, packet, sizeof copy);
    uint16_t header = copy.header;
    copy.header = HSA_PACKET_TYPE_INVALID;
    copy.completion_signal = gpu_signal(1);
    uint64_t index = hsa_queue_add_write_index_screlease(queue, 1);
    assert_true(index - hsa_queue_load_read_index_scacquire(queue) < queue->size);
    hsa_kernel_dispatch_packet_t *slot = (hsa_kernel_dispatch_packet_t *)queue->base_address + index % queue->size;
    *slot = copy;
    __atomic_store_n(&slot->header, header, __ATOMIC_RELEASE);
    hsa_signal_store_screlease(queue->doorbell_signal, (hsa_signal_value_t)index);
    return copy.completion_signal;
}

hsa_kernel_dispatch_packet_t gpu_packet(const struct gpu_launch *launch) {
    return (hsa_kernel_dispatch_packet_t){
        .header = HSA_PACKET_TYPE_KERNEL_DISPATCH,
        .setup = 3,
        .workgroup_size_x = 256,
        .workgroup_size_y = 1,
        .workgroup_size_z = 1,
        .grid_size_x = MAX(launch->grid[0], 1),
        .grid_size_y = MAX(launch->grid[1], 1),
        .grid_size_z = MAX(launch->grid[2], 1),
        .kernel_object = gpu_load(&launch->kernel),
        .kernarg_address = memcpy(gpu_allocate(0, sizeof launch->words), launch->words, sizeof launch->words),
    };
}

hsa_signal_t gpu_start_kernel(hsa_queue_t *queue, const struct gpu_launch *launch) {
    hsa_kernel_dispatch_packet_t packet = gpu_packet(launch);
    return gpu_submit(queue, &packet);
}

void gpu_run(struct gpu_launch launch) {
    hsa_queue_t *queue = gpu_queue();
    gpu_finish(gpu_start_kernel(queue, &launch));
    assert_ok(hsa_queue_destroy(queue));
}

struct gpu_launch gpu_fill(void *address, uint64_t size) {
    return (struct gpu_launch){{"hipshake_fill", 5}, {512}, {(uint64_t)address, size, GPU_TAG, GPU_ORIGIN, 512}};
}

struct gpu_launch gpu_check(void *address, uint64_t size, void *verdict) {
    struct gpu_launch launch = gpu_fill(address, size);
    launch.kernel = (struct gpu_kernel){"hipshake_check", 6};
    launch.words[5] = (uint64_t)verdict;
    return launch;
}
