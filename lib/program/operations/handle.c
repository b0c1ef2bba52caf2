/* VMM allocations: their handles, and the descriptors that share them. */
#include "lib/program/model/toolkit.h"
#include "lib/program/operations/row.h"

#include <inttypes.h>

RULE(GRAN_OK) = {"gran.ok", "valid properties", OK(TESTS), OK(CUDA)};
RULE(GRAN_NULL_OUT) = {"gran.null-out", "a null output", FAIL(TESTS, EINV), FAIL(TESTS, EINV)};
RULE(GRAN_NULL_PROP) = {"gran.null-prop", "null properties", FAIL(TESTS, EINV), UB};
RULE(GRAN_BAD_PROP) = {"gran.bad-prop", "a bad device, type or location", FAIL(TESTS, EINV), ANY};
RULE(GRAN_BAD_OPTION) = {"gran.bad-option", "an option that has no meaning", ANY, FAIL(TESTS, EINV)};

RULE(CREATE_OK) = {"create.ok", "a size in whole granules", OK(TESTS), OK(CUDA)};
RULE(CREATE_OTHER_DEVICE) = {"create.other-device", "a device that isn't the current one", OK(TESTS), OK(CUDA),
                             .distinct = true,      .formerly = {RULE_CREATE_OK}};
RULE(CREATE_NULL_OUT) = {"create.null-out", "a null output", FAIL(TESTS, EINV), FAIL(TESTS, EINV)};
RULE(CREATE_ZERO_SIZE) = {"create.zero-size", "a size of zero", FAIL(TESTS, EINV), FAIL(TESTS, EINV)};
RULE(CREATE_UNALIGNED) = {"create.size-unaligned", "a size that isn't in whole granules", FAIL(TESTS, EINV),
                          FAIL(CUDA, EINV)};
RULE(CREATE_BAD_DEVICE) = {"create.bad-device", "a device that doesn't exist", FAIL(TESTS, EDEV), FAIL(TESTS, EDEV),
                           .hip_in = {{{.before = 700}, FAIL(TESTS, EINV)}}};
RULE(CREATE_OTHER_TYPE) = {"create.other-handle-type", "a handle type other than a descriptor", ANY, ANY,
                           .takes_effect = true};
RULE(CREATE_NULL_PROP) = {"create.null-prop", "null properties", FAIL(TESTS, EINV), FAIL(TESTS, EINV)};
RULE(CREATE_BAD_TYPE) = {"create.bad-type", "the invalid allocation type", FAIL(TESTS, EINV), FAIL(TESTS, EINV)};
RULE(CREATE_BAD_LOCATION) = {"create.bad-location", "the invalid location type", FAIL(TESTS, EINV), FAIL(TESTS, EINV)};
RULE(CREATE_OTHER_MEMORY) = {"create.other-memory", "memory that isn't pinned on a device", ANY, ANY,
                             .takes_effect = true};
RULE(CREATE_FLAGS) = {"create.flags", "flags that aren't zero", FAIL(HEADER, EINV), FAIL(CUDA, 0)};

RULE(PROPS_OK) = {"props.ok", "a handle that the caller holds", OK(TESTS), OK(CUDA)};
RULE(PROPS_NULL) = {"props.null", "a null output or handle", FAIL(TESTS, EINV), FAIL(TESTS, EINV)};

RULE(RELEASE_OK) = {"release.ok", "a handle that the caller holds", OK(TESTS), OK(CUDA)};
RULE(RELEASE_NULL) = {"release.null", "a null handle", FAIL(TESTS, EINV), FAIL(TESTS, EINV)};
RULE(RELEASE_MAPPED) = {"release.while-mapped", "a handle that is still mapped", OK(TESTS), OK(CUDA)};
RULE(RELEASE_STALE) = {"release.stale", "a handle that was already released", UB, UB};
RULE(RELEASE_FREES) = {"release.frees", "the last reference to an allocation", OK(CUDA), OK(CUDA)};

RULE(RETAIN_OK) = {"retain.ok", "a mapped address", OK(TESTS), OK(CUDA)};
RULE(RETAIN_ADDS_REF) = {"retain.adds-ref", "a mapped address, which adds a reference", OK(TESTS), OK(CUDA),
                         .cause = RULE_RETAIN_OK};
