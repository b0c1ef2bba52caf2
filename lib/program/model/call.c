#include "lib/program/model/call.h"

#include <string.h>

void call_reset(struct call *call, enum operation_id op) {
    for (const enum parameter_id *id = operation_get(call->op)->parameters; *id; id++) {
        object_unlink(call->arguments[*id].object);
        call->arguments[*id] = (struct operand){0};
    }
    ARRAY_EACH (span, call->spans)
        storage_unlink(span->storage);
    object_unlink(call->made);
    call->op = op;
    for (const enum parameter_id *id = operation_get(op)->parameters; *id; id++)
        call->arguments[*id].value = (uint64_t)parameter_get(*id)->fallback;
    call->line = 0;
    call->via = NULL;
    call->null_output = call->captured = call->is_node = call->is_deferred = false;
    call->capture = 0;
    call->rule = RULE_NONE;
    call->skip = SKIP_NONE;
    call->spans.count = call->expected.count = call->uses.list.count = call->expectation_count = 0;
    call->stream = NULL;
    call->status = 0;
    call->result = call->tick = 0;
    memset(call->fields, 0, sizeof call->fields);
    call->made = NULL;
    call->breach = BREACH_NONE;
}

void call_set_object(struct call *call, enum parameter_id parameter, struct object *object) {
    call->arguments[parameter] = (struct operand){object->value, object_link(object)};
}

void call_free(struct call *call) {
    call_reset(call, OP_NONE);
    ARRAY_FREE(call->spans);
    ARRAY_FREE(call->expected);
    ARRAY_FREE(call->uses.list);
}

unsigned call_needs(const struct call *call) {
    bool is_recent = call_value(call, ARG_POOL) || call_value(call, ARG_DEVICE_FLAGS) ||
                     call_value(call, ARG_EXEC_FLAGS) || call_value(call, ARG_HOST_FLAGS) > 3;
    const struct operation *operation = operation_get(call->op);
    return (operation->needs & ~(operation->replays_on_old ? FEATURE_RECENT : 0U)) | (is_recent ? FEATURE_RECENT : 0) |
           (call_value(call, ARG_EVENT_FLAGS) == (EVENT_INTERPROCESS | EVENT_UNTIMED) ? FEATURE_IPC : 0);
}

uint64_t call_made_size(const struct call *call) {
    return operation_get(call->op)->is_pitched ? call->fields[0] * call_value(call, ARG_HEIGHT)
                                               : call_value(call, ARG_SIZE);
}

uint64_t shape_extent(struct shape shape) {
    uint64_t extent;
    if (__builtin_mul_overflow(shape.depth - 1, shape.rows, &extent) ||
        __builtin_add_overflow(extent, shape.height - 1, &extent) ||
        __builtin_mul_overflow(extent, shape.pitch, &extent) || __builtin_add_overflow(extent, shape.width, &extent))
        return UINT64_MAX;
    return extent;
}

struct shape call_shape(const struct call *call, enum parameter_id side) {
    if (!operation_takes(call->op, ARG_WIDTH)) {
        uint64_t size = operation_takes(call->op, ARG_SIZE) ? call_value(call, ARG_SIZE) : 1;
        if (operation_get(call->op)->size)
            size = operation_get(call->op)->size(call);
        return (struct shape){size, 1, 1, size, 1};
    }
    struct shape shape = {call_value(call, ARG_WIDTH), call_value(call, ARG_HEIGHT), 1};
    shape.pitch = call_value(call, side == ARG_DST ? ARG_DST_PITCH : side == ARG_SRC ? ARG_SRC_PITCH : ARG_PITCH);
    shape.rows = shape.height;
    if (operation_takes(call->op, ARG_DEPTH)) {
        shape.depth = call_value(call, ARG_DEPTH);
        shape.rows = call_value(call, side == ARG_DST ? ARG_DST_ROWS : side == ARG_SRC ? ARG_SRC_ROWS : ARG_ROWS);
    }
    return shape;
}

int32_t call_item(const struct call *call, enum parameter_id parameter, unsigned index) {
    const struct operand *operand = &call->arguments[parameter];
    if (parameter_get(parameter)->is_extent && index >= operand->count)
        return 1;
    return operand->items[index < operand->count ? index : 0];
}

unsigned call_item_count(const struct call *call) {
    unsigned count = 1;
    for (const enum parameter_id *id = operation_get(call->op)->parameters; *id; id++)
        if (call->arguments[*id].count > count)
            count = call->arguments[*id].count;
    return count;
}

const char *skip_name(enum skip skip) {
    static const char *const names[SKIP_COUNT] = {"",      "unsupported", "unbound", "occupied", "unspecified",
                                                  "limit", "class"};
    return names[skip];
}
