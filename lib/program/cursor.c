#include "lib/program/cursor.h"

#include <string.h>

void bindings_init(struct bindings *bindings, const struct program *program, uint64_t granularity) {
    *bindings = (struct bindings){program, granularity, memory_new(program->names.count, sizeof(struct binding))};
}

void bindings_free(struct bindings *bindings) {
    for (size_t i = 0; i < bindings->program->names.count; i++)
        object_unlink(bindings->names[i].object);
    free(bindings->names);
}

static bool evaluate_value(const struct bindings *bindings, const struct parameter *parameter,
                           const struct value *value, struct operand *operand) {
    operand->value = (uint64_t)value->number + (uint64_t)value->grans * bindings->granularity;
    for (const struct term *term = value->terms; term < value->terms + value->term_count; term++) {
        const struct binding *binding = &bindings->names[term->name];
        if (!binding->bound)
            return false;
        uint64_t number = term->field ? binding->fields[term->field - 1] : binding->value;
        operand->value += term->negative ? -number : number;
        if (binding->object && !term->field && !parameter->only_number)
            operand->object = object_link(binding->object);
    }
    operand->items[operand->count++] = (int32_t)operand->value;
    return true;
}

void bindings_evaluate(const struct bindings *bindings, const struct statement *statement, struct call *call) {
    const enum parameter_id *parameters = operation_get(statement->op)->parameters;
    call_reset(call, statement->op);
    call->line = statement->line;
    call->null_output = statement->null_output;
    call->via = statement->via;
    for (size_t i = 0; parameters[i]; i++) {
        struct operand *operand = &call->arguments[parameters[i]];
        for (uint32_t item = 0; item < statement->arguments[i].count; item++)
            if (!evaluate_value(bindings, parameter_get(parameters[i]),
                                &bindings->program->values.items[statement->arguments[i].first + item], operand))
                call->skip = SKIP_UNBOUND;
        if (parameter_get(parameters[i])->narrow)
            operand->value = (uint64_t)(int64_t)(int32_t)operand->value;
    }
}

void bindings_assign(struct bindings *bindings, const struct statement *statement, const struct call *call) {
    if (statement->result == NO_NAME)
        return;
    struct binding *binding = &bindings->names[statement->result];
    enum type type = operation_get(statement->op)->result;
    bool is_number = type == TYPE_NUMBER || type == TYPE_PROPERTIES;
    bool bound = call->made || (is_number && !call->skip && !call->status && !call->null_output);
    object_unlink(binding->object);
    *binding = (struct binding){bound, call->result, .object = object_link(call->made)};
    memcpy(binding->fields, call->fields, sizeof binding->fields);
}

const struct statement *cursor_next(struct cursor *cursor) {
    if (cursor->next >= cursor->section->statements.count)
        return NULL;
    const struct statement *statement = &cursor->section->statements.items[cursor->next++];
    if (statement->op != OP_END)
        return statement;
    cursor->iteration++;
    cursor->counters.at[cursor->depth - 1]++;
    if (--cursor->rounds_left[cursor->depth - 1])
        cursor->next = statement->partner + 1;
    else
        cursor->depth--;
    return statement;
}

void cursor_enter_loop(struct cursor *cursor, const struct call *repeat) {
    int64_t rounds = repeat->skip ? 0 : (int64_t)call_value(repeat, ARG_TIMES);
    cursor->counters.at[cursor->depth] = 0;
    if (rounds > 0)
        cursor->rounds_left[cursor->depth++] = (uint64_t)rounds;
    else
        cursor->next = cursor->section->statements.items[cursor->next - 1].partner + 1;
}
