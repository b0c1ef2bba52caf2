/* Work that needs the program's own code: the kernel that copies bytes, and copies to and from the variable. */
#include "lib/kernels/source.h"
#include "lib/program/model/spans.h"
#include "lib/program/model/work.h"
#include "lib/program/operations/row.h"
#include "lib/program/operations/transfer_forms.h"

RULE(TRANSFER_OK) = {"transfer.function", "a kernel of a module or a library", OK(TESTS), OK(CUDA), .distinct = true};
RULE(TRANSFER_COMPILED) = {"transfer.compiled", "a kernel of a fat binary", OK(TESTS), OK(CUDA), .distinct = true};
RULE(TRANSFER_SCRATCH) = {"transfer.scratch", "a kernel that needs scratch memory", OK(TESTS), OK(CUDA),
                          .distinct = true};
RULE(TRANSFER_COOPERATIVE) = {"transfer.cooperative", "a grid that fits the device at once", OK(TESTS), OK(CUDA),
                              .distinct = true};
RULE(TRANSFER_COOPERATIVE_SCRATCH) = {"transfer.cooperative-scratch", "a cooperative kernel that needs scratch memory",
                                      OK(TESTS), OK(CUDA), .distinct = true};
RULE(TRANSFER_BY_POINTER) = {"transfer.configured-special",
                             "a launch that was configured for the legacy or the per-thread stream", OK(HEADER),
                             OK(CUDA), .distinct = true};
RULE(TRANSFER_EX_PER_THREAD) = {"transfer.ex-per-thread", "a configuration that names the per-thread stream",
                                OK(HEADER), OK(CUDA), .distinct = true};
RULE(SYMBOL_COPY) = {"symbol.copy", "a range inside the variable", OK(TESTS), OK(CUDA), .distinct = true};
RULE(SYMBOL_ANY_DIRECTION) = {"symbol.default-kind", "the default kind of copy", OK(CUDA), OK(CUDA), .distinct = true};
RULE(SYMBOL_OVERRUN) = {"symbol.overrun", "a range that passes the variable's end", FAIL(TESTS, EINV),
                        FAIL(CUDA, EINV)};

PARAMETER(FUNCTION) = {"function", TYPE_FUNCTION, .optional = true};
PARAMETER(COMPILED) = {"compiled", TYPE_COMPILED, .optional = true};

/* A kernel counts as a read of its code's storage, just past the variable, so that unloading the code waits for it. */
static void judge_transfer(struct model *model, struct call *call) {
    const struct object *kernel = call_object(call, ARG_FUNCTION) ?: call_object(call, ARG_COMPILED);
    uint64_t special = call_object(call, ARG_STREAM) ? 0 : call_value(call, ARG_STREAM);
    spans_clear(call);
    if (!kernel || (call_object(call, ARG_FUNCTION) && call_object(call, ARG_COMPILED)) ||
        !call_value(call, ARG_SIZE)) {
        call->skip = SKIP_UNBOUND;
        return;
    }
    if (!model_judge_as(model, call, call_object(call, ARG_FUNCTION) ? RULE_TRANSFER_OK : RULE_TRANSFER_COMPILED))
        return;
    bool may_read = spans_are_for_kernel(model, call, ARG_SRC, spans_add(model, call, ARG_SRC, (struct span){0}));
    bool may_write =
        spans_are_for_kernel(model, call, ARG_DST, spans_add(model, call, ARG_DST, (struct span){.write = true}));
    if (!may_read || !may_write)
        call->rule = RULE_NO_ACCESS;
    else if (spans_overlap(call))
        call->rule = RULE_OVERLAP;
    else if (kernel->device != call->device)
        call->rule = RULE_OTHER_DEVICE;
    else if (!operation_get(call->op)->queued)
        call->rule = kernel->flags == 2 ? RULE_TRANSFER_COOPERATIVE_SCRATCH : RULE_TRANSFER_COOPERATIVE;
    else if (special && model_calls_function(model, call, "hipLaunchByPtr"))
        call->rule = RULE_TRANSFER_BY_POINTER;
    else if (special == STREAM_PER_THREAD && model_calls_function(model, call, "hipDrvLaunchKernelEx"))
        call->rule = RULE_TRANSFER_EX_PER_THREAD;
    else if (kernel->flags == 2)
        call->rule = RULE_TRANSFER_SCRATCH;
    if (kernel->tainted || kernel->parent->tainted)
        call->skip = SKIP_TAINTED;
    spans_add_storage(model, call, (struct span){kernel->parent->storage, KERNEL_SYMBOL_SIZE, 1, .imprecise = true});
}

