/* Pools that a program makes, and their settings. */
#include "lib/program/model/shared_table.h"
#include "lib/program/model/toolkit.h"
#include "lib/program/operations/row.h"

RULE(POOL_BUSY) = {"pool.destroy-busy", "a pool that has allocations or unfinished frees", OK(HEADER), OK(CUDA),
                   .distinct = true};
RULE(POOL_CURRENT) = {"pool.current", "a pool that stands in for the default one", OK(TESTS), OK(CUDA),
                      .distinct = true};
RULE(POOL_ACCESS) = {"pool.access", "a device that can reach the pool's", OK(TESTS), OK(CUDA), .distinct = true};
RULE(POOL_REUSE) = {"pool.reuse", "a policy for reusing memory", OK(TESTS), OK(CUDA), .distinct = true};

PARAMETER(OWN_POOL) = {"pool", TYPE_POOL};
PARAMETER(ON) = {"on", TYPE_NUMBER, .optional = true, .narrow = true, .fallback = 1, KEYWORDS({"no", 0}, {"yes", 1})};
PARAMETER(POLICY) = {
    "policy", TYPE_NUMBER, .narrow = true,
    KEYWORDS(
        {"events", 1, {"hipMemPoolReuseFollowEventDependencies", "CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES"}},
        {"opportunistic", 2, {"hipMemPoolReuseAllowOpportunistic", "CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC"}},
        {"internal",
         3,
         {"hipMemPoolReuseAllowInternalDependencies", "CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES"}})};

/* A pool's settings are keyed by their policy, or by this plus a device. */
enum { ACCESS_OF_DEVICE = 16 };

static void judge_create(struct model *model, struct call *call) {
    if (model_judge_as(model, call, RULE_POOL_OWN) && call_value(call, ARG_SHAREABLE) > HANDLE_DESCRIPTOR)
        call->rule = RULE_BAD_FLAGS;
    if (call_value(call, ARG_SHAREABLE) && !(model->target.features & FEATURE_IPC))
        call->skip = SKIP_UNSUPPORTED;
}

static void finish_create(struct model *model, struct call *call) {
    struct object *pool = model_make(model, call, 0);
    pool->device = (int)call_value(call, ARG_DEVICE);
    pool->recorded = memory_new(1, sizeof *pool->recorded);
    pool->handle_type = (unsigned)call_value(call, ARG_SHAREABLE);
    settings_put(&pool->settings, ACCESS_OF_DEVICE + (uint64_t)pool->device, ACCESS_READ_WRITE);
}

static void judge_destroy(struct model *model, struct call *call) {
    const struct object *pool = call_object(call, ARG_OWN_POOL);
    if (!model_judge_as(model, call, RULE_POOL_OWN))
        return;
    if (pool->pool.used || (pool->recorded && !clock_covers(&model->order.finished, pool->recorded)))
        call->rule = RULE_POOL_BUSY;
    if (model->current_pools[pool->device] == pool && model->threads > 1)
        call->skip = SKIP_OCCUPIED;
}

static void begin_destroy(struct model *model, struct call *call) {
    struct storage *storage = call_object(call, ARG_OWN_POOL)->storage;
    if (storage && storage->is_exported)
        shared_table_note_freed(model, storage);
}

/* Another thread's allocation could come from either pool. */
static void judge_choose(struct model *model, struct call *call) {
    const struct object *pool = call_object(call, ARG_POOL);
    if (model_judge_as(model, call, RULE_POOL_CURRENT) && pool &&
        (uint64_t)pool->device != call_value(call, ARG_DEVICE))
        call->rule = RULE_OTHER_DEVICE;
    if (model->threads > 1 || (pool && pool->imported))
        call->skip = SKIP_OCCUPIED;
}

static void finish_choose(struct model *model, struct call *call) {
    model->current_pools[call_value(call, ARG_DEVICE)] = call_object(call, ARG_POOL);
}

static void judge_current(struct model *model, struct call *call) {
    model_judge_as(model, call, RULE_POOL_CURRENT);
}

static void expect_current(const struct model *model, struct call *call) {
    const struct object *pool = model->current_pools[call_value(call, ARG_DEVICE)];
    if (pool)
        call_expect(call, (struct expectation){"the pool", IS_EQUAL, .output = 1, .object = pool});
}

