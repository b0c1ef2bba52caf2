#include "lib/program/edit.h"

#include <string.h>

bool edit_is_call(const struct statement *statement) {
    return operation_get(statement->op)->family != FAMILY_CONTROL;
}

static bool passes_descriptor(const struct statement *statement) {
    return statement->op == OP_SEND || statement->op == OP_RECEIVE;
}

bool edit_is_meeting(const struct statement *statement) {
    return statement->op == OP_BARRIER || passes_descriptor(statement);
}

bool edit_loop_has_meeting(const struct section *section, const struct statement *repeat) {
    for (const struct statement *inner = repeat; inner < section->statements.items + repeat->partner; inner++)
        if (edit_is_meeting(inner))
            return true;
    return false;
}

struct value *edit_value(const struct program *program, const struct statement *statement, size_t argument) {
    return &program->values.items[statement->arguments[argument].first];
}

struct program_size edit_measure(const struct program *program) {
    struct program_size size = {program_process_count(program), (unsigned)program->sections.count};
    ARRAY_EACH (section, program->sections) {
        unsigned threads = program_thread_count(program, section->process);
        unsigned calls = 0;
        ARRAY_EACH (statement, section->statements)
            calls += edit_is_call(statement);
        size.calls += calls;
        size.most_calls = calls > size.most_calls ? calls : size.most_calls;
        size.most_threads = threads > size.most_threads ? threads : size.most_threads;
    }
    return size;
}

double edit_calls_made(const struct program *program, const struct section *section, size_t from, size_t to) {
    double rounds[MAX_LOOP_DEPTH + 2] = {1};
    double calls = 0;
    size_t depth = 0;
    for (size_t i = from; i < to; i++) {
        const struct statement *statement = &section->statements.items[i];
        if (statement->op == OP_REPEAT) {
            rounds[depth + 1] = rounds[depth] * (double)edit_value(program, statement, 0)->number;
            depth++;
        }
        depth -= statement->op == OP_END && depth;
        calls += edit_is_call(statement) ? rounds[depth] : 0;
    }
    return calls;
}

struct section *edit_add_section(struct program *program, unsigned process, unsigned thread) {
    struct section *section = ARRAY_PUSH(program->sections);
    *section = (struct section){process, thread};
    return section;
}

int edit_add_name(struct program *program, const char *text, enum operation_id op) {
    *ARRAY_PUSH(program->names) = (struct name){memory_copy_string(text), operation_get(op)->result, .op = op};
    return (int)program->names.count - 1;
}

static void add_member(struct barrier *barrier, uint32_t section) {
    if (!barrier->sections.count || barrier->sections.items[barrier->sections.count - 1] != section)
        *ARRAY_PUSH(barrier->sections) = section;
}

uint32_t edit_join_barrier(struct program *program, const char *name) {
    uint32_t index = 0;
    while (index < program->barriers.count && strcmp(program->barriers.items[index].name, name) != 0)
        index++;
    if (index == program->barriers.count)
        ARRAY_PUSH(program->barriers)->name = memory_copy_string(name);
    add_member(&program->barriers.items[index], (uint32_t)program->sections.count - 1);
    return index;
}

void edit_set_argument(struct program *program, struct statement *statement, size_t argument,
                       const struct value *values, uint32_t count) {
    statement->arguments[argument] = (struct argument){(uint32_t)program->values.count, count};
    for (uint32_t i = 0; i < count; i++)
        *ARRAY_PUSH(program->values) = values[i];
}

struct statement edit_copy_call(struct program *to, const struct program *from, const struct statement *call,
                                const int *names) {
    struct statement copy = {call->op, .result = NO_NAME, .null_output = call->null_output, .via = call->via};
    for (size_t i = 0; operation_get(call->op)->parameters[i]; i++) {
        struct value values[MAX_LIST];
        for (uint32_t item = 0; item < call->arguments[i].count; item++) {
            values[item] = edit_value(from, call, i)[item];
            for (unsigned term = 0; names && term < values[item].term_count; term++) {
                int *name = &values[item].terms[term].name;
                *name = *name == NO_NAME ? NO_NAME : names[*name];
            }
        }
        edit_set_argument(to, &copy, i, values, call->arguments[i].count);
    }
    return copy;
}

