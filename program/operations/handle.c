/* VMM allocations: their handles, and the descriptors that share them. */
#include "program/model/toolkit.h"
#include "program/operations/tables.h"

#include <inttypes.h>

static void judge_create(struct model *model, struct call *call) {
    uint64_t size = call_value(call, ARG_SIZE);
    call->rule = call->null_output                                                 ? RULE_CREATE_NULL_OUT
                 : !size                                                           ? RULE_CREATE_ZERO_SIZE
                 : !model_has_device(model, (int32_t)call_value(call, ARG_DEVICE)) ? RULE_CREATE_BAD_DEVICE
                 : size % model->target.granularity                                ? RULE_CREATE_UNALIGNED
                 : call_value(call, ARG_SHAREABLE) > 1                             ? RULE_CREATE_OTHER_TYPE
                                                                                   : RULE_CREATE_OK;
    model_require_memory(model, call, model->device_bytes, size);
    if (call_value(call, ARG_SHAREABLE) && !(model->target.features & FEATURE_SHARING))
        call->skip = SKIP_UNSUPPORTED;
}

static void finish_create(struct model *model, struct call *call) {
    struct object *handle = model_make(model, call, OBJECT_HANDLE, call_value(call, ARG_SIZE));
    handle->storage = storage_new(handle->size);
    handle->device = (int)call_value(call, ARG_DEVICE);
    handle->shareable = call_value(call, ARG_SHAREABLE) == 1;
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
    call->rule = !handle              ? RULE_EXPORT_NULL_HANDLE
                 : !handle->live      ? RULE_RELEASE_STALE
                 : call->null_output  ? RULE_EXPORT_NULL_OUT
                 : handle->imported   ? RULE_EXPORT_IMPORTED
                 : !handle->shareable ? RULE_EXPORT_WRONG_TYPE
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
    call->rule = !is_open(call_object(call, ARG_FD)) ? RULE_IMPORT_BAD_FD
                 : call->null_output                 ? RULE_IMPORT_NULL_OUT
                                                     : RULE_IMPORT_OK;
}

static void finish_import(struct model *model, struct call *call) {
    struct object *handle = make_view(model, call, OBJECT_HANDLE, call_object(call, ARG_FD));
    handle->imported = true;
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
    [OP_CREATE] = {"create",
                   FAMILY_VMM,
                   TYPE_HANDLE,
                   {ARG_SIZE, ARG_DEVICE, ARG_SHAREABLE},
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
                   {ARG_HANDLE},
                   FEATURE_SHARING,
                   .judge = judge_export,
                   .finish = finish_export},
    [OP_IMPORT] =
        {"import", FAMILY_VMM, TYPE_HANDLE, {ARG_FD}, FEATURE_SHARING, .judge = judge_import, .finish = finish_import},
    [OP_CLOSE] = {"close",
                  FAMILY_VMM,
                  TYPE_NONE,
                  {ARG_FD},
                  FEATURE_SHARING,
                  .changes = true,
                  .judge = judge_close,
                  .finish = finish_close},
};
