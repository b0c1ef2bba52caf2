#include "repro/search/dry_run.h"

#include "lib/base/units.h"
#include "lib/program/cursor.h"
#include "lib/program/model/shared_table.h"
#include "repro/search/edit.h"

/* A second round meets what the first left behind. Loops that meet other sections must stay in step with them. */
enum { PLAIN_ROUNDS = 2, MEETING_ROUNDS = 256, MOST_STEPS = 1000000, MOST_WAITS = MAX_DEVICES + 4 };

struct actor {
    struct cursor cursor;
    struct call call;
    uint32_t *arrivals; /* at each barrier */
    bool has_arrived, finished;
};

struct letter {
    unsigned from, to;
    struct fd_info fd_info;
};

struct play {
    const struct program *program;
    struct model *models[MAX_PROCESSES];
    struct bindings bindings;
    struct actor *actors; /* one for each section */
    struct call wait;
    ARRAY(struct letter) letters;
    uint64_t next_address, steps;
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

/* Only the results that later calls build on need be right. */
static void answer(struct play *play, const struct model *model, struct call *call) {
    const struct object *range = call_object(call, ARG_ADDR);
    call->status = call->ruling.outcome != MUST_SUCCEED && !rule_get(call->rule)->takes_effect;
    call->result = 0;
    if (call->op == OP_RETAIN && range) {
        const struct mapping *mapping = object_mapping_at(range, call_value(call, ARG_ADDR) - range->value);
        call->result = mapping ? mapping->handle->value : 0;
    } else if (call->op == OP_GRANULARITY) {
        call->result = model->target.granularity;
    } else if (call->op == OP_DEVICE_COUNT) {
        call->result = (uint64_t)model->target.devices;
    } else if (operation_get(call->op)->result >= TYPE_ADDRESS) {
        call->result = play->next_address += TIB;
    }
    if (call->op == OP_MALLOC_PITCH) {
        call->fields[0] = (call_value(call, ARG_WIDTH) + 255) / 256 * 256;
        call->fields[1] = call->fields[0] * call_value(call, ARG_HEIGHT);
    }
}

static void make_call(struct play *play, struct model *model, struct call *call) {
    model_begin(model, call);
    answer(play, model, call);
    model_finish(model, call);
}

static void judge(struct play *play, struct model *model, struct call *call) {
    for (int waits = 0; !call->skip; waits++) {
        model_judge(model, call);
        if (call->skip || call->wait_for_device == NO_DEVICE)
            return;
        call_reset(&play->wait, OP_DEVICE_SYNC);
        play->wait.device = call->wait_for_device;
        play->wait.thread = call->thread;
        model_judge(model, &play->wait);
        make_call(play, model, &play->wait);
        call->skip = waits == MOST_WAITS ? SKIP_OCCUPIED : SKIP_NONE;
    }
}

static void play_call(struct play *play, struct model *model, struct call *call) {
    judge(play, model, call);
    if (call->skip)
        return;
    enum call_class class = outcome_class(call->ruling.outcome);
    struct grade *grade = grade_for(play->grades, call->line);
    play->grades->rules[call->rule] = true;
    grade->class = class > grade->class ? class : grade->class;
    play->grades->worst = class > play->grades->worst ? class : play->grades->worst;
    if (play->before && class > grade_of(play->before, call->line).class)
        call->skip = SKIP_CLASS;
    else
        make_call(play, model, call);
}

static bool pass_barrier(struct play *play, struct actor *actor, uint32_t barrier) {
    actor->arrivals[barrier] += !actor->has_arrived;
    play->steps += !actor->has_arrived;
    actor->has_arrived = true;
    ARRAY_EACH (section, play->program->barriers.items[barrier].sections)
        if (!play->actors[*section].finished && play->actors[*section].arrivals[barrier] < actor->arrivals[barrier])
            return false;
    actor->has_arrived = false;
    return true;
}

/* False if it must wait. An empty parcel stands for a `send` that was skipped, or a sender that has ended. */
static bool take_fd_info(struct play *play, unsigned from, unsigned to, struct fd_info *fd_info) {
    *fd_info = (struct fd_info){0};
    ARRAY_EACH (letter, play->letters)
        if (letter->from == from && letter->to == to) {
            *fd_info = letter->fd_info;
            ARRAY_REMOVE(play->letters, (size_t)(letter - play->letters.items), 1);
            return true;
        }
    for (size_t i = 0; i < play->program->sections.count; i++)
        if (play->program->sections.items[i].process == from && !play->actors[i].finished)
            return false;
    return true;
}

static void enter_loop(struct actor *actor, const struct statement *repeat) {
    int64_t most = edit_loop_has_meeting(actor->cursor.section, repeat) ? MEETING_ROUNDS : PLAIN_ROUNDS;
    if ((int64_t)call_value(&actor->call, ARG_TIMES) > most)
        actor->call.arguments[ARG_TIMES].value = (uint64_t)most;
    cursor_enter_loop(&actor->cursor, &actor->call);
}

/* False if it must wait. */
static bool play_statement(struct play *play, struct actor *actor, const struct statement *statement) {
    unsigned process = actor->cursor.section->process;
    struct model *model = play->models[process];
    struct call *call = &actor->call;
    struct fd_info fd_info;
    if (statement->op == OP_BARRIER)
        return pass_barrier(play, actor, statement->partner);
    bindings_evaluate(&play->bindings, statement, call);
    if (statement->op == OP_RECEIVE) {
        if (!take_fd_info(play, program_peer(play->program, statement), process, &fd_info))
            return false;
        call->received = fd_info;
        call->skip = fd_info.size ? SKIP_NONE : SKIP_UNBOUND;
        grade_for(play->grades, call->line)->starved |= !fd_info.size;
    }
    if (statement->op == OP_REPEAT)
        enter_loop(actor, statement);
    else if (statement->op != OP_END)
        play_call(play, model, call);
    if (statement->op == OP_SEND) {
        fd_info = call->skip ? (struct fd_info){0} : shared_table_describe(model, call_object(call, ARG_FD));
        *ARRAY_PUSH(play->letters) = (struct letter){process, program_peer(play->program, statement), fd_info};
    }
    bindings_assign(&play->bindings, statement, call);
    return true;
}

static void finish_section(struct play *play, struct actor *actor) {
    struct model *model = play->models[actor->cursor.section->process];
    for (size_t left = model->captures.count; left && model_next_capture_end(model, &actor->call); left--)
        play_call(play, model, &actor->call);
    actor->finished = true;
}

static void take_turn(struct play *play, struct actor *actor) {
    while (!actor->finished && play->steps < MOST_STEPS) {
        const struct statement *statement = cursor_next(&actor->cursor);
        if (!statement) {
            finish_section(play, actor);
        } else if (!play_statement(play, actor, statement)) {
            actor->cursor.next--;
            return;
        }
        play->steps++;
    }
}

static void open_play(struct play *play, const struct target *target) {
    const struct program *program = play->program;
    bindings_init(&play->bindings, program, target->granularity);
    play->actors = memory_new(program->sections.count, sizeof *play->actors);
    for (size_t i = 0; i < program->sections.count; i++) {
        const struct section *section = &program->sections.items[i];
        play->actors[i].cursor.section = section;
        play->actors[i].call.thread = section->thread;
        play->actors[i].arrivals = memory_new(program->barriers.count, sizeof(uint32_t));
        if (play->models[section->process])
            continue;
        play->models[section->process] = memory_new(1, sizeof(struct model));
        model_init(play->models[section->process], target, program_thread_count(program, section->process));
    }
}

static void close_play(struct play *play) {
    for (size_t i = 0; i < play->program->sections.count; i++) {
        call_free(&play->actors[i].call);
        free(play->actors[i].arrivals);
    }
    call_free(&play->wait);
    bindings_free(&play->bindings);
    for (size_t process = 0; process < MAX_PROCESSES; process++) {
        if (play->models[process])
            model_free(play->models[process]);
        free(play->models[process]);
    }
    free(play->actors);
    ARRAY_FREE(play->letters);
}

static void grade(const struct program *program, const struct target *target, const struct grades *before,
                  struct grades *grades) {
    struct play play = {program, .grades = grades, .before = before};
    ARRAY_FREE(grades->lines);
    *grades = (struct grades){0};
    open_play(&play, target);
    for (uint64_t steps = UINT64_MAX; steps != play.steps;) {
        steps = play.steps;
        for (size_t i = 0; i < program->sections.count; i++)
            take_turn(&play, &play.actors[i]);
    }
    for (size_t i = 0; i < program->sections.count; i++)
        grades->stuck |= !play.actors[i].finished;
    close_play(&play);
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
