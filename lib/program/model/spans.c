#include "lib/program/model/spans.h"

#include "lib/program/model/capture.h"
#include "lib/program/model/shared_table.h"

/* Beyond this, a shape's bytes go unchecked. */
enum { MAX_ROWS = 256 };

void spans_clear(struct call *call) {
    ARRAY_EACH (span, call->spans)
        storage_unlink(span->storage);
    call->spans.count = 0;
}

static void add_span(const struct model *model, struct call *call, struct span span) {
    if (span.write && span.storage->is_awaited)
        model_require_idle(model, call, span.storage, WAITS_FOR_NOTHING, NO_DEVICE);
    span.storage = storage_link(span.storage);
    span.starts_step = !call->spans.count;
    *ARRAY_PUSH(call->spans) = span;
}

void spans_add_storage(struct model *model, struct call *call, struct span span) {
    add_span(model, call, span);
}

/* A kernel needs the current device's access. A copy can also go through a peer that owns the memory. */
static bool is_open(const struct model *model, const struct call *call, const struct mapping *mapping, bool write) {
    uint64_t devices = write ? mapping->writers : mapping->readers;
    int owner = mapping->handle->device;
    return devices >> call->device & 1 ||
           (operation_takes(call->op, ARG_SRC) && model_can_reach(model, call->device, owner) && devices >> owner & 1);
}

/* `row.start` is an offset in the reservation. */
static void add_mapped_row(const struct model *model, struct call *call, const struct object *reservation,
                           struct span row, struct reach *reach) {
    struct span span = row;
    for (uint64_t done = 0; done < row.size; done += span.size) {
        const struct mapping *mapping = object_mapping_at(reservation, row.start + done);
        if (mapping && (mapping->handle->tainted || mapping->access_unknown))
            call->skip = SKIP_TAINTED;
        if (!mapping || !is_open(model, call, mapping, row.write)) {
            reach->allowed = false;
            return;
        }
        reach->closed_to |= ~(row.write ? mapping->writers : mapping->readers);
        reach->device = mapping->handle->device != call->device ? mapping->handle->device : reach->device;
        span.storage = mapping->handle->storage;
        span.start = row.start + done - mapping->offset;
        span.position = row.position + done;
        span.size = mapping->size - span.start < row.size - done ? mapping->size - span.start : row.size - done;
        add_span(model, call, span);
    }
}

static void add_row(const struct model *model, struct call *call, const struct object *object, struct span row,
                    struct reach *reach) {
    row.storage = object->storage;
    if (reach->mapped)
        add_mapped_row(model, call, object, row, reach);
    else
        add_span(model, call, row);
}

static bool overhangs(struct shape shape, uint64_t size) {
    uint64_t whole;
    return __builtin_mul_overflow(shape.depth, shape.rows, &whole) ||
           __builtin_mul_overflow(whole, shape.pitch, &whole) || whole > size;
}

static void add_rows(const struct model *model, struct call *call, const struct object *object, struct shape shape,
                     struct span row, struct reach *reach) {
    uint64_t start = row.start;
    if (shape.height > MAX_ROWS || shape.depth > MAX_ROWS / shape.height) {
        row.imprecise = true;
        row.size = shape_extent(shape);
        add_row(model, call, object, row, reach);
        return;
    }
    row.size = shape.width;
    for (uint64_t i = 0; i < shape.height * shape.depth && reach->allowed; i++) {
        row.start = start + (i / shape.height * shape.rows + i % shape.height) * shape.pitch;
        row.position = i * shape.width;
        add_row(model, call, object, row, reach);
    }
}

/* Order counts for pool memory only where the program has spelt it out: it isn't clear that an allocation is work
 * that the null stream and blocking streams wait for. */
static void require_allocated(const struct model *model, struct call *call, const struct object *memory) {
    if (!memory->timeline || !call->stream)
        return;
    order_begin_mark(call->stream, &call->clock);
    clock_join(&call->clock, &model->order.finished);
    model_require_allocated(call, memory, &call->clock);
}

