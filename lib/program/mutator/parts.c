#include "lib/program/mutator/parts.h"

unsigned parts_count(const struct program *parts) {
    size_t count = 0;
    ARRAY_EACH (section, parts->sections)
        count += section->statements.count;
    return (unsigned)count;
}

struct statement *parts_call(const struct program *parts, struct position position) {
    return &parts->sections.items[position.part].statements.items[position.index];
}

bool parts_step_back(const struct program *parts, struct position *position) {
    if (!position->index && position->part != PRELUDE)
        *position = (struct position){PRELUDE, parts->sections.items[PRELUDE].statements.count};
    if (!position->index)
        return false;
    position->index--;
    return true;
}

const struct statement *parts_maker(const struct program *parts, struct position position, int name) {
    while (name != NO_NAME && parts_step_back(parts, &position))
        if (parts_call(parts, position)->result == name)
            return parts_call(parts, position);
    return NULL;
}

/* Such as p07. A name's text counts only once the parts are joined. */
static int add_name(struct program *program, enum operation_id op) {
    size_t number = program->names.count;
    char text[] = {type_get(operation_get(op)->result)->letter, (char)('0' + number / 10 % 10),
                   (char)('0' + number % 10), '\0'};
    return operation_get(op)->result ? edit_add_name(program, text, op) : NO_NAME;
}

int parts_insert(struct program *parts, struct position *position, struct statement call) {
    if (parts_count(parts) >= MUTANT_CALLS)
        return NO_NAME;
    call.result = add_name(parts, call.op);
    *ARRAY_INSERT(parts->sections.items[position->part].statements, position->index) = call;
    position->index++;
    return call.result;
}

int *parts_new_names(const struct program *from) {
    int *names = memory_new(from->names.count, sizeof *names);
    for (size_t i = 0; i < from->names.count; i++)
        names[i] = NO_NAME;
    return names;
}

void parts_copy(struct program *parts, struct position *position, const struct program *from,
                const struct statement *call, int *names) {
    int result = parts_insert(parts, position, edit_copy_call(parts, from, call, names));
    if (call->result != NO_NAME)
        names[call->result] = result;
}

void parts_read(struct program *parts, const struct program *from) {
    program_free(parts);
    for (unsigned part = 0; part < PARTS; part++)
        edit_add_section(parts, 0, part);
    if (!from)
        return;
    int *names = parts_new_names(from);
    unsigned threads = program_thread_count(from, from->sections.items[0].process);
    for (unsigned i = 0; i < threads && i < MUTANT_THREADS; i++) {
        struct position end = {!i && threads > 1 ? PRELUDE : 1 + i};
        ARRAY_EACH (statement, from->sections.items[i].statements)
            if (end.part == PRELUDE && statement->op == OP_BARRIER)
                end = (struct position){1};
            else if ((edit_is_call(statement) || schedule_is_line(statement->op)) && parts_count(parts) < MUTANT_CALLS)
                parts_copy(parts, &end, from, statement, names);
    }
    free(names);
}

void parts_join(struct program *program, const struct program *parts, unsigned most) {
    unsigned last = PARTS - 1;
    while (last > 1 && !parts->sections.items[last].statements.count)
        last--;
    program_free(program);
    int *names = parts_new_names(parts);
    struct section *section = edit_add_section(program, 0, 0);
    for (unsigned part = PRELUDE; part <= last; part++) {
        if (part > 1)
            section = edit_add_section(program, 0, part - 1);
        if (part != PRELUDE && last > 1)
            *ARRAY_PUSH(section->statements) =
                (struct statement){OP_BARRIER, .result = NO_NAME, .partner = edit_join_barrier(program, "start")};
        for (size_t i = 0; i < parts->sections.items[part].statements.count && most; i++, most--) {
            const struct statement *call = parts_call(parts, (struct position){part, i});
            struct statement copy = edit_copy_call(program, parts, call, names);
            if (call->result != NO_NAME)
                copy.result = names[call->result] = add_name(program, call->op);
            *ARRAY_PUSH(section->statements) = copy;
        }
    }
    free(names);
}
