/* Copies, in one, two or three dimensions, and between devices. */
#include "lib/program/model/work.h"
#include "lib/program/operations/copy_forms.h"
#include "lib/program/operations/row.h"
#include "lib/program/operations/shapes.h"

RULE(COPY_MAPPING) = {"copy.mapping", "memory in a mapping", OK(TESTS), OK(CUDA), .distinct = true};
RULE(COPY_BETWEEN) = {"copy.other-device", "memory of another device", OK(HEADER), OK(CUDA), .distinct = true};
RULE(COPY_PEER_MAPPING) = {"copy.peer-mapping", "a mapping of a peer's memory", OK(TESTS), OK(TESTS), .distinct = true};
RULE(COPY_PEER_READ_ONLY) = {"copy.peer-read-only",
                             "a peer's mapping, while work uses a read-only one",
                             OK(TESTS),
                             OK(TESTS),
                             .distinct = true,
                             .formerly = {RULE_COPY_PEER_MAPPING}};
RULE(COPY_CLOSED_MAPPING) = {"copy.closed-mapping", "a peer's mapping that only the peer has access to", OK(TESTS),
                             OK(TESTS), .distinct = true};
RULE(COPY_ONE_SIDED) = {"copy.one-sided", "a mapping that is closed to a device whose memory it copies", OK(HEADER),
                        OK(CUDA), .distinct = true};
RULE(COPY_PINNED_ELSEWHERE) = {"copy.pinned-elsewhere", "pinned memory and memory of another device", OK(HEADER),
                               OK(CUDA), .distinct = true};
RULE(COPY_PEER_ORDERS) = {"copy.peer-orders", "memory that either device is still using", OK(CUDA), OK(CUDA),
                          .distinct = true};

static bool are_peers(const struct model *model, int one, int other) {
    return one == other || (model_can_reach(model, one, other) && model_can_reach(model, other, one));
}

static bool is_inside_pinned_memory(const struct call *call, enum parameter_id side) {
    const struct object *object = call_object(call, side);
    return object->kind == OBJECT_PINNED_MEMORY && object->value != call_value(call, side);
}

static enum rule_id rule_for_rows(const struct call *call, struct reach from, struct reach to) {
    if (from.several_mappings || to.several_mappings)
        return RULE_SHAPE_SPAN;
    if (call_value(call, ARG_KIND) &&
        (is_inside_pinned_memory(call, ARG_SRC) || is_inside_pinned_memory(call, ARG_DST)))
        return RULE_SHAPE_DEFAULT_PINNED;
    if (call_object(call, ARG_DST)->kind == OBJECT_PAGEABLE_MEMORY &&
        call_object(call, ARG_SRC)->kind != OBJECT_PAGEABLE_MEMORY && call->stream && !call->stream->is_null)
        return RULE_SHAPE_PAGEABLE_STREAM;
    return shape_skips_rows(call, ARG_SRC) || shape_skips_rows(call, ARG_DST) ? RULE_SHAPE_SLICES : RULE_SHAPE_OK;
}

/* HIP 7.2 opens a peer's mapping to a copy, and with it each that follows with no gap. These are those mappings. */
static size_t find_opened_mappings(const struct call *call, enum parameter_id side, struct mapping **first) {
    const struct object *object = call_object(call, side);
    *first = object_mapping_at(object, call_value(call, side) - object->value);
    if (!*first || (*first)->handle->device == call->device)
        return 0;
    const struct mapping *end = object->mappings.items + object->mappings.count;
    const struct mapping *next = *first + 1;
    while (next < end && next->offset == next[-1].offset + next[-1].size)
        next++;
    return (size_t)(next - *first);
}

static bool opens_busy_read_only_mapping(const struct model *model, const struct call *call, enum parameter_id side) {
    struct mapping *mappings;
    for (size_t i = 0, count = find_opened_mappings(call, side, &mappings); i < count; i++) {
        uint64_t peers_that_only_read =
            mappings[i].readers & ~mappings[i].writers & ~(UINT64_C(1) << mappings[i].handle->device);
        if (peers_that_only_read && storage_is_busy(mappings[i].handle->storage, false, &model->order.finished))
            return true;
    }
    return false;
}

