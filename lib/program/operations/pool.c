/* Stream-ordered allocation from each device's default pool. Order counts only where the program has spelt it out,
 * with one stream, an event or a wait. */
#include "lib/program/model/toolkit.h"
#include "lib/program/operations/tables.h"

#include <inttypes.h>

static void judge_allocate(struct model *model, struct call *call) {
    if (!call->null_output)
        call->rule = call_value(call, ARG_SIZE) ? RULE_POOL_OK : RULE_ZERO_SIZE;
    call->stream = model_stream(model, call);
    model_require_memory(model, call, model->device_bytes, call_value(call, ARG_SIZE));
}

static void begin_in_order(struct model *model, struct call *call) {
    order_begin_mark(call->stream, &call->clock);
    model_begin_freeing(model, call);
}

/* Even an allocation that fails may have made the pool reserve its addresses. */
static void begin_allocate(struct model *model, struct call *call) {
    model->leftovers.pool_reserves = model->target.vendor == VENDOR_HIP && model->target.version >= 700;
    begin_in_order(model, call);
}

static void finish_allocate(struct model *model, struct call *call) {
    struct object *memory = model_make(model, call, OBJECT_POOL_MEMORY, call_value(call, ARG_SIZE));
    memory->storage = storage_new(memory->size);
    memory->timeline = call->stream;
    memory->tick = order_finish_work(call->stream, &call->clock);
    model->device_bytes += memory->size;
    model->pools[memory->device].used += memory->size;
}

static void require_uses_before(const struct model *model, struct call *call, const struct object *memory) {
    order_begin_mark(call->stream, &call->clock);
    clock_join(&call->clock, &model->order.finished);
    model_require_allocated(call, memory, &call->clock);
    ARRAY_EACH (touch, memory->storage->touches)
        if (!touch->caller && !touch_is_before(touch, &call->clock))
            call->wait_for_device = model->order.timelines[touch->timeline]->device;
}

static void judge_free(struct model *model, struct call *call) {
    uint64_t offset;
    const struct object *memory = model_locate(call, ARG_ADDR, &offset);
    if (!memory || offset || (memory->kind != OBJECT_POOL_MEMORY && memory->kind != OBJECT_DEVICE_MEMORY)) {
        call->rule = call_value(call, ARG_ADDR) ? RULE_MFREE_FOREIGN : RULE_MFREE_NULL;
        if (!memory && call_value(call, ARG_ADDR))
            model_require_vacant(model, call, call_value(call, ARG_ADDR), 1);
        model_stream(model, call);
        return;
    }
    call->stream = model_stream(model, call);
    if (!call->stream)
        return;
    const struct clock *finished = &model->order.finished;
    bool in_use = storage_is_busy(memory->storage, true, finished) || storage_is_busy(memory->storage, false, finished);
    call->rule = memory->kind == OBJECT_DEVICE_MEMORY         ? RULE_POOL_FREE_ORDINARY
                 : memory->timeline != call->stream && in_use ? RULE_POOL_OTHER_STREAM
                                                              : RULE_POOL_OK;
    require_uses_before(model, call, memory);
}

static void finish_free(struct model *model, struct call *call) {
    order_finish_work(call->stream, &call->clock);
    model->freed_across_streams |= call->rule == RULE_POOL_OTHER_STREAM;
    model_free_memory(model, call_object(call, ARG_ADDR));
}

static void judge_pool(struct model *model, struct call *call) {
    uint64_t attribute = call_value(call, ARG_ATTRIBUTE);
    if (!model_has_device(model, (int32_t)call_value(call, ARG_DEVICE)))
        call->rule = RULE_BAD_DEVICE;
    else if (call->op == OP_POOL_GET && attribute != POOL_THRESHOLD && attribute != POOL_RESERVED &&
             attribute != POOL_USED)
        call->rule = RULE_BAD_FLAGS;
    else if (!call->null_output)
        call->rule = RULE_POOL_OK;
}

static void finish_threshold(struct model *model, struct call *call) {
    model->pools[call_value(call, ARG_DEVICE)].threshold = call_value(call, ARG_SIZE);
}

/* A pool may round up and hold on to memory, so only a floor is known. Another thread can change it meanwhile. */
static void finish_get(struct model *model, struct call *call) {
    const struct pool *pool = &model->pools[call_value(call, ARG_DEVICE)];
    bool is_threshold = call_value(call, ARG_ATTRIBUTE) == POOL_THRESHOLD;
    if (model->threads == 1 && (is_threshold ? call->result != pool->threshold : call->result < pool->used))
        call_complain(call, "it returned %" PRIu64 ", and %" PRIu64 " %s", call->result,
                      is_threshold ? pool->threshold : pool->used, is_threshold ? "was set" : "bytes are in use");
}

#define POOL(name, result, ...) name, FAMILY_ALLOCATION, result, {__VA_ARGS__}, FEATURE_POOLS

const struct operation pool_operations[OP_COUNT] = {
    [OP_MALLOC_ASYNC] = {POOL("malloc_async", TYPE_ADDRESS, ARG_SIZE, ARG_STREAM), .judge = judge_allocate,
                         .begin = begin_allocate, .finish = finish_allocate},
    [OP_FREE_ASYNC] = {POOL("free_async", TYPE_NONE, ARG_ADDR, ARG_STREAM, ARG_WAIT), .changes = true,
                       .judge = judge_free, .begin = begin_in_order, .finish = finish_free},
    [OP_POOL_TRIM] = {POOL("pool_trim", TYPE_NONE, ARG_SIZE, ARG_DEVICE), .judge = judge_pool},
    [OP_POOL_THRESHOLD] = {POOL("pool_threshold", TYPE_NONE, ARG_SIZE, ARG_DEVICE), .judge = judge_pool,
                           .finish = finish_threshold},
    [OP_POOL_GET] = {POOL("pool_get", TYPE_NUMBER, ARG_ATTRIBUTE, ARG_DEVICE), .judge = judge_pool,
                     .finish = finish_get},
};
