#include "lib/program/model/stretch.h"

struct object *stretch_locate_reservation(const struct model *model, struct call *call, uint64_t *offset) {
    struct object *object = model_locate(call, ARG_ADDR, offset);
    if (!object && call_value(call, ARG_ADDR))
        model_require_vacant(model, call, call_value(call, ARG_ADDR), call_value(call, ARG_SIZE));
    return object && object->kind == OBJECT_RESERVATION ? object : NULL;
}

bool stretch_overruns(const struct model *model, struct call *call, const struct object *reservation, uint64_t offset) {
    uint64_t room = reservation->size - offset;
    if (call_value(call, ARG_SIZE) > room)
        model_require_vacant(model, call, reservation->value + reservation->size, call_value(call, ARG_SIZE) - room);
    return call_value(call, ARG_SIZE) > room;
}

bool stretch_meets_mapping(const struct object *reservation, uint64_t offset, uint64_t size) {
    size_t next = object_mapping_index(reservation, offset);
    if (next == reservation->mappings.count)
        return false;
    uint64_t start = reservation->mappings.items[next].offset;
    return start <= offset || start - offset < size;
}

static enum fit fit_mappings(struct stretch *stretch, uint64_t size) {
    const struct object *reservation = stretch->reservation;
    const struct mapping *mapping = object_mapping_at(reservation, stretch->offset);
    if (!mapping)
        return stretch_meets_mapping(reservation, stretch->offset, size) ? FIT_HOLE : FIT_UNMAPPED;
    if (mapping->offset != stretch->offset)
        return FIT_INTERIOR;
    stretch->first = object_mapping_index(reservation, stretch->offset);
    uint64_t covered = 0;
    for (; covered < size; covered += mapping->size, stretch->count++)
        if (!(mapping = object_mapping_at(reservation, stretch->offset + covered)))
            return FIT_HOLE;
    return covered > size ? FIT_PARTIAL : stretch->count == 1 ? FIT_ONE : FIT_SEVERAL;
}

struct stretch stretch_find(const struct model *model, struct call *call) {
    if (!call_value(call, ARG_ADDR))
        return (struct stretch){.fit = FIT_NULL};
    if (!call_value(call, ARG_SIZE))
        return (struct stretch){.fit = FIT_EMPTY};
    uint64_t offset;
    struct object *reservation = stretch_locate_reservation(model, call, &offset);
    if (!reservation)
        return (struct stretch){.fit = FIT_FOREIGN};
    stretch_overruns(model, call, reservation, offset);
    struct stretch stretch = {.reservation = reservation, .offset = offset};
    stretch.fit = fit_mappings(&stretch, call_value(call, ARG_SIZE));
    return stretch;
}

bool stretch_require_idle(const struct model *model, struct call *call, const struct stretch *stretch,
                          enum patience patience) {
    bool relies = false;
    for (size_t i = object_mapping_index(stretch->reservation, stretch->offset);
         i < stretch->reservation->mappings.count; i++) {
        const struct mapping *mapping = &stretch->reservation->mappings.items[i];
        if (mapping->offset > stretch->offset && mapping->offset - stretch->offset >= call_value(call, ARG_SIZE))
            break;
        call->trusted &= !mapping->handle->tainted;
        relies |= model_require_idle(model, call, mapping->handle->storage, patience, mapping->handle->device);
    }
    return relies;
}
