/* Stream-ordered allocation from a pool. Order counts only where the program has spelt it out,
 * with one stream, an event or a wait. */
#include "lib/program/model/capture.h"
#include "lib/program/model/toolkit.h"
#include "lib/program/operations/row.h"

#include <sys/param.h>

RULE(POOL_OK) = {"pool.ok", "valid arguments", OK(HEADER), OK(CUDA), .distinct = true};
RULE(POOL_OTHER_STREAM) = {"pool.free-other-stream", "memory in use, on another stream than its allocation's",
                           OK(HEADER), OK(CUDA), .distinct = true};
RULE(POOL_FREE_SYNC) = {"pool.free-sync", "memory from a pool", OK(HEADER), OK(CUDA), .distinct = true};
RULE(POOL_FREE_ORDINARY) = {"pool.free-ordinary", "memory from malloc", OK(CUDA), OK(CUDA), .distinct = true};
RULE(POOL_VMM) = {"pool.vmm-call", "memory that a pool may have mapped itself", UB, UB};

RULE(POOL_FREE_NULL) = {"pool.free-null", "a null address", OK(CUDA),
                        OK(CUDA),         .distinct = true, .formerly = {RULE_MFREE_NULL}};
RULE(POOL_OWN) = {"pool.own", "a pool of the program's own", OK(TESTS), OK(CUDA), .distinct = true};
RULE(POOL_OUTLIVED) = {"pool.outlived", "memory whose pool was destroyed", OK(HEADER), OK(CUDA), .distinct = true};
RULE(POOL_TRIMMED) = {"pool.trimmed", "a pool that was trimmed while it was idle and empty", OK(TESTS), OK(CUDA),
                      .distinct = true};
RULE(GRAPH_MEMORY_FREE) = {"graph.memory-free", "memory that a graph has allocated", OK(TESTS), OK(CUDA),
                           .distinct = true};

PARAMETER(POOL) = {"pool", TYPE_POOL, .optional = true};

static uint64_t names_pool(const struct call *call) {
    return call_value(call, ARG_POOL) != 0;
}

PARAMETER(NAMES_POOL) = {"names_pool", TYPE_NUMBER, .derive = names_pool};

/* An imported pool only serves to import pointers. */
static bool may_use_pool(struct call *call) {
    const struct object *pool = call_object(call, ARG_POOL);
    if (!pool || !call_may_use(call, ARG_POOL))
        return !pool;
    if (pool->imported)
        call->skip = SKIP_OCCUPIED;
    if (call->rule == RULE_POOL_OK)
        call->rule = RULE_POOL_OWN;
    return true;
}

static struct pool *pool_named(struct model *model, const struct call *call) {
    return model_pool_of(model, call_object(call, ARG_POOL), (int)call_value(call, ARG_DEVICE));
}

static void judge_allocate(struct model *model, struct call *call) {
    if (!call->null_output)
        call->rule = call_value(call, ARG_SIZE) ? RULE_POOL_OK : RULE_ZERO_SIZE;
    call->stream = model_stream(model, call);
    if (may_use_pool(call) && call_object(call, ARG_POOL) && call_object(call, ARG_POOL)->device != call->device)
        call->rule = RULE_OTHER_DEVICE;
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
    memory->own_pool = object_link(call_object(call, ARG_POOL) ?: model->current_pools[memory->device]);
    struct pool *pool = model_pool_of(model, memory->own_pool, memory->device);
    pool->used += memory->size;
    pool->most_used = MAX(pool->most_used, pool->used);
    pool->is_trimmed = false;
}

