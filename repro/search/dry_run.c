#include "repro/search/dry_run.h"

#include "lib/program/edit.h"
#include "lib/program/simulation.h"

/* A second round meets what the first left behind. Loops that meet other sections must stay in step with them. */
enum { PLAIN_ROUNDS = 2, MEETING_ROUNDS = 256, MOST_STEPS = 1000000 };

struct grading {
    struct grades *grades;
    const struct grades *before; /* or null. A call that does worse than this is graded, and not made. */
};

static struct grade grade_of(const struct grades *grades, unsigned line) {
    return line < grades->lines.count ? grades->lines.items[line] : (struct grade){0};
}

static struct grade *grade_for(struct grades *grades, unsigned line) {
    while (grades->lines.count <= line)
        ARRAY_OPEN(grades->lines, grades->lines.count);
    return &grades->lines.items[line];
}

static const struct grading *grading_of(struct interpreter_thread *thread) {
    return sim_thread_of(thread)->simulation->context;
}

static void grade_call(struct interpreter_thread *thread, struct call *call) {
    const struct grading *grading = grading_of(thread);
    struct grades *grades = grading->grades;
    enum call_class class = outcome_class(call->ruling.outcome);
    struct grade *grade = grade_for(grades, call->line);
    grades->rules[call->rule] = true;
    grade->class = class > grade->class ? class : grade->class;
    grades->worst = class > grades->worst ? class : grades->worst;
    if (grading->before && call->line && class > grade_of(grading->before, call->line).class)
        call->skip = SKIP_CLASS;
}

static void note_starving(struct interpreter_thread *thread, struct call *call) {
    if (call->op == OP_RECEIVE && call->status)
        grade_for(grading_of(thread)->grades, call->line)->starved = true;
}

static void shorten_loop(struct interpreter_thread *thread, struct call *repeat) {
    int64_t most = edit_loop_has_meeting(thread->cursor.section, thread->statement) ? MEETING_ROUNDS : PLAIN_ROUNDS;
    if ((int64_t)call_value(repeat, ARG_TIMES) > most)
        repeat->arguments[ARG_TIMES].value = (uint64_t)most;
}

static void grade(const struct program *program, const struct target *target, const struct grades *before,
                  struct grades *grades) {
    struct simulation simulation = {program,
                                    *target,
                                    {{.admit = grade_call, .review = note_starving, .enter_loop = shorten_loop}},
                                    &(struct grading){grades, before},
                                    MOST_STEPS};
    ARRAY_FREE(grades->lines);
    *grades = (struct grades){0};
    grades->stuck = simulation_run(&simulation).how != SIMULATION_FINISHED;
}

void dry_run_grade(const struct program *program, const struct target *target, struct grades *grades) {
    grade(program, target, NULL, grades);
}

static int drop_worse(struct program *program, const struct grades *before, const struct grades *after) {
    int dropped = 0;
    EACH_STATEMENT (statement, program) {
        struct grade was = grade_of(before, statement->line);
        struct grade is = grade_of(after, statement->line);
        if (!statement->line || (is.class <= was.class && is.starved <= was.starved))
            continue;
        edit_drop(statement);
        dropped++;
    }
    edit_settle(program);
    return dropped;
}

int dry_run_repair(struct program *program, const struct target *target, const struct grades *before) {
    struct grades after = {0};
    int total = 0;
    for (int dropped = 1; dropped; total += dropped) {
        grade(program, target, before, &after);
        dropped = drop_worse(program, before, &after);
    }
    ARRAY_FREE(after.lines);
    return after.stuck && !before->stuck ? -1 : total;
}
