/* Runs the sections one at a time, under schedules in which each is once the first and once the last to run. So
 * whatever one thread gains only by chance from another's calls, it lacks in some rehearsal. */
#include "lib/program/model/shared_table.h"
#include "repro/emit/rehearsal.h"

#include <string.h>

/* The statements that all schedules together may take. Loops are shortened to fit. */
enum { BUDGET = 12000000 };

/* A section is never more than one round ahead of another, so two clocks are enough. */
struct meeting {
    uint64_t *arrivals; /* for each section */
    uint32_t *seen[2];
};

struct letter {
    bool has_descriptor;
    struct fd_info fd_info;
    uint32_t *seen;
};

struct mailbox {
    ARRAY(struct letter) letters;
    size_t read;
};

struct company {
    struct rehearsal rehearsal;
    const struct program *program;
    size_t count;
    struct actor *actors;
    struct troupe *troupes[MAX_PROCESSES];
    struct meeting *meetings;
    struct mailbox *mailboxes[MAX_PROCESSES]; /* for each sender, one for each receiver */
    struct shared_table *shared_table;
    uint64_t budget;
    struct error *error;
};

enum progress { WENT_ON, MET_OTHERS, IS_BLOCKED, WENT_WRONG };

static uint32_t *new_clock(const struct company *company) {
    return memory_new(company->count, sizeof(uint32_t));
}

static void join(const struct company *company, uint32_t *clock, const uint32_t *other) {
    for (size_t i = 0; i < company->count; i++)
        clock[i] = other[i] > clock[i] ? other[i] : clock[i];
}

static void announce(const struct company *company, struct actor *actor, uint32_t *clock) {
    join(company, clock, actor->seen);
    actor->seen[actor->section]++;
}

static enum progress meet(struct company *company, struct actor *actor, uint32_t index) {
    const struct barrier *barrier = &company->program->barriers.items[index];
    struct meeting *meeting = &company->meetings[index];
    if (!meeting->arrivals)
        *meeting =
            (struct meeting){memory_new(company->count, sizeof(uint64_t)), {new_clock(company), new_clock(company)}};
    if (!actor->is_at_barrier) {
        actor->is_at_barrier = true;
        announce(company, actor, meeting->seen[++meeting->arrivals[actor->section] % 2]);
        return MET_OTHERS;
    }
    uint64_t round = meeting->arrivals[actor->section];
    ARRAY_EACH (section, barrier->sections)
        if (meeting->arrivals[*section] < round && !company->actors[*section].has_ended)
            return IS_BLOCKED;
    join(company, actor->seen, meeting->seen[round % 2]);
    ARRAY_EACH (section, barrier->sections)
        if (meeting->arrivals[*section] < round)
            join(company, actor->seen, company->actors[*section].seen);
    actor->is_at_barrier = false;
    actor->cursor.next++;
    return WENT_ON;
}

static struct mailbox *mailbox_of(struct company *company, unsigned from, unsigned to) {
    if (!company->mailboxes[from])
        company->mailboxes[from] = memory_new(MAX_PROCESSES, sizeof(struct mailbox));
    return &company->mailboxes[from][to];
}

static void post(struct company *company, struct actor *actor, unsigned to) {
    struct mailbox *mailbox = mailbox_of(company, actor->troupe->process, to);
    struct letter letter = {!actor->call.skip, .seen = new_clock(company)};
    if (letter.has_descriptor)
        letter.fd_info = shared_table_describe(&actor->troupe->model, call_object(&actor->call, ARG_FD));
    races_note_channel(actor, &mailbox->letters);
    announce(company, actor, letter.seen);
    *ARRAY_PUSH(mailbox->letters) = letter;
}

/* Leaves a parcel of no size in the call if nothing comes. */
static bool collect(struct company *company, struct actor *actor, unsigned from) {
    struct mailbox *mailbox = mailbox_of(company, from, actor->troupe->process);
    actor->call.received = (struct fd_info){0};
    if (mailbox->read == mailbox->letters.count)
        return !company->troupes[from]->playing;
    struct letter *letter = &mailbox->letters.items[mailbox->read++];
    races_note_channel(actor, &mailbox->read);
    join(company, actor->seen, letter->seen);
    actor->call.received = letter->fd_info;
    return true;
}

static void end_section(struct company *company, struct actor *actor, bool by_kill) {
    struct troupe *troupe = actor->troupe;
    size_t end = actor->cursor.section->statements.count;
    troupe->is_killed |= by_kill;
    actor->counters = (struct counters){0};
    actor->place = plan_place(company->rehearsal.plan, actor->section, end);
    if (!by_kill)
        actor_end_captures(actor);
    if (actor != troupe->first)
        model_end_thread(&troupe->model, actor->call.thread);
    actor->has_ended = true;
    if (--troupe->playing)
        return;
    struct actor *first = troupe->first;
    first->place = plan_place(company->rehearsal.plan, first->section, first->cursor.section->statements.count + 1);
    if (!troupe->is_killed)
        actor_clean_up(first, true);
    for (size_t i = 0; i < troupe->model.threads; i++)
        verdicts_close(first + i);
}