static void judge_free(struct model *model, struct call *call) {
    uint64_t offset;
    const struct object *memory = model_locate(call, ARG_ADDR, &offset);
    if (!memory || offset || (kind_get(memory->kind)->destroyer != call->op && memory->kind != OBJECT_DEVICE_MEMORY)) {
        call->rule = call_value(call, ARG_ADDR) ? RULE_MFREE_FOREIGN : RULE_POOL_FREE_NULL;
        if (!memory && call_value(call, ARG_ADDR))
            model_require_vacant(model, call, call_value(call, ARG_ADDR), 1);
        call->stream = model_stream(model, call);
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
    if (memory->kind == OBJECT_GRAPH_MEMORY)
        call->rule =
            memory->is_backed || capture_find(model, call->stream) ? RULE_GRAPH_MEMORY_FREE : RULE_MFREE_FOREIGN;
    else if (memory->own_pool && call->rule == RULE_POOL_OK)
        call->rule = memory->own_pool->live ? RULE_POOL_OWN : RULE_POOL_OUTLIVED;
    model_require_uses_before(model, call, memory);
}

static void finish_free(struct model *model, struct call *call) {
    struct object *memory = call_object(call, ARG_ADDR);
    if (!memory)
        return;
    uint64_t tick = order_finish_work(call->stream, &call->clock);
    if (memory->own_pool)
        clock_advance(memory->own_pool->recorded, call->stream->index, tick);
    model->freed_across_streams |= call->rule == RULE_POOL_OTHER_STREAM;
    /* The next launch that allocates it must follow this. */
    if (memory->is_backed)
        *ARRAY_PUSH(memory->storage->touches) = (struct touch){0, memory->size, true, NULL, call->stream->index, tick};
    (memory->is_backed ? model_unback : model_free_memory)(model, memory);
}

static void judge_pool(struct model *model, struct call *call) {
    uint64_t attribute = call_value(call, ARG_ATTRIBUTE);
    if (!model_has_device(model, (int32_t)call_value(call, ARG_DEVICE)))
        call->rule = RULE_BAD_DEVICE;
    else if (call->op == OP_POOL_GET && (attribute < POOL_THRESHOLD || attribute > POOL_MOST_USED))
        call->rule = RULE_BAD_FLAGS;
    else if (!call->null_output)
        call->rule = RULE_POOL_OK;
    if (may_use_pool(call) && call->rule == RULE_POOL_OWN && attribute == POOL_RESERVED &&
        pool_named(model, call)->is_trimmed)
        call->rule = RULE_POOL_TRIMMED;
}

/* Only a pool of the program's own is known to hold nothing from before. */
static void finish_trim(struct model *model, struct call *call) {
    struct pool *pool = pool_named(model, call);
    pool->is_trimmed =
        call_object(call, ARG_POOL) && !pool->used && model_busy_device(model) == NO_DEVICE && model->threads == 1;
    pool->kept = call_value(call, ARG_SIZE);
}

static void finish_threshold(struct model *model, struct call *call) {
    pool_named(model, call)->threshold = call_value(call, ARG_SIZE);
}

/* A pool may round up and hold on to memory, so only a floor is known. Another thread can change it meanwhile. */
static void expect_attribute(const struct model *model, struct call *call) {
    const struct object *own = call_object(call, ARG_POOL);
    const struct pool *pool = own ? &own->pool : &model->pools[call_value(call, ARG_DEVICE)];
    uint64_t attribute = call_value(call, ARG_ATTRIBUTE);
    uint64_t least = attribute == POOL_MOST_USED || attribute == POOL_MOST_RESERVED ? pool->most_used : pool->used;
    bool is_alone = model->threads == 1;
    if (attribute == POOL_THRESHOLD) {
        call_expect(call, (struct expectation){"the threshold", is_alone ? IS_EQUAL : IS_USUALLY, pool->threshold});
        return;
    }
    call_expect_some_amount(call, 0);
    if (is_alone && least)
        call_expect(call,
                    (struct expectation){"the pool's memory", IS_AT_LEAST, least, .needs_model = model->allows_oom});
    if (pool->is_trimmed && !pool->kept && (attribute == POOL_RESERVED || attribute == POOL_USED))
        call_expect(call, (struct expectation){"the memory of an empty pool that was trimmed", IS_EQUAL, 0});
}

static bool restore_threshold(const struct model *model, int device, struct call *call) {
    call->arguments[ARG_DEVICE].value = (uint64_t)device;
    return model->pools[device].threshold;
}

/* clang-format off */

OPERATION(MALLOC_ASYNC) = {
    "malloc_async", FAMILY_POOL, {ARG_SIZE, ARG_STREAM, ARG_POOL}, FEATURE_POOLS,
    .result = TYPE_ADDRESS, .makes = OBJECT_POOL_MEMORY, .queued = true, .safety = SAFE_IF_ALLOWED,
    HIP_FORMS({"hipMallocAsync((void **)&@out, $size, $stream)"},
              {"hipMallocFromPoolAsync((void **)&@out, $size, $pool, $stream)", ARG_NAMES_POOL, true},
              READ("hipMallocFromPoolAsync(&@out, $size, $pool, $stream)")),
    CUDA_FORMS({"cuMemAllocAsync(&@out, $size, $stream)"}, {"cuMemAllocFromPoolAsync(&@out, $size, $pool, $stream)"}),
    .judge = judge_allocate, .begin = begin_allocate, .finish = finish_allocate,
};

OPERATION(FREE_ASYNC) = {
    "free_async", FAMILY_POOL, {ARG_ADDR, ARG_STREAM, ARG_WAIT}, FEATURE_POOLS,
    .destroys = ARG_ADDR, .queued = true, .safety = SAFE_IF_ALLOWED,
    HIP("hipFreeAsync($addr, $stream)"),
    CUDA("cuMemFreeAsync($addr, $stream)"),
    MOVES({1, RULE_POOL_FREE_NULL, .script = "free_async addr=null~;"}),
    .judge = judge_free, .begin = begin_in_order, .finish = finish_free,
};

/* On the pool that the call names, or else on the device's default one. */
#define HIP_POOL(function, rest) \
    HIP_FORMS({"hipDeviceGetDefaultMemPool(&@default_pool, $device) ?: " function "(@default_pool, " rest ")"}, \
              {function "($pool, " rest ")"})
#define CUDA_POOL(function, rest) \
    CUDA_FORMS({"cuDeviceGetDefaultMemPool(&@default_pool, $device) ?: " function "(@default_pool, " rest ")"}, \
               {function "($pool, " rest ")"})

OPERATION(POOL_TRIM) = {
    "pool_trim", FAMILY_POOL, {ARG_SIZE, ARG_DEVICE, ARG_POOL}, FEATURE_POOLS,
    HIP_POOL("hipMemPoolTrimTo", "$size"),
    CUDA_POOL("cuMemPoolTrimTo", "$size"),
    .judge = judge_pool, .finish = finish_trim,
};

OPERATION(POOL_THRESHOLD) = {
    "pool_threshold", FAMILY_POOL, {ARG_SIZE, ARG_DEVICE, ARG_POOL}, FEATURE_POOLS,
    HIP_POOL("hipMemPoolSetAttribute", "hipMemPoolAttrReleaseThreshold, &(uint64_t){$size}"),
    CUDA_POOL("cuMemPoolSetAttribute", "CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(uint64_t){$size}"),
    .judge = judge_pool, .finish = finish_threshold, .restore = restore_threshold,
};

OPERATION(POOL_GET) = {
    "pool_get", FAMILY_POOL, {ARG_ATTRIBUTE, ARG_DEVICE, ARG_POOL}, FEATURE_POOLS,
    .result = TYPE_NUMBER, .result_types = {"uint64_t", "uint64_t"},
    HIP_POOL("hipMemPoolGetAttribute", "$attribute, &@out"),
    CUDA_POOL("cuMemPoolGetAttribute", "$attribute, &@out"),
    .judge = judge_pool, .expect = expect_attribute,
};
