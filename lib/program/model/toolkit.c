#include "lib/program/model/toolkit.h"

#include <inttypes.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>

/* Ranges that overlap compare equal. */
static int compare_ranges(const void *left, const void *right) {
    const struct object *a = left;
    const struct object *b = right;
    if (a->value < b->value)
        return b->value - a->value >= a->size ? -1 : 0;
    return a->value - b->value >= b->size && a->value != b->value ? 1 : 0;
}

static struct object *occupant(const struct model *model, uint64_t address, uint64_t size) {
    struct object range = {.value = address, .size = size};
    struct object **found = tfind(&range, &model->ranges, compare_ranges);
    return found ? *found : NULL;
}

static void vacate(struct model *model, struct object *object) {
    if (object_has_address(object) && occupant(model, object->value, object->size) == object)
        tdelete(object, &model->ranges, compare_ranges);
}

void model_revive(struct model *model, struct object *object) {
    if (object_has_address(object))
        tsearch(object, &model->ranges, compare_ranges);
    if (object->live)
        return;
    object->live = true;
    object->previous = NULL;
    object->next = model->live[object->kind];
    if (object->next)
        object->next->previous = object;
    model->live[object->kind] = object_link(object);
}

struct object *model_make(struct model *model, struct call *call, uint64_t size) {
    enum object_kind kind = operation_get(call->op)->makes;
    struct object *object = memory_new(1, sizeof *object);
    *object = (struct object){.kind = kind,
                              .maker = call->op,
                              .value = call->result,
                              .serial = ++model->objects_made,
                              .size = size,
                              .device = call->device};
    const struct object *other = object_has_address(object) ? occupant(model, object->value, size) : NULL;
    if (!object->value && kind != OBJECT_DESCRIPTOR)
        call_complain(call, "it returned null");
    else if (other && !other->tainted)
        call_complain(call, "it returned %#" PRIx64 ", which overlaps the %" PRIu64 " live bytes at %#" PRIx64,
                      object->value, other->size, other->value);
    model_revive(model, object);
    return call->made = object_link(object);
}

void model_destroy(struct model *model, struct object *object) {
    if (!object->live)
        return;
    vacate(model, object);
    model_unmap(model, object, 0, object->mappings.count);
    object->live = false;
    if (object->next)
        object->next->previous = object->previous;
    *(object->previous ? &object->previous->next : &model->live[object->kind]) = object->next;
    object_unlink(object);
}

void model_begin_freeing(struct model *model, struct call *call) {
    if (call_object(call, ARG_ADDR))
        vacate(model, call_object(call, ARG_ADDR));
}

void model_free_memory(struct model *model, struct object *memory) {
    *(object_is_host_memory(memory) ? &model->host_bytes : &model->device_bytes) -= memory->size;
    if (memory->kind == OBJECT_POOL_MEMORY)
        model->pools[memory->device].used -= memory->size;
    model_destroy(model, memory);
}

void model_drop_allocation_if_unused(struct model *model, const struct object *handle) {
    if (!handle->references && !handle->mapped && !handle->imported)
        model->device_bytes -= handle->size;
}

void model_unmap(struct model *model, struct object *reservation, size_t first, size_t count) {
    for (size_t i = first; i < first + count; i++) {
        struct mapping *mapping = &reservation->mappings.items[i];
        reservation->unmapped_granules |= UINT64_C(1) << (mapping->offset / model->target.granularity % 64);
        mapping->handle->mapped--;
        model->mapped_bytes -= mapping->size;
        model_drop_allocation_if_unused(model, mapping->handle);
        object_unlink(mapping->handle);
    }
    object_remove_mappings(reservation, first, count);
}

struct object *model_locate(const struct call *call, enum parameter_id parameter, uint64_t *offset) {
    struct object *object = call_object(call, parameter);
    *offset = object ? call_value(call, parameter) - object->value : 0;
    return object && object->live && *offset < object->size ? object : NULL;
}

