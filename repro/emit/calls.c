/* Each operation as a call of HIP's and of CUDA's, with the same arguments as runtime/ gives it.
 *
 * In a form, $name is that argument, and @name is the same in brackets if it needs them. `words` has further names. */
#include "repro/emit/writer.h"

#include <string.h>

#define BOTH(form)                                                                                                     \
    { form, form }
#define HIP_ROWS "$dst, $dst_pitch, $src, $src_pitch, $width, $height, $direction"
#define HIP_BOX "COPY_3D($dst, $dst_pitch, $dst_rows, $src, $src_pitch, $src_rows, $width, $height, $depth, $direction)"
#define HIP_SURFACE "make_hipPitchedPtr($addr, $pitch, $width, $rows), $value, make_hipExtent($width, $height, $depth)"
#define CUDA_ROWS                                                                                                      \
    "COPY_3D($dst_type, $dst, $dst_pitch, $height, $src_type, $src, $src_pitch, $height, $width, $height, 1)"
#define CUDA_BOX                                                                                                       \
    "COPY_3D($dst_type, $dst, $dst_pitch, $dst_rows, $src_type, $src, $src_pitch, $src_rows, $width, $height, $depth)"

/* clang-format off */
static const char *const forms[OP_COUNT][2] = {
    [OP_DEVICE_COUNT] = {"hipGetDeviceCount($out)", "cuDeviceGetCount($out)"},
    [OP_DEVICE_PROPERTIES] = {"hipGetDeviceProperties($out, $device)", "get_device_memory($out, $device)"},
    [OP_SET_DEVICE] = {"hipSetDevice($device)", "use_device($device)"},
    [OP_DEVICE_SYNC] = {"hipDeviceSynchronize()", "cuCtxSynchronize()"},
    [OP_MEM_INFO] = {"hipMemGetInfo($amounts)", "cuMemGetInfo($amounts)"},
    [OP_CAN_ACCESS_PEER] = {"hipDeviceCanAccessPeer($out, $device, $peer)",
                            "cuDeviceCanAccessPeer($out, $device, $peer)"},
    [OP_PEER_ENABLE] = {"hipDeviceEnablePeerAccess($peer, $flags)", "enable_peer($peer, $flags)"},
    [OP_PEER_DISABLE] = {"hipDeviceDisablePeerAccess($peer)", "disable_peer($peer)"},

    [OP_GRANULARITY] = {"hipMemGetAllocationGranularity($out, $properties, $option)",
                        "cuMemGetAllocationGranularity($out, $properties, $option)"},
    [OP_RESERVE] = {"hipMemAddressReserve((void **)$out, $size, $align, $hint, $flags)",
                    "cuMemAddressReserve($out, $size, $align, $hint, $flags)"},
    [OP_ADDRESS_FREE] = {"hipMemAddressFree($addr, $size)", "cuMemAddressFree($addr, $size)"},
    [OP_MAP] = {"hipMemMap($addr, $size, $offset, $handle, $flags)",
                "cuMemMap($addr, $size, $offset, $handle, $flags)"},
    [OP_UNMAP] = {"hipMemUnmap($addr, $size)", "cuMemUnmap($addr, $size)"},
    [OP_SET_ACCESS] = {"hipMemSetAccess($addr, $size, $accesses)", "cuMemSetAccess($addr, $size, $accesses)"},
    [OP_GET_ACCESS] = {"hipMemGetAccess($out, $whose, $addr)", "cuMemGetAccess($out, $whose, $addr)"},
    [OP_MAP_ARRAY] = {"hipMemMapArrayAsync($entries, $stream)", "cuMemMapArrayAsync($entries, $stream)"},
    [OP_CREATE] = {"hipMemCreate($out, $size, $properties, $flags)", "cuMemCreate($out, $size, $properties, $flags)"},
    [OP_RELEASE] = {"hipMemRelease($handle)", "cuMemRelease($handle)"},
    [OP_RETAIN] = {"hipMemRetainAllocationHandle($out, $addr)", "cuMemRetainAllocationHandle($out, (void *)@addr)"},
    [OP_HANDLE_PROPERTIES] = {"hipMemGetAllocationPropertiesFromHandle((hipMemAllocationProp *)$out, $handle)",
                              "cuMemGetAllocationPropertiesFromHandle($out, $handle)"},
    [OP_EXPORT] = {"hipMemExportToShareableHandle($out, $handle, $type, $flags)",
                   "cuMemExportToShareableHandle($out, $handle, $type, $flags)"},
    [OP_IMPORT] = BOTH("import_descriptor($out, $fd, $type)"),
    [OP_CLOSE] = BOTH("close($fd)"),

    [OP_MALLOC] = {"hipMalloc((void **)$out, $size)", "cuMemAlloc($out, $size)"},
    [OP_MALLOC_PITCH] = {"hipMallocPitch((void **)$out, $pitch_out, $width, $height)",
                         "cuMemAllocPitch($out, $pitch_out, $width, $height, 8)"},
    [OP_FREE] = {"hipFree($addr)", "cuMemFree($addr)"},
    [OP_HOST_ALLOC] = {"hipHostMalloc((void **)$out, $size, hipHostMallocPortable | hipHostMallocMapped)",
                       "cuMemHostAlloc((void **)$out, $size, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP)"},
    [OP_HOST_FREE] = {"hipHostFree($addr)", "cuMemFreeHost((void *)@addr)"},
    [OP_PAGEABLE_ALLOC] = BOTH("pageable_alloc($out, $size)"),
    [OP_PAGEABLE_FREE] = BOTH("pageable_free($addr)"),
    [OP_MALLOC_ASYNC] = {"hipMallocAsync((void **)$out, $size, $stream)", "cuMemAllocAsync($out, $size, $stream)"},
    [OP_FREE_ASYNC] = {"hipFreeAsync($addr, $stream)", "cuMemFreeAsync($addr, $stream)"},
    [OP_POOL_TRIM] = BOTH("trim_pool($device, $size)"),
    [OP_POOL_THRESHOLD] = BOTH("set_pool_threshold($device, $size)"),
    [OP_POOL_GET] = BOTH("get_pool_attribute($out, $device, $attribute)"),

    [OP_MEMSET] = {"hipMemset($addr, $value, $size)", "cuMemsetD8($addr, $value, $size)"},
    [OP_MEMSET_ASYNC] = {"hipMemsetAsync($addr, $value, $size, $stream)",
                         "cuMemsetD8Async($addr, $value, $size, $stream)"},
    [OP_COPY] = {"hipMemcpy($dst, $src, $size, $direction)", "cuMemcpy$direction($ends, $size)"},
    [OP_COPY_ASYNC] = {"hipMemcpyAsync($dst, $src, $size, $direction, $stream)",
                       "cuMemcpy$directionAsync($ends, $size, $stream)"},
    [OP_COPY_PEER] = {"hipMemcpyPeer($dst, $dst_device, $src, $src_device, $size)",
                      "copy_peer($dst, $dst_device, $src, $src_device, $size, NULL)"},
    [OP_COPY_PEER_ASYNC] = {"hipMemcpyPeerAsync($dst, $dst_device, $src, $src_device, $size, $stream)",
                            "copy_peer($dst, $dst_device, $src, $src_device, $size, &(CUstream){$stream})"},
    [OP_MEMSET_2D] = {"hipMemset2D($addr, $pitch, $value, $width, $height)",
                      "cuMemsetD2D8($addr, $pitch, $value, $width, $height)"},
    [OP_MEMSET_2D_ASYNC] = {"hipMemset2DAsync($addr, $pitch, $value, $width, $height, $stream)",
                            "cuMemsetD2D8Async($addr, $pitch, $value, $width, $height, $stream)"},
    [OP_MEMSET_3D] = {"hipMemset3D(" HIP_SURFACE ")",
                      "memset_3d($addr, $pitch, $rows, $value, $width, $height, $depth, NULL)"},
    [OP_MEMSET_3D_ASYNC] = {"hipMemset3DAsync(" HIP_SURFACE ", $stream)",
                            "memset_3d($addr, $pitch, $rows, $value, $width, $height, $depth, &(CUstream){$stream})"},
    [OP_COPY_2D] = {"hipMemcpy2D(" HIP_ROWS ")", "cuMemcpy3D(" CUDA_ROWS ")"},
    [OP_COPY_2D_ASYNC] = {"hipMemcpy2DAsync(" HIP_ROWS ", $stream)", "cuMemcpy3DAsync(" CUDA_ROWS ", $stream)"},
    [OP_COPY_3D] = {"hipMemcpy3D(" HIP_BOX ")", "cuMemcpy3D(" CUDA_BOX ")"},
    [OP_COPY_3D_ASYNC] = {"hipMemcpy3DAsync(" HIP_BOX ", $stream)", "cuMemcpy3DAsync(" CUDA_BOX ", $stream)"},

    [OP_LOAD_KERNELS] = BOTH("load_kernels()"),
    [OP_SPIN] = BOTH("spin($time, $stream)"),

    [OP_STREAM_CREATE] = {"hipStreamCreateWithFlags($out, $flags)", "cuStreamCreate($out, $flags)"},
    [OP_STREAM_SYNC] = {"hipStreamSynchronize($stream)", "cuStreamSynchronize($stream)"},
    [OP_STREAM_QUERY] = {"note_readiness(hipStreamQuery($stream), $answer)",
                         "note_readiness(cuStreamQuery($stream), $answer)"},
    [OP_STREAM_DESTROY] = {"hipStreamDestroy($stream)", "cuStreamDestroy($stream)"},
    [OP_STREAM_WAIT] = {"hipStreamWaitEvent($stream, $event, 0)", "cuStreamWaitEvent($stream, $event, 0)"},
    [OP_EVENT_CREATE] = {"hipEventCreateWithFlags($out, $flags)", "cuEventCreate($out, $flags)"},
    [OP_EVENT_RECORD] = {"hipEventRecord($event, $stream)", "cuEventRecord($event, $stream)"},
    [OP_EVENT_SYNC] = {"hipEventSynchronize($event)", "cuEventSynchronize($event)"},
    [OP_EVENT_QUERY] = {"note_readiness(hipEventQuery($event), $answer)",
                        "note_readiness(cuEventQuery($event), $answer)"},
    [OP_EVENT_DESTROY] = {"hipEventDestroy($event)", "cuEventDestroy($event)"},

    [OP_CAPTURE_BEGIN] = {"hipStreamBeginCapture($stream, $mode)", "cuStreamBeginCapture($stream, $mode)"},
    [OP_CAPTURE_END] = {"hipStreamEndCapture($stream, $out)", "cuStreamEndCapture($stream, $out)"},
    [OP_GRAPH_INSTANTIATE] = {"hipGraphInstantiateWithFlags($out, $graph, 0)",
                              "cuGraphInstantiateWithFlags($out, $graph, 0)"},
    [OP_GRAPH_LAUNCH] = {"hipGraphLaunch($exec, $stream)", "cuGraphLaunch($exec, $stream)"},
    [OP_GRAPH_DESTROY] = {"hipGraphDestroy($graph)", "cuGraphDestroy($graph)"},
    [OP_EXEC_DESTROY] = {"hipGraphExecDestroy($exec)", "cuGraphExecDestroy($exec)"},

    [OP_DELAY] = BOTH("sleep_for($time)"),
    [OP_KILL] = BOTH("kill_process($after)"),
};
/* clang-format on */

