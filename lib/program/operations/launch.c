/* What stands for an application's own kernels and host functions. */
#include "lib/base/units.h"
#include "lib/program/model/spans.h"
#include "lib/program/model/work.h"
#include "lib/program/operations/row.h"

RULE(LAUNCH_OK) = {"launch.ok", "a shape that every GPU allows", OK(HEADER), OK(CUDA)};
RULE(LAUNCH_SHAPE) = {
    "launch.unusual-shape", "a shape or shared memory that some GPUs refuse", ANY, ANY, .takes_effect = true,
    .keeps_objects = true};

PARAMETER(GRID) = {"grid",       TYPE_NUMBER,       .optional = true, .narrow = true,
                   .list = true, .is_extent = true, .fallback = 1};
PARAMETER(BLOCK) = {"block",      TYPE_NUMBER,       .optional = true, .narrow = true,
                    .list = true, .is_extent = true, .fallback = 1};
PARAMETER(SHARED) = {"shared", TYPE_SIZE, .optional = true};
PARAMETER(ARG0) = {"arg0", TYPE_ADDRESS, .optional = true};
PARAMETER(ARG1) = {"arg1", TYPE_ADDRESS, .optional = true};
PARAMETER(ARG2) = {"arg2", TYPE_ADDRESS, .optional = true};
PARAMETER(ARG3) = {"arg3", TYPE_ADDRESS, .optional = true};
PARAMETER(ARG4) = {"arg4", TYPE_ADDRESS, .optional = true};
PARAMETER(ARG5) = {"arg5", TYPE_ADDRESS, .optional = true};
PARAMETER(ARG6) = {"arg6", TYPE_ADDRESS, .optional = true};

static uint64_t count_work_items(const struct call *call) {
    return (uint64_t)call_item(call, ARG_GRID, 0) * (uint32_t)call_item(call, ARG_BLOCK, 0);
}

/* Some of HIP's launches take the grid in work-items, and not in blocks. */
PARAMETER(WORK_ITEMS) = {"work_items", TYPE_NUMBER, .narrow = true, .derive = count_work_items};

static bool is_usual_shape(const struct call *call) {
    static const uint64_t largest_grid[] = {INT32_MAX, 65535, 65535}, largest_block[] = {1024, 1024, 64};
    uint64_t items = 1;
    for (unsigned i = 0; i < 3; i++) {
        uint64_t grid = (uint32_t)call_item(call, ARG_GRID, i), block = (uint32_t)call_item(call, ARG_BLOCK, i);
        if (!grid || !block || grid > largest_grid[i] || block > largest_block[i] || grid * block > UINT32_MAX)
            return false;
        items *= block;
    }
    return items <= 1024 && call_value(call, ARG_SHARED) <= 48 * KIB;
}

/* More work-items than this could keep a shared GPU busy for seconds. */
static bool is_too_large(const struct call *call) {
    double items = 1;
    for (unsigned i = 0; i < 3; i++)
        items *= (double)(uint32_t)call_item(call, ARG_GRID, i) * (uint32_t)call_item(call, ARG_BLOCK, i);
    return items > 0x1p32;
}

static bool may_read(struct model *model, struct call *call, enum parameter_id side) {
    return spans_are_for_kernel(model, call, side, spans_add(model, call, side, (struct span){0}));
}

static void judge_launch(struct model *model, struct call *call) {
    spans_clear(call);
    call->rule = is_usual_shape(call) ? RULE_LAUNCH_OK : RULE_LAUNCH_SHAPE;
    call->stream = model_stream(model, call);
    for (enum parameter_id side = ARG_ARG0; side <= ARG_ARG6; side++)
        if ((call_value(call, side) || call_object(call, side)) && !may_read(model, call, side))
            call->rule = RULE_NO_ACCESS;
    if (is_too_large(call))
        call->skip = SKIP_LIMIT;
}

