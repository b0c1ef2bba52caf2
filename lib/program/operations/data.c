/* Copies, fills and checks: the calls that move bytes, in one, two or three dimensions. */
#include "lib/base/clock.h"
#include "lib/program/model/spans.h"
#include "lib/program/model/work.h"
#include "lib/program/operations/tables.h"

/* A kernel that runs for longer can set off a display driver's watchdog. */
#define LONGEST_SPIN SECOND

static bool has_rows(const struct call *call) {
    return operation_takes(call->op, ARG_WIDTH);
}

/* Returns whether there are bytes to judge. */
static bool start_judging(struct model *model, struct call *call, enum parameter_id side) {
    struct shape shape = call_shape(call, side);
    bool empty = !shape.width || !shape.height || !shape.depth;
    spans_clear(call);
    call->rule = empty ? RULE_ZERO_SIZE : RULE_DATA;
    call->stream = model_stream(model, call);
    return !empty;
}

static bool overlaps_itself(struct shape shape) {
    return shape.pitch < shape.width || shape.rows < shape.height;
}

static bool skips_rows(const struct call *call, enum parameter_id side) {
    struct shape shape = call_shape(call, side);
    return shape.depth > 1 && shape.rows > shape.height;
}

/* A 3D call describes a whole surface, as does a graph's memset. A runtime may hold that against the allocation. */
static bool is_oversized(const struct model *model, const struct call *call, struct reach reach) {
    bool has_surface =
        operation_takes(call->op, ARG_DEPTH) || (call->op == OP_MEMSET_2D_ASYNC && model->captures.count);
    return has_surface && reach.overhangs && !reach.several_mappings;
}

static bool is_inside_one_word(const struct call *call) {
    ARRAY_EACH (span, call->spans)
        if (span->size < -(call_value(call, ARG_ADDR) + span->start - call->spans.items[0].start) % 8)
            return true;
    return false;
}

static enum rule_id rule_for_memset(const struct call *call, struct reach reach) {
    if (reach.several_mappings)
        return has_rows(call) ? RULE_SHAPE_SPAN : RULE_MEMSET_SPAN;
    if (skips_rows(call, ARG_ADDR))
        return RULE_SHAPE_SLICES;
    if (has_rows(call) && object_is_host_memory(call_object(call, ARG_ADDR)))
        return RULE_SHAPE_PINNED_MEMSET;
    return is_inside_one_word(call) ? RULE_MEMSET_SHORT : has_rows(call) ? RULE_SHAPE_OK : RULE_DATA;
}

static enum rule_id rule_in_place(const struct model *model, const struct call *call, struct reach reach) {
    const struct object *object = call_object(call, ARG_ADDR);
    bool is_memset = operation_get(call->op)->family == FAMILY_COPY;
    if (call->op == OP_CALLBACK_FILL || call->op == OP_CALLBACK_CHECK)
        return object->kind == OBJECT_PINNED_MEMORY ? RULE_CALLBACK : RULE_NO_ACCESS;
    if (is_memset && object->kind == OBJECT_PAGEABLE_MEMORY)
        return RULE_NO_ACCESS;
    if (reach.device == NO_DEVICE)
        return is_memset ? rule_for_memset(call, reach) : RULE_DATA;
    bool enabled = object->kind == OBJECT_DEVICE_MEMORY && model->enabled_peers[call->device] >> reach.device & 1;
    if (!reach.mapped && !enabled)
        return RULE_NO_ACCESS;
    return is_memset && skips_rows(call, ARG_ADDR) ? RULE_SHAPE_SLICES : RULE_PEER_DATA;
}

/* The host fills and checks pageable memory itself, once earlier work on it is done. */
static void judge_in_place(struct model *model, struct call *call) {
    if (!start_judging(model, call, ARG_ADDR))
        return;
    bool writes = call->op != OP_CHECK && call->op != OP_CALLBACK_CHECK;
    uint64_t tag = operation_takes(call->op, ARG_SEED) ? call->tag : call_value(call, ARG_VALUE) & 0xff;
    struct reach reach = spans_add(model, call, ARG_ADDR, (struct span){.write = writes, .fills = writes, .tag = tag});
    if (!reach.allowed)
        call->rule = RULE_NO_ACCESS;
    else if (overlaps_itself(call_shape(call, ARG_ADDR)))
        call->rule = RULE_OVERLAP;
    else if (call->rule == RULE_DATA)
        call->rule = is_oversized(model, call, reach) ? RULE_SHAPE_OVERSIZED : rule_in_place(model, call, reach);
    /* A host function would touch the bad address itself, which tests nothing but the worker. */
    if (operation_get(call->op)->family == FAMILY_STREAM &&
        (!reach.allowed || call_object(call, ARG_ADDR)->kind != OBJECT_PINNED_MEMORY))
        call->skip = SKIP_OCCUPIED;
    if (call_is_on_host(call) && call->rule == RULE_DATA) {
        call->stream = NULL;
        model_require_idle(model, call, call_object(call, ARG_ADDR)->storage, WAITS_FOR_NOTHING, NO_DEVICE);
    }
}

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
    return skips_rows(call, ARG_SRC) || skips_rows(call, ARG_DST) ? RULE_SHAPE_SLICES : RULE_SHAPE_OK;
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
        return has_rows(call)             ? rule_for_rows(call, from, to)
               : from.mapped || to.mapped ? RULE_COPY_MAPPING
                                          : RULE_DATA;
    uint64_t closed_to = from.closed_to | to.closed_to;
    if (closed_to >> call->device & 1)
        return RULE_COPY_CLOSED_MAPPING;
    bool peers = are_peers(model, source, destination) && are_peers(model, call->device, source) &&
                 are_peers(model, call->device, destination);
    if (has_rows(call) && !peers)
        return RULE_SHAPE_NO_PEER;
    if (closed_to >> source & 1 || closed_to >> destination & 1)
        return RULE_COPY_ONE_SIDED;
    if ((from.mapped && source != call->device) || (to.mapped && destination != call->device))
        return opens_busy_read_only_mapping(model, call, ARG_SRC) || opens_busy_read_only_mapping(model, call, ARG_DST)
                   ? RULE_COPY_PEER_READ_ONLY
                   : RULE_COPY_PEER_MAPPING;
    if (has_rows(call))
        return RULE_SHAPE_PEER;
    bool pinned = call_object(call, ARG_SRC)->kind == OBJECT_PINNED_MEMORY ||
                  call_object(call, ARG_DST)->kind == OBJECT_PINNED_MEMORY;
    return pinned ? RULE_COPY_PINNED_ELSEWHERE : RULE_COPY_BETWEEN;
}

