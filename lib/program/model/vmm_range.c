#include "lib/program/model/vmm_range.h"

struct object *vmm_range_locate_reservation(const struct model *model, struct call *call, uint64_t *offset) {
    struct object *object = model_locate(call, ARG_ADDR, offset);
    if (!object && call_value(call, ARG_ADDR))
        model_require_vacant(model, call, call_value(call, ARG_ADDR), call_value(call, ARG_SIZE));
    return object && object->kind == OBJECT_RESERVATION ? object : NULL;
}

bool vmm_range_overruns(const struct model *model, struct call *call, const struct object *reservation,
                        uint64_t offset) {
    uint64_t room = reservation->size - offset;
    if (call_value(call, ARG_SIZE) > room)
        model_require_vacant(model, call, reservation->value + reservation->size, call_value(call, ARG_SIZE) - room);
    return call_value(call, ARG_SIZE) > room;
}

bool vmm_range_meets_mapping(const struct object *reservation, uint64_t offset, uint64_t size) {
    size_t next = object_mapping_index(reservation, offset);
    if (next == reservation->mappings.count)
        return false;
    uint64_t start = reservation->mappings.items[next].offset;
    return start <= offset || start - offset < size;
}

static enum fit fit_mappings(struct vmm_range *range, uint64_t size) {
    const struct object *reservation = range->reservation;
    const struct mapping *mapping = object_mapping_at(reservation, range->offset);
    if (!mapping)
        return vmm_range_meets_mapping(reservation, range->offset, size) ? FIT_HOLE : FIT_UNMAPPED;
    if (mapping->offset != range->offset)
        return FIT_INTERIOR;
    range->first = object_mapping_index(reservation, range->offset);
    uint64_t covered = 0;
    for (; covered < size; covered += mapping->size, range->count++)
        if (!(mapping = object_mapping_at(reservation, range->offset + covered)))
            return FIT_HOLE;
    return covered > size ? FIT_PARTIAL : range->count == 1 ? FIT_ONE : FIT_SEVERAL;
}

struct vmm_range vmm_range_find(const struct model *model, struct call *call) {
    if (!call_value(call, ARG_ADDR))
        return (struct vmm_range){.fit = FIT_NULL};
    if (!call_value(call, ARG_SIZE))
        return (struct vmm_range){.fit = FIT_EMPTY};
    uint64_t offset;
    struct object *reservation = vmm_range_locate_reservation(model, call, &offset);
    if (!reservation)
        return (struct vmm_range){.fit = FIT_FOREIGN};
    vmm_range_overruns(model, call, reservation, offset);
    struct vmm_range range = {.reservation = reservation, .offset = offset};
    range.fit = fit_mappings(&range, call_value(call, ARG_SIZE));
    return range;
}

bool vmm_range_require_idle(const struct model *model, struct call *call, const struct vmm_range *range,
                            enum patience patience) {
    bool relies = false;
    for (size_t i = object_mapping_index(range->reservation, range->offset); i < range->reservation->mappings.count;
         i++) {
        const struct mapping *mapping = &range->reservation->mappings.items[i];
        if (mapping->offset > range->offset && mapping->offset - range->offset >= call_value(call, ARG_SIZE))
            break;
        call->trusted &= !mapping->handle->tainted;
        relies |= model_require_idle(model, call, mapping->handle->storage, patience, mapping->handle->device);
    }
    return relies;
}
