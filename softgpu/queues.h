/* The process's hardware queues. All of it needs the lock, and the calls of the KFD return 0 or an errno. */
#pragma once

#include "softgpu/engine.h"
#include "softgpu/kfd_abi.h"

enum { QUEUE_BUFFERS = 4 };

struct queue {
    struct engine engine;
    bool is_sdma, is_paused;
    bool is_of_hip;    /* and not one that ROCr has made for itself */
    bool is_running;   /* a thread is in one of its packets, and may have let go of the lock */
    bool is_destroyed; /* it was destroyed while running, so the running thread must free it */
    _Atomic uint64_t *doorbell;
    uint64_t ring, ring_size, read_pointer, write_pointer, save_area; /* GPU addresses, but for the size */
    uint64_t read,
        limit; /* the next packet, and the write pointer as last read: in packets for AQL, in bytes for SDMA */
    uint64_t packet_began, busy_until; /* times, or 0 */
    struct gpu_mapping *buffers[QUEUE_BUFFERS];
};

int queues_create(struct kfd_create_queue *request);
int queues_update(const struct kfd_update_queue *request);
int queues_destroy(uint32_t id);
void queues_note_hips(uint64_t ring);

/* Gives each queue one packet, if it has one that can go ahead, and is true if any had. No packet blocks: one that must
 * wait is tried again in the next round. `*due` is lowered to the time at which a running kernel will end. */
bool queues_run_round(bool leaves_out_hip, uint64_t *due);