static void note_peer_copy(const struct call *call, enum parameter_id side) {
    struct mapping *mappings;
    for (size_t i = 0, count = find_opened_mappings(call, side, &mappings); i < count; i++)
        mappings[i].peer_copied = true;
}

static enum rule_id rule_for_copy(const struct model *model, const struct call *call, struct reach from,
                                  struct reach to) {
    int source = from.device == NO_DEVICE ? call->device : from.device;
    int destination = to.device == NO_DEVICE ? call->device : to.device;
    if (source == call->device && destination == call->device)
        return shape_has_rows(call)       ? rule_for_rows(call, from, to)
               : from.mapped || to.mapped ? RULE_COPY_MAPPING
                                          : RULE_DATA;
    uint64_t closed_to = from.closed_to | to.closed_to;
    if (closed_to >> call->device & 1)
        return RULE_COPY_CLOSED_MAPPING;
    bool peers = are_peers(model, source, destination) && are_peers(model, call->device, source) &&
                 are_peers(model, call->device, destination);
    if (shape_has_rows(call) && !peers)
        return RULE_SHAPE_NO_PEER;
    if (closed_to >> source & 1 || closed_to >> destination & 1)
        return RULE_COPY_ONE_SIDED;
    if ((from.mapped && source != call->device) || (to.mapped && destination != call->device))
        return opens_busy_read_only_mapping(model, call, ARG_SRC) || opens_busy_read_only_mapping(model, call, ARG_DST)
                   ? RULE_COPY_PEER_READ_ONLY
                   : RULE_COPY_PEER_MAPPING;
    if (shape_has_rows(call))
        return RULE_SHAPE_PEER;
    bool pinned = call_object(call, ARG_SRC)->kind == OBJECT_PINNED_MEMORY ||
                  call_object(call, ARG_DST)->kind == OBJECT_PINNED_MEMORY;
    return pinned ? RULE_COPY_PINNED_ELSEWHERE : RULE_COPY_BETWEEN;
}

/* What a copy waits for, and what waits for it, is the least that either vendor promises. A plain copy is work on the
 * null stream that has finished with host memory when it returns; with device memory only if it wrote to the host. */
static void judge_copy(struct model *model, struct call *call) {
    if (!shape_start_judging(model, call, ARG_DST))
        return;
    struct shape source = call_shape(call, ARG_SRC);
    struct shape destination = call_shape(call, ARG_DST);
    struct reach from = spans_add(model, call, ARG_SRC, (struct span){0});
    struct reach to = spans_add(model, call, ARG_DST, (struct span){.write = true});
    if (!from.allowed || !to.allowed)
        call->rule = RULE_NO_ACCESS;
    else if (call->rule != RULE_DATA)
        return;
    else if (source.height > 1 && (source.pitch < source.width || destination.pitch < source.width))
        call->rule = RULE_SHAPE_BAD_PITCH;
    else if (shape_overlaps_itself(source) || shape_overlaps_itself(destination) || spans_overlap(call))
        call->rule = RULE_OVERLAP;
    else if (shape_is_oversized(model, call, from) || shape_is_oversized(model, call, to))
        call->rule = RULE_SHAPE_OVERSIZED;
    else if (shape_has_rows(call) && (call_object(call, ARG_SRC)->kind == OBJECT_SYMBOL_MEMORY ||
                                      call_object(call, ARG_DST)->kind == OBJECT_SYMBOL_MEMORY))
        call->rule = RULE_SHAPE_SYMBOL;
    else
        call->rule = rule_for_copy(model, call, from, to);
    bool from_host = object_is_host_memory(call_object(call, ARG_SRC));
    bool to_host = object_is_host_memory(call_object(call, ARG_DST));
    ARRAY_EACH (span, call->spans) {
        span->host_ordered |= from.device != NO_DEVICE || to.device != NO_DEVICE || (from_host && to_host);
        span->waited_for = !operation_takes(call->op, ARG_STREAM) && (to_host || (from_host && !span->write));
    }
}

