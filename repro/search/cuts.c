#include "repro/search/cuts.h"

#include "lib/program/schedule.h"

static void drop_section(struct section *section) {
    ARRAY_EACH (statement, section->statements)
        edit_drop(statement);
}

static void drop_processes(struct program *program, struct picker *picker) {
    bool taken = false;
    ARRAY_EACH (section, program->sections) {
        if (section == program->sections.items || section[-1].process != section->process)
            taken = picker_takes_next(picker);
        if (taken)
            drop_section(section);
    }
}

static void drop_threads(struct program *program, struct picker *picker) {
    ARRAY_EACH (section, program->sections)
        if (program_thread_count(program, section->process) > 1 && picker_takes_next(picker))
            drop_section(section);
}

static void unwrap_loops(struct program *program, struct picker *picker) {
    EACH_STATEMENT (statement, program)
        if (statement->op == OP_REPEAT && picker_takes_next(picker)) {
            edit_drop(&statement_section->statements.items[statement->partner]);
            edit_drop(statement);
        }
}

/* Loops and barriers have several lines, which go together. A schedule keeps the order of the calls that are left. */
static bool stands_alone(const struct statement *statement) {
    return statement->op != OP_REPEAT && statement->op != OP_END && statement->op != OP_BARRIER &&
           !schedule_is_line(statement->op);
}

static void drop_operations(struct program *program, struct picker *picker) {
    bool present[OP_COUNT] = {false};
    bool taken[OP_COUNT];
    EACH_STATEMENT (statement, program)
        present[statement->op] = stands_alone(statement);
    for (enum operation_id op = 0; op < OP_COUNT; op++)
        taken[op] = present[op] && picker_takes_next(picker);
    EACH_STATEMENT (statement, program)
        if (taken[statement->op])
            edit_drop(statement);
}

static void drop_calls(struct program *program, struct picker *picker) {
    EACH_STATEMENT (statement, program)
        if (stands_alone(statement) && picker_takes_next(picker))
            edit_drop(statement);
}

/* Threads that have an object, a capture or peer access in common could race, which a dry run can't see. */
static bool needs_order(const struct program *program, unsigned process) {
    EACH_STATEMENT (statement, program)
        if (statement_section->process == process &&
            (operation_get(statement->op)->begins_capture || operation_get(statement->op)->sets_peer_access))
            return program_thread_count(program, process) > 1;
    return tidy_shares_names(program, process);
}

static bool may_go(const struct program *program, const struct barrier *barrier) {
    ARRAY_EACH (section, barrier->sections)
        if (needs_order(program, program->sections.items[*section].process))
            return false;
    return true;
}

static void drop_barriers(struct program *program, struct picker *picker) {
    bool *taken = memory_new(program->barriers.count, sizeof *taken);
    for (size_t i = 0; i < program->barriers.count; i++)
        taken[i] = may_go(program, &program->barriers.items[i]) && picker_takes_next(picker);
    EACH_STATEMENT (statement, program)
        if (statement->op == OP_BARRIER && taken[statement->partner])
            edit_drop(statement);
    free(taken);
}

static void drop_arguments(struct program *program, struct picker *picker) {
    EACH_STATEMENT (statement, program) {
        const enum parameter_id *parameters = operation_get(statement->op)->parameters;
        for (size_t i = 0; edit_is_call(statement) && parameters[i]; i++)
            if (statement->arguments[i].count && parameter_get(parameters[i])->optional && picker_takes_next(picker))
                statement->arguments[i].count = 0;
    }
}

/* A soak's workers began one by one. Begun together, they overlap more. */
static void drop_first_delays(struct program *program, struct picker *picker) {
    ARRAY_EACH (section, program->sections)
        for (size_t i = 0; i < section->statements.count && !edit_is_call(&section->statements.items[i]); i++)
            if (section->statements.items[i].op == OP_DELAY && picker_takes_next(picker))
                edit_drop(&section->statements.items[i]);
}

/* A thread keeps its first turn. Threads that had none would run side by side, and so fail only by chance. */
static void drop_schedule_lines(struct program *program, struct picker *picker) {
    ARRAY_EACH (section, program->sections) {
        bool has_turn = false;
        ARRAY_EACH (statement, section->statements) {
            bool is_first_turn = statement->op == OP_TURN && !has_turn;
            has_turn |= is_first_turn;
            if (schedule_is_line(statement->op) && !is_first_turn && picker_takes_next(picker))
                edit_drop(statement);
        }
    }
}

static void drop_whole_schedule(struct program *program, struct picker *picker) {
    bool has_lines = false;
    EACH_STATEMENT (statement, program)
        has_lines |= schedule_is_line(statement->op);
    if (has_lines && picker_takes_next(picker))
        schedule_remove_lines(program);
}

/* With fewer objects, a loop in the runtime has fewer rounds. */
static void stall_at_first_visit(struct program *program, struct picker *picker) {
    EACH_STATEMENT (statement, program) {
        struct stall_line line =
            statement->op == OP_STALL ? schedule_read_stall(program, statement) : (struct stall_line){0};
        if (line.place.visit <= 1 || !stall_has_place(&line.place) || !picker_takes_next(picker))
            continue;
        line.place.visit = 1;
        schedule_write_stall(program, statement, &line);
    }
}

const struct cut cut_processes = {"processes", drop_processes};
const struct cut cut_threads = {"threads", drop_threads};
const struct cut cut_loops = {"loops", unwrap_loops, .cosmetic = true};
const struct cut cut_operations = {"operations", drop_operations, .thins = true};
const struct cut cut_calls = {"calls", drop_calls, .thins = true};
const struct cut cut_barriers = {"barriers", drop_barriers, .exact = true, .cosmetic = true};
const struct cut cut_arguments = {"arguments", drop_arguments, .exact = true, .cosmetic = true};
const struct cut cut_stagger = {"start times", drop_first_delays};
const struct cut cut_schedule = {"the schedule", drop_whole_schedule};
const struct cut cut_schedule_lines = {"turns", drop_schedule_lines, .cosmetic = true};
const struct cut cut_visits = {"visits", stall_at_first_visit};
