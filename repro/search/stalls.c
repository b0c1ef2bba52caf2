#include "repro/search/stalls.h"

#include "lib/program/edit.h"

const struct statement *stalls_find(const struct program *program, uint32_t line) {
    EACH_STATEMENT (statement, program)
        if (statement->op == OP_STALL && statement->line == line)
            return statement;
    return NULL;
}

static bool is_kept(const struct stall_variant *request, uint32_t line) {
    for (size_t i = 0; i < request->kept_count; i++)
        if (request->kept[i] == line)
            return true;
    return false;
}

/* Its first argument is a turn's already. */
static void take_out(const struct program *program, struct section *section, size_t index, enum stall_fate fate) {
    struct statement *statements = section->statements.items;
    struct statement turn = {OP_TURN, .result = NO_NAME, .arguments = {statements[index].arguments[0]}};
    bool is_own = schedule_read_stall(program, &statements[index]).whose == STALL_OF_PROGRAM;
    size_t call = index;
    edit_drop(&statements[index]);
    while (call < section->statements.count && (!statements[call].op || schedule_is_line(statements[call].op)))
        call++;
    if (is_own && call < section->statements.count && statements[call].op != OP_REPEAT)
        *ARRAY_INSERT(section->statements, call + (fate == STALL_WAITS_AFTER_CALL)) = turn;
}

static void move(struct program *program, struct statement *statement, const struct stall_variant *request) {
    struct stall_line line = schedule_read_stall(program, statement);
    line.place = *request->place;
    line.build = request->build;
    line.race = request->race;
    schedule_write_stall(program, statement, &line);
}

/* Printing keeps the order of the stalls. */
static uint32_t find_line(const struct text *text, size_t number) {
    struct program program;
    uint32_t line = 0;
    program_parse(&program, "", text_string(text), text->length, &(struct error){""});
    EACH_STATEMENT (statement, &program)
        if (statement->op == OP_STALL && !--number)
            line = statement->line;
    program_free(&program);
    return line;
}

uint32_t stalls_print_variant(const struct text *program, const struct stall_variant *request, struct text *variant) {
    struct program edited;
    size_t count = 0, last = 0;
    program_parse(&edited, "", text_string(program), program->length, &(struct error){""});
    ARRAY_EACH (section, edited.sections)
        for (size_t i = section->statements.count; i-- > 0;)
            if (section->statements.items[i].op == OP_STALL && !is_kept(request, section->statements.items[i].line))
                take_out(&edited, section, i, request->fate);
    edit_pair_loops(&edited);
    EACH_STATEMENT (statement, &edited) {
        count += statement->op == OP_STALL;
        if (statement->op != OP_STALL || statement->line != request->kept[request->kept_count - 1])
            continue;
        last = count;
        if (request->place)
            move(&edited, statement, request);
    }
    text_clear(variant);
    program_print(&edited, variant);
    program_free(&edited);
    return last ? find_line(variant, last) : 0;
}