static const char *const prioritised_streams[] = {"hipStreamCreateWithPriority($out, $flags, $priority)",
                                                  "cuStreamCreateWithPriority($out, $flags, $priority)"};

static bool is_hip(const struct writer *writer) {
    return writer->plan->world.vendor == VENDOR_HIP;
}

static bool has_value(const struct writer *writer, const struct wording *wording, enum parameter_id id, int64_t value) {
    int64_t constant;
    return values_constant(writer, wording->statement, id, &constant) && constant == value;
}

static enum operation_id maker_of(const struct writer *writer, const struct statement *statement,
                                  enum parameter_id id) {
    const struct place *maker = values_maker(writer, statement, id);
    return maker ? maker->statement->op : OP_NONE;
}

bool calls_is_on_host(const struct writer *writer, const struct statement *statement) {
    return (statement->op == OP_FILL || statement->op == OP_CHECK) &&
           maker_of(writer, statement, ARG_ADDR) == OP_PAGEABLE_ALLOC;
}

static bool is_on_device(const struct writer *writer, const struct wording *wording, enum parameter_id side) {
    enum operation_id maker = maker_of(writer, wording->statement, side);
    return maker != OP_HOST_ALLOC && maker != OP_PAGEABLE_ALLOC;
}

enum direction { HOST_TO_HOST, DEVICE_TO_HOST, HOST_TO_DEVICE, DEVICE_TO_DEVICE, ANY_DIRECTION };