const struct mapping *model_locate_mapping(const struct model *model, struct call *call) {
    uint64_t offset;
    const struct object *object = model_locate(call, ARG_ADDR, &offset);
    if (!object && call_value(call, ARG_ADDR))
        model_require_vacant(model, call, call_value(call, ARG_ADDR), 1);
    const struct mapping *mapping = object ? object_mapping_at(object, offset) : NULL;
    call->trusted &= !mapping || !mapping->handle->tainted;
    return mapping;
}

static bool meets_leftover(const struct leftovers *leftovers, const struct call *call, uint64_t address,
                           uint64_t size) {
    ARRAY_EACH (range, leftovers->ranges)
        if (range->start < address ? address - range->start < range->size : range->start - address < size)
            return true;
    return leftovers->pool_reserves && operation_get(call->op)->family == FAMILY_VMM;
}

void model_require_vacant(const struct model *model, struct call *call, uint64_t address, uint64_t size) {
    size = size ? size : 1;
    if (model->threads > 1 || occupant(model, address, size) || meets_leftover(&model->leftovers, call, address, size))
        call->skip = SKIP_OCCUPIED;
}

/* A request for more than the device has takes nothing from the neighbours, since it can only be refused. */
void model_require_memory(const struct model *model, struct call *call, uint64_t used, uint64_t size) {
    bool hopeless = size > model->target.device_memory && !kind_get(operation_get(call->op)->makes)->is_on_host;
    if (call->line && !hopeless && (size > model->target.memory_budget || used + size > model->target.memory_budget))
        call->skip = SKIP_LIMIT;
}

bool model_has_device(const struct model *model, int64_t device) {
    return device >= 0 && device < model->target.devices;
}

bool model_can_reach(const struct model *model, int device, int64_t peer) {
    return model_has_device(model, peer) && model->target.peers[device] >> peer & 1;
}

bool model_require_idle(const struct model *model, struct call *call, const struct storage *storage,
                        enum patience patience, int device) {
    bool relies = false;
    ARRAY_EACH (touch, storage->touches) {
        if (touch->caller || touch_is_before(touch, &model->order.finished))
            continue;
        const struct timeline *stream = model->order.timelines[touch->timeline];
        bool promised = patience == WAITS_FOR_DEVICE ||
                        (patience == WAITS_FOR_BLOCKING_STREAMS && stream->blocking && !stream->destroyed);
        if (promised && stream->device == device && device == call->device)
            relies = true;
        else
            call->wait_for_device = stream->device;
    }
    return relies;
}

void model_require_allocated(struct call *call, const struct object *memory, const struct clock *before) {
    if (memory->kind == OBJECT_POOL_MEMORY && clock_tick(before, memory->timeline->index) < memory->tick)
        call->wait_for_device = memory->device;
}

void model_add_work(const struct storage *storage, struct clock *clock) {
    ARRAY_EACH (touch, storage->touches)
        if (!touch->caller)
            clock_advance(clock, touch->timeline, touch->tick);
}

static struct timeline *own_stream(struct model *model, struct call *call) {
    struct timeline *stream = order_own_stream(&model->order, call->device, call->thread);
    if (stream)
        return stream;
    if (!order_has_room(&model->order)) {
        call->skip = SKIP_LIMIT;
        return NULL;
    }
    stream = order_new_stream(&model->order, call->device, true);
    stream->owner = call->thread + 1;
    return stream;
}

struct timeline *model_stream(struct model *model, struct call *call) {
    const struct object *stream = call_object(call, ARG_STREAM);
    if (!stream && call_value(call, ARG_STREAM) == STREAM_PER_THREAD)
        return own_stream(model, call);
    if (!stream)
        return order_null_stream(&model->order, call->device);
    if (stream->live && (stream->device == call->device || operation_get(call->op)->takes_any_stream))
        return stream->timeline;
    call->rule = stream->live ? RULE_OTHER_DEVICE : RULE_STALE;
    return NULL;
}

bool call_may_use(struct call *call, enum parameter_id parameter) {
    const struct object *object = call_object(call, parameter);
    if (!object || !object->live)
        call->rule = object ? RULE_STALE : RULE_NULL_ARGUMENT;
    return object && object->live;
}

void model_finish_wait(struct model *model, struct call *call) {
    clock_join(&model->order.finished, &call->clock);
    model->waits++;
}
