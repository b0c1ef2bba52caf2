/* Advice about managed memory, and moving it. None of it may change a byte. */
#include "lib/program/model/spans.h"
#include "lib/program/model/work.h"
#include "lib/program/operations/row.h"

RULE(MANAGED_OK) = {"managed.alloc", "a size that fits", OK(TESTS), OK(CUDA), .distinct = true};
RULE(MANAGED_ADVICE) = {"managed.advice", "a range of managed memory", OK(TESTS), OK(CUDA), .distinct = true};
RULE(MANAGED_PREFETCH) = {"managed.prefetch", "a range of managed memory", OK(TESTS), OK(CUDA), .distinct = true};
RULE(MANAGED_LIST) = {"managed.attribute-list", "a list of one attribute", OK(TESTS), OK(CUDA), .distinct = true};
RULE(MANAGED_LAST_PREFETCH) = {
    "managed.last-prefetch",
    "the place of the last prefetch, while other managed memory is busy or there are other threads", OK(TESTS),
    OK(CUDA), .distinct = true};

enum { ON_CPU = -1, NOWHERE = -2 };
enum { READ_MOSTLY = 1, NOT_READ_MOSTLY, PREFERRED, NOT_PREFERRED, ACCESSED_BY, NOT_ACCESSED_BY };
enum { IS_READ_MOSTLY = 1, PREFERRED_PLACE, LAST_PREFETCH = 4 };

PARAMETER(PLACE) = {"device",       TYPE_NUMBER,       .optional = true,
                    .narrow = true, .is_device = true, KEYWORDS({"cpu", ON_CPU})};
PARAMETER(ADVICE) = {
    "advice", TYPE_NUMBER, .narrow = true,
    KEYWORDS({"read_mostly", READ_MOSTLY, {"hipMemAdviseSetReadMostly", "CU_MEM_ADVISE_SET_READ_MOSTLY"}},
             {"not_read_mostly", NOT_READ_MOSTLY, {"hipMemAdviseUnsetReadMostly", "CU_MEM_ADVISE_UNSET_READ_MOSTLY"}},
             {"preferred", PREFERRED, {"hipMemAdviseSetPreferredLocation", "CU_MEM_ADVISE_SET_PREFERRED_LOCATION"}},
             {"not_preferred",
              NOT_PREFERRED,
              {"hipMemAdviseUnsetPreferredLocation", "CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION"}},
             {"accessed_by", ACCESSED_BY, {"hipMemAdviseSetAccessedBy", "CU_MEM_ADVISE_SET_ACCESSED_BY"}},
             {"not_accessed_by", NOT_ACCESSED_BY, {"hipMemAdviseUnsetAccessedBy", "CU_MEM_ADVISE_UNSET_ACCESSED_BY"}})};
PARAMETER(RANGE_ATTRIBUTE) = {
    "attribute", TYPE_NUMBER, .narrow = true,
    KEYWORDS({"read_mostly", IS_READ_MOSTLY, {"hipMemRangeAttributeReadMostly", "CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY"}},
             {"preferred",
              PREFERRED_PLACE,
              {"hipMemRangeAttributePreferredLocation", "CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION"}},
             {"last_prefetch",
              LAST_PREFETCH,
              {"hipMemRangeAttributeLastPrefetchLocation", "CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION"}})};

static uint64_t is_on_device(const struct call *call) {
    return (int32_t)call_value(call, ARG_PLACE) != ON_CPU;
}

PARAMETER(ON_DEVICE) = {"on_device", TYPE_NUMBER, .derive = is_on_device};

/* Any other range is the worker's own memory, or nobody's. */
static void judge_range(struct model *model, struct call *call) {
    uint64_t offset, size = operation_takes(call->op, ARG_SIZE) ? call_value(call, ARG_SIZE) : 1;
    const struct object *memory = model_locate(call, ARG_ADDR, &offset);
    uint64_t attribute = call_value(call, ARG_RANGE_ATTRIBUTE);
    if (!memory || memory->kind != OBJECT_MANAGED_MEMORY || !size || size > memory->size - offset ||
        (offset && !operation_takes(call->op, ARG_SIZE))) {
        call->skip = SKIP_OCCUPIED;
        return;
    }
    if (!call->null_output)
        call->rule = operation_takes(call->op, ARG_STREAM) ? RULE_MANAGED_PREFETCH : RULE_MANAGED_ADVICE;
    if (is_on_device(call) && !model_has_device(model, (int32_t)call_value(call, ARG_PLACE)))
        call->rule = RULE_BAD_FLAGS;
    if ((operation_takes(call->op, ARG_ADVICE) && call_value(call, ARG_ADVICE) - 1 >= NOT_ACCESSED_BY) ||
        (operation_takes(call->op, ARG_RANGE_ATTRIBUTE) && (attribute - 1 >= LAST_PREFETCH || attribute == 3)))
        call->rule = RULE_BAD_FLAGS;
    if (!operation_takes(call->op, ARG_STREAM))
        return;
    spans_clear(call);
    call->stream = model_stream(model, call);
    spans_add(model, call, ARG_ADDR, (struct span){.imprecise = true});
}