static enum direction direction_of(const struct writer *writer, const struct wording *wording) {
    return !has_value(writer, wording, ARG_KIND, 0)
               ? ANY_DIRECTION
               : (enum direction)(is_on_device(writer, wording, ARG_SRC) + 2 * is_on_device(writer, wording, ARG_DST));
}

/* Each of these gives a form in turn. */

static const char *direction(const struct writer *writer, const struct wording *wording) {
    static const char *const names[][5] = {{"hipMemcpyHostToHost", "hipMemcpyDeviceToHost", "hipMemcpyHostToDevice",
                                            "hipMemcpyDeviceToDevice", "hipMemcpyDefault"},
                                           {"", "DtoH", "HtoD", "DtoD", ""}};
    return names[writer->plan->world.vendor][direction_of(writer, wording)];
}

static const char *ends(const struct writer *writer, const struct wording *wording) {
    enum direction way = direction_of(writer, wording);
    return way == DEVICE_TO_HOST ? "(void *)@dst, $src" : way == HOST_TO_DEVICE ? "$dst, (void *)@src" : "$dst, $src";
}

static const char *memory_type(const struct writer *writer, const struct wording *wording, enum parameter_id side) {
    return direction_of(writer, wording) == ANY_DIRECTION ? "CU_MEMORYTYPE_UNIFIED"
           : is_on_device(writer, wording, side)          ? "CU_MEMORYTYPE_DEVICE"
                                                          : "CU_MEMORYTYPE_HOST";
}

