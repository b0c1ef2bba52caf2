/* Stream-ordered allocation from each device's default pool. Order counts only where the program has spelt it out,
 * with one stream, an event or a wait. */
#include "lib/program/model/toolkit.h"
#include "lib/program/operations/row.h"

#include <inttypes.h>

RULE(POOL_OK) = {"pool.ok", "valid arguments", OK(HEADER), OK(CUDA), .distinct = true};
RULE(POOL_OTHER_STREAM) = {"pool.free-other-stream", "memory in use, on another stream than its allocation's",
                           OK(HEADER), OK(CUDA), .distinct = true};
RULE(POOL_FREE_SYNC) = {"pool.free-sync", "memory from a pool", OK(HEADER), OK(CUDA), .distinct = true};
RULE(POOL_FREE_ORDINARY) = {"pool.free-ordinary", "memory from malloc", OK(CUDA), OK(CUDA), .distinct = true};
RULE(POOL_VMM) = {"pool.vmm-call", "memory that a pool may have mapped itself", UB, UB};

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
    struct object *memory = model_make(model, call, call_value(call, ARG_SIZE));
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
static void expect_attribute(const struct model *model, struct call *call) {
    const struct pool *pool = &model->pools[call_value(call, ARG_DEVICE)];
    bool is_alone = model->threads == 1;
    if (call_value(call, ARG_ATTRIBUTE) == POOL_THRESHOLD) {
        call_expect(call, (struct expectation){"the threshold", is_alone ? IS_EQUAL : IS_USUALLY, pool->threshold});
        return;
    }
    call_expect_some_amount(call, 0);
    if (is_alone && pool->used)
        call_expect(
            call, (struct expectation){"the pool's memory", IS_AT_LEAST, pool->used, .needs_model = model->allows_oom});
}

static bool restore_threshold(const struct model *model, int device, struct call *call) {
    call->arguments[ARG_DEVICE].value = (uint64_t)device;
    return model->pools[device].threshold;
}

/* clang-format off */

OPERATION(MALLOC_ASYNC) = {
    "malloc_async", FAMILY_ALLOCATION, {ARG_SIZE, ARG_STREAM}, FEATURE_POOLS,
    .result = TYPE_ADDRESS, .makes = OBJECT_POOL_MEMORY,
    HIP_FORMS({"hipMallocAsync((void **)&@out, $size, $stream)"},
              READ("hipMallocFromPoolAsync(&@out, $size, _, $stream)")),
    CUDA("cuMemAllocAsync(&@out, $size, $stream)"),
    .judge = judge_allocate, .begin = begin_allocate, .finish = finish_allocate,
};

OPERATION(FREE_ASYNC) = {
    "free_async", FAMILY_ALLOCATION, {ARG_ADDR, ARG_STREAM, ARG_WAIT}, FEATURE_POOLS,
    .destroys = ARG_ADDR,
    HIP("hipFreeAsync($addr, $stream)"),
    CUDA("cuMemFreeAsync($addr, $stream)"),
    .judge = judge_free, .begin = begin_in_order, .finish = finish_free,
};

#define HIP_POOL "hipDeviceGetDefaultMemPool(&@default_pool, $device) ?: "
#define CUDA_POOL "cuDeviceGetDefaultMemPool(&@default_pool, $device) ?: "

OPERATION(POOL_TRIM) = {
    "pool_trim", FAMILY_ALLOCATION, {ARG_SIZE, ARG_DEVICE}, FEATURE_POOLS,
    HIP(HIP_POOL "hipMemPoolTrimTo(@default_pool, $size)"),
    CUDA(CUDA_POOL "cuMemPoolTrimTo(@default_pool, $size)"),
    .judge = judge_pool,
};

OPERATION(POOL_THRESHOLD) = {
    "pool_threshold", FAMILY_ALLOCATION, {ARG_SIZE, ARG_DEVICE}, FEATURE_POOLS,
    HIP(HIP_POOL "hipMemPoolSetAttribute(@default_pool, hipMemPoolAttrReleaseThreshold, &(uint64_t){$size})"),
    CUDA(CUDA_POOL "cuMemPoolSetAttribute(@default_pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(uint64_t){$size})"),
    .judge = judge_pool, .finish = finish_threshold, .restore = restore_threshold,
};

OPERATION(POOL_GET) = {
    "pool_get", FAMILY_ALLOCATION, {ARG_ATTRIBUTE, ARG_DEVICE}, FEATURE_POOLS,
    .result = TYPE_NUMBER, .result_types = {"uint64_t", "uint64_t"},
    HIP(HIP_POOL "hipMemPoolGetAttribute(@default_pool, $attribute, &@out)"),
    CUDA(CUDA_POOL "cuMemPoolGetAttribute(@default_pool, $attribute, &@out)"),
    .judge = judge_pool, .expect = expect_attribute,
};
