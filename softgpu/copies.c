#include "softgpu/copies.h"

#include "base/clock.h"
#include "base/memory.h"
#include "softgpu/engine.h"
#include "softgpu/inject.h"
#include "softgpu/machine.h"
#include "softgpu/signals.h"

struct copy {
    struct service_job job;
    unsigned agent;
    struct engine_box box;
    hsa_signal_t done;
    uint32_t wait_count, waits_left; /* the second under LOCK_SIGNALS */
    struct copy_wait {
        struct signal *signal; /* held */
        struct signal_watch watch;
    } waits[];
};

static void run_copy(struct service_job *job) {
    struct copy *copy = (struct copy *)job;
    uint64_t start_time = clock_now();
    struct engine engine = {copy->agent};
    /* A copy from host to host involves no GPU that could be made to misbehave. */
    if (copy->agent == MACHINE_CPU) {
        engine_copy_box(&engine, &copy->box);
    } else if (inject_visit(SOFTGPU_COPY, copy->agent) == HSA_STATUS_SUCCESS) {
        engine_copy_box(&engine, &copy->box);
        engine_finish(&engine, SOFTGPU_COPY);
    }
    for (uint32_t i = 0; i < copy->wait_count; i++)
        signal_let_go(copy->waits[i].signal);
    signal_complete(copy->done, start_time);
    free(copy);
}

struct service copies_service = {"softgpu-copy", run_copy};

static void end_wait(void *context, int64_t value) {
    (void)value;
    struct copy *copy = context;
    if (--copy->waits_left == 0)
        service_post(&copies_service, &copy->job);
}

static hsa_status_t submit(unsigned agent, struct engine_box box, uint32_t wait_count, const hsa_signal_t *waits,
                           hsa_signal_t done) {
    if (wait_count && !waits)
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    for (uint32_t i = 0; i < wait_count; i++)
        if (!waits[i].handle)
            return HSA_STATUS_ERROR_INVALID_SIGNAL;
    if (!done.handle)
        return HSA_STATUS_ERROR_INVALID_SIGNAL;
    /* ROCr leaves the signal of an empty copy untouched. */
    if (!box.row_size || !box.rows || !box.slices)
        return HSA_STATUS_SUCCESS;
    struct copy *copy = memory_new(1, sizeof *copy + wait_count * sizeof *copy->waits);
    /* One more wait is our own, so that the copy can't start while its watches are being added. */
    *copy =
        (struct copy){.agent = agent, .box = box, .done = done, .wait_count = wait_count, .waits_left = wait_count + 1};
    for (uint32_t i = 0; i < wait_count; i++) {
        copy->waits[i] = (struct copy_wait){signal_of(waits[i]), {{HSA_SIGNAL_CONDITION_EQ, 0}, end_wait, copy}};
        signal_hold(copy->waits[i].signal);
        signal_add_watch(copy->waits[i].signal, &copy->waits[i].watch);
    }
    threads_lock(LOCK_SIGNALS);
    end_wait(copy, 0);
    threads_unlock(LOCK_SIGNALS);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_memory_async_copy(void *to, hsa_agent_t to_agent, const void *from, hsa_agent_t from_agent,
                                       size_t size, uint32_t wait_count, const hsa_signal_t *waits, hsa_signal_t done) {
    unsigned receiver;
    unsigned sender;
    if (!to || !from)
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    if (!machine_find_agent(to_agent, &receiver) || !machine_find_agent(from_agent, &sender))
        return HSA_STATUS_ERROR_INVALID_AGENT;
    struct engine_box box = {{(uint64_t)to}, {(uint64_t)from}, size, 1, 1};
    return submit(sender == MACHINE_CPU ? receiver : sender, box, wait_count, waits, done);
}

hsa_status_t hsa_amd_memory_async_copy_on_engine(void *to, hsa_agent_t to_agent, const void *from,
                                                 hsa_agent_t from_agent, size_t size, uint32_t wait_count,
                                                 const hsa_signal_t *waits, hsa_signal_t done,
                                                 hsa_amd_sdma_engine_id_t engine, bool force) {
    (void)engine, (void)force;
    return hsa_amd_memory_async_copy(to, to_agent, from, from_agent, size, wait_count, waits, done);
}

static struct engine_side side_of(const hsa_pitched_ptr_t *surface, const hsa_dim3_t *offset) {
    uint64_t start = (uint64_t)surface->base + offset->x + offset->y * surface->pitch + offset->z * surface->slice;
    return (struct engine_side){start, surface->pitch, surface->slice};
}

hsa_status_t hsa_amd_memory_async_copy_rect(const hsa_pitched_ptr_t *to, const hsa_dim3_t *to_offset,
                                            const hsa_pitched_ptr_t *from, const hsa_dim3_t *from_offset,
                                            const hsa_dim3_t *extent, hsa_agent_t agent,
                                            hsa_amd_copy_direction_t direction, uint32_t wait_count,
                                            const hsa_signal_t *waits, hsa_signal_t done) {
    (void)direction;
    unsigned gpu;
    if (!to || !to_offset || !from || !from_offset || !extent)
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    if (!machine_find_agent(agent, &gpu) || gpu == MACHINE_CPU)
        return HSA_STATUS_ERROR_INVALID_AGENT;
    struct engine_box box = {side_of(to, to_offset), side_of(from, from_offset), extent->x, extent->y, extent->z};
    return submit(gpu, box, wait_count, waits, done);
}

hsa_status_t hsa_amd_memory_copy_engine_status(hsa_agent_t to_agent, hsa_agent_t from_agent, uint32_t *free_engines) {
    (void)to_agent, (void)from_agent;
    *free_engines = 0x3;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_memory_copy(void *to, const void *from, size_t size) {
    if (!to || !from)
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    engine_copy(&(struct engine){MACHINE_CPU}, (uint64_t)to, (uint64_t)from, size);
    return HSA_STATUS_SUCCESS;
}

/* Times are always recorded. */
hsa_status_t hsa_amd_profiling_async_copy_enable(bool enable) {
    (void)enable;
    return HSA_STATUS_SUCCESS;
}