/* clang-format off */
#define MEMBERS(x, y, z, name) x " = $" name ".0, " y " = $" name ".1, " z " = $" name ".2"
#define EXTENT(type, name) "(" type "){" MEMBERS(".x", ".y", ".z", name) "}"
#define OURS                                                                                                           \
    "launch(" EXTENT("extent", "grid") ", " EXTENT("extent", "block") ", $shared, $stream, (addresses){"               \
    ".at[0] = $arg0, .at[1] = $arg1, .at[2] = $arg2, .at[3] = $arg3, .at[4] = $arg4, .at[5] = $arg5, .at[6] = $arg6})"
#define COMPILED "(@kernel, " EXTENT("dim3", "grid") ", " EXTENT("dim3", "block") ", @kernel_arguments, $shared, $stream"
#define FROM_MODULE(grid)                                                                                              \
    "(@kernel, $" grid ".0, $" grid ".1, $" grid ".2, $block.0, $block.1, $block.2, $shared, $stream, @kernel_arguments"

OPERATION(LAUNCH) = {
    "launch", FAMILY_KERNEL,
    {ARG_GRID, ARG_BLOCK, ARG_SHARED, ARG_ARG0, ARG_ARG1, ARG_ARG2, ARG_ARG3, ARG_ARG4, ARG_ARG5, ARG_ARG6, ARG_STREAM},
    .launches_kernel = true, .queued = true,
    HIP_FORMS({OURS, .api = "hipModuleLaunchKernel"},
              READ("hipLaunchKernel" COMPILED ")"),
              READ("hipLaunchCooperativeKernel" COMPILED ")"),
              READ("hipExtLaunchKernel" COMPILED ", @start_event, @stop_event, _)"),
              READ("hipModuleLaunchKernel" FROM_MODULE("grid") ", @kernel_extra)"),
              READ("hipModuleLaunchCooperativeKernel" FROM_MODULE("grid") ")"),
              READ("hipExtModuleLaunchKernel" FROM_MODULE("work_items") ", @kernel_extra, @start_event, @stop_event, _)"),
              READ("hipHccModuleLaunchKernel" FROM_MODULE("work_items") ", @kernel_extra, @start_event, @stop_event)"),
              READ("hipLaunchKernelExC(&(hipLaunchConfig_t){" MEMBERS(".gridDim.x", ".gridDim.y", ".gridDim.z", "grid") ", "
                   MEMBERS(".blockDim.x", ".blockDim.y", ".blockDim.z", "block")
                   ", .dynamicSmemBytes = $shared, .stream = $stream}, @kernel, @kernel_arguments)"),
              READ("hipDrvLaunchKernelEx(&(HIP_LAUNCH_CONFIG){" MEMBERS(".gridDimX", ".gridDimY", ".gridDimZ", "grid") ", "
                   MEMBERS(".blockDimX", ".blockDimY", ".blockDimZ", "block")
                   ", .sharedMemBytes = $shared, .hStream = $stream}, @kernel, @kernel_arguments, @kernel_extra)"),
              READ("hipConfigureCall(" EXTENT("dim3", "grid") ", " EXTENT("dim3", "block") ", $shared, $stream) ?: "
                   "hipSetupArgument(_, _, _) ?: hipLaunchByPtr(_)")),
    CUDA_FORMS({OURS, .api = "cuLaunchKernel"}),
    MOVES({1, RULE_LAUNCH_OK, .script = "$d = malloc size=#;launch grid=3,2 block=64,2,2 shared=1KiB arg0=$d~;"
                                        "stream_sync~;free addr=$d;"}),
    .judge = judge_launch, .begin = work_begin, .finish = work_finish,
};

static void judge_host_function(struct model *model, struct call *call) {
    call->rule = RULE_CALLBACK;
    call->stream = model_stream(model, call);
}

OPERATION(HOST_FUNCTION) = {
    "host_function", FAMILY_STREAM, {ARG_STREAM}, .calls_back = true, .queued = true,
    HIP_FORMS({"call_nothing($stream)", .api = "hipLaunchHostFunc"},
              READ("hipLaunchHostFunc($stream, _, _)"), READ("hipStreamAddCallback($stream, _, _, _)")),
    CUDA_FORMS({"call_nothing($stream)", .api = "cuLaunchHostFunc"}),
    MOVES({1, RULE_CALLBACK}),
    .judge = judge_host_function, .begin = work_begin, .finish = work_finish,
};