static enum progress enter_loop(struct company *company, struct actor *actor) {
    struct plan *plan = company->rehearsal.plan;
    struct place *place = actor->place;
    uint64_t *times = &actor->call.arguments[ARG_TIMES].value;
    *times = actor->call.skip || (int64_t)*times < 0 ? 0 : *times;
    plan->shortened |= *times > plan->most_rounds;
    *times = *times > plan->most_rounds ? plan->most_rounds : *times;
    if (place->has_times && place->times != *times) {
        error_format(company->error, "%u: this loop's count changes as the program runs: give it a number",
                     place->statement->line);
        return WENT_WRONG;
    }
    place->times = *times;
    place->has_times = true;
    actor->counters.at[place->depth] = 0;
    cursor_enter_loop(&actor->cursor, &actor->call);
    return WENT_ON;
}

static enum progress take_statement(struct company *company, struct actor *actor, const struct statement *statement) {
    if (statement->op == OP_BARRIER)
        return meet(company, actor, statement->partner);
    if (statement->op == OP_RECEIVE && !collect(company, actor, program_peer(company->program, statement)))
        return IS_BLOCKED;
    cursor_next(&actor->cursor);
    if (statement->op == OP_END) {
        actor->counters.at[actor->place->depth]++;
        return WENT_ON;
    }
    bindings_evaluate(&actor->troupe->bindings, statement, &actor->call);
    if (statement->op == OP_REPEAT)
        return enter_loop(company, actor);
    actor_play(actor);
    if (statement->op == OP_SEND)
        post(company, actor, program_peer(company->program, statement));
    if (statement->op == OP_KILL && !actor->call.skip && !call_value(&actor->call, ARG_AFTER))
        end_section(company, actor, true);
    return statement->op == OP_SEND || actor->has_ended ? MET_OTHERS : WENT_ON;
}

/* Until it blocks, or does something that may let another go on. Leaving a barrier counts as that. */
static enum progress run_actor(struct company *company, struct actor *actor) {
    enum progress progress = actor->has_ended ? IS_BLOCKED : WENT_ON;
    for (bool has_moved = false; progress == WENT_ON; has_moved = true) {
        actor->place = plan_place(company->rehearsal.plan, actor->section, actor->cursor.next);
        if (!actor->place->statement) {
            end_section(company, actor, false);
            return MET_OTHERS;
        }
        progress = take_statement(company, actor, actor->place->statement);
        if (progress == IS_BLOCKED)
            return has_moved ? MET_OTHERS : IS_BLOCKED;
        if (!company->budget--) {
            error_format(company->error, "%u: the program is too long to follow: give its loops lower counts",
                         actor->place->statement ? actor->place->statement->line : 0);
            return WENT_WRONG;
        }
    }
    return progress;
}

static size_t *rank_actors(const struct company *company, unsigned rotation, bool backwards) {
    size_t *ranks = memory_new(company->count, sizeof *ranks);
    for (size_t i = 0; i < company->count; i++) {
        const struct troupe *troupe = company->actors[i].troupe;
        size_t first = troupe->first->section;
        ranks[backwards ? company->count - 1 - i : i] = first + (i - first + rotation) % troupe->model.threads;
    }
    return ranks;
}

static bool perform(struct company *company, unsigned rotation, bool backwards) {
    size_t *ranks = rank_actors(company, rotation, backwards);
    enum progress progress = WENT_ON;
    for (size_t rank = 0; rank < company->count && progress != WENT_WRONG;) {
        progress = run_actor(company, &company->actors[ranks[rank]]);
        rank = progress == IS_BLOCKED ? rank + 1 : 0;
    }
    free(ranks);
    for (size_t i = 0; i < company->count && progress != WENT_WRONG; i++)
        if (!company->actors[i].has_ended)
            return error_set(company->error, "%u: the sections all wait for each other, and this one waits here",
                             company->actors[i].cursor.section->statements.items[company->actors[i].cursor.next].line);
    return progress != WENT_WRONG;
}

static struct troupe *new_troupe(struct company *company, struct actor *first, unsigned process) {
    const struct world *world = &company->rehearsal.plan->world;
    int devices = world->devices + (world->numbers == NUMBERS_LARGE);
    struct target target = {world->vendor,
                            world->version,
                            devices,
                            FEATURE_ALL,
                            world->granularity,
                            4096,
                            .device_memory = UINT64_MAX,
                            .memory_budget = UINT64_MAX};
    for (int device = 0; device < devices && world->peers; device++)
        target.peers[device] = ((UINT64_C(1) << devices) - 1) & ~(UINT64_C(1) << device);
    struct troupe *troupe = memory_new(1, sizeof *troupe);
    troupe->process = process;
    troupe->playing = program_thread_count(company->program, process);
    troupe->first = first;
    model_init(&troupe->model, &target, troupe->playing);
    troupe->model.shared_table = company->shared_table;
    bindings_init(&troupe->bindings, company->program, world->granularity);
    return troupe;
}

