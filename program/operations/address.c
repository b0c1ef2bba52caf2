/* VMM address ranges: reservations, mappings and access. */
#include "program/model/toolkit.h"
#include "program/operations/tables.h"

#include <inttypes.h>

/* How a call's range lies on a reservation's mappings. */
enum fit {
    FIT_NULL,
    FIT_EMPTY,
    FIT_FOREIGN,
    FIT_UNMAPPED,
    FIT_INTERIOR,
    FIT_HOLE,
    FIT_PARTIAL,
    FIT_ONE,
    FIT_SEVERAL,
    FITS
};

struct run {
    enum fit fit;
    struct object *reservation;
    uint64_t offset;
    size_t first, count; /* the mappings */
};

static struct object *locate_reservation(const struct model *model, struct call *call, uint64_t *offset) {
    struct object *object = model_locate(call, ARG_ADDR, offset);
    if (!object && call_value(call, ARG_ADDR))
        model_require_vacant(model, call, call_value(call, ARG_ADDR), call_value(call, ARG_SIZE));
    return object && object->kind == OBJECT_RESERVATION ? object : NULL;
}

/* Returns whether the range runs past the reservation, where nothing else may be. */
static bool judge_overrun(const struct model *model, struct call *call, const struct object *reservation,
                          uint64_t offset) {
    uint64_t room = reservation->size - offset;
    if (call_value(call, ARG_SIZE) > room)
        model_require_vacant(model, call, reservation->value + reservation->size, call_value(call, ARG_SIZE) - room);
    return call_value(call, ARG_SIZE) > room;
}

static bool holds_any_mapping(const struct object *reservation, uint64_t offset, uint64_t size) {
    size_t next = object_mapping_index(reservation, offset);
    if (next == reservation->mappings.count)
        return false;
    uint64_t start = reservation->mappings.items[next].offset;
    return start <= offset || start - offset < size;
}

static enum fit fit_mappings(struct run *run, uint64_t size) {
    const struct object *reservation = run->reservation;
    const struct mapping *mapping = object_mapping_at(reservation, run->offset);
    if (!mapping)
        return holds_any_mapping(reservation, run->offset, size) ? FIT_HOLE : FIT_UNMAPPED;
    if (mapping->offset != run->offset)
        return FIT_INTERIOR;
    run->first = object_mapping_index(reservation, run->offset);
    uint64_t covered = 0;
    for (; covered < size; covered += mapping->size, run->count++)
        if (!(mapping = object_mapping_at(reservation, run->offset + covered)))
            return FIT_HOLE;
    return covered > size ? FIT_PARTIAL : run->count == 1 ? FIT_ONE : FIT_SEVERAL;
}

static struct run find_run(const struct model *model, struct call *call) {
    if (!call_value(call, ARG_ADDR))
        return (struct run){.fit = FIT_NULL};
    if (!call_value(call, ARG_SIZE))
        return (struct run){.fit = FIT_EMPTY};
    uint64_t offset;
    struct object *reservation = locate_reservation(model, call, &offset);
    if (!reservation)
        return (struct run){.fit = FIT_FOREIGN};
    judge_overrun(model, call, reservation, offset);
    struct run run = {.reservation = reservation, .offset = offset};
    run.fit = fit_mappings(&run, call_value(call, ARG_SIZE));
    return run;
}

static void judge_reserve(struct model *model, struct call *call) {
    uint64_t size = call_value(call, ARG_SIZE);
    uint64_t align = call_value(call, ARG_ALIGN);
    call->rule = call->null_output                          ? RULE_RESERVE_NULL_OUT
                 : !size                                    ? RULE_RESERVE_ZERO_SIZE
                 : size % model->target.page_size           ? RULE_RESERVE_UNALIGNED
                 : align & (align - 1)                      ? RULE_RESERVE_BAD_ALIGN
                 : size % model->target.granularity         ? RULE_RESERVE_PAGE_ONLY
                 : align > model->target.page_size          ? RULE_RESERVE_ALIGN
                 : align && align < model->target.page_size ? RULE_RESERVE_ALIGN_SMALL
                                                            : RULE_RESERVE_OK;
}

static void finish_reserve(struct model *model, struct call *call) {
    uint64_t align = call_value(call, ARG_ALIGN);
    model_make(model, call, OBJECT_RESERVATION, call_value(call, ARG_SIZE));
    if (align && call->result % align)
        call_complain(call, "it returned %#" PRIx64 ", which isn't aligned to %" PRIu64, call->result, align);
}

static void judge_address_free(struct model *model, struct call *call) {
    uint64_t offset;
    const struct object *reservation = locate_reservation(model, call, &offset);
    call->rule = !call_value(call, ARG_ADDR)                       ? RULE_FREE_NULL
                 : !call_value(call, ARG_SIZE)                     ? RULE_FREE_ZERO_SIZE
                 : !reservation                                    ? RULE_FREE_UNKNOWN
                 : offset                                          ? RULE_FREE_INTERIOR
                 : call_value(call, ARG_SIZE) != reservation->size ? RULE_FREE_WRONG_SIZE
                 : reservation->mappings.count                     ? RULE_FREE_STILL_MAPPED
                 : reservation->used                               ? RULE_FREE_USED
                                                                   : RULE_FREE_OK;
    if (call->rule != RULE_FREE_STILL_MAPPED)
        return;
    ARRAY_EACH (mapping, reservation->mappings)
        model_require_idle(model, call, mapping->handle->storage, WAITS_FOR_NOTHING, NO_DEVICE);
}