RULE(RETAIN_NULL) = {"retain.null", "a null output or address", FAIL(TESTS, EINV), FAIL(TESTS, EINV)};
RULE(RETAIN_UNMAPPED) = {"retain.unmapped", "an address that isn't mapped", FAIL(TESTS, EINV), FAIL(CUDA, EINV)};
RULE(RETAIN_FOREIGN) = {"retain.foreign", "an address from an ordinary allocator", FAIL(CUDA, EINV), FAIL(CUDA, 0)};

RULE(EXPORT_OK) = {"export.ok", "a shareable handle", OK(TESTS), OK(CUDA)};
RULE(EXPORT_NULL_OUT) = {"export.null-out", "a null output", ANY, FAIL(TESTS, EINV)};
RULE(EXPORT_NULL_HANDLE) = {"export.null-handle", "a null handle", FAIL(TESTS, EINV), UB};
RULE(EXPORT_WRONG_TYPE) = {"export.wrong-type", "a type that the handle wasn't created for", FAIL(TESTS, EINV),
                           FAIL(TESTS, EINV)};
RULE(EXPORT_IMPORTED) = {"export.imported", "an imported handle", ANY, ANY, .takes_effect = true};
RULE(EXPORT_FLAGS) = {"export.flags", "flags that aren't zero", FAIL(TESTS, EINV), FAIL(CUDA, EINV)};
RULE(EXPORT_OTHER_TYPE) = {"export.other-type", "the handle's own type, which is no descriptor", UB, UB};

RULE(IMPORT_OK) = {"import.ok", "an exported descriptor", OK(TESTS), OK(CUDA)};
RULE(IMPORT_OTHER_DEVICE) = {
    "import.other-device",       "a descriptor of another device's memory", OK(HEADER), OK(CUDA), .distinct = true,
    .formerly = {RULE_IMPORT_OK}};
RULE(IMPORT_OWN_REF) = {"import.own-ref", "a descriptor, whose reference a release gives back", OK(CUDA), OK(CUDA),
                        .cause = RULE_IMPORT_OK};
RULE(IMPORT_NULL_OUT) = {"import.null-out", "a null output", FAIL(TESTS, EINV), UB};
RULE(IMPORT_BAD_FD) = {"import.bad-fd", "a closed descriptor", UB, UB};
RULE(IMPORT_NULL_FD) = {"import.null-os", "a null descriptor", FAIL(TESTS, EINV), FAIL(TESTS, EINV)};
RULE(IMPORT_BAD_TYPE) = {"import.bad-type", "a type that doesn't fit the descriptor", ANY, UB, .takes_effect = true};

/* What is wrong with the properties, or unusual; else RULE_NONE. */
static enum rule_id rule_for_properties(const struct model *model, const struct call *call) {
    uint64_t type = call_value(call, ARG_TYPE);
    uint64_t location = call_value(call, ARG_LOCATION);
    return !call_value(call, ARG_PROP)                                       ? RULE_CREATE_NULL_PROP
           : !type                                                           ? RULE_CREATE_BAD_TYPE
           : !location                                                       ? RULE_CREATE_BAD_LOCATION
           : type != ALLOCATION_PINNED || location != LOCATION_DEVICE        ? RULE_CREATE_OTHER_MEMORY
           : !model_has_device(model, (int32_t)call_value(call, ARG_DEVICE)) ? RULE_CREATE_BAD_DEVICE
                                                                             : RULE_NONE;
}

static void judge_granularity(struct model *model, struct call *call) {
    enum rule_id properties = rule_for_properties(model, call);
    call->rule = call->null_output                        ? RULE_GRAN_NULL_OUT
                 : properties == RULE_CREATE_NULL_PROP    ? RULE_GRAN_NULL_PROP
                 : properties == RULE_CREATE_OTHER_MEMORY ? properties
                 : properties                             ? RULE_GRAN_BAD_PROP
                 : call_value(call, ARG_OPTION) > 1       ? RULE_GRAN_BAD_OPTION
                                                          : RULE_GRAN_OK;
}