static const char *dst_type(const struct writer *writer, const struct wording *wording) {
    return memory_type(writer, wording, ARG_DST);
}

static const char *src_type(const struct writer *writer, const struct wording *wording) {
    return memory_type(writer, wording, ARG_SRC);
}

static const char *properties(const struct writer *writer, const struct wording *wording) {
    bool is_usual = has_value(writer, wording, ARG_TYPE, ALLOCATION_PINNED) &&
                    has_value(writer, wording, ARG_LOCATION, LOCATION_DEVICE);
    return has_value(writer, wording, ARG_PROP, POINTER_NULL)                         ? "NULL"
           : is_usual && has_value(writer, wording, ARG_SHAREABLE, 0)                 ? "PINNED_ON($device)"
           : is_usual && has_value(writer, wording, ARG_SHAREABLE, HANDLE_DESCRIPTOR) ? "SHAREABLE_ON($device)"
           : wording->op == OP_CREATE ? "PROPERTIES($type, $location, $device, $shareable)"
                                      : "PROPERTIES($type, $location, $device, 0)";
}

static const char *whose(const struct writer *writer, const struct wording *wording) {
    return has_value(writer, wording, ARG_DESC, POINTER_NULL) ? "NULL"
           : is_hip(writer)                                   ? "&(hipMemLocation){$location, $device}"
                                                              : "&(CUmemLocation){$location, $device}";
}

static const char *entries(const struct writer *writer, const struct wording *wording) {
    return has_value(writer, wording, ARG_DESC, POINTER_NULL)    ? "NULL, 1"
           : has_value(writer, wording, ARG_DESC, POINTER_GIVEN) ? "(void *)(u64[32]){0}, 1"
                                                                 : "(void *)(u64[32]){0}, 0";
}

