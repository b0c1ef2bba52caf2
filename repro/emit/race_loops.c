#include "repro/emit/race_loops.h"

#include "lib/program/edit.h"
#include "lib/program/schedule.h"

/* The paused thread is slow, and the others must last as long. */
enum { ROUNDS_WHEN_PAUSED = 5000, ROUNDS_OF_OTHERS = 20000 };

static const struct value *argument_of(const struct program *program, const struct statement *statement,
                                       enum parameter_id id) {
    for (size_t i = 0; operation_get(statement->op)->parameters[i]; i++)
        if (operation_get(statement->op)->parameters[i] == id && statement->arguments[i].count)
            return edit_value(program, statement, i);
    return NULL;
}

static bool have_one_name(const struct value *one, const struct value *other) {
    return one && other && one->term_count && other->term_count && one->terms->name == other->terms->name;
}

/* The operation that gives back what this statement made or mapped, if no statement does; else none. */
static enum operation_id find_undoing(const struct program *program, const struct statement *statement,
                                      struct value *subject) {
    const struct operation *operation = operation_get(statement->op);
    *subject = operation->maps ? *argument_of(program, statement, ARG_ADDR)
                               : (struct value){.term_count = 1, .terms = {{statement->result}}};
    EACH_STATEMENT (other, program) {
        const struct operation *row = operation_get(other->op);
        if (operation->maps ? row->unmaps && have_one_name(argument_of(program, other, ARG_ADDR), subject)
                            : have_one_name(argument_of(program, other, row->destroys), subject))
            return OP_NONE;
    }
    for (enum operation_id op = OP_NONE + 1; operation->maps && op < OP_COUNT; op++)
        if (operation_get(op)->unmaps)
            return op;
    return statement->null_output ? OP_NONE : kind_get(operation->makes)->destroyer;
}

static void add_undoing(struct program *program, struct section *section, size_t index) {
    struct statement *maker = &section->statements.items[index];
    struct value subject;
    if (operation_get(maker->op)->makes && maker->result == NO_NAME) {
        char name[32];
        TEXT_SET(name, "unnamed%zu", program->names.count);
        maker->result = edit_add_name(program, name, maker->op);
    }
    struct statement undoing = {find_undoing(program, maker, &subject), maker->line, NO_NAME};
    const struct value *size = argument_of(program, maker, ARG_SIZE);
    struct value values[] = {subject, size ? *size : (struct value){0}};
    if (!undoing.op)
        return;
    edit_set_argument(program, &undoing, 0, &values[0], 1);
    if (operation_get(undoing.op)->parameters[1] == ARG_SIZE)
        edit_set_argument(program, &undoing, 1, &values[1], 1);
    *ARRAY_PUSH(section->statements) = undoing;
}

/* What comes up to the last barrier stays before the loop. So do the objects that follow it, if they outlast the
 * section and aren't what the race is about. */
static size_t find_start_of_loop(const struct program *program, const struct section *section) {
    const struct statement *statements = section->statements.items;
    size_t start = 0;
    for (size_t i = 0; i < section->statements.count; i++)
        if (edit_is_meeting(&statements[i]) || (statements[i].op == OP_END && statements[i].partner < start))
            start = i + 1;
    for (struct value subject; start + 1 < section->statements.count && operation_get(statements[start].op)->makes &&
                               statements[start].result != NO_NAME &&
                               find_undoing(program, &statements[start], &subject);)
        start++;
    return start;
}

static void add_loop(struct program *program, struct section *section, const struct statement *stall) {
    size_t start = find_start_of_loop(program, section);
    if (start == section->statements.count)
        return;
    for (size_t i = section->statements.count; i-- > start;)
        add_undoing(program, section, i);
    edit_insert_loop(program, section, start, stall->op ? ROUNDS_WHEN_PAUSED : ROUNDS_OF_OTHERS);
    if (stall->op)
        *ARRAY_INSERT(section->statements, start) = *stall;
}

static void copy_program(const struct program *program, struct program *copy) {
    struct text text = {0};
    program_print(program, &text);
    program_parse(copy, "", text.bytes, text.length, &(struct error){""});
    text_free(&text);
    for (size_t s = 0; s < copy->sections.count; s++)
        for (size_t i = 0; i < copy->sections.items[s].statements.count; i++)
            copy->sections.items[s].statements.items[i].line = program->sections.items[s].statements.items[i].line;
}

bool race_loops_make(const struct program *program, struct program *looped) {
    bool has_schedule = false;
    EACH_STATEMENT (statement, program)
        has_schedule |= schedule_is_line(statement->op);
    if (!has_schedule)
        return false;
    copy_program(program, looped);
    ARRAY_EACH (section, looped->sections) {
        struct statement stall = {0};
        ARRAY_EACH (statement, section->statements) {
            if (statement->op == OP_STALL && schedule_read_stall(looped, statement).whose == STALL_OF_PROGRAM)
                stall = *statement;
            if (schedule_is_line(statement->op))
                edit_drop(statement);
        }
        edit_pair_loops(looped);
        if (schedule_names_race(program, section->process))
            add_loop(looped, section, &stall);
    }
    edit_settle(looped);
    /* The plan needs to know where each name is defined. */
    struct program edited = *looped;
    copy_program(&edited, looped);
    program_free(&edited);
    return true;
}
