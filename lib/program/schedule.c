#include "lib/program/schedule.h"

#include "lib/program/edit.h"

#include <string.h>
#include <sys/param.h>

bool schedule_is_given(const struct program *program, unsigned process) {
    EACH_STATEMENT (statement, program)
        if (statement_section->process == process && schedule_is_line(statement->op))
            return true;
    return false;
}

static size_t index_of(enum parameter_id id) {
    size_t index = 0;
    while (operation_get(OP_STALL)->parameters[index] != id)
        index++;
    return index;
}

static void read_numbers(const struct program *program, const struct statement *statement, enum parameter_id id,
                         uint32_t *numbers, uint32_t most) {
    for (uint32_t i = 0; i < MIN(statement->arguments[index_of(id)].count, most); i++)
        numbers[i] = (uint32_t)edit_value(program, statement, index_of(id))[i].number;
}

static uint32_t read_number(const struct program *program, const struct statement *statement, enum parameter_id id) {
    uint32_t number = (uint32_t)parameter_get(id)->fallback;
    read_numbers(program, statement, id, &number, 1);
    return number;
}

struct stall_line schedule_read_stall(const struct program *program, const struct statement *statement) {
    struct stall_line line = {.place = {.visit = read_number(program, statement, ARG_VISIT),
                                        .by = read_number(program, statement, ARG_HELD_BY) != STALL_AT_CALL},
                              .until = read_number(program, statement, ARG_UNTIL),
                              .build = read_number(program, statement, ARG_BUILD),
                              .race = read_number(program, statement, ARG_RACE),
                              .whose = read_number(program, statement, ARG_WHOSE) != STALL_OF_PROGRAM};
    read_numbers(program, statement, ARG_IN_ROCR, line.place.rocr, STALL_ROCR_FRAMES);
    read_numbers(program, statement, ARG_IN_HIP, line.place.hip, STALL_HIP_FRAMES);
    return line;
}

bool schedule_names_race(const struct program *program, unsigned process) {
    EACH_STATEMENT (statement, program)
        if (statement_section->process == process && statement->op == OP_STALL &&
            read_number(program, statement, ARG_RACE))
            return true;
    return false;
}

static void write_numbers(struct program *program, struct statement *statement, enum parameter_id id,
                          const uint32_t *numbers, uint32_t most) {
    struct value values[MAX_LIST];
    uint32_t count = 0;
    for (; count < MIN(most, MAX_LIST) && (id == ARG_UNTIL || numbers[count] != parameter_get(id)->fallback); count++)
        values[count] = (struct value){numbers[count]};
    edit_set_argument(program, statement, index_of(id), values, count);
}

void schedule_write_stall(struct program *program, struct statement *statement, const struct stall_line *line) {
    write_numbers(program, statement, ARG_UNTIL, &line->until, 1);
    write_numbers(program, statement, ARG_WHOSE, &(uint32_t){line->whose}, 1);
    write_numbers(program, statement, ARG_IN_ROCR, line->place.rocr, STALL_ROCR_FRAMES);
    write_numbers(program, statement, ARG_IN_HIP, line->place.hip, STALL_HIP_FRAMES);
    write_numbers(program, statement, ARG_VISIT, &line->place.visit, 1);
    write_numbers(program, statement, ARG_HELD_BY, &(uint32_t){line->place.by}, 1);
    write_numbers(program, statement, ARG_RACE, &line->race, 1);
    write_numbers(program, statement, ARG_BUILD, &line->build, 1);
}

static bool is_at(struct schedule_position one, struct schedule_position other) {
    return one.thread == other.thread && one.statement == other.statement;
}

static void add_steps(struct program *program, struct section *to, const struct schedule_log *log,
                      struct schedule_position at, enum operation_id op) {
    for (const struct schedule_step *step = log->steps; step < log->steps + MIN(log->step_count, SCHEDULE_STEPS);
         step++) {
        if (!is_at(step->before, at) || (step->turn ? OP_TURN : OP_RUN_DEVICE) != op)
            continue;
        struct statement line = {op, .result = NO_NAME};
        edit_set_argument(program, &line, 0, &(struct value){step->turn}, op == OP_TURN);
        *ARRAY_PUSH(to->statements) = line;
    }
}

static void add_stalls(struct program *program, struct section *to, const struct schedule_log *log,
                       struct schedule_position at) {
    for (const struct schedule_stall *stall = log->stalls; stall < log->stalls + MIN(log->stall_count, SCHEDULE_STALLS);
         stall++) {
        if (!is_at(stall->before, at))
            continue;
        struct statement line = {OP_STALL, .result = NO_NAME};
        schedule_write_stall(program, &line,
                             &(struct stall_line){stall->place, stall->until, log->build, .whose = stall->whose});
        *ARRAY_PUSH(to->statements) = line;
    }
}

void schedule_add_lines(struct program *program, unsigned process, const struct schedule_log *log) {
    ARRAY_EACH (section, program->sections) {
        if (section->process != process)
            continue;
        struct section plain = *section;
        *section = (struct section){plain.process, plain.thread};
        for (struct schedule_position at = {plain.thread}; at.statement <= plain.statements.count; at.statement++) {
            add_steps(program, section, log, at, OP_TURN);
            add_stalls(program, section, log, at);
            add_steps(program, section, log, at, OP_RUN_DEVICE);
            if (at.statement < plain.statements.count)
                *ARRAY_PUSH(section->statements) = plain.statements.items[at.statement];
        }
        ARRAY_FREE(plain.statements);
    }
    edit_pair_loops(program);
}