static void judge_symbol(struct model *model, struct call *call) {
    const struct object *binary = call_object(call, ARG_BINARY);
    uint64_t offset = call_value(call, ARG_OFFSET), size = call_value(call, ARG_SIZE);
    enum parameter_id side = operation_get(call->op)->reads ?: ARG_DST;
    spans_clear(call);
    if (!model_judge_as(model, call, size ? RULE_SYMBOL_COPY : RULE_ZERO_SIZE) || !size)
        return;
    call->stream = model_stream(model, call);
    struct span symbol = {binary->storage, offset, size, .write = side == ARG_SRC};
    bool fits = offset < KERNEL_SYMBOL_SIZE && size <= KERNEL_SYMBOL_SIZE - offset;
    if (fits && !symbol.write)
        spans_add_storage(model, call, symbol);
    struct reach reach = spans_add(model, call, side, (struct span){.write = !symbol.write});
    if (fits && symbol.write)
        spans_add_storage(model, call, symbol);
    if (!reach.allowed || reach.device != NO_DEVICE || binary->device != call->device)
        call->rule = RULE_NO_ACCESS;
    else if (!fits)
        call->rule = offset + size < offset ? RULE_NO_ACCESS : RULE_SYMBOL_OVERRUN;
    else if (spans_overlap(call))
        call->rule = RULE_OVERLAP;
    else if (call_value(call, ARG_KIND))
        call->rule = call_value(call, ARG_KIND) == KIND_DEFAULT ? RULE_SYMBOL_ANY_DIRECTION : RULE_BAD_FLAGS;
    ARRAY_EACH (span, call->spans)
        span->waited_for = !operation_takes(call->op, ARG_STREAM) && object_is_host_memory(call_object(call, side)) &&
                           span->storage != binary->storage;
}

/* clang-format off */
#define WORKS .begin = work_begin, .finish = work_finish
#define TRANSFERS(needs) FAMILY_KERNEL, {TRANSFER_PARAMETERS, ARG_STREAM}, FEATURE_RECENT | (needs), \
    .reads = ARG_SRC, .writes = ARG_DST, .judge = judge_transfer, WORKS
#define FLAT "$function, " GROUPS ", 1, 1, " GROUP_SIZE ", 1, 1, 0, $stream, @transfer_list"
#define GRID "(dim3){.x = " GROUPS ", .y = 1, .z = 1}, (dim3){.x = " GROUP_SIZE ", .y = 1, .z = 1}"
#define COMPILED(function, rest) WITH_ARGUMENTS function "($compiled, " GRID ", @transfer_list, 0, $stream" rest ")"
#define SET_UP(value, offset) " ?: hipSetupArgument(&(uint64_t){(uint64_t)" value "}, 8, " offset ")"

OPERATION(TRANSFER) = {
    "transfer", TRANSFERS(0), .queued = true,
    HIP_FORMS({WITH_ARGUMENTS "hipModuleLaunchKernel(" FLAT ", NULL)"},
              {WITH_ARGUMENTS "hipDrvLaunchKernelEx(&(HIP_LAUNCH_CONFIG){" PLAIN_SHAPE ", .hStream = $stream}, $function, @transfer_list, NULL)"},
              {COMPILED("hipLaunchKernel", "")}, SPT(COMPILED("hipLaunchKernel_spt", "")),
              {COMPILED("hipExtLaunchKernel", ", NULL, NULL, 0")},
              {WITH_ARGUMENTS "hipLaunchKernelExC(&(hipLaunchConfig_t){" DIM3_SHAPE(".") ", .stream = $stream}, $compiled, @transfer_list)"},
              {"hipConfigureCall(" GRID ", 0, $stream)" SET_UP("$dst", "0") SET_UP("$src", "8") SET_UP("$size", "16")
               " ?: hipLaunchByPtr($compiled)"}),
    CUDA(WITH_ARGUMENTS "cuLaunchKernel(" FLAT ", NULL)"),
};