static const struct {
    const char *name;
    const char *(*choose)(const struct writer *, const struct wording *);
    const char *given, *for_null_output;
} words[] = {
    {"direction", direction},
    {"ends", ends},
    {"dst_type", dst_type},
    {"src_type", src_type},
    {"properties", properties},
    {"whose", whose},
    {"entries", entries},
    {"out", NULL, "&$result", "NULL"},
    {"answer", NULL, "&$result", "&(int){0}"},
    {"amounts", NULL, "&$result.free, &$result.total", "NULL, &(size_t){0}"},
    {"pitch_out", NULL, "&$result_pitch", "&(size_t){0}"},
};

static void print_accesses(const struct writer *writer, const struct wording *wording, struct text *text) {
    const struct statement *statement = wording->statement;
    unsigned count = 1;
    for (size_t i = 0; i < MAX_ARGUMENTS; i++)
        count = statement->arguments[i].count > count ? statement->arguments[i].count : count;
    if (has_value(writer, wording, ARG_DESC, POINTER_NULL)) {
        text_print(text, "NULL, %u", count);
        return;
    }
    text_print(text, "(%s[]){", is_hip(writer) ? "hipMemAccessDesc" : "CUmemAccessDesc");
    for (unsigned i = 0; i < count; i++)
        text_print(text, "%s{{%s, %s}, %s}", i ? ", " : "", wording->values[ARG_LOCATION].text,
                   values_argument(writer, statement, ARG_DEVICES, i).text,
                   values_argument(writer, statement, ARG_ACCESS, i).text);
    text_print(text, "}, %u", has_value(writer, wording, ARG_DESC, POINTER_GIVEN) ? count : 0);
}

/* NOLINTBEGIN(misc-no-recursion): a word's form has only arguments in it */
static void expand_name(const struct writer *writer, const struct wording *wording, const char *name, bool as_atom,
                        struct text *text) {
    for (const enum parameter_id *id = operation_get(wording->op)->parameters; *id; id++)
        if (strcmp(parameter_get(*id)->name, name) == 0)
            text_print(text, "%s", as_atom ? values_atom(wording->values[*id].text).text : wording->values[*id].text);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcmp(words[i].name, name) == 0)
            calls_expand(writer, wording,
                         words[i].choose     ? words[i].choose(writer, wording)
                         : wording->variable ? words[i].given
                                             : words[i].for_null_output,
                         text);
    if (text_starts_with(name, "result"))
        text_print(text, "%s%s", wording->variable, name + strlen("result"));
    if (strcmp(name, "accesses") == 0)
        print_accesses(writer, wording, text);
}

void calls_expand(const struct writer *writer, const struct wording *wording, const char *form, struct text *text) {
    for (size_t length; *form; form += length) {
        char name[32];
        length = strcspn(form, "$@");
        text_add(text, form, length);
        if (length)
            continue;
        length = 1 + strspn(form + 1, "abcdefghijklmnopqrstuvwxyz_");
        TEXT_SET(name, "%.*s", (int)length - 1, form + 1);
        expand_name(writer, wording, name, *form == '@', text);
    }
}
/* NOLINTEND(misc-no-recursion) */

void calls_print(const struct writer *writer, const struct wording *wording, struct text *text) {
    enum vendor vendor = writer->plan->world.vendor;
    const char *form = forms[wording->op][vendor];
    if (wording->op == OP_STREAM_CREATE && !has_value(writer, wording, ARG_PRIORITY, 0))
        form = prioritised_streams[vendor];
    if (wording->op == OP_CAPTURE_END && !wording->statement)
        form = "discard_capture($stream)";
    calls_expand(writer, wording, form, text);
}

void calls_word(const struct writer *writer, struct wording *wording, enum operation_id op,
                const struct statement *statement) {
    wording->op = op;
    wording->statement = statement;
    wording->variable = NULL;
    for (const enum parameter_id *id = operation_get(op)->parameters; *id; id++)
        wording->values[*id] = values_argument(writer, statement, *id, 0);
}
