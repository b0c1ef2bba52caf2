#include "softgpu/queues.h"

#include "base/clock.h"
#include "base/memory.h"
#include "softgpu/activity.h"
#include "softgpu/dispatch.h"
#include "softgpu/inject.h"
#include "softgpu/machine.h"
#include "softgpu/report.h"
#include "softgpu/signals.h"

#include <string.h>

/* Every kind has its header first and its completion signal last. */
union packet {
    _Atomic uint16_t header;
    hsa_kernel_dispatch_packet_t dispatch;
    hsa_barrier_and_packet_t barrier;
    hsa_amd_barrier_value_packet_t value_barrier;
};

struct queue {
    amd_queue_t visible;
    unsigned gpu;
    pthread_mutex_t reading; /* held by whoever is taking packets */
    struct threads_event rung;
    struct signal *_Atomic blocker; /* the last signal that held up a barrier */
    atomic_bool started, stopping;
    pthread_t thread;
    struct queue *next;
};

static struct queue *queues; /* under LOCK_QUEUES */

static struct queue *queue_of(const hsa_queue_t *handle) {
    return (struct queue *)handle;
}

static unsigned type_of(const union packet *packet) {
    return packet->header & 0xff;
}

static union packet *next_packet(const struct queue *queue) {
    const hsa_queue_t *ring = &queue->visible.hsa_queue;
    uint64_t index = queue->visible.read_dispatch_id;
    union packet *packet = (union packet *)ring->base_address + index % ring->size;
    return index < queue->visible.write_dispatch_id && type_of(packet) != HSA_PACKET_TYPE_INVALID ? packet : NULL;
}

static void retire(struct queue *queue, union packet *packet, uint64_t start_time) {
    hsa_signal_t completion = packet->dispatch.completion_signal;
    packet->header = HSA_PACKET_TYPE_INVALID;
    queue->visible.read_dispatch_id++;
    signal_complete(completion, start_time);
}

/* If patient, this is false only when the queue is being destroyed. */
static bool await(struct queue *queue, hsa_signal_t handle, struct signal_condition condition, bool patient) {
    struct signal *signal = signal_of(handle);
    while (signal) {
        uint32_t epoch = signal->changed.epoch;
        if (signal_satisfies(signal->visible.value, condition))
            break;
        queue->blocker = signal;
        if (!patient || queue->stopping)
            return false;
        threads_sleep(&signal->changed, epoch, THREADS_FOREVER);
    }
    return true;
}

static bool pass_barrier(struct queue *queue, const union packet *packet, bool patient) {
    if (type_of(packet) == HSA_PACKET_TYPE_BARRIER_AND) {
        for (size_t i = 0; i < COUNT_OF(packet->barrier.dep_signal); i++)
            if (!await(queue, packet->barrier.dep_signal[i], (struct signal_condition){HSA_SIGNAL_CONDITION_EQ, 0},
                       patient))
                return false;
        return true;
    }
    const hsa_amd_barrier_value_packet_t *barrier = &packet->value_barrier;
    if (type_of(packet) != HSA_PACKET_TYPE_VENDOR_SPECIFIC ||
        barrier->header.AmdFormat != HSA_AMD_PACKET_TYPE_BARRIER_VALUE)
        report_unsupported("AQL packets of type %u, format %u", type_of(packet), barrier->header.AmdFormat);
    return await(queue, barrier->signal, (struct signal_condition){barrier->cond, barrier->value, ~barrier->mask},
                 patient);
}

/* Takes packets until there are none, and then is true. Any thread but the queue's own stops at a kernel or a wait. */
static bool take_packets(struct queue *queue, bool own_thread) {
    for (union packet *packet; (packet = next_packet(queue));) {
        uint64_t start_time = clock_now();
        bool is_kernel = type_of(packet) == HSA_PACKET_TYPE_KERNEL_DISPATCH;
        if (queue->stopping || (is_kernel ? !own_thread : !pass_barrier(queue, packet, own_thread)))
            return false;
        if (is_kernel)
            dispatch_run(queue->gpu, &packet->dispatch);
        retire(queue, packet, start_time);
    }
    return true;
}

static void *serve(void *context) {
    struct queue *queue = context;
    for (;;) {
        uint32_t epoch = queue->rung.epoch;
        if (queue->stopping)
            return NULL;
        pthread_mutex_lock(&queue->reading);
        take_packets(queue, true);
        pthread_mutex_unlock(&queue->reading);
        threads_sleep(&queue->rung, epoch, THREADS_FOREVER);
    }
}

/* HIP waits on a barrier in many calls, such as each unmap. On an idle queue one that is already satisfied is retired
 * here, which saves two thread switches. Kernels always run on the queue's thread. */
static void ring(void *context) {
    struct queue *queue = context;
    if (pthread_mutex_trylock(&queue->reading) == 0) {
        bool emptied = take_packets(queue, false);
        pthread_mutex_unlock(&queue->reading);
        if (emptied)
            return;
    }
    if (!queue->started && !atomic_exchange(&queue->started, true))
        queue->thread = threads_start("softgpu-queue", serve, queue);
    threads_wake(&queue->rung);
}

