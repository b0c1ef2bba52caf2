/* The calls that work on memory in place: memsets, and the kernels and host functions that fill and check it. */
#include "lib/base/clock.h"
#include "lib/program/model/work.h"
#include "lib/program/operations/row.h"
#include "lib/program/operations/shapes.h"

RULE(MEMSET_SPAN) = {"memset.span", "a range across adjacent mappings", OK(CUDA), OK(CUDA)};
RULE(MEMSET_SHORT) = {"memset.short-unaligned", "a range strictly inside one 8-byte word", OK(HEADER), OK(CUDA)};
RULE(CALLBACK) = {"stream.callback", "a host function", OK(HEADER), OK(CUDA), .distinct = true};
RULE(PEER_DATA) = {"peer.data", "memory of a peer that it may use", OK(HEADER), OK(CUDA), .distinct = true};

/* A kernel that runs for longer can set off a display driver's watchdog. */
#define LONGEST_SPIN SECOND

static bool is_inside_one_word(const struct call *call) {
    ARRAY_EACH (span, call->spans)
        if (span->size < -(call_value(call, ARG_ADDR) + span->start - call->spans.items[0].start) % 8)
            return true;
    return false;
}

static enum rule_id rule_for_memset(const struct call *call, struct reach reach) {
    if (reach.several_mappings)
        return shape_has_rows(call) ? RULE_SHAPE_SPAN : RULE_MEMSET_SPAN;
    if (shape_skips_rows(call, ARG_ADDR))
        return RULE_SHAPE_SLICES;
    if (shape_has_rows(call) && object_is_host_memory(call_object(call, ARG_ADDR)))
        return RULE_SHAPE_PINNED_MEMSET;
    return is_inside_one_word(call) ? RULE_MEMSET_SHORT : shape_has_rows(call) ? RULE_SHAPE_OK : RULE_DATA;
}

static enum rule_id rule_in_place(const struct model *model, const struct call *call, struct reach reach) {
    const struct object *object = call_object(call, ARG_ADDR);
    bool is_memset = operation_get(call->op)->family == FAMILY_COPY;
    if (operation_get(call->op)->calls_back)
        return object->kind == OBJECT_PINNED_MEMORY ? RULE_CALLBACK : RULE_NO_ACCESS;
    if (is_memset && object->kind == OBJECT_PAGEABLE_MEMORY)
        return RULE_NO_ACCESS;
    if (reach.device == NO_DEVICE)
        return is_memset ? rule_for_memset(call, reach) : RULE_DATA;
    bool enabled = object->kind == OBJECT_DEVICE_MEMORY && model->enabled_peers[call->device] >> reach.device & 1;
    if (!reach.mapped && !enabled)
        return RULE_NO_ACCESS;
    return is_memset && shape_skips_rows(call, ARG_ADDR) ? RULE_SHAPE_SLICES : RULE_PEER_DATA;
}

/* The host fills and checks pageable memory itself, once earlier work on it is done. */
static void judge_in_place(struct model *model, struct call *call) {
    if (!shape_start_judging(model, call, ARG_ADDR))
        return;
    bool writes = operation_get(call->op)->writes;
    uint64_t tag = operation_takes(call->op, ARG_SEED) ? call->tag : call_value(call, ARG_VALUE) & 0xff;
    struct reach reach = spans_add(model, call, ARG_ADDR, (struct span){.write = writes, .fills = writes, .tag = tag});
    if (!reach.allowed)
        call->rule = RULE_NO_ACCESS;
    else if (shape_overlaps_itself(call_shape(call, ARG_ADDR)))
        call->rule = RULE_OVERLAP;
    else if (call->rule == RULE_DATA)
        call->rule = shape_is_oversized(model, call, reach) ? RULE_SHAPE_OVERSIZED : rule_in_place(model, call, reach);
    /* A host function would touch the bad address itself, which tests nothing but the worker. */
    if (operation_get(call->op)->calls_back &&
        (!reach.allowed || call_object(call, ARG_ADDR)->kind != OBJECT_PINNED_MEMORY))
        call->skip = SKIP_OCCUPIED;
    if (call_is_on_host(call) && call->rule == RULE_DATA) {
        call->stream = NULL;
        model_require_idle(model, call, call_object(call, ARG_ADDR)->storage, WAITS_FOR_NOTHING, NO_DEVICE);
    }
}

static void judge_spin(struct model *model, struct call *call) {
    call->stream = model_stream(model, call);
    if (call_value(call, ARG_TIME) > LONGEST_SPIN)
        call->skip = SKIP_LIMIT;
}

#define IN_PLACE .judge = judge_in_place, .begin = work_begin, .finish = work_finish
#define SETS .writes = ARG_ADDR, IN_PLACE

/* clang-format off */

OPERATION(MEMSET) = {
    "memset", FAMILY_COPY, {ARG_ADDR, ARG_SIZE, ARG_VALUE},
    SETS,
    HIP_FORMS({"hipMemset($addr, $value, $size)"}, {"hipMemsetD8($addr, $value, $size)"}),
    CUDA("cuMemsetD8_v2($addr, $value, $size)"),
};