static void begin_copy(struct model *model, struct call *call) {
    note_peer_copy(call, ARG_SRC);
    note_peer_copy(call, ARG_DST);
    work_begin(model, call);
}

static void finish_copy(struct model *model, struct call *call) {
    bool to_host = object_is_host_memory(call_object(call, ARG_DST));
    /* A copy within the host may be done on the spot, so it orders nothing else. */
    if (to_host && object_is_host_memory(call_object(call, ARG_SRC)))
        call->clock.width = 0;
    /* Before it gets its tick: while the copy ran, other threads may have put work behind it that has a lower one. */
    else if (to_host && !operation_takes(call->op, ARG_STREAM) &&
             !call->spans.items[0].host_ordered) /* the source is the current device's */
        model_finish_wait(model, call);
    work_finish(model, call);
}

static bool is_on_device(const struct call *call, enum parameter_id side, enum parameter_id device) {
    const struct object *object = call_object(call, side);
    const struct mapping *mapping = object_mapping_at(object, call_value(call, side) - object->value);
    return !object_is_host_memory(object) && !kind_get(object->kind)->is_view &&
           object->kind != OBJECT_MANAGED_MEMORY &&
           (uint64_t)(mapping ? mapping->handle : object)->device == call_value(call, device);
}

/* CUDA's programming guide has a peer copy on the null stream wait for earlier work on both devices. */
static void order_after_both_devices(struct model *model, struct call *call) {
    struct clock other;
    order_begin_work(&model->order, call->stream, &call->clock);
    for (enum parameter_id device = ARG_DST_DEVICE; device <= ARG_SRC_DEVICE; device++) {
        order_begin_work(&model->order, order_null_stream(&model->order, (int)call_value(call, device)), &other);
        clock_join(&call->clock, &other);
    }
}

static void judge_peer_copy(struct model *model, struct call *call) {
    judge_copy(model, call);
    if (rule_ruling(call->rule, model->target.vendor, model->target.version).outcome != MUST_SUCCEED)
        return;
    if (!model_has_device(model, (int32_t)call_value(call, ARG_DST_DEVICE)) ||
        !model_has_device(model, (int32_t)call_value(call, ARG_SRC_DEVICE))) {
        call->rule = RULE_BAD_DEVICE;
    } else if (!is_on_device(call, ARG_DST, ARG_DST_DEVICE) || !is_on_device(call, ARG_SRC, ARG_SRC_DEVICE)) {
        call->rule = RULE_NO_ACCESS;
    } else if (call->op == OP_COPY_PEER && call->rule == RULE_COPY_BETWEEN &&
               work_races(call, &model->order.finished)) {
        call->rule = RULE_COPY_PEER_ORDERS;
        ARRAY_EACH (span, call->spans)
            span->host_ordered = false;
    }
}

static void begin_peer_copy(struct model *model, struct call *call) {
    if (call->rule != RULE_COPY_PEER_ORDERS) {
        begin_copy(model, call);
        return;
    }
    order_after_both_devices(model, call);
    work_begin_ordered(model, call);
}

#define COPIES .reads = ARG_SRC, .writes = ARG_DST, .judge = judge_copy, .begin = begin_copy, .finish = finish_copy

/* HIP's driver API takes a pitch of zero for the width. */
static uint64_t has_pitches(const struct call *call) {
    return call_value(call, ARG_DST_PITCH) && call_value(call, ARG_SRC_PITCH);
}

PARAMETER(HAS_PITCHES) = {"has_pitches", TYPE_NUMBER, .derive = has_pitches};

/* clang-format off */