void edit_drop(struct statement *statement) {
    statement->op = OP_NONE;
}

void edit_insert_loop(struct program *program, struct section *section, size_t from, int64_t times) {
    struct statement repeat = {OP_REPEAT, .result = NO_NAME};
    edit_set_argument(program, &repeat, 0, &(struct value){times}, 1);
    *ARRAY_INSERT(section->statements, from) = repeat;
    *ARRAY_PUSH(section->statements) = (struct statement){OP_END, .result = NO_NAME};
}

static void compact(struct section *section) {
    struct statement *statements = section->statements.items;
    uint32_t open_loops[MAX_LOOP_DEPTH + 1] = {0};
    size_t depth = 0;
    uint32_t kept = 0;
    ARRAY_EACH (statement, section->statements) {
        if (statement->op == OP_NONE)
            continue;
        statements[kept] = *statement;
        if (statement->op == OP_REPEAT)
            open_loops[depth++] = kept;
        if (statement->op == OP_END && depth) {
            statements[kept].partner = open_loops[--depth];
            statements[open_loops[depth]].partner = kept;
        }
        kept++;
    }
    section->statements.count = kept;
}

void edit_pair_loops(struct program *program) {
    ARRAY_EACH (section, program->sections)
        compact(section);
}

static bool has_purpose(const struct program *program, unsigned process) {
    EACH_STATEMENT (statement, program)
        if (statement_section->process == process && (edit_is_call(statement) || passes_descriptor(statement)))
            return true;
    return false;
}

static void remove_idle_sections(struct program *program) {
    for (size_t i = program->sections.count; i-- > 0;) {
        struct section *section = &program->sections.items[i];
        if (section->statements.count && has_purpose(program, section->process))
            continue;
        ARRAY_FREE(section->statements);
        ARRAY_REMOVE(program->sections, i, 1);
    }
}

static void list_barriers_sections(struct program *program) {
    ARRAY_EACH (barrier, program->barriers)
        barrier->sections.count = 0;
    EACH_STATEMENT (statement, program)
        if (statement->op == OP_BARRIER)
            add_member(&program->barriers.items[statement->partner],
                       (uint32_t)(statement_section - program->sections.items));
}

static bool lacks_name(const struct program *program, const struct statement *statement, const bool *defined) {
    for (const struct argument *argument = statement->arguments; argument < statement->arguments + MAX_ARGUMENTS;
         argument++)
        for (uint32_t item = 0; item < argument->count; item++) {
            const struct value *value = &program->values.items[argument->first + item];
            for (unsigned term = 0; term < value->term_count; term++)
                if (!defined[value->terms[term].name])
                    return true;
        }
    return false;
}

static bool is_pointless(const struct program *program, const struct statement *statement, const bool *defined) {
    if (statement->op == OP_BARRIER)
        return program->barriers.items[statement->partner].sections.count < 2;
    if (statement->op == OP_REPEAT && statement[1].op == OP_END)
        return true;
    if (passes_descriptor(statement) && !program_thread_count(program, program_peer(program, statement)))
        return true;
    return lacks_name(program, statement, defined);
}

static bool drop_pointless(struct program *program) {
    bool *defined = memory_new(program->names.count, sizeof *defined);
    bool dropped = false;
    EACH_STATEMENT (statement, program)
        if (statement->result != NO_NAME)
            defined[statement->result] = true;
    EACH_STATEMENT (statement, program) {
        if (statement->op == OP_NONE || !is_pointless(program, statement, defined))
            continue;
        if (statement->op == OP_REPEAT)
            edit_drop(&statement_section->statements.items[statement->partner]);
        if (statement->result != NO_NAME)
            defined[statement->result] = false;
        edit_drop(statement);
        dropped = true;
    }
    free(defined);
    return dropped;
}

void edit_settle(struct program *program) {
    do {
        edit_pair_loops(program);
        remove_idle_sections(program);
        list_barriers_sections(program);
    } while (drop_pointless(program));
}