static void expect_granularity(const struct model *model, struct call *call) {
    uint64_t minimum = model->target.granularity;
    if (call->rule != RULE_CREATE_OTHER_MEMORY && !call_value(call, ARG_OPTION) && !call_value(call, ARG_DEVICE)) {
        call_expect(call, (struct expectation){"the granularity", IS_EQUAL, minimum, .in_granules = true});
        return;
    }
    call_expect(
        call, (struct expectation){"", IS_USUALLY, minimum, .large = call_value(call, ARG_OPTION) ? 512 * minimum : 0});
    call_expect(call, (struct expectation){"the granularity", IS_AT_LEAST, 1});
}

static void judge_create(struct model *model, struct call *call) {
    uint64_t size = call_value(call, ARG_SIZE);
    enum rule_id properties = rule_for_properties(model, call);
    call->rule = call->null_output                                     ? RULE_CREATE_NULL_OUT
                 : !size                                               ? RULE_CREATE_ZERO_SIZE
                 : call_value(call, ARG_FLAGS)                         ? RULE_CREATE_FLAGS
                 : properties                                          ? properties
                 : size % model->target.granularity                    ? RULE_CREATE_UNALIGNED
                 : call_value(call, ARG_SHAREABLE) > HANDLE_DESCRIPTOR ? RULE_CREATE_OTHER_TYPE
                                                                       : RULE_CREATE_OK;
    if (call->rule == RULE_CREATE_OK && (int32_t)call_value(call, ARG_DEVICE) != call->device)
        call->rule = RULE_CREATE_OTHER_DEVICE;
    model_require_memory(model, call, model->device_bytes, size);
    if (call_value(call, ARG_SHAREABLE) && !(model->target.features & FEATURE_SHARING))
        call->skip = SKIP_UNSUPPORTED;
}

static void finish_create(struct model *model, struct call *call) {
    struct object *handle = model_make(model, call, call_value(call, ARG_SIZE));
    handle->storage = storage_new(handle->size);
    handle->device = call->rule == RULE_CREATE_OTHER_MEMORY ? call->device : (int)call_value(call, ARG_DEVICE);
    handle->handle_type = (unsigned)call_value(call, ARG_SHAREABLE);
    handle->references = 1;
    model->device_bytes += handle->size;
}

static void judge_release(struct model *model, struct call *call) {
    (void)model;
    const struct object *handle = call_object(call, ARG_HANDLE);
    call->rule = !handle          ? RULE_RELEASE_NULL
                 : !handle->live  ? RULE_RELEASE_STALE
                 : handle->mapped ? RULE_RELEASE_MAPPED
                                  : RULE_RELEASE_OK;
}

static void finish_release(struct model *model, struct call *call) {
    struct object *handle = call_object(call, ARG_HANDLE);
    if (!handle->references || --handle->references)
        return;
    model_drop_allocation_if_unused(model, handle);
    model_destroy(model, handle);
}

static void judge_properties(struct model *model, struct call *call) {
    (void)model;
    const struct object *handle = call_object(call, ARG_HANDLE);
    call->rule = handle && !handle->live        ? RULE_RELEASE_STALE
                 : !handle || call->null_output ? RULE_PROPS_NULL
                                                : RULE_PROPS_OK;
}

/* Nothing is promised of an imported handle's properties. */
static void expect_properties(const struct model *model, struct call *call) {
    (void)model;
    const struct object *handle = call_object(call, ARG_HANDLE);
    enum relation relation = handle->imported ? IS_USUALLY : IS_EQUAL;
    call_expect(call, (struct expectation){"the location type", relation, LOCATION_DEVICE, 1});
    call_expect(call, (struct expectation){"the device", relation, (uint64_t)handle->device, 2});
    call_expect(call, (struct expectation){"the allocation type", relation, ALLOCATION_PINNED, 3});
}

static void judge_retain(struct model *model, struct call *call) {
    uint64_t offset;
    const struct object *object = model_locate(call, ARG_ADDR, &offset);
    bool mapped = model_locate_mapping(model, call) != NULL;
    call->rule = call->null_output || !call_value(call, ARG_ADDR) ? RULE_RETAIN_NULL
                 : mapped                                         ? RULE_RETAIN_OK
                 : object && object->kind != OBJECT_RESERVATION   ? RULE_RETAIN_FOREIGN
                                                                  : RULE_RETAIN_UNMAPPED;
}

