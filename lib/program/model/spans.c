#include "lib/program/model/spans.h"

/* Beyond this, a shape's bytes go unchecked. */
enum { MAX_ROWS = 256 };

void spans_clear(struct call *call) {
    ARRAY_EACH (span, call->spans)
        storage_unlink(span->storage);
    call->spans.count = 0;
}

static void add_span(struct call *call, struct span span) {
    span.storage = storage_link(span.storage);
    span.starts_step = !call->spans.count;
    *ARRAY_PUSH(call->spans) = span;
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
        add_span(call, span);
    }
}

static void add_row(const struct model *model, struct call *call, const struct object *object, struct span row,
                    struct reach *reach) {
    row.storage = object->storage;
    if (reach->mapped)
        add_mapped_row(model, call, object, row, reach);
    else
        add_span(call, row);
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
    if (memory->kind != OBJECT_POOL_MEMORY || !call->stream)
        return;
    order_begin_mark(call->stream, &call->clock);
    clock_join(&call->clock, &model->order.finished);
    model_require_allocated(call, memory, &call->clock);
}

struct reach spans_add(struct model *model, struct call *call, enum parameter_id side, struct span like) {
    struct shape shape = call_shape(call, side);
    uint64_t extent = shape_extent(shape);
    const struct object *object = model_locate(call, side, &like.start);
    struct reach reach = {object && extent <= object->size - like.start, .device = NO_DEVICE};
    if (object && object->tainted)
        call->skip = SKIP_TAINTED;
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
    if (!reach.mapped && !object_is_host_memory(object) && object->device != call->device)
        reach.device = object->device;
    like.host_ordered = object->kind == OBJECT_PAGEABLE_MEMORY;
    require_allocated(model, call, object);
    add_rows(model, call, object, shape, like, &reach);
    const struct mapping *first = reach.mapped ? object_mapping_at(object, like.start) : NULL;
    reach.several_mappings = first && first->offset + first->size - like.start < extent;
    reach.overhangs = overhangs(shape, first ? first->size : object->size);
    return reach;
}

bool spans_overlap(const struct call *call) {
    ARRAY_EACH (read, call->spans)
        ARRAY_EACH (write, call->spans)
            if (!read->write && write->write && read->storage == write->storage &&
                read->start < write->start + write->size && write->start < read->start + read->size)
                return true;
    return false;
}
