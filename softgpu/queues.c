#include "softgpu/queues.h"

#include "softgpu/aql.h"
#include "softgpu/card.h"
#include "softgpu/devices.h"
#include "softgpu/health.h"
#include "softgpu/page_table.h"
#include "softgpu/report.h"
#include "softgpu/sdma.h"
#include "softgpu/table.h"

#include <errno.h>
#include <sys/param.h>

#define NOT_RUNG UINT64_MAX

enum { MAX_QUEUES = DEVICES_DOORBELL_BYTES / sizeof(uint64_t) };

static struct table queues; /* a queue's id is its number less one, as the driver counts from 0 */

/* The driver keeps these mapped for as long as the queue lives. Only the last is optional. */
static bool find_buffers(struct queue *queue, const struct kfd_create_queue *request) {
    const uint64_t addresses[QUEUE_BUFFERS] = {request->ring_base_address, request->read_pointer_address,
                                               request->write_pointer_address, request->eop_buffer_address};
    for (size_t i = 0; i < QUEUE_BUFFERS; i++) {
        queue->buffers[i] = page_table_find(queue->engine.gpu, addresses[i], 1);
        if (!queue->buffers[i] && (addresses[i] || i < QUEUE_BUFFERS - 1))
            return false;
        if (queue->buffers[i] && queue->buffers[i]->buffer->gem_mappings.count)
            report_unsupported("a queue in memory that is mapped through DRM");
    }
    return true;
}

int queues_create(struct kfd_create_queue *request) {
    struct queue made = {.is_sdma = request->queue_type != KFD_QUEUE_COMPUTE_AQL,
                         .is_paused = !(request->queue_percentage & 0xff),
                         .ring = request->ring_base_address,
                         .ring_size = request->ring_size,
                         .read_pointer = request->read_pointer_address,
                         .write_pointer = request->write_pointer_address,
                         .save_area = request->ctx_save_restore_address};
    if (request->queue_type == KFD_QUEUE_COMPUTE)
        report_unsupported("a queue of PM4 packets");
    if (!card_find(request->gpu_id, &made.engine.gpu) || !made.ring_size || !powerof2(made.ring_size) ||
        !find_buffers(&made, request))
        return EINVAL;
    struct queue *queue = memory_new(1, sizeof *queue);
    uint32_t id = table_add(&queues, queue) - 1;
    if (id >= MAX_QUEUES) {
        table_remove(&queues, id + 1);
        free(queue);
        return ENOMEM;
    }
    *queue = made;
    queue->doorbell = &devices_doorbells[id];
    *queue->doorbell = NOT_RUNG;
    for (size_t i = 0; i < QUEUE_BUFFERS && queue->buffers[i]; i++)
        queue->buffers[i]->queues++;
    request->queue_id = id;
    request->doorbell_offset = DEVICES_DOORBELLS_OFFSET + id * sizeof(uint64_t);
    return 0;
}

int queues_update(const struct kfd_update_queue *request) {
    struct queue *queue = table_find(&queues, request->queue_id + UINT64_C(1));
    if (!queue)
        return EFAULT;
    queue->is_paused = !(request->queue_percentage & 0xff);
    return 0;
}

/* A packet that is under way is cut off, as the driver preempts it. */
int queues_destroy(uint32_t id) {
    struct queue *queue = table_find(&queues, id + UINT64_C(1));
    if (!queue)
        return EINVAL;
    table_remove(&queues, id + 1);
    for (size_t i = 0; i < QUEUE_BUFFERS && queue->buffers[i]; i++)
        queue->buffers[i]->queues--;
    queue->is_destroyed = queue->engine.has_stopped = true;
    if (!queue->is_running)
        free(queue);
    return 0;
}

/* A doorbell's value can't be trusted: with two writers, a lower one may land last. */
static bool has_work(struct queue *queue) {
    if (queue->is_running || queue->is_paused || queue->engine.has_stopped ||
        health_of(queue->engine.gpu) == HEALTH_EVICTED)
        return false;
    if (queue->read >= queue->limit && *queue->doorbell != NOT_RUNG) {
        *queue->doorbell = NOT_RUNG;
        queue->limit = engine_load_word(&queue->engine, queue->write_pointer);
    }
    return queue->read < queue->limit;
}

void queues_note_hips(uint64_t ring) {
    ARRAY_EACH (slot, queues.slots) {
        struct queue *queue = *slot;
        if (queue && queue->ring == ring)
            queue->is_of_hip = true;
    }
}

bool queues_run_round(bool leaves_out_hip, uint64_t *due) {
    bool has_moved = false;
    for (size_t i = 0; i < queues.slots.count; i++) {
        struct queue *queue = queues.slots.items[i];
        if (!queue || (leaves_out_hip && queue->is_of_hip) || !has_work(queue))
            continue;
        queue->is_running = true;
        has_moved |= queue->is_sdma ? sdma_run_packet(queue) : aql_run_packet(queue);
        queue->is_running = false;
        if (queue->is_destroyed)
            free(queue);
        else if (queue->busy_until)
            *due = MIN(*due, queue->busy_until);
    }
    return has_moved;
}