static bool may_have_other_prefetch(const struct model *model, const struct object *own) {
    for (const struct object *memory = model->live[OBJECT_MANAGED_MEMORY]; memory; memory = memory->next)
        if (memory != own && storage_is_busy(memory->storage, false, &model->order.finished))
            return true;
    return model->threads > 1;
}

static void judge_attribute(struct model *model, struct call *call) {
    judge_range(model, call);
    if (call->rule == RULE_MANAGED_ADVICE && model_calls_function(model, call, "hipMemRangeGetAttributes"))
        call->rule = RULE_MANAGED_LIST;
    if (call->rule == RULE_MANAGED_ADVICE && call_value(call, ARG_RANGE_ATTRIBUTE) == LAST_PREFETCH &&
        may_have_other_prefetch(model, call_object(call, ARG_ADDR)))
        call->rule = RULE_MANAGED_LAST_PREFETCH;
}

/* Advice goes by pages, which small allocations may share. So it is followed only for the whole of a large one. */
static void remember(const struct model *model, const struct call *call, uint64_t attribute, int64_t value) {
    struct object *memory = call_object(call, ARG_ADDR);
    if (call_value(call, ARG_SIZE) == memory->size && memory->size % model->target.page_size == 0)
        settings_put(&memory->settings, attribute, (uint64_t)value);
    else
        memory->settings.list.count = 0;
}

static void finish_advise(struct model *model, struct call *call) {
    uint64_t advice = call_value(call, ARG_ADVICE);
    if (advice <= NOT_READ_MOSTLY)
        remember(model, call, IS_READ_MOSTLY, advice == READ_MOSTLY);
    else if (advice <= NOT_PREFERRED)
        remember(model, call, PREFERRED_PLACE, advice == PREFERRED ? (int64_t)call_value(call, ARG_PLACE) : NOWHERE);
}

/* Two prefetches that nothing orders may end either way. */
static void finish_prefetch(struct model *model, struct call *call) {
    struct object *memory = call_object(call, ARG_ADDR);
    if (!memory->pending)
        remember(model, call, LAST_PREFETCH, (int64_t)call_value(call, ARG_PLACE));
    else
        memory->settings.list.count = 0;
    work_finish(model, call);
}

static void begin_prefetch(struct model *model, struct call *call) {
    struct object *memory = call_object(call, ARG_ADDR);
    memory->pending = storage_is_busy(memory->storage, false, &model->order.finished);
    work_begin(model, call);
}

/* It need not be work, which the null stream and blocking streams would wait for. */
static void begin_attach(struct model *model, struct call *call) {
    order_begin_mark(call->stream, &call->clock);
    work_begin_ordered(model, call);
}

static void expect_range(const struct model *model, struct call *call) {
    const struct object *memory = call_object(call, ARG_ADDR);
    uint64_t attribute = call_value(call, ARG_RANGE_ATTRIBUTE);
    if (attribute != LAST_PREFETCH || !storage_is_busy(memory->storage, false, &model->order.finished))
        model_expect_setting(model, call, &memory->settings, attribute);
}

/* clang-format off */
#define NEEDS (FEATURE_RECENT | FEATURE_MANAGED)
#define ON_THE_DEVICE "(hipMemLocation){.type = hipMemLocationTypeDevice, .id = $device}"
#define ON_THE_HOST "(hipMemLocation){.type = hipMemLocationTypeHost}"
#define PLACE " device=<cpu|@>"
#define ON_HOST_OR_DEVICE(what) "<" what "|callback_" what ">"

