/* VMM address ranges: reservations and mappings. */
#include "lib/base/units.h"
#include "lib/program/model/vmm_range.h"
#include "lib/program/operations/row.h"

#include <inttypes.h>

RULE(RESERVE_OK) = {"reserve.ok", "a size in whole granules", OK(TESTS), OK(CUDA)};
RULE(RESERVE_NULL_OUT) = {"reserve.null-out", "a null output", FAIL(TESTS, EINV), FAIL(TESTS, EINV)};
RULE(RESERVE_ZERO_SIZE) = {"reserve.zero-size", "a size of zero", FAIL(TESTS, EINV), FAIL(TESTS, EINV),
                           .hip_in = {{{.before = 700}, FAIL(TESTS, OOM)}}};
RULE(RESERVE_UNALIGNED) = {"reserve.size-unaligned", "a size that isn't in whole pages", FAIL(TESTS, EINV),
                           FAIL(CUDA, EINV), .hip_in = {{{.before = 700}, FAIL(TESTS, OOM)}}};
RULE(RESERVE_HUGE) = {"reserve.size-huge", "a size that no address space holds", FAIL(HEADER, 0), FAIL(CUDA, 0)};
RULE(RESERVE_PAGE_ONLY) = {"reserve.size-page-only", "a size in whole pages but not granules", ANY, ANY,
                           .takes_effect = true};
RULE(RESERVE_BAD_ALIGN) = {"reserve.align-not-pow2", "an alignment that isn't a power of two", FAIL(TESTS, EINV),
                           FAIL(CUDA, EINV), .hip_in = {{{.before = 700}, FAIL(TESTS, OOM)}}};
RULE(RESERVE_ALIGN_SMALL) = {"reserve.align-small", "an alignment below a page", OK(TESTS), OK(CUDA)};
RULE(RESERVE_ALIGN) = {"reserve.align-honoured", "an alignment above a page", OK(CUDA), OK(CUDA)};
RULE(RESERVE_HINT) = {"reserve.hint", "an aligned hint", OK(HEADER), OK(CUDA), .distinct = true};
RULE(RESERVE_LOW_HINT) = {
    "reserve.hint-low", "a hint in the lowest 64 KiB",
    OK(HEADER),         OK(CUDA),
    .distinct = true,   .formerly = {RULE_RESERVE_HINT, RULE_RESERVE_ALIGN, RULE_RESERVE_ALIGN_SMALL}};
RULE(RESERVE_BAD_HINT) = {"reserve.hint-unaligned", "a hint that isn't page-aligned", FAIL(CUDA, 0), FAIL(CUDA, 0)};
RULE(RESERVE_FLAGS) = {"reserve.flags", "flags that aren't zero", FAIL(HEADER, EINV), FAIL(CUDA, 0)};

RULE(FREE_OK) = {"free.ok", "a whole, empty reservation", OK(TESTS), OK(CUDA)};
RULE(FREE_USED) = {"free.used", "an empty reservation that the GPU has used", OK(TESTS), OK(CUDA)};
RULE(FREE_NULL) = {"free.null", "a null address", FAIL(TESTS, EINV), FAIL(TESTS, EINV)};
RULE(FREE_ZERO_SIZE) = {"free.zero-size", "a size of zero", FAIL(TESTS, EINV), FAIL(TESTS, EINV)};
RULE(FREE_WRONG_SIZE) = {"free.wrong-size", "a size that isn't the reservation's", FAIL(CUDA, 0), FAIL(CUDA, 0)};
RULE(FREE_INTERIOR) = {"free.interior", "an address inside a reservation", FAIL(CUDA, 0), FAIL(CUDA, 0)};
RULE(FREE_UNKNOWN) = {"free.unknown", "an address that isn't reserved", FAIL(CUDA, 0), FAIL(CUDA, 0)};
RULE(FREE_STILL_MAPPED) = {"free.still-mapped", "a reservation that still has mappings", ANY, ANY,
                           .takes_effect = true};

RULE(MAP_OK) = {"map.ok", "a free part of a reservation", OK(TESTS), OK(CUDA)};
RULE(MAP_ALIAS) = {"map.alias", "a handle that is mapped elsewhere too", OK(TESTS), OK(TESTS)};
RULE(MAP_NULL) = {"map.null", "a null address", FAIL(TESTS, EINV), FAIL(TESTS, EINV)};
RULE(MAP_ZERO_SIZE) = {"map.zero-size", "a size of zero", FAIL(TESTS, EINV), FAIL(TESTS, EINV)};
RULE(MAP_NULL_HANDLE) = {"map.null-handle", "a null handle", ANY, UB};
RULE(MAP_UNALIGNED) = {"map.unaligned", "a range that isn't in whole granules", FAIL(CUDA, 0), FAIL(CUDA, 0)};
RULE(MAP_NOT_RESERVED) = {"map.not-reserved", "an address that isn't reserved", FAIL(CUDA, 0), FAIL(CUDA, 0)};
RULE(MAP_PAST_RESERVATION) = {"map.past-reservation", "a range that runs past its reservation", FAIL(CUDA, 0),
                              FAIL(CUDA, 0)};