/* From host to host CUDA has no call of its own: cuMemcpy tells the direction from the addresses. */
OPERATION(COPY) = {
    "copy", FAMILY_COPY, {ARG_DST, ARG_SRC, ARG_SIZE, ARG_KIND},
    COPIES,
    HIP_FORMS({"hipMemcpy($dst, $src, $size, $direction)"},
              {"hipMemcpyHtoD($dst, $src, $size)", ARG_DIRECTION, HOST_TO_DEVICE},
              {"hipMemcpyDtoH($dst, $src, $size)", ARG_DIRECTION, DEVICE_TO_HOST},
              {"hipMemcpyDtoD($dst, $src, $size)", ARG_DIRECTION, DEVICE_TO_DEVICE}),
    CUDA_FORMS({"cuMemcpyHtoD_v2($dst, (void *)$src, $size)", ARG_DIRECTION, HOST_TO_DEVICE},
               {"cuMemcpyDtoH_v2((void *)$dst, $src, $size)", ARG_DIRECTION, DEVICE_TO_HOST},
               {"cuMemcpyDtoD_v2($dst, $src, $size)", ARG_DIRECTION, DEVICE_TO_DEVICE},
               {"cuMemcpy($dst, $src, $size)"}),
};

OPERATION(COPY_ASYNC) = {
    "copy_async", FAMILY_COPY, {ARG_DST, ARG_SRC, ARG_SIZE, ARG_KIND, ARG_STREAM},
    COPIES, .queued = true,
    HIP_FORMS({"hipMemcpyAsync($dst, $src, $size, $direction, $stream)"},
              {"hipMemcpyHtoDAsync($dst, $src, $size, $stream)", ARG_DIRECTION, HOST_TO_DEVICE},
              {"hipMemcpyDtoHAsync($dst, $src, $size, $stream)", ARG_DIRECTION, DEVICE_TO_HOST},
              {"hipMemcpyDtoDAsync($dst, $src, $size, $stream)", ARG_DIRECTION, DEVICE_TO_DEVICE},
              SPT("hipMemcpyAsync_spt($dst, $src, $size, $direction, $stream)")),
    CUDA_FORMS({"cuMemcpyHtoDAsync_v2($dst, (void *)$src, $size, $stream)", ARG_DIRECTION, HOST_TO_DEVICE},
               {"cuMemcpyDtoHAsync_v2((void *)$dst, $src, $size, $stream)", ARG_DIRECTION, DEVICE_TO_HOST},
               {"cuMemcpyDtoDAsync_v2($dst, $src, $size, $stream)", ARG_DIRECTION, DEVICE_TO_DEVICE},
               {"cuMemcpyAsync($dst, $src, $size, $stream)"}),
};

/* HIP's header doesn't say what it waits for, so the model takes it for a copy that doesn't wait. */
OPERATION(COPY_WITH_STREAM) = {
    "copy_with_stream", FAMILY_COPY, {ARG_DST, ARG_SRC, ARG_SIZE, ARG_KIND, ARG_STREAM}, COPIES,
    HIP_FORMS({"hipMemcpyWithStream($dst, $src, $size, $direction, $stream)"},
              ONLY_PER_THREAD("hipMemcpy_spt($dst, $src, $size, $direction)")),
    CUDA_FORMS({"cuMemcpyAsync($dst, $src, $size, $stream) ?: cuStreamSynchronize($stream)", .api = "cuMemcpyAsync"}),
    MOVES({1, RULE_DATA, .script = "$m = pageable_alloc size=#;$d = malloc size=#;fill addr=$m size=# seed=!;"
                                   "copy_with_stream dst=$d src=$m size=#~;check addr=$d size=#~;stream_sync~;"
                                   "free addr=$d;pageable_free addr=$m;"}),
};

#define HIP_ROWS "$dst, $dst_pitch, $src, $src_pitch, $width, $height, $direction"
#define ROWS ARG_DST, ARG_DST_PITCH, ARG_SRC, ARG_SRC_PITCH, ARG_WIDTH, ARG_HEIGHT, ARG_KIND

OPERATION(COPY_2D) = {
    "copy_2d", FAMILY_COPY, {ROWS},
    COPIES,
    HIP_FORMS({"hipMemcpy2D(" HIP_ROWS ")"}, {"hipMemcpyParam2D(" HIP_DRIVER_ROWS ")", ARG_HAS_PITCHES, true, .releases.since = 602},
              {"hipDrvMemcpy2DUnaligned(" HIP_DRIVER_ROWS ")", ARG_HAS_PITCHES, true, .releases.since = 602},
              READ("hipMemcpyParam2D(" READ_DRIVER_ROWS ")"), READ("hipDrvMemcpy2DUnaligned(" READ_DRIVER_ROWS ")")),
    CUDA("cuMemcpy3D_v2(" CUDA_SLICES("$height", "$height", "1") ")"),
};