static struct queue *new_queue(unsigned gpu, uint32_t size, uint32_t type) {
    static _Atomic uint64_t last_id;
    struct queue *queue = aligned_alloc(_Alignof(struct queue), sizeof *queue);
    union packet *packets = aligned_alloc(sizeof *packets, size * sizeof *packets);
    if (!queue || !packets)
        report_error("out of host memory");
    for (uint32_t i = 0; i < size; i++)
        atomic_init(&packets[i].header, HSA_PACKET_TYPE_INVALID);
    hsa_signal_t doorbell;
    hsa_signal_create(-1, 0, NULL, &doorbell);
    signal_of(doorbell)->ring = ring;
    signal_of(doorbell)->queue = queue;
    *queue = (struct queue){.gpu = gpu, .reading = PTHREAD_MUTEX_INITIALIZER};
    queue->visible.hsa_queue =
        (hsa_queue_t){type, HSA_QUEUE_FEATURE_KERNEL_DISPATCH, packets, doorbell, size, .id = ++last_id};
    return queue;
}

/* When refused, HIP asks again and again for half the size. That is all one request, with one answer. */
static hsa_status_t admit(unsigned gpu, uint32_t size) {
    static _Thread_local uint32_t refused_size;
    static _Thread_local hsa_status_t answer;
    if (size != refused_size / 2)
        answer = inject_visit(SOFTGPU_QUEUE_CREATE, gpu);
    refused_size = answer == HSA_STATUS_SUCCESS ? 0 : size;
    return answer;
}

hsa_status_t hsa_queue_create(hsa_agent_t agent, uint32_t size, uint32_t type,
                              void (*on_error)(hsa_status_t, hsa_queue_t *, void *), void *context,
                              uint32_t private_size, uint32_t group_size, hsa_queue_t **handle) {
    (void)on_error, (void)context, (void)private_size, (void)group_size;
    unsigned gpu;
    if (!handle || !size || size & (size - 1))
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    if (!machine_find_agent(agent, &gpu) || gpu == MACHINE_CPU)
        return HSA_STATUS_ERROR_INVALID_AGENT;
    hsa_status_t status = admit(gpu, size);
    if (status != HSA_STATUS_SUCCESS)
        return status;
    struct queue *queue = new_queue(gpu, size, type);
    threads_lock(LOCK_QUEUES);
    queue->next = queues;
    queues = queue;
    threads_unlock(LOCK_QUEUES);
    *handle = &queue->visible.hsa_queue;
    return HSA_STATUS_SUCCESS;
}

static bool unlist(const struct queue *queue) {
    threads_lock(LOCK_QUEUES);
    struct queue **link = &queues;
    while (*link && *link != queue)
        link = &(*link)->next;
    bool found = *link;
    if (found)
        *link = (*link)->next;
    threads_unlock(LOCK_QUEUES);
    return found;
}

/* The packet in hand finishes, unless it is waiting. The rest are dropped. */
hsa_status_t hsa_queue_destroy(hsa_queue_t *handle) {
    struct queue *queue = queue_of(handle);
    if (!queue || !unlist(queue))
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    queue->stopping = true;
    struct signal *blocker = queue->blocker;
    if (blocker)
        threads_wake(&blocker->changed);
    threads_wake(&queue->rung);
    if (queue->started)
        pthread_join(queue->thread, NULL);
    hsa_signal_destroy(handle->doorbell_signal);
    free(handle->base_address);
    free(queue);
    return HSA_STATUS_SUCCESS;
}

void queues_after_fork(void) {
    for (struct queue *queue = queues; queue; queue = queue->next) {
        pthread_mutex_init(&queue->reading, NULL);
        queue->started = false;
        queue->rung.sleepers = 0;
        ring(queue);
    }
}

uint64_t hsa_queue_add_write_index_screlease(const hsa_queue_t *handle, uint64_t count) {
    return atomic_fetch_add(&queue_of(handle)->visible.write_dispatch_id, count);
}

uint64_t hsa_queue_load_write_index_relaxed(const hsa_queue_t *handle) {
    return queue_of(handle)->visible.write_dispatch_id;
}

uint64_t hsa_queue_load_read_index_scacquire(const hsa_queue_t *handle) {
    return queue_of(handle)->visible.read_dispatch_id;
}

uint64_t hsa_queue_load_read_index_relaxed(const hsa_queue_t *handle) {
    return hsa_queue_load_read_index_scacquire(handle);
}

/* Priorities and compute-unit masks change only how fast work runs, and times are always recorded. */

hsa_status_t hsa_amd_queue_set_priority(hsa_queue_t *handle, hsa_amd_queue_priority_t priority) {
    (void)priority;
    return handle ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR_INVALID_ARGUMENT;
}

hsa_status_t hsa_amd_queue_cu_set_mask(const hsa_queue_t *handle, uint32_t bits, const uint32_t *mask) {
    return handle && bits % 32 == 0 && (mask || !bits) ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR_INVALID_ARGUMENT;
}

hsa_status_t hsa_amd_profiling_set_profiler_enabled(hsa_queue_t *handle, int enable) {
    (void)enable;
    return handle ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR_INVALID_ARGUMENT;
}