RULE(MAP_OVERLAP) = {"map.overlap", "a range that is already mapped", FAIL(CUDA, 0), FAIL(CUDA, 0)};
RULE(MAP_PAST_HANDLE) = {"map.past-handle", "a size above the allocation's", FAIL(CUDA, 0), FAIL(CUDA, 0)};
RULE(MAP_PART_OF_HANDLE) = {"map.part-of-handle", "a size below the allocation's", ANY, ANY, .takes_effect = true};
RULE(MAP_OFFSET) = {"map.offset", "an offset that isn't zero", FAIL(HEADER, EINV), FAIL(CUDA, 0)};
RULE(MAP_FLAGS) = {"map.flags", "flags that aren't zero", FAIL(HEADER, EINV), FAIL(CUDA, 0)};

RULE(MAP_ARRAY_EMPTY) = {"maparray.empty", "a null or empty list", ANY, UB};
RULE(MAP_ARRAY_NO_ARRAY) = {"maparray.no-array", "an entry that names no array", FAIL(HEADER, 0), UB};

RULE(UNMAP_OK) = {"unmap.ok", "exactly one mapping", OK(TESTS), OK(CUDA)};
RULE(UNMAP_MULTI) = {"unmap.multi", "several whole, adjacent mappings", OK(TESTS), OK(TESTS)};
RULE(UNMAP_DRAINS) = {"unmap.drains", "a mapping that a blocking stream is using", OK(TESTS), UB};
RULE(UNMAP_NULL) = {"unmap.null", "a null address", FAIL(TESTS, EINV), FAIL(TESTS, EINV)};
RULE(UNMAP_ZERO_SIZE) = {"unmap.zero-size", "a size of zero", FAIL(TESTS, EINV), FAIL(TESTS, EINV)};
RULE(UNMAP_PARTIAL) = {"unmap.partial", "a range that ends inside a mapping", FAIL(TESTS, EINV), FAIL(CUDA, EINV)};
RULE(UNMAP_INTERIOR) = {"unmap.interior", "a range that starts inside a mapping", FAIL(CUDA, 0), FAIL(CUDA, 0)};
RULE(UNMAP_NEVER_MAPPED) = {"unmap.never-mapped", "a range that was never mapped", FAIL(TESTS, EINV), ANY};
RULE(UNMAP_TWICE) = {"unmap.twice", "a range that was already unmapped", FAIL(TESTS, EINV), ANY};
RULE(UNMAP_HOLE) = {"unmap.hole", "a range that is only partly mapped", ANY, ANY};
RULE(UNMAP_FOREIGN) = {"unmap.foreign", "an address that isn't reserved", ANY, ANY};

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

static void expect_alignment(const struct model *model, struct call *call) {
    (void)model;
    if (call_value(call, ARG_ALIGN) > 1)
        call_expect(call, (struct expectation){"the address", IS_MULTIPLE, .argument = ARG_ALIGN});
}

static void finish_reserve(struct model *model, struct call *call) {
    model->reserved_bytes += model_make(model, call, call_value(call, ARG_SIZE))->size;
}

static void judge_address_free(struct model *model, struct call *call) {
    uint64_t offset;
    const struct object *reservation = vmm_range_locate_reservation(model, call, &offset);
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
    const struct object *reservation = vmm_range_locate_reservation(model, call, &offset);
    if (!reservation)
        return RULE_MAP_NOT_RESERVED;
    if (call_value(call, ARG_OFFSET) || call_value(call, ARG_FLAGS)) {
        vmm_range_overruns(model, call, reservation, offset);
        return call_value(call, ARG_OFFSET) ? RULE_MAP_OFFSET : RULE_MAP_FLAGS;
    }
    return vmm_range_overruns(model, call, reservation, offset) ? RULE_MAP_PAST_RESERVATION
           : (offset | size) % model->target.granularity        ? RULE_MAP_UNALIGNED
           : vmm_range_meets_mapping(reservation, offset, size) ? RULE_MAP_OVERLAP
           : size > handle->size                                ? RULE_MAP_PAST_HANDLE
           : size < handle->size                                ? RULE_MAP_PART_OF_HANDLE
           : handle->mapped                                     ? RULE_MAP_ALIAS
                                                                : RULE_MAP_OK;
}

static void judge_map(struct model *model, struct call *call) {
    call->rule = rule_for_map(model, call);
}

