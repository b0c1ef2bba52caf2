/* Ordinary allocations: on the device, pinned on the host, and pageable. */
#include "lib/program/model/toolkit.h"
#include "lib/program/operations/tables.h"

#include <inttypes.h>

static enum object_kind kind_of(const struct call *call) {
    if (call->op == OP_MALLOC || call->op == OP_MALLOC_PITCH || call->op == OP_FREE)
        return OBJECT_DEVICE_MEMORY;
    return call->op == OP_HOST_ALLOC || call->op == OP_HOST_FREE ? OBJECT_PINNED_MEMORY : OBJECT_PAGEABLE_MEMORY;
}

static uint64_t *usage_of(struct model *model, const struct call *call) {
    return kind_of(call) == OBJECT_DEVICE_MEMORY ? &model->device_bytes : &model->host_bytes;
}

static void judge_allocate(struct model *model, struct call *call) {
    if (!call_value(call, ARG_SIZE) && !call->null_output)
        call->rule = RULE_ZERO_SIZE;
    model_require_memory(model, call, *usage_of(model, call), call_value(call, ARG_SIZE));
}

static void finish_allocate(struct model *model, struct call *call) {
    uint64_t size = call_value(call, ARG_SIZE);
    model_make(model, call, kind_of(call), size)->storage = storage_new(size);
    *usage_of(model, call) += size;
}

/* The pitch isn't known before the call, so the budget is asked for the most that runtimes add. */
static void judge_pitched(struct model *model, struct call *call) {
    enum { PADDING = 512 };
    uint64_t width = call_value(call, ARG_WIDTH);
    uint64_t most = model->target.device_memory;
    uint64_t size = 0;
    bool overflows = width > UINT32_MAX || __builtin_mul_overflow(width + PADDING, call_value(call, ARG_HEIGHT), &size);
    /* Where only the padding takes it past the device's memory, it might fit or be refused. */
    if (overflows || (size > most && width * call_value(call, ARG_HEIGHT) <= most))
        call->skip = SKIP_LIMIT;
    else
        model_require_memory(model, call, model->device_bytes, size);
    if ((!width || !call_value(call, ARG_HEIGHT)) && !call->null_output)
        call->rule = RULE_ZERO_SIZE;
}

static void finish_pitched(struct model *model, struct call *call) {
    uint64_t size = call->fields[1];
    model_make(model, call, OBJECT_DEVICE_MEMORY, size)->storage = storage_new(size);
    model->device_bytes += size;
    if (call->fields[0] < call_value(call, ARG_WIDTH))
        call_complain(call, "it gave a pitch of %" PRIu64 ", which is below the width", call->fields[0]);
}

static void judge_free(struct model *model, struct call *call) {
    uint64_t offset;
    const struct object *memory = model_locate(call, ARG_ADDR, &offset);
    bool pooled = memory && memory->kind == OBJECT_POOL_MEMORY && call->op == OP_FREE;
    if (memory && !offset && (memory->kind == kind_of(call) || pooled)) {
        /* hipFree's header promises to wait for the device, but not for pool memory. CUDA says only that it may. */
        bool waits = call->op == OP_FREE && model->target.vendor == VENDOR_HIP && !pooled;
        if (pooled) {
            call->rule = RULE_POOL_FREE_SYNC;
            model_require_allocated(call, memory, &model->order.finished);
        }
        if (model_require_idle(model, call, memory->storage, waits ? WAITS_FOR_DEVICE : WAITS_FOR_NOTHING,
                               memory->device))
            call->rule = RULE_MFREE_DRAINS;
        call->clock.width = 0;
        model_add_work(memory->storage, &call->clock);
        return;
    }
    call->rule = call_value(call, ARG_ADDR) ? RULE_MFREE_FOREIGN : RULE_MFREE_NULL;
    /* The worker itself frees pageable memory, so a bad address there would test nothing but the worker. */
    if (call->op == OP_PAGEABLE_FREE)
        call->skip = SKIP_UNBOUND;
    else if (!memory && call_value(call, ARG_ADDR))
        model_require_vacant(model, call, call_value(call, ARG_ADDR), 1);
}

static void finish_free(struct model *model, struct call *call) {
    struct object *memory = call_object(call, ARG_ADDR);
    model_finish_wait(model, call);
    model_free_memory(model, memory);
}

#define ALLOCATOR(name)                                                                                                \
    { name, FAMILY_ALLOCATION, TYPE_ADDRESS, {ARG_SIZE}, .judge = judge_allocate, .finish = finish_allocate }
#define DEALLOCATOR(name)                                                                                              \
    {                                                                                                                  \
        name, FAMILY_ALLOCATION, TYPE_NONE, {ARG_ADDR, ARG_WAIT}, .changes = true, .judge = judge_free,                \
                                                                  .begin = model_begin_freeing, .finish = finish_free  \
    }

const struct operation memory_operations[OP_COUNT] = {
    [OP_MALLOC] = ALLOCATOR("malloc"),
    [OP_MALLOC_PITCH] = {"malloc_pitch",
                         FAMILY_ALLOCATION,
                         TYPE_ADDRESS,
                         {ARG_WIDTH, ARG_HEIGHT},
                         .fields = {"pitch", "size"},
                         .judge = judge_pitched,
                         .finish = finish_pitched},
    [OP_FREE] = DEALLOCATOR("free"),
    [OP_HOST_ALLOC] = ALLOCATOR("host_alloc"),
    [OP_HOST_FREE] = DEALLOCATOR("host_free"),
    [OP_PAGEABLE_ALLOC] = ALLOCATOR("pageable_alloc"),
    [OP_PAGEABLE_FREE] = DEALLOCATOR("pageable_free"),
};