static uint64_t key_of(const struct call *call) {
    return operation_takes(call->op, ARG_POLICY) ? call_value(call, ARG_POLICY)
                                                 : ACCESS_OF_DEVICE + call_value(call, ARG_DEVICE);
}

static void judge_reuse(struct model *model, struct call *call) {
    if (model_judge_as(model, call, RULE_POOL_REUSE) &&
        (call_value(call, ARG_POLICY) - 1 > 2 || call_value(call, ARG_ON) > 1))
        call->skip = SKIP_UNBOUND;
}

static void judge_access(struct model *model, struct call *call) {
    const struct object *pool = call_object(call, ARG_OWN_POOL);
    int device = (int32_t)call_value(call, ARG_DEVICE);
    if (model_judge_as(model, call, RULE_POOL_ACCESS) && device != pool->device &&
        !model_can_reach(model, device, pool->device))
        call->rule = RULE_BAD_FLAGS;
}

static void finish_setting(struct model *model, struct call *call) {
    (void)model;
    settings_put(&call_object(call, ARG_OWN_POOL)->settings, key_of(call),
                 operation_takes(call->op, ARG_ON) ? call_value(call, ARG_ON) : ACCESS_READ_WRITE);
}

static void expect_setting(const struct model *model, struct call *call) {
    model_expect_setting(model, call, &call_object(call, ARG_OWN_POOL)->settings, key_of(call));
}

/* clang-format off */
#define NEEDS (FEATURE_RECENT | FEATURE_POOLS)
#define IN_POOL(calls) "$o = pool_create device=@;" calls
#define USES(name) "fill addr=" name " size=# seed=!~;check addr=" name " size=#~;"
#define REUSE(policy) "pool_reuse pool=$o policy=" policy " on=<no|yes>;pool_reuses pool=$o policy=" policy ";"

OPERATION(POOL_CREATE) = {
    "pool_create", FAMILY_POOL, {ARG_DEVICE, ARG_SHAREABLE}, NEEDS,
    .result = TYPE_POOL, .makes = OBJECT_POOL,
    HIP("hipMemPoolCreate(&@out, &(hipMemPoolProps){.allocType = hipMemAllocationTypePinned, .handleTypes = $shareable, "
        ".location.type = hipMemLocationTypeDevice, .location.id = $device})"),
    CUDA("cuMemPoolCreate(&@out, &(CUmemPoolProps){.allocType = CU_MEM_ALLOCATION_TYPE_PINNED, .handleTypes = $shareable, "
         ".location.type = CU_MEM_LOCATION_TYPE_DEVICE, .location.id = $device})"),
    MOVES({2, RULE_POOL_OWN, .script = IN_POOL("<pool_threshold pool=$o size=<0|#|-1>;pool_get pool=$o;|>"
           "<" REUSE("events") "|" REUSE("opportunistic") "|" REUSE("internal") "|>"
           "$p = malloc_async size=# pool=$o~;" USES("$p") "pool_get pool=$o attribute=<used|reserved|most_used|most_reserved>;"
           "{free_async addr=$p~;|$q = malloc_async size=# pool=$o~;" USES("$q") "}free_async addr=$q~;stream_sync~;"
           "<device_sync;pool_trim pool=$o size=0;pool_get pool=$o attribute=<reserved|used>;|>pool_destroy pool=$o;")},
          {1, RULE_POOL_BUSY, .script = IN_POOL("$p = malloc_async size=# pool=$o~;"
           "{pool_destroy pool=$o;|" USES("$p") "free_async addr=$p~;|stream_sync~;}stream_sync~;")},
          {1, RULE_POOL_FREE_SYNC, .script = IN_POOL("$p = malloc_async size=# pool=$o~;" USES("$p") "stream_sync~;free addr=$p;pool_destroy pool=$o;")},
          {0, RULE_NO_SUCH_DEVICE, .script = "pool_create device=99;"}),
    .judge = judge_create, .finish = finish_create,
};

OPERATION(POOL_DESTROY) = {
    "pool_destroy", FAMILY_POOL, {ARG_OWN_POOL}, NEEDS,
    .destroys = ARG_OWN_POOL,
    HIP("hipMemPoolDestroy($pool)"), CUDA("cuMemPoolDestroy($pool)"),
    .judge = judge_destroy, .begin = begin_destroy,
};