static void finish_address_free(struct model *model, struct call *call) {
    model_destroy(model, call_object(call, ARG_ADDR));
}

static enum rule_id rule_for_map(struct model *model, struct call *call) {
    const struct object *handle = call_object(call, ARG_HANDLE);
    uint64_t size = call_value(call, ARG_SIZE);
    uint64_t offset;
    if (handle && !handle->live)
        return RULE_RELEASE_STALE;
    if (!call_value(call, ARG_ADDR) || !size)
        return call_value(call, ARG_ADDR) ? RULE_MAP_ZERO_SIZE : RULE_MAP_NULL;
    if (!handle)
        return RULE_MAP_NULL_HANDLE;
    const struct object *reservation = locate_reservation(model, call, &offset);
    if (!reservation)
        return RULE_MAP_NOT_RESERVED;
    return judge_overrun(model, call, reservation, offset) ? RULE_MAP_PAST_RESERVATION
           : (offset | size) % model->target.granularity   ? RULE_MAP_UNALIGNED
           : holds_any_mapping(reservation, offset, size)  ? RULE_MAP_OVERLAP
           : size > handle->size                           ? RULE_MAP_PAST_HANDLE
           : size < handle->size                           ? RULE_MAP_PART_OF_HANDLE
           : handle->mapped                                ? RULE_MAP_ALIAS
                                                           : RULE_MAP_OK;
}

static void judge_map(struct model *model, struct call *call) {
    call->rule = rule_for_map(model, call);
}

static void finish_map(struct model *model, struct call *call) {
    (void)model;
    struct object *handle = call_object(call, ARG_HANDLE);
    uint64_t offset;
    struct object *reservation = model_locate(call, ARG_ADDR, &offset);
    if (!reservation || holds_any_mapping(reservation, offset, call_value(call, ARG_SIZE)))
        return; /* another thread raced with it */
    size_t index = object_mapping_index(reservation, offset);
    *ARRAY_INSERT(reservation->mappings, index) =
        (struct mapping){offset, call_value(call, ARG_SIZE), object_link(handle)};
    handle->mapped++;
}

/* Covers every mapping that the range touches, since a runtime may act on them even where it should refuse. */
static bool require_idle(const struct model *model, struct call *call, const struct run *run, enum patience patience) {
    bool relies = false;
    for (size_t i = object_mapping_index(run->reservation, run->offset); i < run->reservation->mappings.count; i++) {
        const struct mapping *mapping = &run->reservation->mappings.items[i];
        if (mapping->offset > run->offset && mapping->offset - run->offset >= call_value(call, ARG_SIZE))
            break;
        call->trusted &= !mapping->handle->spoiled;
        relies |= model_require_idle(model, call, mapping->handle->storage, patience, mapping->handle->device);
    }
    return relies;
}

static void judge_unmap(struct model *model, struct call *call) {
    static const enum rule_id rules[FITS] = {RULE_UNMAP_NULL,         RULE_UNMAP_ZERO_SIZE, RULE_UNMAP_FOREIGN,
                                             RULE_UNMAP_NEVER_MAPPED, RULE_UNMAP_INTERIOR,  RULE_UNMAP_HOLE,
                                             RULE_UNMAP_PARTIAL,      RULE_UNMAP_OK,        RULE_UNMAP_MULTI};
    struct run run = find_run(model, call);
    call->rule = rules[run.fit];
    call->clock.width = 0;
    if (!run.reservation)
        return;
    if (run.fit == FIT_UNMAPPED &&
        run.reservation->unmapped_granules >> (run.offset / model->target.granularity % 64) & 1)
        call->rule = RULE_UNMAP_TWICE;
    bool drains = run.fit == FIT_ONE && model->target.vendor == VENDOR_HIP && model->target.version >= 602;
    if (require_idle(model, call, &run, drains ? WAITS_FOR_BLOCKING_STREAMS : WAITS_FOR_NOTHING)) {
        call->rule = RULE_UNMAP_DRAINS;
        /* Another thread may add work through an alias meanwhile, so note now what the call waits for. */
        model_add_work(object_mapping_at(run.reservation, run.offset)->handle->storage, &call->clock);
    }
}

static void finish_unmap(struct model *model, struct call *call) {
    struct run run = find_run(model, call);
    model_finish_wait(model, call);
    if (run.fit >= FIT_ONE)
        model_unmap(model, run.reservation, run.first, run.count);
}

