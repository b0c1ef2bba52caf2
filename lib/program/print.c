/* A program's canonical text. */
#include "lib/base/units.h"
#include "lib/program/program.h"

#include <string.h>

static uint64_t magnitude(int64_t number) {
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

/* A fuzzer prints each of its programs, and printf would take a tenth of its time. */
static void put(struct text *text, const char *first, const char *second) {
    text_add(text, first, strlen(first));
    text_add(text, second, strlen(second));
}

static void put_number(struct text *text, uint64_t number, const char *unit) {
    char digits[24] = "";
    char *at = digits + sizeof digits - 1;
    do
        *--at = (char)('0' + number % 10);
    while (number /= 10);
    put(text, at, unit);
}

static const char *sign(bool negative, const struct text *text, size_t start) {
    return negative ? "-" : text->length > start ? "+" : "";
}

const char *value_keyword(const struct parameter *parameter, const struct value *value) {
    for (const struct keyword *word = parameter->keywords; word && word->name; word++)
        if (word->value == value->number && !value->grans && !value->term_count)
            return word->name;
    return NULL;
}

static void print_number(enum type type, uint64_t number, struct text *text) {
    if (type == TYPE_NUMBER || (type != TYPE_DURATION && number % KIB))
        put_number(text, number, "");
    else
        put(text, (type == TYPE_DURATION ? units_exact_duration(number) : units_exact_size(number)).text, "");
}

static void print_value(const struct program *program, const struct parameter *parameter, const struct value *value,
                        struct text *text) {
    size_t start = text->length;
    const char *keyword = value_keyword(parameter, value);
    if (keyword) {
        put(text, keyword, "");
        return;
    }
    if (parameter->is_hexadecimal && !value->term_count) {
        text_print(text, "%#x", (uint32_t)value->number);
        return;
    }
    for (const struct term *term = value->terms; term < value->terms + value->term_count; term++) {
        const struct name *name = &program->names.items[term->name];
        put(text, sign(term->negative, text, start), name->text);
        if (term->field)
            put(text, ".", operation_get(name->op)->fields[term->field - 1].name);
    }
    if (value->grans) {
        put(text, sign(value->grans < 0, text, start), "");
        put_number(text, magnitude(value->grans), "gran");
    }
    if (!value->number && text->length == start && parameter->type >= TYPE_ADDRESS) {
        put(text, "null", "");
    } else if (value->number || text->length == start) {
        put(text, sign(value->number < 0, text, start), "");
        print_number(parameter->type, magnitude(value->number), text);
    }
}

void program_print_statement(const struct program *program, const struct statement *statement, struct text *text) {
    const struct operation *operation = operation_get(statement->op);
    if (statement->result != NO_NAME)
        put(text, program->names.items[statement->result].text, " = ");
    put(text, operation->name, "");
    if (statement->op == OP_BARRIER)
        text_print(text, " %s", program->barriers.items[statement->partner].name);
    for (size_t i = 0; operation->parameters[i]; i++) {
        const struct parameter *parameter = parameter_get(operation->parameters[i]);
        struct argument argument = statement->arguments[i];
        for (uint32_t item = 0; item < argument.count; item++) {
            put(text, item ? "," : " ", "");
            if (!item && statement->op != OP_REPEAT && statement->op != OP_TURN)
                put(text, parameter->name, "=");
            print_value(program, parameter, &program->values.items[argument.first + item], text);
        }
    }
    if (statement->via)
        put(text, " via=", statement->via);
    if (statement->null_output)
        text_print(text, " out=null");
}

void program_print_header(struct text *text) {
    text_print(text, "hipshake %d\n", PROGRAM_FORMAT);
}

void program_print(const struct program *program, struct text *text) {
    program_print_header(text);
    ARRAY_EACH (section, program->sections)
        if (section == program->sections.items || section[-1].process != section->process)
            program_print_process(program, section->process, text);
}

void program_print_process(const struct program *program, unsigned process, struct text *text) {
    bool threaded = program_thread_count(program, process) > 1;
    text_print(text, "process %u\n", process);
    ARRAY_EACH (section, program->sections) {
        if (section->process != process)
            continue;
        if (threaded || section->thread)
            text_print(text, "thread %u\n", section->thread);
        int depth = 0;
        ARRAY_EACH (statement, section->statements) {
            depth -= statement->op == OP_END;
            for (int level = 0; level < depth; level++)
                put(text, "  ", "");
            program_print_statement(program, statement, text);
            put(text, "\n", "");
            depth += statement->op == OP_REPEAT;
        }
    }
}
