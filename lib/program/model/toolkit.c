#include "lib/program/model/toolkit.h"

#include "lib/program/model/shared_table.h"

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
    struct object range; /* An object is large, and compare_ranges reads only these two fields. */
    range.value = address;
    range.size = size;
    struct object **found = tfind(&range, &model->ranges, compare_ranges);
    return found ? *found : NULL;
}

static bool is_listed(const struct object *object) {
    return object_has_address(object) && !kind_get(object->kind)->is_view;
}

static void vacate(struct model *model, struct object *object) {
    if (is_listed(object) && occupant(model, object->value, object->size) == object)
        tdelete(object, &model->ranges, compare_ranges);
}

void model_revive(struct model *model, struct object *object) {
    if (is_listed(object))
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

struct object *model_new_object(struct model *model, const struct call *call, enum object_kind kind) {
    struct object *object = memory_new(1, sizeof *object);
    object->kind = kind;
    object->maker = call->op;
    object->value = call->result;
    object->serial = ++model->objects_made;
    object->device = call->device;
    return object_link(object);
}

struct object *model_make_as(struct model *model, struct call *call, enum object_kind kind, uint64_t size) {
    struct object *object = call->made = model_new_object(model, call, kind);
    object->size = size;
    const struct object *other = is_listed(object) ? occupant(model, object->value, size) : NULL;
    if (!object->value && kind != OBJECT_DESCRIPTOR)
        call_complain(call, "it returned null");
    else if (other && !other->tainted)
        call_complain(call, "it returned %#" PRIx64 ", which overlaps the %" PRIu64 " live bytes at %#" PRIx64,
                      object->value, other->size, other->value);
    model_revive(model, object);
    return object;
}

struct object *model_make(struct model *model, struct call *call, uint64_t size) {
    return model_make_as(model, call, operation_get(call->op)->makes, size);
}

struct object *model_make_dependent(struct model *model, struct call *call, struct object *parent, uint64_t size) {
    struct object *object = model_make(model, call, size);
    object->parent = parent;
    object->device = parent->device;
    *ARRAY_PUSH(parent->dependents) = object_link(object);
    return object;
}

/* NOLINTBEGIN(misc-no-recursion): what ends with an object has no graph, and no dependents of its own */

void model_release_graph_memory(struct model *model, const struct nodes *nodes) {
    ARRAY_EACH (node, nodes->list) {
        struct object *memory = node->memory;
        if (memory && !--memory->graphs && !memory->is_backed)
            model_free_memory(model, memory);
    }
}

void model_end_dependents(struct model *model, struct object *parent) {
    ARRAY_EACH (dependent, parent->dependents) {
        model_destroy(model, *dependent);
        object_unlink(*dependent);
    }
    ARRAY_FREE(parent->dependents);
}

void model_destroy(struct model *model, struct object *object) {
    if (!object->live)
        return;
    object->parent = NULL;
    if (model->current_pools[object->device] == object)
        model->current_pools[object->device] = NULL;
    model_end_dependents(model, object);
    model_release_graph_memory(model, &object->nodes);
    vacate(model, object);
    model_unmap(model, object, 0, object->mappings.count);
    object->live = false;
    if (object->next)
        object->next->previous = object->previous;
    *(object->previous ? &object->previous->next : &model->live[object->kind]) = object->next;
    object_unlink(object);
}

void model_begin_freeing(struct model *model, struct call *call) {
    struct object *memory = call_object(call, ARG_ADDR);
    if (!memory)
        return;
    vacate(model, memory);
    if (memory->storage && memory->storage->is_exported)
        shared_table_note_freed(model, memory->storage);
}

void model_free_memory(struct model *model, struct object *memory) {
    if (!memory->imported)
        *(object_is_host_memory(memory) ? &model->host_bytes : &model->device_bytes) -= memory->size;
    if (memory->kind == OBJECT_POOL_MEMORY)
        model_pool_of(model, memory->own_pool, memory->device)->used -= memory->size;
    model_destroy(model, memory);
}

/* NOLINTEND(misc-no-recursion) */

void model_unback(struct model *model, struct object *memory) {
    memory->is_backed = false;
    memory->timeline = NULL;
    storage_forget(memory->storage, 0, memory->size);
    if (!memory->graphs)
        model_free_memory(model, memory);
}

struct pool *model_pool_of(struct model *model, struct object *pool, int device) {
    return pool ? &pool->pool : &model->pools[device];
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

static bool has_views(const struct model *model) {
    for (enum object_kind kind = 0; kind < OBJECT_KINDS; kind++)
        if (kind_get(kind)->is_view && model->live[kind])
            return true;
    return false;
}

void model_require_vacant(const struct model *model, struct call *call, uint64_t address, uint64_t size) {
    size = size ? size : 1;
    if (model->threads > 1 || occupant(model, address, size) ||
        meets_leftover(&model->leftovers, call, address, size) || has_views(model))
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
    if (memory->timeline && clock_tick(before, memory->timeline->index) < memory->tick)
        call->wait_for_device = memory->device;
}

void model_require_uses_before(const struct model *model, struct call *call, const struct object *memory) {
    order_begin_mark(call->stream, &call->clock);
    clock_join(&call->clock, &model->order.finished);
    model_require_allocated(call, memory, &call->clock);
    ARRAY_EACH (touch, memory->storage->touches)
        if (!touch->caller && !touch_is_before(touch, &call->clock))
            call->wait_for_device = model->order.timelines[touch->timeline]->device;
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

void model_judge_by_roles(struct model *model, struct call *call) {
    for (const enum parameter_id *id = operation_get(call->op)->parameters; *id; id++) {
        const struct parameter *parameter = parameter_get(*id);
        if (*id == ARG_STREAM)
            call->stream = model_stream(model, call);
        else if (parameter->type > TYPE_ADDRESS && (!parameter->optional || call_object(call, *id)))
            call_may_use(call, *id);
        else if (parameter->is_device && !model_has_device(model, (int32_t)call_value(call, *id)))
            call->rule = RULE_BAD_DEVICE;
    }
}

bool model_finds_valid(const struct model *model, const struct call *call) {
    return !call->skip && rule_ruling(call->rule, model->target.vendor, model->target.version).outcome == MUST_SUCCEED;
}

bool model_judge_as(struct model *model, struct call *call, enum rule_id rule) {
    model_judge_by_roles(model, call);
    if (call->rule == RULE_BAD_DEVICE)
        call->rule = RULE_NO_SUCH_DEVICE;
    if (call->rule != RULE_OK)
        return false;
    call->rule = rule;
    return true;
}

void model_expect_setting(const struct model *model, struct call *call, const struct settings *settings, uint64_t key) {
    const uint64_t *value = settings_find(settings, key);
    if (value && (settings != &model->settings || model->threads == 1))
        call_expect(call, (struct expectation){"what an earlier call had set", IS_EQUAL, *value});
}

void model_finish_wait(struct model *model, struct call *call) {
    clock_join(&model->order.finished, &call->clock);
    model->waits++;
}
