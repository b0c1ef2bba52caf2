/* Who may read and write a mapping. */
#include "lib/program/model/vmm_range.h"
#include "lib/program/operations/row.h"

#include <inttypes.h>

RULE(ACCESS_OK) = {"access.ok", "one whole mapping", OK(TESTS), OK(CUDA)};
RULE(ACCESS_MULTI) = {"access.multi", "several whole, adjacent mappings", OK(TESTS), OK(TESTS)};
RULE(ACCESS_UNEQUAL) = {"access.unequal", "some of a reservation's mappings, whose sizes differ",
                        OK(TESTS),        OK(CUDA),
                        .distinct = true, .formerly = {RULE_ACCESS_OK, RULE_ACCESS_MULTI, RULE_ACCESS_REACHABLE}};
RULE(ACCESS_PEER) = {"access.peer", "a device that can't reach the memory's own", ANY, ANY, .keeps_objects = true};
RULE(ACCESS_NULL) = {"access.null", "a null address", FAIL(TESTS, EINV), FAIL(TESTS, EINV)};
RULE(ACCESS_ZERO_SIZE) = {"access.zero-size", "a size of zero", FAIL(TESTS, EINV), FAIL(TESTS, EINV)};
RULE(ACCESS_PARTIAL) = {"access.partial", "a range that ends inside a mapping", FAIL(TESTS, EINV), FAIL(TESTS, EINV)};
RULE(ACCESS_BEYOND) = {"access.beyond", "a range that is only partly mapped", FAIL(TESTS, EINV), FAIL(CUDA, EINV)};
RULE(ACCESS_HUGE) = {"access.size-huge", "a size that no address space holds", FAIL(TESTS, EINV), FAIL(CUDA, EINV),
                     .formerly = {RULE_ACCESS_BEYOND, RULE_ACCESS_UNMAPPED, RULE_ACCESS_INTERIOR}};
RULE(ACCESS_INTERIOR) = {"access.interior", "a range that starts inside a mapping", ANY, ANY, .keeps_objects = true};
RULE(ACCESS_UNMAPPED) = {"access.unmapped", "a range that isn't mapped", FAIL(TESTS, EINV), FAIL(CUDA, EINV)};
RULE(ACCESS_BAD_DEVICE) = {"access.bad-device", "a device that doesn't exist", FAIL(TESTS, EINV), FAIL(CUDA, 0)};
RULE(ACCESS_BAD_FLAGS) = {"access.bad-flags", "access flags that have no meaning", FAIL(TESTS, EINV),
                          FAIL(TESTS, EINV)};
RULE(ACCESS_REACHABLE) = {"access.reachable-peer", "a device that can reach the memory's own", OK(TESTS), OK(TESTS),
                          .distinct = true};
RULE(ACCESS_NO_DESC) = {"access.no-desc", "no descriptors", FAIL(TESTS, EINV), FAIL(TESTS, EINV)};
RULE(ACCESS_BAD_LOCATION) = {"access.bad-location", "the invalid location type", FAIL(TESTS, EINV), FAIL(TESTS, EINV)};
RULE(ACCESS_OTHER_LOCATION) = {"access.other-location", "a location that isn't a device", ANY, ANY,
                               .keeps_objects = true};

RULE(GETACCESS_OK) = {"getaccess.ok", "a mapped address", OK(TESTS), OK(CUDA)};
RULE(GETACCESS_PEER_COPIED) = {"getaccess.peer-copied",
                               "a mapping that a peer has copied from or to",
                               OK(TESTS),
                               OK(CUDA),
                               .distinct = true,
                               .formerly = {RULE_GETACCESS_OK}};
RULE(GETACCESS_NULL) = {"getaccess.null", "a null output or location", FAIL(TESTS, EINV), FAIL(TESTS, EINV)};
RULE(GETACCESS_UNMAPPED) = {"getaccess.unmapped", "an address that isn't mapped", FAIL(TESTS, EINV), FAIL(TESTS, EINV)};
RULE(GETACCESS_BAD_DEVICE) = {"getaccess.bad-location", "a location that is no existing device", ANY, ANY,
                              .keeps_objects = true};

static enum rule_id rule_for_descriptors(const struct model *model, const struct call *call,
                                         const struct vmm_range *range) {
    enum rule_id rule = RULE_NONE;
    if (call_value(call, ARG_DESC) != POINTER_GIVEN)
        return RULE_ACCESS_NO_DESC;
    if (call_value(call, ARG_LOCATION) != LOCATION_DEVICE)
        return call_value(call, ARG_LOCATION) ? RULE_ACCESS_OTHER_LOCATION : RULE_ACCESS_BAD_LOCATION;
    for (unsigned i = 0; i < call_item_count(call); i++) {
        int32_t access = call_item(call, ARG_ACCESS, i);
        int32_t device = call_item(call, ARG_DEVICES, i);
        if (!model_has_device(model, device))
            return RULE_ACCESS_BAD_DEVICE;
        if (access != ACCESS_NONE && access != ACCESS_READ && access != ACCESS_READ_WRITE)
            return RULE_ACCESS_BAD_FLAGS;
        for (size_t m = range->first; m < range->first + range->count; m++) {
            int owner = range->reservation->mappings.items[m].handle->device;
            if (owner != device && rule != RULE_ACCESS_PEER)
                rule = model_can_reach(model, device, owner) ? RULE_ACCESS_REACHABLE : RULE_ACCESS_PEER;
        }
    }
    return rule;
}