/* The result is the very handle that was mapped, with one more reference. */
static void expect_mapped_handle(const struct model *model, struct call *call) {
    const struct mapping *mapping = model_locate_mapping(model, call);
    if (mapping)
        call_expect(call, (struct expectation){"the handle", IS_EQUAL, .object = mapping->handle});
}

static void finish_retain(struct model *model, struct call *call) {
    const struct mapping *mapping = model_locate_mapping(model, call);
    if (!mapping)
        return;
    struct object *handle = call->made = object_link(mapping->handle);
    handle->references++;
    handle->retainer = call->op;
    model_revive(model, handle);
}

static void judge_export(struct model *model, struct call *call) {
    (void)model;
    const struct object *handle = call_object(call, ARG_HANDLE);
    uint64_t type = call_value(call, ARG_HANDLE_TYPE);
    uint64_t own = handle ? handle->handle_type : 0;
    call->rule = !handle                       ? RULE_EXPORT_NULL_HANDLE
                 : !handle->live               ? RULE_RELEASE_STALE
                 : call->null_output           ? RULE_EXPORT_NULL_OUT
                 : call_value(call, ARG_FLAGS) ? RULE_EXPORT_FLAGS
                 : type != own                 ? RULE_EXPORT_WRONG_TYPE
                 : type != HANDLE_DESCRIPTOR   ? RULE_EXPORT_OTHER_TYPE
                 : handle->imported            ? RULE_EXPORT_IMPORTED
                                               : RULE_EXPORT_OK;
}

static struct object *make_view(struct model *model, struct call *call, const struct object *source) {
    struct object *view = model_make(model, call, source->size);
    view->storage = storage_link(source->storage);
    view->device = source->device;
    return view;
}

static void expect_descriptor(const struct model *model, struct call *call) {
    (void)model;
    call_expect(call, (struct expectation){"the descriptor", IS_NOT_NEGATIVE});
}

static void finish_export(struct model *model, struct call *call) {
    make_view(model, call, call_object(call, ARG_HANDLE));
}

static bool is_open(const struct object *descriptor) {
    return descriptor && descriptor->live;
}

static void judge_import(struct model *model, struct call *call) {
    (void)model;
    call->rule = !call_object(call, ARG_FD)                               ? RULE_IMPORT_NULL_FD
                 : !is_open(call_object(call, ARG_FD))                    ? RULE_IMPORT_BAD_FD
                 : call->null_output                                      ? RULE_IMPORT_NULL_OUT
                 : call_value(call, ARG_HANDLE_TYPE) != HANDLE_DESCRIPTOR ? RULE_IMPORT_BAD_TYPE
                                                                          : RULE_IMPORT_OK;
    if (call_object(call, ARG_FD) && call_object(call, ARG_FD)->cargo != CARGO_VMM)
        call->skip = SKIP_UNBOUND;
    if (call->rule == RULE_IMPORT_OK && call_object(call, ARG_FD)->device != call->device)
        call->rule = RULE_IMPORT_OTHER_DEVICE;
}

static void finish_import(struct model *model, struct call *call) {
    struct object *handle = make_view(model, call, call_object(call, ARG_FD));
    handle->imported = true;
    handle->imported_elsewhere = handle->device != call->device;
    handle->handle_type = HANDLE_DESCRIPTOR;
    handle->references = 1;
}

/* Closing a stale number could take one of the worker's or the runtime's own descriptors. */
static void judge_close(struct model *model, struct call *call) {
    (void)model;
    if (!is_open(call_object(call, ARG_FD)))
        call->skip = SKIP_OCCUPIED;
}

#define PROPERTIES(structure, more)                                                                                    \
    "$prop ? &(" structure "){.type = $type, .location.type = $location, .location.id = $device" more "} : NULL"

/* clang-format off */

