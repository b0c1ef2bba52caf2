/* VMM address ranges: reservations and mappings. */
#include "lib/base/units.h"
#include "lib/program/model/stretch.h"
#include "lib/program/operations/tables.h"

#include <inttypes.h>

static enum rule_id rule_for_reserve(const struct target *target, const struct call *call) {
    uint64_t size = call_value(call, ARG_SIZE);
    uint64_t align = call_value(call, ARG_ALIGN);
    uint64_t hint = call_value(call, ARG_HINT);
    return call->null_output                     ? RULE_RESERVE_NULL_OUT
           : call_value(call, ARG_FLAGS)         ? RULE_RESERVE_FLAGS
           : !size                               ? RULE_RESERVE_ZERO_SIZE
           : size % target->page_size            ? RULE_RESERVE_UNALIGNED
           : size > INT64_MAX                    ? RULE_RESERVE_HUGE
           : align & (align - 1)                 ? RULE_RESERVE_BAD_ALIGN
           : hint % target->page_size            ? RULE_RESERVE_BAD_HINT
           : (size | hint) % target->granularity ? RULE_RESERVE_PAGE_ONLY
           : hint && hint < 64 * KIB             ? RULE_RESERVE_LOW_HINT
           : align > target->page_size           ? RULE_RESERVE_ALIGN
           : align && align < target->page_size  ? RULE_RESERVE_ALIGN_SMALL
           : hint                                ? RULE_RESERVE_HINT
                                                 : RULE_RESERVE_OK;
}

static void judge_reserve(struct model *model, struct call *call) {
    uint64_t budget = model->target.address_budget;
    uint64_t size = call_value(call, ARG_SIZE);
    call->rule = rule_for_reserve(&model->target, call);
    if (budget && (size > budget || model->reserved_bytes + size > budget))
        call->skip = SKIP_LIMIT;
}

static void finish_reserve(struct model *model, struct call *call) {
    uint64_t align = call_value(call, ARG_ALIGN);
    model->reserved_bytes += model_make(model, call, OBJECT_RESERVATION, call_value(call, ARG_SIZE))->size;
    if (align && call->result % align)
        call_complain(call, "it returned %#" PRIx64 ", which isn't aligned to %" PRIu64, call->result, align);
}

static void judge_address_free(struct model *model, struct call *call) {
    uint64_t offset;
    const struct object *reservation = stretch_locate_reservation(model, call, &offset);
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
    model->reserved_bytes -= call_object(call, ARG_ADDR)->size;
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
    const struct object *reservation = stretch_locate_reservation(model, call, &offset);
    if (!reservation)
        return RULE_MAP_NOT_RESERVED;
    if (call_value(call, ARG_OFFSET) || call_value(call, ARG_FLAGS)) {
        stretch_overruns(model, call, reservation, offset);
        return call_value(call, ARG_OFFSET) ? RULE_MAP_OFFSET : RULE_MAP_FLAGS;
    }
    return stretch_overruns(model, call, reservation, offset) ? RULE_MAP_PAST_RESERVATION
           : (offset | size) % model->target.granularity      ? RULE_MAP_UNALIGNED
           : stretch_meets_mapping(reservation, offset, size) ? RULE_MAP_OVERLAP
           : size > handle->size                              ? RULE_MAP_PAST_HANDLE
           : size < handle->size                              ? RULE_MAP_PART_OF_HANDLE
           : handle->mapped                                   ? RULE_MAP_ALIAS
                                                              : RULE_MAP_OK;
}

static void judge_map(struct model *model, struct call *call) {
    call->rule = rule_for_map(model, call);
}

static void finish_map(struct model *model, struct call *call) {
    struct object *handle = call_object(call, ARG_HANDLE);
    uint64_t offset;
    struct object *reservation = model_locate(call, ARG_ADDR, &offset);
    if (!reservation || stretch_meets_mapping(reservation, offset, call_value(call, ARG_SIZE)))
        return; /* another thread raced with it */
    object_add_mapping(reservation, (struct mapping){offset, call_value(call, ARG_SIZE), object_link(handle)});
    handle->mapped++;
    model->mapped_bytes += call_value(call, ARG_SIZE);
}