static void cast(struct company *company) {
    company->actors = memory_new(company->count, sizeof *company->actors);
    company->meetings = memory_new(company->program->barriers.count, sizeof *company->meetings);
    company->shared_table =
        company->rehearsal.plan->sections_interact ? memory_new(1, sizeof *company->shared_table) : NULL;
    company->rehearsal.open_counts = memory_new(company->rehearsal.plan->places.count, sizeof(uint32_t));
    for (uint32_t i = 0; i < company->count; i++) {
        const struct section *section = &company->program->sections.items[i];
        struct actor *actor = &company->actors[i];
        if (!company->troupes[section->process])
            company->troupes[section->process] = new_troupe(company, actor, section->process);
        *actor = (struct actor){&company->rehearsal, company->troupes[section->process], i, {section}};
        actor->call.thread = actor->wait.thread = section->thread;
        actor->seen = new_clock(company);
        actor->seen[i] = 1;
    }
}

static void dismiss_process(struct company *company, unsigned process) {
    for (size_t to = 0; company->mailboxes[process] && to < MAX_PROCESSES; to++) {
        ARRAY_EACH (letter, company->mailboxes[process][to].letters)
            free(letter->seen);
        ARRAY_FREE(company->mailboxes[process][to].letters);
    }
    free(company->mailboxes[process]);
    if (!company->troupes[process])
        return;
    bindings_free(&company->troupes[process]->bindings);
    model_free(&company->troupes[process]->model);
    free(company->troupes[process]);
}

static void dismiss(struct company *company) {
    for (struct actor *actor = company->actors; actor < company->actors + company->count; actor++) {
        verdicts_close(actor);
        call_free(&actor->call);
        call_free(&actor->wait);
        free(actor->seen);
    }
    for (unsigned process = 0; process < MAX_PROCESSES; process++)
        dismiss_process(company, process);
    for (size_t i = 0; i < company->program->barriers.count; i++) {
        free(company->meetings[i].arrivals);
        free(company->meetings[i].seen[0]);
        free(company->meetings[i].seen[1]);
    }
    races_free(&company->rehearsal);
    free(company->rehearsal.open_counts);
    free(company->shared_table);
    free(company->meetings);
    free(company->actors);
}

static double statements_with(const struct plan *plan, uint64_t most_rounds) {
    double total = 0;
    double rounds[MAX_LOOP_DEPTH + 1] = {1};
    ARRAY_EACH (place, plan->places) {
        enum operation_id op = place->statement ? place->statement->op : OP_NONE;
        total += rounds[place->depth + (op == OP_END)];
        if (op != OP_REPEAT)
            continue;
        const struct value *value = &plan->program->values.items[place->statement->arguments[0].first];
        uint64_t times = value->term_count || value->grans ? UINT64_MAX : (uint64_t)value->number;
        rounds[place->depth + 1] = rounds[place->depth] * (double)(times < most_rounds ? times : most_rounds);
    }
    return total;
}

/* A call that is made in no simple set of rounds, or judged differently from one schedule to another, depends on a
 * race or on more than the file can say. Bytes that are in doubt in one process are so in all that share. */
static void settle_doubts(struct plan *plan) {
    bool shared_doubt = false;
    ARRAY_EACH (place, plan->places) {
        struct process_plan *process = plan_process_of(plan, place);
        ARRAY_EACH (step, place->steps) {
            bool is_irregular = plan_regularity(plan, place, step) == IRREGULAR;
            place->has_kept_objects |= step->key.is_kept;
            place->is_cleanup_irregular |= is_irregular && step->key.kind == STEP_DERIVED;
            process->calls_race |= is_irregular && step->key.kind == STEP_CALL;
        }
        process->calls_race |= place->is_cleanup_irregular && place->statement;
        process->data_races |= process->calls_race;
        shared_doubt |= process->shares && process->data_races;
    }
    for (size_t i = 0; i < MAX_PROCESSES; i++)
        plan->processes[i].data_races |= plan->processes[i].shares && shared_doubt;
}

bool plan_make(struct plan *plan, const struct program *program, const struct world *world, struct error *error) {
    unsigned rotations = 1;
    unsigned directions = 1;
    plan_init(plan, program, world);
    ARRAY_EACH (section, program->sections) {
        unsigned threads = program_thread_count(program, section->process);
        rotations = threads > rotations ? threads : rotations;
        directions = plan->processes[section->process].shares ? 2 : directions;
    }
    plan->schedules = rotations * directions;
    for (plan->most_rounds = BUDGET; plan->most_rounds > 1; plan->most_rounds -= (plan->most_rounds + 7) / 8)
        if (statements_with(plan, plan->most_rounds) * plan->schedules <= BUDGET)
            break;
    bool good = true;
    for (unsigned i = 0; good && i < plan->schedules; i++) {
        struct company company = {{plan}, program, program->sections.count, .budget = 2 * (uint64_t)BUDGET, error};
        cast(&company);
        good = perform(&company, i % rotations, i >= rotations);
        dismiss(&company);
    }
    settle_doubts(plan);
    return good;
}
