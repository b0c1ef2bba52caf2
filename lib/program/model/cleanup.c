/* The calls that give back whatever a program left alive. */
#include "lib/program/model/capture.h"
#include "lib/program/model/toolkit.h"

static void destroy(struct call *call, struct object *object) {
    for (enum operation_id op = OP_NONE + 1; op < OP_COUNT; op++) {
        if (!operation_get(op)->take_apart)
            continue;
        call_reset(call, op);
        if (operation_get(op)->take_apart(object, call))
            return;
    }
    call_reset(call, kind_get(object->kind)->destroyer);
    call_set_object(call, operation_get(call->op)->destroys, object);
    if (operation_takes(call->op, ARG_SIZE))
        call->arguments[ARG_SIZE].value = object->size;
}

bool model_next_capture_end(struct model *model, struct call *call) {
    ARRAY_EACH (capture, model->captures)
        if (capture->thread == call->thread) {
            call_reset(call, capture_is_joined(capture) ? OP_CAPTURE_END : OP_CAPTURE_JOIN);
            call->arguments[ARG_STREAM] = capture->argument;
            object_link(capture->argument.object);
            return true;
        }
    return false;
}

/* What a call on a tainted object would do is unknown, so those are left to the process's exit. */
bool model_next_cleanup(struct model *model, struct call *call, bool is_last) {
    for (enum object_kind kind = 0; kind < OBJECT_KINDS && !model->undefined; kind++)
        for (struct object *object = model->live[kind], *next; object; object = next) {
            next = object->next;
            /* Nor can memory be freed whose address the program never asked for. */
            if (object->kind == OBJECT_GRAPH_MEMORY && !object->value)
                object->tainted = model->tainted = true;
            if (object->tainted) {
                model->leftovers.has_objects = true;
                if (object_has_address(object))
                    *ARRAY_PUSH(model->leftovers.ranges) = (struct leftover){object->value, object->size};
                model_destroy(model, object);
            } else if (kind_get(kind)->destroyer && (is_last || !object->is_workers)) {
                destroy(call, object);
                return true;
            }
        }
    return false;
}

void model_abandon(struct model *model, const struct call *call) {
    call_object(call, operation_subject(call->op))->tainted = model->tainted = true;
}
