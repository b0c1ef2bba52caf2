/* The calls that give back whatever a program left alive. */
#include "lib/program/model/toolkit.h"

static const struct {
    enum operation_id op;
    enum parameter_id parameter;
} destroyers[OBJECT_KINDS] = {
    [OBJECT_EXEC] = {OP_EXEC_DESTROY, ARG_EXEC},
    [OBJECT_GRAPH] = {OP_GRAPH_DESTROY, ARG_GRAPH},
    [OBJECT_POOL_MEMORY] = {OP_FREE_ASYNC, ARG_ADDR},
    [OBJECT_EVENT] = {OP_EVENT_DESTROY, ARG_EVENT},
    [OBJECT_STREAM] = {OP_STREAM_DESTROY, ARG_STREAM},
    [OBJECT_RESERVATION] = {OP_ADDRESS_FREE, ARG_ADDR},
    [OBJECT_HANDLE] = {OP_RELEASE, ARG_HANDLE},
    [OBJECT_DESCRIPTOR] = {OP_CLOSE, ARG_FD},
    [OBJECT_DEVICE_MEMORY] = {OP_FREE, ARG_ADDR},
    [OBJECT_PINNED_MEMORY] = {OP_HOST_FREE, ARG_ADDR},
    [OBJECT_PAGEABLE_MEMORY] = {OP_PAGEABLE_FREE, ARG_ADDR},
};

static void destroy(struct call *call, struct object *object) {
    const struct mapping *mapping = object->mappings.count ? &object->mappings.items[object->mappings.count - 1] : NULL;
    call_reset(call, mapping ? OP_UNMAP : destroyers[object->kind].op);
    call_set_object(call, destroyers[object->kind].parameter, object);
    if (object->kind != OBJECT_RESERVATION)
        return;
    call->arguments[ARG_ADDR].value += mapping ? mapping->offset : 0;
    call->arguments[ARG_SIZE].value = mapping ? mapping->size : object->size;
}

bool model_next_capture_end(struct model *model, struct call *call) {
    ARRAY_EACH (capture, model->captures)
        if (capture->thread == call->thread) {
            call_reset(call, OP_CAPTURE_END);
            call->arguments[ARG_STREAM] = capture->argument;
            object_link(capture->argument.object);
            return true;
        }
    return false;
}

/* What a call on a spoiled object would do is unknown, so those are left to the process's exit. */
bool model_next_cleanup(struct model *model, struct call *call, bool is_last) {
    for (enum object_kind kind = 0; kind < OBJECT_KINDS && !model->undefined; kind++)
        for (struct object *object = model->live[kind], *next; object; object = next) {
            next = object->next;
            if (object->tainted) {
                if (object_has_address(object))
                    *ARRAY_PUSH(model->leftovers.ranges) = (struct leftover){object->value, object->size};
                model_destroy(model, object);
            } else if (is_last || !object->is_workers) {
                destroy(call, object);
                return true;
            }
        }
    return false;
}

void model_abandon(struct model *model, const struct call *call) {
    call_object(call, operation_get(call->op)->parameters[0])->tainted = model->tainted = true;
}