OPERATION(ADVISE) = {
    "advise", FAMILY_MANAGED, {ARG_ADDR, ARG_SIZE, ARG_ADVICE, ARG_PLACE}, NEEDS, .changes = ARG_ADDR,
    HIP_FORMS({"hipMemAdvise($addr, $size, $advice, $device)"},
              {"hipMemAdvise_v2($addr, $size, $advice, " ON_THE_DEVICE ")", ARG_ON_DEVICE, true},
              READ("hipMemAdvise_v2($addr, $size, $advice, " ON_THE_DEVICE ")"),
              READ_AS("hipMemAdvise_v2($addr, $size, $advice, " ON_THE_HOST ")", ARG_PLACE, ON_CPU)),
    CUDA("cuMemAdvise($addr, $size, $advice, $device)"),
    MOVES({2, RULE_MANAGED_ADVICE, .script = "$m = managed_alloc size=64KiB;" ON_HOST_OR_DEVICE("fill") " addr=$m size=64KiB seed=!~;"
           "{advise addr=$m size=<64KiB|64KiB|5000> advice=<read_mostly|not_read_mostly>;|"
           "advise addr=$m size=64KiB advice=<preferred|not_preferred>" PLACE ";|"
           "advise addr=$m size=64KiB advice=<accessed_by|not_accessed_by>" PLACE ";}"
           "range_attribute addr=$m size=<64KiB|1> attribute=<read_mostly|preferred>;"
           ON_HOST_OR_DEVICE("check") " addr=$m size=64KiB~;stream_sync~;free addr=$m;"}),
    .judge = judge_range, .finish = finish_advise,
};

OPERATION(PREFETCH) = {
    "prefetch", FAMILY_MANAGED, {ARG_ADDR, ARG_SIZE, ARG_PLACE, ARG_STREAM}, NEEDS, .changes = ARG_ADDR, .reads = ARG_ADDR,
    HIP_FORMS({"hipMemPrefetchAsync($addr, $size, $device, $stream)"},
              {"hipMemPrefetchAsync_v2($addr, $size, " ON_THE_DEVICE ", 0, $stream)", ARG_ON_DEVICE, true},
              READ("hipMemPrefetchAsync_v2($addr, $size, " ON_THE_DEVICE ", _, $stream)"),
              READ_AS("hipMemPrefetchAsync_v2($addr, $size, " ON_THE_HOST ", _, $stream)", ARG_PLACE, ON_CPU)),
    CUDA("cuMemPrefetchAsync($addr, $size, $device, $stream)"),
    MOVES({3, RULE_MANAGED_PREFETCH, .script = "$m = managed_alloc size=#;$d = malloc size=#;<pointer_attributes addr=$m;|managed_attach addr=$m~;|>"
           ON_HOST_OR_DEVICE("fill") " addr=$m size=# seed=!~;prefetch addr=$m size=#" PLACE "~;"
           "<|memset_async addr=$m size=# value=9~;|copy_async dst=$d src=$m size=#< kind=default|>~;check addr=$d size=#~;>"
           "<stream_sync~;|>prefetch addr=$m size=#" PLACE "~;" ON_HOST_OR_DEVICE("check") " addr=$m size=#~;stream_sync~;"
           "range_attribute addr=$m size=# attribute=last_prefetch;{free addr=$m;|free addr=$d;}"}),
    .judge = judge_range, .begin = begin_prefetch, .finish = finish_prefetch,
};

OPERATION(MANAGED_ATTACH) = {
    "managed_attach", FAMILY_MANAGED, {ARG_ADDR, ARG_STREAM}, NEEDS, .reads = ARG_ADDR,
    HIP_FORMS({"hipStreamAttachMemAsync($stream, $addr, 0, hipMemAttachGlobal)"}, READ("hipStreamAttachMemAsync($stream, $addr, _, _)")),
    CUDA("cuStreamAttachMemAsync($stream, $addr, 0, CU_MEM_ATTACH_GLOBAL)"),
    .judge = judge_range, .begin = begin_attach, .finish = work_finish,
};

OPERATION(RANGE_ATTRIBUTE) = {
    "range_attribute", FAMILY_MANAGED, {ARG_ADDR, ARG_SIZE, ARG_RANGE_ATTRIBUTE}, NEEDS, .result = TYPE_NUMBER,
    HIP_FORMS({"hipMemRangeGetAttribute(&@out, 4, $attribute, $addr, $size)"},
              {"hipMemRangeGetAttributes(&(hipDeviceptr_t){&@out}, &(size_t){4}, &(hipMemRangeAttribute){$attribute}, 1, $addr, $size)"}),
    CUDA("cuMemRangeGetAttribute(&@out, 4, $attribute, $addr, $size)"),
    .judge = judge_attribute, .expect = expect_range,
};
