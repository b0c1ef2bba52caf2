/* The calls that work on memory in place: memsets, and the kernels and host functions that fill and check it. */
#include "lib/base/clock.h"
#include "lib/kernels/source.h"
#include "lib/program/model/work.h"
#include "lib/program/operations/row.h"
#include "lib/program/operations/shapes.h"

RULE(MEMSET_SPAN) = {"memset.span", "a range across adjacent mappings", OK(CUDA), OK(CUDA)};
RULE(MEMSET_SHORT) = {"memset.short-unaligned", "a range strictly inside one 8-byte word", OK(HEADER), OK(CUDA)};
RULE(MEMSET_WORDS) = {"memset.words", "elements of two or four bytes", OK(TESTS), OK(CUDA), .distinct = true};
RULE(MEMSET_MISALIGNED) = {"memset.misaligned", "an address that isn't a multiple of the element's size", UB,
                           FAIL(CUDA, 0)};
RULE(CALLBACK) = {"stream.callback", "a host function", OK(HEADER), OK(CUDA), .distinct = true};
RULE(PEER_DATA) = {"peer.data", "memory of a peer that it may use", OK(HEADER), OK(CUDA), .distinct = true};

PARAMETER(ELEMENTS) = {"elements", TYPE_NUMBER};
PARAMETER(ELEMENT_SIZE) = {"element_size", TYPE_NUMBER,   .optional = true,
                           .narrow = true, .fallback = 4, KEYWORDS({"int", 4}, {"short", 2})};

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

static bool is_for_host_function(const struct object *memory) {
    return memory->kind == OBJECT_PINNED_MEMORY || memory->kind == OBJECT_MANAGED_MEMORY;
}

static enum rule_id rule_in_place(const struct model *model, const struct call *call, struct reach reach) {
    const struct object *object = call_object(call, ARG_ADDR);
    bool is_memset = operation_get(call->op)->family == FAMILY_COPY;
    if (operation_get(call->op)->calls_back)
        return is_for_host_function(object) ? RULE_CALLBACK : RULE_NO_ACCESS;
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
    uint64_t tag = operation_takes(call->op, ARG_VALUE) ? call_value(call, ARG_VALUE) & 0xff : KERNEL_MARK;
    if (operation_takes(call->op, ARG_SEED))
        tag = call->tag;
    struct reach reach = spans_add(model, call, ARG_ADDR, (struct span){.write = writes, .fills = writes, .tag = tag});
    if (!reach.allowed)
        call->rule = RULE_NO_ACCESS;
    else if (shape_overlaps_itself(call_shape(call, ARG_ADDR)))
        call->rule = RULE_OVERLAP;
    else if (call->rule == RULE_DATA)
        call->rule = shape_is_oversized(model, call, reach) ? RULE_SHAPE_OVERSIZED : rule_in_place(model, call, reach);
    /* A host function would touch the bad address itself, which tests nothing but the worker. */
    if (operation_get(call->op)->calls_back && (!reach.allowed || !is_for_host_function(call_object(call, ARG_ADDR))))
        call->skip = SKIP_OCCUPIED;
    if (call_is_on_host(call) && call->rule == RULE_DATA) {
        call->stream = NULL;
        model_require_idle(model, call, call_object(call, ARG_ADDR)->storage, WAITS_FOR_NOTHING, NO_DEVICE);
    }
}

static uint64_t size_of_elements(const struct call *call) {
    uint64_t elements = call_value(call, ARG_ELEMENTS);
    return elements >> 60 ? UINT64_MAX : elements * (call_value(call, ARG_ELEMENT_SIZE) == 2 ? 2 : 4);
}

static void judge_words(struct model *model, struct call *call) {
    uint64_t element_size = call_value(call, ARG_ELEMENT_SIZE);
    judge_in_place(model, call);
    if (element_size != 2 && element_size != 4)
        call->skip = SKIP_UNBOUND;
    else if (model_finds_valid(model, call) && call_value(call, ARG_ADDR) % element_size)
        call->rule = RULE_MEMSET_MISALIGNED;
    else if (call->rule == RULE_DATA)
        call->rule = RULE_MEMSET_WORDS;
}

static uint64_t size_of_mark(const struct call *call) {
    (void)call;
    return KERNEL_MARK_SIZE;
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
    HIP_FORMS({"hipMemsetAsync($addr, $value, $size, $stream)"}, {"hipMemsetD8Async($addr, $value, $size, $stream)"},
              SPT("hipMemsetAsync_spt($addr, $value, $size, $stream)")),
    CUDA("cuMemsetD8Async($addr, $value, $size, $stream)"),
};

#define SETS_WORDS .writes = ARG_ADDR, .size = size_of_elements, .judge = judge_words, .begin = work_begin, .finish = work_finish
#define HIP_WORDS(suffix, stream) \
    HIP_FORMS({"hipMemsetD16" suffix "($addr, $element, $elements" stream ")", ARG_ELEMENT_SIZE, 2}, \
              {"hipMemsetD32" suffix "($addr, (int)$element, $elements" stream ")", ARG_ELEMENT_SIZE, 4}, \
              READ_AS("hipMemsetD16" suffix "($addr, $value, $elements" stream ")", ARG_ELEMENT_SIZE, 2), \
              READ_AS("hipMemsetD32" suffix "($addr, $value, $elements" stream ")", ARG_ELEMENT_SIZE, 4))