OPERATION(COPY_2D_ASYNC) = {
    "copy_2d_async", FAMILY_COPY, {ROWS, ARG_STREAM},
    COPIES, .queued = true,
    HIP_FORMS({"hipMemcpy2DAsync(" HIP_ROWS ", $stream)"}, SPT("hipMemcpy2DAsync_spt(" HIP_ROWS ", $stream)"),
              {"hipMemcpyParam2DAsync(" HIP_DRIVER_ROWS ", $stream)", ARG_HAS_PITCHES, true, .releases.since = 602},
              READ("hipMemcpyParam2DAsync(" READ_DRIVER_ROWS ", $stream)")),
    CUDA("cuMemcpy3DAsync_v2(" CUDA_SLICES("$height", "$height", "1") ", $stream)"),
};

OPERATION(COPY_3D) = {
    "copy_3d", FAMILY_COPY, {SLICES},
    COPIES,
    HIP_FORMS({"hipMemcpy3D(" HIP_SLICES("") ")"}, READ("hipMemcpy3D(" HIP_SLICES(FROM_ORIGIN) ")"),
              {"hipDrvMemcpy3D(" HIP_DRIVER_SLICES ")", ARG_HAS_PITCHES, true, .releases.since = 602}, READ("hipDrvMemcpy3D(" READ_DRIVER_SLICES ")")),
    CUDA("cuMemcpy3D_v2(" CUDA_SLICES("$dst_rows", "$src_rows", "$depth") ")"),
};

OPERATION(COPY_3D_ASYNC) = {
    "copy_3d_async", FAMILY_COPY, {SLICES, ARG_STREAM},
    COPIES, .queued = true,
    HIP_FORMS({"hipMemcpy3DAsync(" HIP_SLICES("") ", $stream)"},
              READ("hipMemcpy3DAsync(" HIP_SLICES(FROM_ORIGIN) ", $stream)"),
              SPT("hipMemcpy3DAsync_spt(" HIP_SLICES("") ", $stream)"),
              {"hipDrvMemcpy3DAsync(" HIP_DRIVER_SLICES ", $stream)", ARG_HAS_PITCHES, true, .releases.since = 602},
              READ("hipDrvMemcpy3DAsync(" READ_DRIVER_SLICES ", $stream)")),
    CUDA("cuMemcpy3DAsync_v2(" CUDA_SLICES("$dst_rows", "$src_rows", "$depth") ", $stream)"),
};

#define COPIES_TO_PEER                                                                                                 \
    .reads = ARG_SRC, .writes = ARG_DST, .judge = judge_peer_copy, .begin = begin_peer_copy, .finish = work_finish
#define CUDA_CONTEXTS "primary_context(&@dst_context, $dst_device) ?: primary_context(&@src_context, $src_device) ?: "

OPERATION(COPY_PEER) = {
    "copy_peer", FAMILY_COPY, {ARG_DST, ARG_DST_DEVICE, ARG_SRC, ARG_SRC_DEVICE, ARG_SIZE},
    COPIES_TO_PEER,
    HIP("hipMemcpyPeer($dst, $dst_device, $src, $src_device, $size)"),
    CUDA(CUDA_CONTEXTS "cuMemcpyPeer($dst, @dst_context, $src, @src_context, $size)"),
};

OPERATION(COPY_PEER_ASYNC) = {
    "copy_peer_async", FAMILY_COPY, {ARG_DST, ARG_DST_DEVICE, ARG_SRC, ARG_SRC_DEVICE, ARG_SIZE, ARG_STREAM},
    COPIES_TO_PEER,
    HIP("hipMemcpyPeerAsync($dst, $dst_device, $src, $src_device, $size, $stream)"),
    CUDA(CUDA_CONTEXTS "cuMemcpyPeerAsync($dst, @dst_context, $src, @src_context, $size, $stream)"),
};
