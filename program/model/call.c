#include "program/model/call.h"

void call_reset(struct call *call, enum operation_id op) {
    for (const enum parameter_id *id = operation_get(call->op)->parameters; *id; id++) {
        object_unlink(call->arguments[*id].object);
        call->arguments[*id] = (struct operand){0};
    }
    ARRAY_EACH (span, call->spans)
        storage_unlink(span->storage);
    object_unlink(call->made);
    call->op = op;
    call->line = 0;
    call->null_output = false;
    call->rule = RULE_NONE;
    call->skip = SKIP_NONE;
    call->spans.count = call->expected.count = 0;
    call->stream = NULL;
    call->status = 0;
    call->result = call->tick = 0;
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
}

int32_t call_item(const struct call *call, enum parameter_id parameter, unsigned index) {
    const struct operand *operand = &call->arguments[parameter];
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
