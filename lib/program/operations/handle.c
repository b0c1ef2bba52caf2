/* VMM allocations: their handles, and the descriptors that share them. */
#include "lib/program/model/toolkit.h"
#include "lib/program/operations/tables.h"

#include <inttypes.h>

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

static void finish_granularity(struct model *model, struct call *call) {
    bool was_probed =
        call->rule != RULE_CREATE_OTHER_MEMORY && !call_value(call, ARG_OPTION) && !call_value(call, ARG_DEVICE);
    if (!call->result || (was_probed && call->result != model->target.granularity))
        call_complain(call, "it returned %" PRIu64 ", and the minimum was %" PRIu64 " when the run began", call->result,
                      model->target.granularity);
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
    struct object *handle = model_make(model, call, OBJECT_HANDLE, call_value(call, ARG_SIZE));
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

/* The result is the allocation's type. Nothing is promised of an imported handle's properties. */
static void finish_properties(struct model *model, struct call *call) {
    (void)model;
    const struct object *handle = call_object(call, ARG_HANDLE);
    if (!handle->imported && (call->result != ALLOCATION_PINNED || call->fields[0] != LOCATION_DEVICE ||
                              call->fields[1] != (uint64_t)handle->device))
        call_complain(call,
                      "it gave type %" PRIu64 ", location %" PRIu64 " and device %" PRId64
                      " for pinned memory on device %d",
                      call->result, call->fields[0], (int64_t)call->fields[1], handle->device);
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
static void finish_retain(struct model *model, struct call *call) {
    const struct mapping *mapping = model_locate_mapping(model, call);
    if (!mapping)
        return;
    struct object *handle = call->made = object_link(mapping->handle);
    if (call->result != handle->value)
        call_complain(call, "it returned the handle %#" PRIx64 ", and %#" PRIx64 " is mapped there", call->result,
                      handle->value);
    handle->references++;
    handle->retained = true;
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

static struct object *make_view(struct model *model, struct call *call, enum object_kind kind,
                                const struct object *source) {
    struct object *view = model_make(model, call, kind, source->size);
    view->storage = storage_link(source->storage);
    view->device = source->device;
    return view;
}

static void finish_export(struct model *model, struct call *call) {
    make_view(model, call, OBJECT_DESCRIPTOR, call_object(call, ARG_HANDLE));
    if ((int64_t)call->result < 0)
        call_complain(call, "it returned the descriptor %" PRId64, (int64_t)call->result);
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
    if (call->rule == RULE_IMPORT_OK && call_object(call, ARG_FD)->device != call->device)
        call->rule = RULE_IMPORT_OTHER_DEVICE;
}

static void finish_import(struct model *model, struct call *call) {
    struct object *handle = make_view(model, call, OBJECT_HANDLE, call_object(call, ARG_FD));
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

static void finish_close(struct model *model, struct call *call) {
    model_destroy(model, call_object(call, ARG_FD));
}

const struct operation handle_operations[OP_COUNT] = {
    [OP_GRANULARITY] = {"granularity",
                        FAMILY_VMM,
                        TYPE_NUMBER,
                        {ARG_DEVICE, ARG_OPTION, ARG_TYPE, ARG_LOCATION, ARG_PROP},
                        FEATURE_VMM,
                        .judge = judge_granularity,
                        .finish = finish_granularity},
    [OP_HANDLE_PROPERTIES] = {"handle_properties",
                              FAMILY_VMM,
                              TYPE_PROPERTIES,
                              {ARG_HANDLE},
                              FEATURE_VMM,
                              .fields = {"location", "device"},
                              .judge = judge_properties,
                              .finish = finish_properties},
    [OP_CREATE] = {"create",
                   FAMILY_VMM,
                   TYPE_HANDLE,
                   {ARG_SIZE, ARG_DEVICE, ARG_SHAREABLE, ARG_TYPE, ARG_LOCATION, ARG_PROP, ARG_FLAGS},
                   FEATURE_VMM,
                   .judge = judge_create,
                   .finish = finish_create},
    [OP_RELEASE] = {"release",
                    FAMILY_VMM,
                    TYPE_NONE,
                    {ARG_HANDLE},
                    FEATURE_VMM,
                    .changes = true,
                    .judge = judge_release,
                    .finish = finish_release},
    [OP_RETAIN] =
        {"retain", FAMILY_VMM, TYPE_HANDLE, {ARG_ADDR}, FEATURE_VMM, .judge = judge_retain, .finish = finish_retain},
    [OP_EXPORT] = {"export",
                   FAMILY_VMM,
                   TYPE_DESCRIPTOR,
                   {ARG_HANDLE, ARG_HANDLE_TYPE, ARG_FLAGS},
                   FEATURE_SHARING,
                   .judge = judge_export,
                   .finish = finish_export},
    [OP_IMPORT] = {"import",
                   FAMILY_VMM,
                   TYPE_HANDLE,
                   {ARG_FD, ARG_HANDLE_TYPE},
                   FEATURE_SHARING,
                   .judge = judge_import,
                   .finish = finish_import},
    [OP_CLOSE] = {"close",
                  FAMILY_VMM,
                  TYPE_NONE,
                  {ARG_FD},
                  FEATURE_SHARING,
                  .changes = true,
                  .judge = judge_close,
                  .finish = finish_close},
};