static void finish_map(struct model *model, struct call *call) {
    struct object *handle = call_object(call, ARG_HANDLE);
    uint64_t offset;
    struct object *reservation = model_locate(call, ARG_ADDR, &offset);
    if (!reservation || vmm_range_meets_mapping(reservation, offset, call_value(call, ARG_SIZE)))
        return; /* another thread raced with it */
    object_add_mapping(reservation,
                       (struct mapping){offset, call_value(call, ARG_SIZE), object_link(handle), .maker = call->op});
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
static bool promises_to_wait(const struct target *target, const struct vmm_range *range) {
    return target->vendor == VENDOR_HIP && target->version >= 602 && range->fit == FIT_ONE &&
           !range->reservation->mappings.items[range->first].handle->imported_elsewhere;
}

static void judge_unmap(struct model *model, struct call *call) {
    static const enum rule_id rules[FITS] = {RULE_UNMAP_NULL,         RULE_UNMAP_ZERO_SIZE, RULE_UNMAP_FOREIGN,
                                             RULE_UNMAP_NEVER_MAPPED, RULE_UNMAP_INTERIOR,  RULE_UNMAP_HOLE,
                                             RULE_UNMAP_PARTIAL,      RULE_UNMAP_OK,        RULE_UNMAP_MULTI};
    struct vmm_range range = vmm_range_find(model, call);
    call->rule = rules[range.fit];
    call->clock.width = 0;
    if (!range.reservation)
        return;
    if (range.fit == FIT_UNMAPPED &&
        range.reservation->unmapped_granules >> (range.offset / model->target.granularity % 64) & 1)
        call->rule = RULE_UNMAP_TWICE;
    bool drains = promises_to_wait(&model->target, &range);
    if (vmm_range_require_idle(model, call, &range, drains ? WAITS_FOR_BLOCKING_STREAMS : WAITS_FOR_NOTHING)) {
        call->rule = RULE_UNMAP_DRAINS;
        /* Another thread may add work through an alias meanwhile, so note now what the call waits for. */
        model_add_work(object_mapping_at(range.reservation, range.offset)->handle->storage, &call->clock);
    }
}

static void finish_unmap(struct model *model, struct call *call) {
    struct vmm_range range = vmm_range_find(model, call);
    for (unsigned i = 0; i < call->clock.width; i++)
        model->order.timelines[i]->drained |= !model_has_finished(model, i, call->clock.ticks[i]);
    model_finish_wait(model, call);
    if (range.fit >= FIT_ONE)
        model_unmap(model, range.reservation, range.first, range.count);
}

static bool unmap_last(struct object *reservation, struct call *call) {
    if (!reservation->mappings.count)
        return false;
    const struct mapping *mapping = &reservation->mappings.items[reservation->mappings.count - 1];
    call_set_object(call, ARG_ADDR, reservation);
    call->arguments[ARG_ADDR].value += mapping->offset;
    call->arguments[ARG_SIZE].value = mapping->size;
    return true;
}

/* clang-format off */

OPERATION(RESERVE) = {
    "reserve", FAMILY_VMM, {ARG_SIZE, ARG_ALIGN, ARG_HINT, ARG_FLAGS}, FEATURE_VMM,
    .result = TYPE_ADDRESS, .makes = OBJECT_RESERVATION,
    HIP("hipMemAddressReserve((void **)&@out, $size, $align, $hint, $flags)"),
    CUDA("cuMemAddressReserve(&@out, $size, $align, $hint, $flags)"),
    .judge = judge_reserve, .expect = expect_alignment, .finish = finish_reserve,
};

OPERATION(ADDRESS_FREE) = {
    "address_free", FAMILY_VMM, {ARG_ADDR, ARG_SIZE}, FEATURE_VMM,
    .destroys = ARG_ADDR,
    HIP("hipMemAddressFree($addr, $size)"),
    CUDA("cuMemAddressFree($addr, $size)"),
    .judge = judge_address_free, .begin = model_begin_freeing, .finish = finish_address_free,
};

OPERATION(MAP) = {
    "map", FAMILY_VMM, {ARG_ADDR, ARG_SIZE, ARG_HANDLE, ARG_OFFSET, ARG_FLAGS}, FEATURE_VMM,
    .changes = ARG_ADDR, .maps = true,
    HIP("hipMemMap($addr, $size, $offset, $handle, $flags)"),
    CUDA("cuMemMap($addr, $size, $offset, $handle, $flags)"),
    .judge = judge_map, .finish = finish_map,
};

OPERATION(UNMAP) = {
    "unmap", FAMILY_VMM, {ARG_ADDR, ARG_SIZE, ARG_WAIT}, FEATURE_VMM,
    .changes = ARG_ADDR, .unmaps = true,
    HIP("hipMemUnmap($addr, $size)"),
    CUDA("cuMemUnmap($addr, $size)"),
    .judge = judge_unmap, .finish = finish_unmap, .take_apart = unmap_last,
};

OPERATION(MAP_ARRAY) = {
    "map_array", FAMILY_VMM, {ARG_DESC, ARG_STREAM}, FEATURE_VMM,
    HIP("hipMemMapArrayAsync($desc ? &(hipArrayMapInfo){0} : NULL, $count, $stream)"),
    CUDA("cuMemMapArrayAsync($desc ? &(CUarrayMapInfo){0} : NULL, $count, $stream)"),
    .judge = judge_map_array,
};