static enum rule_id rule_for_descriptors(const struct model *model, const struct call *call, const struct run *run) {
    enum rule_id rule = RULE_NONE;
    for (unsigned i = 0; i < call_item_count(call); i++) {
        int32_t access = call_item(call, ARG_ACCESS, i);
        if (!model_has_device(model, call_item(call, ARG_DEVICES, i)))
            return RULE_ACCESS_BAD_DEVICE;
        if (access != ACCESS_NONE && access != ACCESS_READ && access != ACCESS_READ_WRITE)
            return RULE_ACCESS_BAD_FLAGS;
        for (size_t m = run->first; m < run->first + run->count; m++)
            if (run->reservation->mappings.items[m].handle->device != call_item(call, ARG_DEVICES, i))
                rule = RULE_ACCESS_PEER;
    }
    return rule;
}

static void judge_set_access(struct model *model, struct call *call) {
    static const enum rule_id rules[FITS] = {RULE_ACCESS_NULL,     RULE_ACCESS_ZERO_SIZE, RULE_ACCESS_UNMAPPED,
                                             RULE_ACCESS_UNMAPPED, RULE_ACCESS_INTERIOR,  RULE_ACCESS_BEYOND,
                                             RULE_ACCESS_PARTIAL,  RULE_ACCESS_OK,        RULE_ACCESS_MULTI};
    struct run run = find_run(model, call);
    call->rule = rules[run.fit];
    if (!run.reservation)
        return;
    enum rule_id rule = run.fit >= FIT_ONE ? rule_for_descriptors(model, call, &run) : RULE_NONE;
    call->rule = rule ? rule : call->rule;
    require_idle(model, call, &run, WAITS_FOR_NOTHING);
    /* Nothing says whether the good descriptors of a refused list take effect. */
    if (rule && call_item_count(call) > 1)
        run.reservation->spoiled = model->spoiled = true;
}

static void finish_set_access(struct model *model, struct call *call) {
    struct run run = find_run(model, call);
    for (size_t m = run.first; run.reservation && run.fit >= FIT_ONE && m < run.first + run.count; m++) {
        struct mapping *mapping = &run.reservation->mappings.items[m];
        for (unsigned i = 0; i < call_item_count(call); i++) {
            uint64_t bit = UINT64_C(1) << call_item(call, ARG_DEVICES, i);
            int32_t access = call_item(call, ARG_ACCESS, i);
            mapping->readers = access != ACCESS_NONE ? mapping->readers | bit : mapping->readers & ~bit;
            mapping->writers = access == ACCESS_READ_WRITE ? mapping->writers | bit : mapping->writers & ~bit;
        }
    }
}

static void judge_get_access(struct model *model, struct call *call) {
    bool mapped = model_locate_mapping(model, call) != NULL;
    call->rule = call->null_output                                                 ? RULE_GETACCESS_NULL
                 : !model_has_device(model, (int32_t)call_value(call, ARG_DEVICE)) ? RULE_GETACCESS_BAD_DEVICE
                 : mapped                                                          ? RULE_GETACCESS_OK
                                                                                   : RULE_GETACCESS_UNMAPPED;
}

static void finish_get_access(struct model *model, struct call *call) {
    const struct mapping *mapping = model_locate_mapping(model, call);
    uint64_t device = call_value(call, ARG_DEVICE);
    uint64_t expected = mapping ? (mapping->readers >> device & 1) | (mapping->writers >> device & 1) << 1 : 0;
    if (call->result != expected)
        call_complain(call, "it returned access %" PRIu64 ", and %" PRIu64 " was set", call->result, expected);
}

const struct operation address_operations[OP_COUNT] = {
    [OP_RESERVE] = {"reserve",
                    FAMILY_VMM,
                    TYPE_ADDRESS,
                    {ARG_SIZE, ARG_ALIGN},
                    FEATURE_VMM,
                    .judge = judge_reserve,
                    .finish = finish_reserve},
    [OP_ADDRESS_FREE] = {"address_free",
                         FAMILY_VMM,
                         TYPE_NONE,
                         {ARG_ADDR, ARG_SIZE},
                         FEATURE_VMM,
                         .changes = true,
                         .judge = judge_address_free,
                         .begin = model_begin_freeing,
                         .finish = finish_address_free},
    [OP_MAP] = {"map",
                FAMILY_VMM,
                TYPE_NONE,
                {ARG_ADDR, ARG_SIZE, ARG_HANDLE},
                FEATURE_VMM,
                .changes = true,
                .judge = judge_map,
                .finish = finish_map},
    [OP_UNMAP] = {"unmap",
                  FAMILY_VMM,
                  TYPE_NONE,
                  {ARG_ADDR, ARG_SIZE},
                  FEATURE_VMM,
                  .changes = true,
                  .judge = judge_unmap,
                  .finish = finish_unmap},
    [OP_SET_ACCESS] = {"set_access",
                       FAMILY_VMM,
                       TYPE_NONE,
                       {ARG_ADDR, ARG_SIZE, ARG_ACCESS, ARG_DEVICES},
                       FEATURE_VMM,
                       .changes = true,
                       .judge = judge_set_access,
                       .finish = finish_set_access},
    [OP_GET_ACCESS] = {"get_access",
                       FAMILY_VMM,
                       TYPE_NUMBER,
                       {ARG_ADDR, ARG_DEVICE},
                       FEATURE_VMM,
                       .judge = judge_get_access,
                       .finish = finish_get_access},
};