/* With no pool it goes back to the default one. */
OPERATION(POOL_CHOOSE) = {
    "pool_choose", FAMILY_POOL, {ARG_DEVICE, ARG_POOL}, NEEDS,
    HIP_FORMS({"hipDeviceGetDefaultMemPool(&@default_pool, $device) ?: hipDeviceSetMemPool($device, @default_pool)"},
              {"hipDeviceSetMemPool($device, $pool)"}),
    CUDA_FORMS({"cuDeviceGetDefaultMemPool(&@default_pool, $device) ?: cuDeviceSetMemPool($device, @default_pool)"},
               {"cuDeviceSetMemPool($device, $pool)"}),
    MOVES({1, RULE_POOL_CURRENT, .needs_one_thread = true, .script = IN_POOL("pool_choose device=@ pool=$o;pool_current device=@;"
           "$p = malloc_async size=#~;" USES("$p") "pool_get pool=$o attribute=used;free_async addr=$p~;stream_sync~;"
           "<pool_choose device=@;|>pool_destroy pool=$o;$q = malloc_async size=#~;" USES("$q") "free_async addr=$q~;")}),
    .judge = judge_choose, .finish = finish_choose,
};

OPERATION(POOL_CURRENT) = {
    "pool_current", FAMILY_POOL, {ARG_DEVICE}, NEEDS,
    .result = TYPE_PROPERTIES, .fields = {{"pool"}},
    HIP("hipDeviceGetMemPool((hipMemPool_t *)&@pool, $device)"), CUDA("cuDeviceGetMemPool((CUmemoryPool *)&@pool, $device)"),
    .judge = judge_current, .expect = expect_current,
};

OPERATION(POOL_REUSE) = {
    "pool_reuse", FAMILY_POOL, {ARG_OWN_POOL, ARG_POLICY, ARG_ON}, NEEDS,
    .changes = ARG_OWN_POOL,
    HIP("hipMemPoolSetAttribute($pool, $policy, &(int){$on})"), CUDA("cuMemPoolSetAttribute($pool, $policy, &(int){$on})"),
    .judge = judge_reuse, .finish = finish_setting,
};

OPERATION(POOL_REUSES) = {
    "pool_reuses", FAMILY_POOL, {ARG_OWN_POOL, ARG_POLICY}, NEEDS,
    .result = TYPE_NUMBER,
    HIP("hipMemPoolGetAttribute($pool, $policy, &@out)"), CUDA("cuMemPoolGetAttribute($pool, $policy, &@out)"),
    .judge = judge_reuse, .expect = expect_setting,
};

OPERATION(POOL_GRANT) = {
    "pool_grant", FAMILY_POOL, {ARG_OWN_POOL, ARG_DEVICE}, NEEDS,
    .changes = ARG_OWN_POOL,
    HIP("hipMemPoolSetAccess($pool, &(hipMemAccessDesc){.location.type = hipMemLocationTypeDevice, .location.id = $device, "
        ".flags = hipMemAccessFlagsProtReadWrite}, 1)"),
    CUDA("cuMemPoolSetAccess($pool, &(CUmemAccessDesc){.location.type = CU_MEM_LOCATION_TYPE_DEVICE, .location.id = $device, "
         ".flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE}, 1)"),
    MOVES({1, RULE_POOL_ACCESS, .script = IN_POOL("{pool_grant pool=$o device=@;|pool_access pool=$o device=@;|"
           "$p = malloc_async size=# pool=$o~;" USES("$p") "}free_async addr=$p~;stream_sync~;pool_destroy pool=$o;")}),
    .judge = judge_access, .finish = finish_setting,
};

OPERATION(POOL_ACCESS) = {
    "pool_access", FAMILY_POOL, {ARG_OWN_POOL, ARG_DEVICE}, NEEDS,
    .result = TYPE_NUMBER, .result_types = {"hipMemAccessFlags", "CUmemAccess_flags"},
    HIP("hipMemPoolGetAccess(&@out, $pool, &(hipMemLocation){.type = hipMemLocationTypeDevice, .id = $device})"),
    CUDA("cuMemPoolGetAccess(&@out, $pool, &(CUmemLocation){.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = $device})"),
    .judge = judge_access, .expect = expect_setting,
};