/* HIP makes a hardware queue for it. */
OPERATION(TRANSFER_COOPERATIVE) = {
    "transfer_cooperative", TRANSFERS(FEATURE_COOPERATIVE | FEATURE_QUEUES),
    HIP_FORMS({WITH_ARGUMENTS "hipModuleLaunchCooperativeKernel(" FLAT ")"},
              {COMPILED("hipLaunchCooperativeKernel", "")}, SPT(COMPILED("hipLaunchCooperativeKernel_spt", ""))),
    CUDA(WITH_ARGUMENTS "cuLaunchCooperativeKernel(" FLAT ")"),
};

#define TO_SYMBOL "$binary, $src, $size, $offset, $direction"
#define FROM_SYMBOL "$dst, $binary, $size, $offset, $direction"

OPERATION(TO_SYMBOL) = {
    "to_symbol", FAMILY_COPY, {ARG_SRC, ARG_SIZE, ARG_BINARY, ARG_OFFSET, ARG_KIND}, FEATURE_RECENT,
    .reads = ARG_SRC, .judge = judge_symbol, WORKS,
    HIP("hipMemcpyToSymbol(" TO_SYMBOL ")"),
};

OPERATION(TO_SYMBOL_ASYNC) = {
    "to_symbol_async", FAMILY_COPY, {ARG_SRC, ARG_SIZE, ARG_BINARY, ARG_OFFSET, ARG_KIND, ARG_STREAM}, FEATURE_RECENT,
    .reads = ARG_SRC, .queued = true, .judge = judge_symbol, WORKS,
    HIP_FORMS({"hipMemcpyToSymbolAsync(" TO_SYMBOL ", $stream)"}, SPT("hipMemcpyToSymbolAsync_spt(" TO_SYMBOL ", $stream)")),
};

OPERATION(FROM_SYMBOL) = {
    "from_symbol", FAMILY_COPY, {ARG_DST, ARG_SIZE, ARG_BINARY, ARG_OFFSET, ARG_KIND}, FEATURE_RECENT,
    .writes = ARG_DST, .judge = judge_symbol, WORKS,
    HIP("hipMemcpyFromSymbol(" FROM_SYMBOL ")"),
};

#define THROUGH_SYMBOL(allocate, free) \
    "$b = binary_register;$d = " allocate " size=4KiB;$e = " allocate " size=4KiB;fill addr=$d size=4KiB seed=!~;stream_sync~;" \
    "<to_symbol src=$d size=4KiB binary=$b;stream_sync;|to_symbol_async src=$d size=4KiB binary=$b~;stream_sync~;>" \
    "<from_symbol dst=$e+1 size=99 binary=$b offset=<0|7|3997>;stream_sync;|" \
    "from_symbol_async dst=$e size=<1|96> binary=$b offset=<0|4000>~;stream_sync~;>" \
    "check addr=$e size=4KiB~;stream_sync~;{binary_unregister binary=$b;|" free " addr=$d;|" free " addr=$e;}"

OPERATION(FROM_SYMBOL_ASYNC) = {
    "from_symbol_async", FAMILY_COPY, {ARG_DST, ARG_SIZE, ARG_BINARY, ARG_OFFSET, ARG_KIND, ARG_STREAM}, FEATURE_RECENT,
    .writes = ARG_DST, .queued = true, .judge = judge_symbol, WORKS,
    HIP_FORMS({"hipMemcpyFromSymbolAsync(" FROM_SYMBOL ", $stream)"}, SPT("hipMemcpyFromSymbolAsync_spt(" FROM_SYMBOL ", $stream)")),
    MOVES({1, RULE_SYMBOL_COPY, .family = FAMILY_MODULE, .script = "<" THROUGH_SYMBOL("malloc", "free") "|"
           THROUGH_SYMBOL("host_alloc", "host_free") "|" THROUGH_SYMBOL("pageable_alloc", "pageable_free") ">"},
          {1, RULE_SYMBOL_ANY_DIRECTION, .family = FAMILY_MODULE, .script = "$b = binary_register;$d = malloc size=4KiB;"
           "<to_symbol src=$d|from_symbol dst=$d|to_symbol_async~ src=$d|from_symbol_async~ dst=$d> size=4KiB binary=$b kind=default;"
           "device_sync;binary_unregister binary=$b;free addr=$d;"},
          {0, RULE_SYMBOL_OVERRUN, .script = "$b = binary_register;$d = malloc size=4KiB;"
           "<to_symbol src|from_symbol dst>=$d size=4KiB binary=$b offset=1;binary_unregister binary=$b;free addr=$d;"}),
};