void schedule_remove_lines(struct program *program) {
    EACH_STATEMENT (statement, program)
        if (schedule_is_line(statement->op))
            edit_drop(statement);
    edit_settle(program);
}

/* A number that a `turn` or a `stall` gives. */
struct ticket {
    struct value *number;
    struct statement *statement;
    const struct section *section;
};

static int compare_tickets(const void *left, const void *right) {
    const struct ticket *a = left, *b = right;
    if (a->section->process != b->section->process)
        return (int)a->section->process - (int)b->section->process;
    return a->number->number != b->number->number ? (a->number->number > b->number->number ? 1 : -1)
                                                  : (a->number > b->number) - (a->number < b->number);
}

/* Whether the section's previous ticket is that one, so that nobody goes on in between. */
static bool continues(const struct ticket *ticket, const struct ticket *earlier) {
    if (ticket->statement->op != OP_TURN || ticket->section != earlier->section ||
        ticket->statement < earlier->statement)
        return false;
    for (const struct statement *between = earlier->statement; between < ticket->statement; between++)
        if (between->op == OP_REPEAT || between->op == OP_END ||
            (between > earlier->statement && (between->op == OP_TURN || between->op == OP_STALL)))
            return false;
    return earlier->statement->op == OP_TURN || !earlier->statement->arguments[index_of(ARG_WHOSE)].count;
}

static bool has_ticket(const struct statement *statement) {
    return statement->op == OP_TURN || statement->op == OP_STALL;
}

/* Turns with one number run side by side, and keep doing so. */
static bool renumber(struct program *program) {
    ARRAY(struct ticket) tickets = {0};
    EACH_STATEMENT (statement, program)
        if (has_ticket(statement))
            *ARRAY_PUSH(tickets) = (struct ticket){edit_value(program, statement, 0), statement, statement_section};
    if (tickets.count)
        qsort(tickets.items, tickets.count, sizeof *tickets.items, compare_tickets);
    bool has_dropped = false;
    int64_t former = 0, number = 0;
    ARRAY_EACH (ticket, tickets) {
        bool is_first = ticket == tickets.items || ticket[-1].section->process != ticket->section->process;
        bool is_shared =
            ticket + 1 < tickets.items + tickets.count && ticket[1].number->number == ticket->number->number;
        if (is_first)
            former = number = 0;
        number += ticket->number->number != former;
        former = ticket->number->number;
        ticket->number->number = number;
        if (!is_first && !is_shared && has_ticket(ticket[-1].statement) && continues(ticket, ticket - 1)) {
            edit_drop(ticket->statement);
            has_dropped = true;
        }
    }
    ARRAY_FREE(tickets);
    return has_dropped;
}

static bool is_overtaken(const struct statement *statement, const struct section *section) {
    const struct statement *next = statement + 1;
    return next < section->statements.items + section->statements.count && next->op == statement->op &&
           (statement->op == OP_TURN || statement->op == OP_RUN_DEVICE);
}

void schedule_tidy(struct program *program) {
    do {
        EACH_STATEMENT (statement, program)
            if (is_overtaken(statement, statement_section))
                edit_drop(statement);
        edit_settle(program);
    } while (renumber(program));
}

/* Adds one round of the loop to the section, with names of its own. */
static void add_round(struct program *program, struct section *to, const struct statement *repeat, size_t length,
                      int64_t round) {
    int *names = memory_new(program->names.count, sizeof *names);
    for (size_t i = 0; i < program->names.count; i++)
        names[i] = (int)i;
    for (const struct statement *statement = repeat + 1; statement < repeat + length; statement++) {
        struct statement copy = edit_copy_call(program, program, statement, names);
        copy.partner = statement->partner;
        if (statement->result != NO_NAME) {
            char text[64];
            TEXT_SET(text, "%.50s__%d", program->names.items[statement->result].text, (int)round + 1);
            copy.result = names[statement->result] = edit_add_name(program, text, statement->op);
        }
        *ARRAY_PUSH(to->statements) = copy;
    }
    free(names);
}

/* A loop in which threads meet stays whole, since another thread may use its names. */
static bool peel_section(struct program *program, struct section *section) {
    enum { PEELED_LINES = 200 };
    struct section whole = *section;
    bool has_peeled = false;
    *section = (struct section){whole.process, whole.thread};
    for (uint32_t at = 0, next; at < whole.statements.count; at = next) {
        const struct statement *first = &whole.statements.items[at];
        bool is_loop = first->op == OP_REPEAT;
        next = 1 + (is_loop ? first->partner : at);
        struct value times = is_loop ? *edit_value(program, first, 0) : (struct value){0};
        int64_t rounds = 0;
        if (is_loop && !times.term_count && !times.grans && !edit_loop_has_meeting(&whole, first))
            for (; rounds < times.number && section->statements.count < PEELED_LINES && next > at + 2; rounds++)
                add_round(program, section, first, first->partner - at, rounds);
        has_peeled |= rounds > 0;
        if (rounds)
            edit_value(program, first, 0)->number -= rounds;
        for (uint32_t i = at; i < next && (!rounds || rounds < times.number); i++)
            *ARRAY_PUSH(section->statements) = whole.statements.items[i];
    }
    ARRAY_FREE(whole.statements);
    return has_peeled;
}

bool schedule_peel_loops(struct program *program) {
    bool has_peeled = false;
    ARRAY_EACH (section, program->sections)
        if (!schedule_is_given(program, section->process))
            has_peeled |= peel_section(program, section);
    edit_pair_loops(program);
    return has_peeled;
}