#define CUDA_WORDS(suffix, stream) \
    CUDA_FORMS({"cuMemsetD16" suffix "($addr, $element, $elements" stream ")", ARG_ELEMENT_SIZE, 2}, \
               {"cuMemsetD32" suffix "($addr, $element, $elements" stream ")", ARG_ELEMENT_SIZE, 4})
#define WORDS "addr=$d+<0|4|8|12|4092> elements=<1|2|3|5|64|1023|4099>< element_size=short|> value=<1|90|255>"
#define AROUND_WORDS(calls) \
    "$d = malloc size=24KiB;fill addr=$d size=24KiB seed=!~;" calls "check addr=$d size=24KiB~;stream_sync~;free addr=$d;"

OPERATION(MEMSET_WORDS) = {
    "memset_words", FAMILY_COPY, {ARG_ADDR, ARG_ELEMENTS, ARG_ELEMENT_SIZE, ARG_VALUE}, FEATURE_RECENT,
    SETS_WORDS, HIP_WORDS("", ""), CUDA_WORDS("_v2", ""),
    MOVES({1, RULE_MEMSET_WORDS, .script = AROUND_WORDS("stream_sync~;memset_words " WORDS ";stream_sync;")}),
};

OPERATION(MEMSET_WORDS_ASYNC) = {
    "memset_words_async", FAMILY_COPY, {ARG_ADDR, ARG_ELEMENTS, ARG_ELEMENT_SIZE, ARG_VALUE, ARG_STREAM}, FEATURE_RECENT,
    SETS_WORDS, .queued = true, HIP_WORDS("Async", ", $stream"), CUDA_WORDS("Async", ", $stream"),
    MOVES({1, RULE_MEMSET_WORDS, .script = AROUND_WORDS("memset_words_async " WORDS "~;")}),
};

OPERATION(MEMSET_2D) = {
    "memset_2d", FAMILY_COPY, {ARG_ADDR, ARG_PITCH, ARG_WIDTH, ARG_HEIGHT, ARG_VALUE},
    SETS,
    HIP_FORMS({"hipMemset2D($addr, $pitch, $value, $width, $height)"},
              {"hipMemsetD2D8($addr, $pitch, $value, $width, $height)"}),
    CUDA("cuMemsetD2D8_v2($addr, $pitch, $value, $width, $height)"),
};

OPERATION(MEMSET_2D_ASYNC) = {
    "memset_2d_async", FAMILY_COPY, {ARG_ADDR, ARG_PITCH, ARG_WIDTH, ARG_HEIGHT, ARG_VALUE, ARG_STREAM},
    SETS, .queued = true,
    HIP_FORMS({"hipMemset2DAsync($addr, $pitch, $value, $width, $height, $stream)"},
              {"hipMemsetD2D8Async($addr, $pitch, $value, $width, $height, $stream)"},
              SPT("hipMemset2DAsync_spt($addr, $pitch, $value, $width, $height, $stream)")),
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
    HIP_FORMS({"hipMemset3DAsync(" HIP_SLICES ", $stream)"}, SPT("hipMemset3DAsync_spt(" HIP_SLICES ", $stream)")),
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
    HIP_FORMS({"", .api = "hipModuleLoadData"}),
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

/* These host functions need no memory of their own, so a graph can run them any number of times. */
#define MARKS .size = size_of_mark, .calls_back = true, SETS
#define AROUND_MARK(call) \
    "$b = host_alloc size=64;fill addr=$b size=64 seed=!~;" call " addr=$b+<0|3|56>~;check addr=$b size=64~;" \
    "stream_sync~;host_free addr=$b;"

OPERATION(MARK) = {
    "mark", FAMILY_STREAM, {ARG_ADDR, ARG_STREAM}, FEATURE_RECENT,
    MARKS, .queued = true,
    HIP_FORMS({"marker(&@host_function) ?: hipLaunchHostFunc($stream, @host_function, $addr)"},
              SPT("marker(&@host_function) ?: hipLaunchHostFunc_spt($stream, @host_function, $addr)")),
    CUDA("marker(&@host_function) ?: cuLaunchHostFunc($stream, @host_function, (void *)$addr)"),
    MOVES({1, RULE_CALLBACK, .script = AROUND_MARK("mark")}),
};

OPERATION(MARK_BY_CALLBACK) = {
    "mark_by_callback", FAMILY_STREAM, {ARG_ADDR, ARG_STREAM}, FEATURE_RECENT,
    MARKS,
    HIP_FORMS({"callback_marker(&@stream_callback) ?: hipStreamAddCallback($stream, @stream_callback, $addr, 0)"},
              SPT("callback_marker(&@stream_callback) ?: hipStreamAddCallback_spt($stream, @stream_callback, $addr, 0)")),
    CUDA("callback_marker(&@stream_callback) ?: cuStreamAddCallback($stream, @stream_callback, (void *)$addr, 0)"),
    MOVES({1, RULE_CALLBACK, .script = AROUND_MARK("mark_by_callback")}),
};