/* What a copy waits for, and what waits for it, is the least that either vendor promises. A plain copy is work on the
 * null stream that has finished with host memory when it returns; with device memory only if it wrote to the host. */
static void judge_copy(struct model *model, struct call *call) {
    if (!start_judging(model, call, ARG_DST))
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
    else if (overlaps_itself(source) || overlaps_itself(destination) || spans_overlap(call))
        call->rule = RULE_OVERLAP;
    else if (is_oversized(model, call, from) || is_oversized(model, call, to))
        call->rule = RULE_SHAPE_OVERSIZED;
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
    return !object_is_host_memory(object) &&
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
    if (rule_ruling(call->rule, model->target.vendor, 0).outcome != MUST_SUCCEED)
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

static void judge_spin(struct model *model, struct call *call) {
    call->stream = model_stream(model, call);
    if (call_value(call, ARG_TIME) > LONGEST_SPIN)
        call->skip = SKIP_LIMIT;
}

#define IN_PLACE .judge = judge_in_place, .begin = work_begin, .finish = work_finish
#define COPIER .judge = judge_copy, .begin = begin_copy, .finish = finish_copy
#define PEER_COPIER .judge = judge_peer_copy, .begin = begin_peer_copy, .finish = work_finish

/* A call on the null stream, and its twin that takes a stream as its last argument. */
#define TWINS(id, name, can_queue, model, ...)                                                                         \
    [id] = {name, FAMILY_COPY, TYPE_NONE, {__VA_ARGS__}, model},                                                       \
    [id##_ASYNC] = {name "_async", FAMILY_COPY, TYPE_NONE, {__VA_ARGS__, ARG_STREAM}, .queued = (can_queue), model}

const struct operation data_operations[OP_COUNT] = {
    TWINS(OP_MEMSET, "memset", true, IN_PLACE, ARG_ADDR, ARG_SIZE, ARG_VALUE),
    TWINS(OP_MEMSET_2D, "memset_2d", true, IN_PLACE, ARG_ADDR, ARG_PITCH, ARG_WIDTH, ARG_HEIGHT, ARG_VALUE),
    TWINS(OP_MEMSET_3D, "memset_3d", true, IN_PLACE, ARG_ADDR, ARG_PITCH, ARG_ROWS, ARG_WIDTH, ARG_HEIGHT, ARG_DEPTH,
          ARG_VALUE),
    TWINS(OP_COPY, "copy", true, COPIER, ARG_DST, ARG_SRC, ARG_SIZE, ARG_KIND),
    TWINS(OP_COPY_2D, "copy_2d", true, COPIER, ARG_DST, ARG_DST_PITCH, ARG_SRC, ARG_SRC_PITCH, ARG_WIDTH, ARG_HEIGHT,
          ARG_KIND),
    TWINS(OP_COPY_3D, "copy_3d", true, COPIER, ARG_DST, ARG_DST_PITCH, ARG_DST_ROWS, ARG_SRC, ARG_SRC_PITCH,
          ARG_SRC_ROWS, ARG_WIDTH, ARG_HEIGHT, ARG_DEPTH, ARG_KIND),
    TWINS(OP_COPY_PEER, "copy_peer", false, PEER_COPIER, ARG_DST, ARG_DST_DEVICE, ARG_SRC, ARG_SRC_DEVICE, ARG_SIZE),
    [OP_LOAD_KERNELS] = {"load_kernels", FAMILY_KERNEL},
    [OP_FILL] =
        {"fill", FAMILY_KERNEL, TYPE_NONE, {ARG_ADDR, ARG_SIZE, ARG_SEED, ARG_STREAM}, .queued = true, IN_PLACE},
    [OP_CHECK] = {"check", FAMILY_KERNEL, TYPE_NONE, {ARG_ADDR, ARG_SIZE, ARG_STREAM}, IN_PLACE},
    [OP_SPIN] = {"spin",
                 FAMILY_KERNEL,
                 TYPE_NONE,
                 {ARG_TIME, ARG_STREAM},
                 .bare_argument = true,
                 .queued = true,
                 .judge = judge_spin,
                 .begin = work_begin,
                 .finish = work_finish},
    [OP_CALLBACK_FILL] =
        {"callback_fill", FAMILY_STREAM, TYPE_NONE, {ARG_ADDR, ARG_SIZE, ARG_SEED, ARG_STREAM}, IN_PLACE},
    [OP_CALLBACK_CHECK] = {"callback_check", FAMILY_STREAM, TYPE_NONE, {ARG_ADDR, ARG_SIZE, ARG_STREAM}, IN_PLACE},
};