OPERATION(MEMSET_ASYNC) = {
    "memset_async", FAMILY_COPY, {ARG_ADDR, ARG_SIZE, ARG_VALUE, ARG_STREAM},
    SETS, .queued = true,
    HIP_FORMS({"hipMemsetAsync($addr, $value, $size, $stream)"}, {"hipMemsetD8Async($addr, $value, $size, $stream)"}),
    CUDA("cuMemsetD8Async($addr, $value, $size, $stream)"),
};

OPERATION(MEMSET_2D) = {
    "memset_2d", FAMILY_COPY, {ARG_ADDR, ARG_PITCH, ARG_WIDTH, ARG_HEIGHT, ARG_VALUE},
    SETS,
    HIP("hipMemset2D($addr, $pitch, $value, $width, $height)"),
    CUDA("cuMemsetD2D8_v2($addr, $pitch, $value, $width, $height)"),
};

OPERATION(MEMSET_2D_ASYNC) = {
    "memset_2d_async", FAMILY_COPY, {ARG_ADDR, ARG_PITCH, ARG_WIDTH, ARG_HEIGHT, ARG_VALUE, ARG_STREAM},
    SETS, .queued = true,
    HIP("hipMemset2DAsync($addr, $pitch, $value, $width, $height, $stream)"),
    CUDA("cuMemsetD2D8Async($addr, $pitch, $value, $width, $height, $stream)"),
};

#define HIP_SLICES                                                                                                     \
    "(hipPitchedPtr){.ptr = $addr, .pitch = $pitch, .xsize = $width, .ysize = $rows}, $value, "                        \
    "(hipExtent){.width = $width, .height = $height, .depth = $depth}"
/* NVIDIA's driver has no memset in three dimensions, so a helper makes one call for each slice. */
#define CUDA_SLICES "memset_3d($addr, $pitch, $rows, $value, $width, $height, $depth, "

OPERATION(MEMSET_3D) = {
    "memset_3d", FAMILY_COPY, {ARG_ADDR, ARG_PITCH, ARG_ROWS, ARG_WIDTH, ARG_HEIGHT, ARG_DEPTH, ARG_VALUE},
    SETS,
    HIP("hipMemset3D(" HIP_SLICES ")"),
    CUDA_FORMS({CUDA_SLICES "NULL)", .api = "cuMemsetD2D8"}),
};

OPERATION(MEMSET_3D_ASYNC) = {
    "memset_3d_async", FAMILY_COPY,
    {ARG_ADDR, ARG_PITCH, ARG_ROWS, ARG_WIDTH, ARG_HEIGHT, ARG_DEPTH, ARG_VALUE, ARG_STREAM},
    SETS, .queued = true,
    HIP("hipMemset3DAsync(" HIP_SLICES ", $stream)"),
    CUDA_FORMS({CUDA_SLICES "&(CUstream){$stream})", .api = "cuMemsetD2D8Async"}),
};

/* The worker and the C file launch these in their own ways, since a check is one launch for each write that it should
 * find. So their forms have only the vendors' names. */
#define BY_KERNEL                                                                                                      \
    .launches_kernel = true, .queued = true, HIP_FORMS({"", .api = "hipModuleLaunchKernel"}),                          \
    CUDA_FORMS({"", .api = "cuLaunchKernel"})
#define BY_HOST_FUNCTION                                                                                               \
    .calls_back = true, HIP_FORMS({"", .api = "hipLaunchHostFunc"}), CUDA_FORMS({"", .api = "cuLaunchHostFunc"})

OPERATION(LOAD_KERNELS) = {
    "load_kernels", FAMILY_KERNEL,
    .loads_kernels = true,
    HIP_FORMS({"", .api = "hipModuleLoadData"}, READ("hipModuleLoadData(_, _)"), READ("hipModuleLoad(_, _)"),
              READ("hipModuleLoadDataEx(_, _, _, _, _)")),
    CUDA_FORMS({"", .api = "cuModuleLoadData"}),
};

OPERATION(FILL) = {
    "fill", FAMILY_KERNEL, {ARG_ADDR, ARG_SIZE, ARG_SEED, ARG_STREAM},
    .writes = ARG_ADDR, .fills = true, BY_KERNEL, IN_PLACE,
};

OPERATION(CHECK) = {
    "check", FAMILY_KERNEL, {ARG_ADDR, ARG_SIZE, ARG_STREAM},
    .reads = ARG_ADDR, .checks = true, BY_KERNEL, IN_PLACE,
};

OPERATION(SPIN) = {
    "spin", FAMILY_KERNEL, {ARG_TIME, ARG_STREAM},
    .bare_argument = true, BY_KERNEL,
    .judge = judge_spin, .begin = work_begin, .finish = work_finish,
};

OPERATION(CALLBACK_FILL) = {
    "callback_fill", FAMILY_STREAM, {ARG_ADDR, ARG_SIZE, ARG_SEED, ARG_STREAM},
    .writes = ARG_ADDR, .fills = true, BY_HOST_FUNCTION, IN_PLACE,
};

OPERATION(CALLBACK_CHECK) = {
    "callback_check", FAMILY_STREAM, {ARG_ADDR, ARG_SIZE, ARG_STREAM},
    .reads = ARG_ADDR, .checks = true, BY_HOST_FUNCTION, IN_PLACE,
};