/* HIP 7 adds up the sizes of a reservation's mappings, in no fixed order, and refuses a size that the sum steps over.
 * Some order does so exactly if the sizes differ and the call leaves a mapping out. */
static bool is_among_unequal_mappings(const struct vmm_range *range) {
    return range->fit >= FIT_ONE && range->reservation->size_changes &&
           range->count < range->reservation->mappings.count;
}

static void judge_set_access(struct model *model, struct call *call) {
    static const enum rule_id rules[FITS] = {RULE_ACCESS_NULL,     RULE_ACCESS_ZERO_SIZE, RULE_ACCESS_UNMAPPED,
                                             RULE_ACCESS_UNMAPPED, RULE_ACCESS_INTERIOR,  RULE_ACCESS_BEYOND,
                                             RULE_ACCESS_PARTIAL,  RULE_ACCESS_OK,        RULE_ACCESS_MULTI};
    struct vmm_range range = vmm_range_find(model, call);
    call->rule = range.fit > FIT_EMPTY && call_value(call, ARG_SIZE) > INT64_MAX ? RULE_ACCESS_HUGE : rules[range.fit];
    if (!range.reservation)
        return;
    enum rule_id rule = range.fit >= FIT_ONE ? rule_for_descriptors(model, call, &range) : RULE_NONE;
    bool valid = !rule || rule == RULE_ACCESS_REACHABLE;
    if (valid && is_among_unequal_mappings(&range))
        call->rule = RULE_ACCESS_UNEQUAL;
    else if (rule)
        call->rule = rule;
    vmm_range_require_idle(model, call, &range, WAITS_FOR_NOTHING);
    /* Nothing says what an unspecified call grants, or whether the good descriptors of a refused list take effect. */
    if ((!valid && call_item_count(call) > 1) || rule_get(call->rule)->keeps_objects)
        ARRAY_EACH (mapping, range.reservation->mappings)
            mapping->access_unknown = true;
}

static void finish_set_access(struct model *model, struct call *call) {
    struct vmm_range range = vmm_range_find(model, call);
    for (size_t m = range.first; range.reservation && range.fit >= FIT_ONE && m < range.first + range.count; m++) {
        struct mapping *mapping = &range.reservation->mappings.items[m];
        for (unsigned i = 0; i < call_item_count(call); i++) {
            uint64_t bit = UINT64_C(1) << call_item(call, ARG_DEVICES, i);
            int32_t access = call_item(call, ARG_ACCESS, i);
            mapping->readers = access != ACCESS_NONE ? mapping->readers | bit : mapping->readers & ~bit;
            mapping->writers = access == ACCESS_READ_WRITE ? mapping->writers | bit : mapping->writers & ~bit;
        }
    }
}

static void judge_get_access(struct model *model, struct call *call) {
    const struct mapping *mapping = model_locate_mapping(model, call);
    bool is_device = call_value(call, ARG_LOCATION) == LOCATION_DEVICE &&
                     model_has_device(model, (int32_t)call_value(call, ARG_DEVICE));
    call->rule = call->null_output || !call_value(call, ARG_DESC) ? RULE_GETACCESS_NULL
                 : !is_device                                     ? RULE_GETACCESS_BAD_DEVICE
                 : !mapping                                       ? RULE_GETACCESS_UNMAPPED
                 : mapping->peer_copied                           ? RULE_GETACCESS_PEER_COPIED
                                                                  : RULE_GETACCESS_OK;
}

static void expect_access(const struct model *model, struct call *call) {
    const struct mapping *mapping = model_locate_mapping(model, call);
    uint64_t device = call_value(call, ARG_DEVICE);
    uint64_t access = mapping ? (mapping->readers >> device & 1) | (mapping->writers >> device & 1) << 1 : 0;
    call_expect(call,
                (struct expectation){"the access", mapping && mapping->access_unknown ? IS_USUALLY : IS_EQUAL, access});
}

#define DESCRIPTORS(structure)                                                                                         \
    "$desc ? (" structure "[]){{.location.type = $location, .location.id = $device, .flags = $access}} : NULL, $count"

/* clang-format off */

OPERATION(SET_ACCESS) = {
    "set_access", FAMILY_VMM, {ARG_ADDR, ARG_SIZE, ARG_ACCESS, ARG_DEVICES, ARG_LOCATION, ARG_DESC}, FEATURE_VMM,
    .changes = ARG_ADDR,
    HIP("hipMemSetAccess($addr, $size, " DESCRIPTORS("hipMemAccessDesc") ")"),
    CUDA("cuMemSetAccess($addr, $size, " DESCRIPTORS("CUmemAccessDesc") ")"),
    .judge = judge_set_access, .finish = finish_set_access,
};

OPERATION(GET_ACCESS) = {
    "get_access", FAMILY_VMM, {ARG_ADDR, ARG_DEVICE, ARG_LOCATION, ARG_DESC}, FEATURE_VMM,
    .result = TYPE_NUMBER, .result_types = {"unsigned long long", "unsigned long long"},
    HIP("hipMemGetAccess(&@out, $desc ? &(hipMemLocation){.type = $location, .id = $device} : NULL, $addr)"),
    CUDA("cuMemGetAccess(&@out, $desc ? &(CUmemLocation){.type = $location, .id = $device} : NULL, $addr)"),
    .judge = judge_get_access, .expect = expect_access,
};