/* Programs have no arrays, and HIP supports none here, so there are only the refusals. */
static void judge_map_array(struct model *model, struct call *call) {
    call->rule = call_value(call, ARG_DESC) == POINTER_GIVEN ? RULE_MAP_ARRAY_NO_ARRAY : RULE_MAP_ARRAY_EMPTY;
    model_stream(model, call);
}

/* HIP's tests have an unmap wait only where the memory's device is the current one. Otherwise releases differ: 7.2
 * waits for the current device, and 6.4 for the memory's, which for an import is the one that was current then. */
static bool promises_to_wait(const struct target *target, const struct stretch *stretch) {
    return target->vendor == VENDOR_HIP && target->version >= 602 && stretch->fit == FIT_ONE &&
           !stretch->reservation->mappings.items[stretch->first].handle->imported_elsewhere;
}

static void judge_unmap(struct model *model, struct call *call) {
    static const enum rule_id rules[FITS] = {RULE_UNMAP_NULL,         RULE_UNMAP_ZERO_SIZE, RULE_UNMAP_FOREIGN,
                                             RULE_UNMAP_NEVER_MAPPED, RULE_UNMAP_INTERIOR,  RULE_UNMAP_HOLE,
                                             RULE_UNMAP_PARTIAL,      RULE_UNMAP_OK,        RULE_UNMAP_MULTI};
    struct stretch stretch = stretch_find(model, call);
    call->rule = rules[stretch.fit];
    call->clock.width = 0;
    if (!stretch.reservation)
        return;
    if (stretch.fit == FIT_UNMAPPED &&
        stretch.reservation->unmapped_granules >> (stretch.offset / model->target.granularity % 64) & 1)
        call->rule = RULE_UNMAP_TWICE;
    bool drains = promises_to_wait(&model->target, &stretch);
    if (stretch_require_idle(model, call, &stretch, drains ? WAITS_FOR_BLOCKING_STREAMS : WAITS_FOR_NOTHING)) {
        call->rule = RULE_UNMAP_DRAINS;
        /* Another thread may add work through an alias meanwhile, so note now what the call waits for. */
        model_add_work(object_mapping_at(stretch.reservation, stretch.offset)->handle->storage, &call->clock);
    }
}

static void finish_unmap(struct model *model, struct call *call) {
    struct stretch stretch = stretch_find(model, call);
    for (unsigned i = 0; i < call->clock.width; i++)
        model->order.timelines[i]->drained |= !model_has_finished(model, i, call->clock.ticks[i]);
    model_finish_wait(model, call);
    if (stretch.fit >= FIT_ONE)
        model_unmap(model, stretch.reservation, stretch.first, stretch.count);
}

const struct operation address_operations[OP_COUNT] = {
    [OP_RESERVE] = {"reserve",
                    FAMILY_VMM,
                    TYPE_ADDRESS,
                    {ARG_SIZE, ARG_ALIGN, ARG_HINT, ARG_FLAGS},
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
                {ARG_ADDR, ARG_SIZE, ARG_HANDLE, ARG_OFFSET, ARG_FLAGS},
                FEATURE_VMM,
                .changes = true,
                .judge = judge_map,
                .finish = finish_map},
    [OP_UNMAP] = {"unmap",
                  FAMILY_VMM,
                  TYPE_NONE,
                  {ARG_ADDR, ARG_SIZE, ARG_WAIT},
                  FEATURE_VMM,
                  .changes = true,
                  .judge = judge_unmap,
                  .finish = finish_unmap},
    [OP_MAP_ARRAY] =
        {"map_array", FAMILY_VMM, TYPE_NONE, {ARG_DESC, ARG_STREAM}, FEATURE_VMM, .judge = judge_map_array},
};