static bool is_backed(const struct model *model, const struct call *call, const struct object *memory) {
    return memory->kind != OBJECT_GRAPH_MEMORY || memory->is_backed || call->is_deferred ||
           (!call->is_node && capture_find(model, call->stream));
}

/* HIP's driver keeps the memory of an exporter that has died. Nothing is promised of any other case. */
static bool is_lost(const struct model *model, const struct object *memory) {
    return memory->imported && shared_table_has_lost(memory) &&
           (memory->storage->shared_entry->is_freed || model->target.vendor == VENDOR_CUDA);
}

/* A runtime takes a range for pinned or for pageable as a whole. */
static bool straddles_registration(const struct object *memory, uint64_t start, uint64_t size) {
    uint64_t first = memory->registered.start, end = first + memory->registered.size;
    return start < end && first < start + size && (start < first || start + size > end);
}

struct reach spans_add(struct model *model, struct call *call, enum parameter_id side, struct span like) {
    struct shape shape = call_shape(call, side);
    uint64_t extent = shape_extent(shape);
    const struct object *object = model_locate(call, side, &like.start);
    struct reach reach = {object && extent <= object->size - like.start && is_backed(model, call, object),
                          .device = NO_DEVICE};
    if (object && (object->tainted || (object->parent && object->parent->tainted) || is_lost(model, object)))
        call->skip = SKIP_TAINTED;
    if (reach.allowed && !call_is_on_host(call) && straddles_registration(object, like.start, extent))
        call->skip = SKIP_OCCUPIED;
    /* Each runtime has a largest pitch. */
    if (operation_takes(call->op, ARG_WIDTH) && reach.allowed &&
        (shape.pitch >= INT32_MAX || shape.pitch > model->target.device_memory / 2))
        call->skip = SKIP_LIMIT;
    if (!reach.allowed) {
        uint64_t own = object ? object->size - like.start : 0;
        model_require_vacant(model, call, call_value(call, side) + own, extent - own);
        /* The heap around pageable memory is the worker's own. */
        if (call_object(call, side) && call_object(call, side)->kind == OBJECT_PAGEABLE_MEMORY)
            call->skip = SKIP_OCCUPIED;
        return reach;
    }
    reach.mapped = object->kind == OBJECT_RESERVATION;
    if (!reach.mapped && !object_is_host_memory(object) && object->kind != OBJECT_MANAGED_MEMORY &&
        object->device != call->device)
        reach.device = object->device;
    like.host_ordered = object->kind == OBJECT_PAGEABLE_MEMORY;
    require_allocated(model, call, object);
    if (object->kind == OBJECT_REGISTERED_MEMORY)
        like.start += object->parent->registered.start;
    add_rows(model, call, object, shape, like, &reach);
    const struct mapping *first = reach.mapped ? object_mapping_at(object, like.start) : NULL;
    reach.several_mappings = first && first->offset + first->size - like.start < extent;
    reach.overhangs = overhangs(shape, first ? first->size : object->size);
    return reach;
}

bool spans_are_for_kernel(const struct model *model, const struct call *call, enum parameter_id side,
                          struct reach reach) {
    const struct object *memory = call_object(call, side);
    if (!reach.allowed || memory->kind == OBJECT_PAGEABLE_MEMORY)
        return false;
    return reach.device == NO_DEVICE || reach.mapped ||
           (memory->kind == OBJECT_DEVICE_MEMORY && model->enabled_peers[call->device] >> reach.device & 1);
}

bool spans_overlap(const struct call *call) {
    ARRAY_EACH (read, call->spans)
        ARRAY_EACH (write, call->spans)
            if (!read->write && write->write && read->storage == write->storage &&
                read->start < write->start + write->size && write->start < read->start + read->size)
                return true;
    return false;
}