OPERATION(GRANULARITY) = {
    "granularity", FAMILY_VMM, {ARG_DEVICE, ARG_OPTION, ARG_TYPE, ARG_LOCATION, ARG_PROP}, FEATURE_VMM,
    .result = TYPE_NUMBER, .result_types = {"size_t", "size_t"},
    HIP("hipMemGetAllocationGranularity(&@out, " PROPERTIES("hipMemAllocationProp", "") ", $option)"),
    CUDA("cuMemGetAllocationGranularity(&@out, " PROPERTIES("CUmemAllocationProp", "") ", $option)"),
    .judge = judge_granularity, .expect = expect_granularity,
};

OPERATION(CREATE) = {
    "create", FAMILY_VMM, {ARG_SIZE, ARG_DEVICE, ARG_SHAREABLE, ARG_TYPE, ARG_LOCATION, ARG_PROP, ARG_FLAGS},
    FEATURE_VMM,
    .result = TYPE_HANDLE, .makes = OBJECT_HANDLE,
    HIP("hipMemCreate(&@out, $size, "
        PROPERTIES("hipMemAllocationProp", ", .requestedHandleType = $shareable") ", $flags)"),
    CUDA("cuMemCreate(&@out, $size, "
         PROPERTIES("CUmemAllocationProp", ", .requestedHandleTypes = $shareable") ", $flags)"),
    .judge = judge_create, .finish = finish_create,
};

OPERATION(RELEASE) = {
    "release", FAMILY_VMM, {ARG_HANDLE}, FEATURE_VMM,
    .destroys = ARG_HANDLE,
    HIP("hipMemRelease($handle)"),
    CUDA("cuMemRelease($handle)"),
    .judge = judge_release, .finish = finish_release,
};

OPERATION(RETAIN) = {
    "retain", FAMILY_VMM, {ARG_ADDR}, FEATURE_VMM,
    .result = TYPE_HANDLE,
    HIP("hipMemRetainAllocationHandle(&@out, $addr)"),
    CUDA("cuMemRetainAllocationHandle(&@out, (void *)$addr)"),
    .judge = judge_retain, .expect = expect_mapped_handle, .finish = finish_retain,
};

OPERATION(HANDLE_PROPERTIES) = {
    "handle_properties", FAMILY_VMM, {ARG_HANDLE}, FEATURE_VMM,
    .result = TYPE_PROPERTIES, .result_types = {"hipMemAllocationProp", "CUmemAllocationProp"},
    .fields = {{"location", {"location.type", "location.type"}}, {"device", {"location.id", "location.id"}},
               {"type", {"type", "type"}}},
    HIP("hipMemGetAllocationPropertiesFromHandle(&@out, $handle)"),
    CUDA("cuMemGetAllocationPropertiesFromHandle(&@out, $handle)"),
    .judge = judge_properties, .expect = expect_properties,
};

OPERATION(EXPORT) = {
    "export", FAMILY_VMM, {ARG_HANDLE, ARG_HANDLE_TYPE, ARG_FLAGS}, FEATURE_SHARING,
    .result = TYPE_DESCRIPTOR, .makes = OBJECT_DESCRIPTOR,
    HIP("hipMemExportToShareableHandle(&@out, $handle, $type, $flags)"),
    CUDA("cuMemExportToShareableHandle(&@out, $handle, $type, $flags)"),
    .judge = judge_export, .expect = expect_descriptor, .finish = finish_export,
};

/* Some releases of HIP take the descriptor by value and some by address, which the helper knows. */
OPERATION(IMPORT) = {
    "import", FAMILY_VMM, {ARG_FD, ARG_HANDLE_TYPE}, FEATURE_SHARING,
    .result = TYPE_HANDLE, .makes = OBJECT_HANDLE,
    HIP_FORMS({"import_descriptor(&@out, $fd, $type)", .api = "hipMemImportFromShareableHandle"},
              READ("hipMemImportFromShareableHandle(&@out, $fd, $type)")),
    CUDA_FORMS({"import_descriptor(&@out, $fd, $type)", .api = "cuMemImportFromShareableHandle"}),
    .judge = judge_import, .finish = finish_import,
};

OPERATION(CLOSE) = {
    "close", FAMILY_VMM, {ARG_FD}, FEATURE_SHARING,
    .destroys = ARG_FD, .host_only = true,
    BOTH("close($fd)"),
    .judge = judge_close,
};
