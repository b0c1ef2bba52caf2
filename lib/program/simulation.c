#include "lib/program/simulation.h"

#include "lib/base/units.h"
#include "lib/program/model/shared_table.h"

#define ADDRESS_SPACE (128 * TIB)

struct sim_process {
    struct interpreter interpreter;
    struct sim_thread *first;
    unsigned running; /* its threads that haven't ended */
    bool is_killed;
};

/* A section is never more than one round ahead of another, so two clocks are enough. */
struct sim_barrier {
    uint64_t *arrivals; /* for each section */
    uint32_t *seen[2];
};

struct message {
    struct fd_info fd_info; /* of no size if the `send` was skipped */
    uint32_t *seen;
};

struct sim_channel {
    ARRAY(struct message) messages;
    size_t read;
};

struct scheduler {
    struct simulation *simulation;
    const struct program *program;
    struct interpreter_hooks hooks;
    size_t count;
    struct sim_thread *threads;
    struct sim_process *processes[MAX_PROCESSES];
    struct sim_barrier *barriers;
    struct sim_channel *channels[MAX_PROCESSES]; /* for each sender, one for each receiver */
    struct shared_table *shared_table;
    uint64_t next_address, steps;
    struct simulation_end end;
};

enum progress { WENT_ON, MET_OTHERS, IS_BLOCKED };

/* Nothing is ever given twice, and there is a gap between any two. Other objects get such a number too. */
static void give_object(struct scheduler *scheduler, struct call *call) {
    uint64_t size = call_made_size(call);
    uint64_t align = call_value(call, ARG_ALIGN) > GIB ? call_value(call, ARG_ALIGN) : GIB;
    if (size > ADDRESS_SPACE || align > ADDRESS_SPACE) {
        call->status = 1;
        return;
    }
    call->result = (scheduler->next_address + 64 * GIB + align - 1) / align * align;
    scheduler->next_address = call->result + size;
}

/* Of an unspecified call, it supposes the outcome after which there is more to call. */
static void answer(struct interpreter_thread *base, struct call *call) {
    struct sim_thread *thread = sim_thread_of(base);
    const struct simulation *simulation = thread->simulation;
    call->status = call->ruling.outcome != MUST_SUCCEED &&
                   (!rule_get(call->rule)->takes_effect || call->rule == RULE_FREE_STILL_MAPPED);
    if (call->op == OP_RECEIVE) {
        call->received = thread->received;
        call->status |= !call->received.size;
    }
    if (!call->status) {
        model_expect(&base->process->model, call);
        call_suppose_results(call, simulation->supposition);
    }
    if (!call->status && operation_get(call->op)->makes)
        give_object(thread->scheduler, call);
    if (simulation->hooks.adjust)
        simulation->hooks.adjust(thread, call);
}

/* The interpreter leaves the rest of that process's waits and clean-up out. */
static void go_on(struct interpreter_thread *thread, const struct call *call) {
    (void)thread, (void)call;
}

static uint32_t *new_clock(const struct scheduler *scheduler) {
    return memory_new(scheduler->count, sizeof(uint32_t));
}

static void join(const struct scheduler *scheduler, uint32_t *clock, const uint32_t *other) {
    for (size_t i = 0; i < scheduler->count; i++)
        clock[i] = other[i] > clock[i] ? other[i] : clock[i];
}

static void announce(struct sim_thread *thread, uint32_t *clock) {
    join(thread->scheduler, clock, thread->seen);
    thread->seen[thread->section]++;
}

static enum progress meet(struct sim_thread *thread, uint32_t index) {
    struct scheduler *scheduler = thread->scheduler;
    const struct barrier *members = &scheduler->program->barriers.items[index];
    struct sim_barrier *barrier = &scheduler->barriers[index];
    if (!barrier->arrivals)
        *barrier = (struct sim_barrier){memory_new(scheduler->count, sizeof(uint64_t)),
                                        {new_clock(scheduler), new_clock(scheduler)}};
    if (!thread->is_at_barrier) {
        thread->is_at_barrier = true;
        announce(thread, barrier->seen[++barrier->arrivals[thread->section] % 2]);
        return MET_OTHERS;
    }
    uint64_t round = barrier->arrivals[thread->section];
    ARRAY_EACH (section, members->sections)
        if (barrier->arrivals[*section] < round && !scheduler->threads[*section].has_ended)
            return IS_BLOCKED;
    join(scheduler, thread->seen, barrier->seen[round % 2]);
    ARRAY_EACH (section, members->sections)
        if (barrier->arrivals[*section] < round)
            join(scheduler, thread->seen, scheduler->threads[*section].seen);
    thread->is_at_barrier = false;
    return WENT_ON;
}

static struct sim_channel *channel_of(struct scheduler *scheduler, unsigned from, unsigned to) {
    if (!scheduler->channels[from])
        scheduler->channels[from] = memory_new(MAX_PROCESSES, sizeof(struct sim_channel));
    return &scheduler->channels[from][to];
}

static void use_channel(struct sim_thread *thread, const void *end) {
    if (thread->simulation->hooks.use_channel)
        thread->simulation->hooks.use_channel(thread, end);
}

static void send_message(struct sim_thread *thread, unsigned to) {
    const struct call *call = &thread->base.call;
    struct sim_channel *channel = channel_of(thread->scheduler, thread->base.cursor.section->process, to);
    struct message message = {.seen = new_clock(thread->scheduler)};
    if (!call->skip)
        message.fd_info = shared_table_describe(&thread->base.process->model, call_object(call, ARG_FD));
    use_channel(thread, &channel->messages);
    announce(thread, message.seen);
    *ARRAY_PUSH(channel->messages) = message;
}

/* False if it must wait. If the sender has ended, nothing comes. */
static bool receive_message(struct sim_thread *thread, unsigned from) {
    struct sim_channel *channel = channel_of(thread->scheduler, from, thread->base.cursor.section->process);
    thread->received = (struct fd_info){0};
    if (channel->read == channel->messages.count)
        return !thread->scheduler->processes[from]->running;
    const struct message *message = &channel->messages.items[channel->read++];
    use_channel(thread, &channel->read);
    join(thread->scheduler, thread->seen, message->seen);
    thread->received = message->fd_info;
    return true;
}

static void end_process(const struct sim_process *process) {
    for (struct sim_thread *thread = process->first; thread < process->first + process->interpreter.model.threads;
         thread++)
        if (thread->simulation->hooks.end_thread)
            thread->simulation->hooks.end_thread(thread);
}

/* After a `kill` the other threads still go on, since each may get that far before it strikes. */
static void end_section(struct sim_thread *thread, bool by_kill) {
    struct sim_process *process = thread->process;
    process->is_killed |= by_kill;
    thread->position = (uint32_t)thread->base.cursor.section->statements.count;
    if (!by_kill)
        interpreter_end_captures(&thread->base);
    if (thread != process->first)
        model_end_thread(&process->interpreter.model, thread->base.call.thread);
    thread->has_ended = true;
    if (--process->running)
        return;
    process->first->position++;
    if (!process->is_killed)
        interpreter_clean_up(&process->first->base, true);
    end_process(process);
}

static enum progress take_statement(struct sim_thread *thread, const struct statement *statement) {
    const struct program *program = thread->scheduler->program;
    const struct call *call = &thread->base.call;
    enum progress progress = statement->op == OP_BARRIER ? meet(thread, statement->partner) : WENT_ON;
    if (progress != WENT_ON)
        return progress;
    if (statement->op == OP_RECEIVE && !receive_message(thread, program_peer(program, statement)))
        return IS_BLOCKED;
    interpreter_step(&thread->base);
    if (thread->simulation->hooks.after_statement)
        thread->simulation->hooks.after_statement(thread);
    if (statement->op == OP_SEND)
        send_message(thread, program_peer(program, statement));
    if (statement->op == OP_KILL && !call->skip && !call_value(call, ARG_AFTER))
        end_section(thread, true);
    return statement->op == OP_SEND || thread->has_ended ? MET_OTHERS : WENT_ON;
}

/* Returns whether it moved at all. Leaving a barrier counts. */
static bool take_turn(struct sim_thread *thread) {
    struct scheduler *scheduler = thread->scheduler;
    enum progress progress = thread->has_ended ? IS_BLOCKED : WENT_ON;
    for (bool has_moved = false; progress == WENT_ON && !scheduler->end.how; has_moved = true) {
        const struct statement *statement = interpreter_peek(&thread->base);
        if (!statement) {
            end_section(thread, false);
            return true;
        }
        thread->position = thread->base.cursor.next;
        progress = take_statement(thread, statement);
        if (progress == IS_BLOCKED)
            return has_moved;
        if (thread->simulation->is_stopped)
            scheduler->end = (struct simulation_end){SIMULATION_STOPPED, statement->line};
        else if (++scheduler->steps > thread->simulation->budget)
            scheduler->end = (struct simulation_end){SIMULATION_TOO_LONG, statement->line};
    }
    return progress != IS_BLOCKED;
}

static struct sim_thread *thread_of_rank(const struct scheduler *scheduler, size_t rank) {
    size_t index = scheduler->simulation->backwards ? scheduler->count - 1 - rank : rank;
    const struct sim_process *process = scheduler->threads[index].process;
    return process->first +
           (index - process->first->section + scheduler->simulation->rotation) % process->interpreter.model.threads;
}

static void take_turns(struct scheduler *scheduler) {
    for (size_t rank = 0; rank < scheduler->count && !scheduler->end.how;)
        rank = take_turn(thread_of_rank(scheduler, rank)) ? 0 : rank + 1;
    for (size_t i = 0; i < scheduler->count && !scheduler->end.how; i++)
        if (!scheduler->threads[i].has_ended)
            scheduler->end =
                (struct simulation_end){SIMULATION_DEADLOCKED, interpreter_peek(&scheduler->threads[i].base)->line};
}

static struct sim_process *new_process(struct scheduler *scheduler, struct sim_thread *first, unsigned number) {
    struct sim_process *process = memory_new(1, sizeof *process);
    process->first = first;
    process->running = program_thread_count(scheduler->program, number);
    interpreter_init(&process->interpreter, &scheduler->hooks, scheduler->program, &scheduler->simulation->target,
                     process->running);
    process->interpreter.model.shared_table = scheduler->shared_table;
    return process;
}

static void open_scheduler(struct scheduler *scheduler) {
    scheduler->hooks.perform = answer;
    scheduler->hooks.give_up = go_on;
    scheduler->threads = memory_new(scheduler->count, sizeof *scheduler->threads);
    scheduler->barriers = memory_new(scheduler->program->barriers.count, sizeof *scheduler->barriers);
    scheduler->shared_table =
        scheduler->simulation->shares_bytes ? memory_new(1, sizeof *scheduler->shared_table) : NULL;
    for (uint32_t i = 0; i < scheduler->count; i++) {
        const struct section *section = &scheduler->program->sections.items[i];
        struct sim_thread *thread = &scheduler->threads[i];
        if (!scheduler->processes[section->process])
            scheduler->processes[section->process] = new_process(scheduler, thread, section->process);
        thread->simulation = scheduler->simulation;
        thread->scheduler = scheduler;
        thread->process = scheduler->processes[section->process];
        thread->section = i;
        thread->seen = new_clock(scheduler);
        thread->seen[i] = 1;
        interpreter_init_thread(&thread->base, &thread->process->interpreter, section);
    }
}

static void free_process(struct scheduler *scheduler, unsigned number) {
    struct sim_process *process = scheduler->processes[number];
    if (!process)
        return;
    if (process->running)
        end_process(process);
    for (struct sim_thread *thread = process->first; thread < process->first + process->interpreter.model.threads;
         thread++) {
        interpreter_free_thread(&thread->base);
        free(thread->seen);
    }
    for (size_t to = 0; scheduler->channels[number] && to < MAX_PROCESSES; to++) {
        ARRAY_EACH (message, scheduler->channels[number][to].messages)
            free(message->seen);
        ARRAY_FREE(scheduler->channels[number][to].messages);
    }
    free(scheduler->channels[number]);
    interpreter_free(&process->interpreter);
    free(process);
}

static void close_scheduler(struct scheduler *scheduler) {
    for (unsigned number = 0; number < MAX_PROCESSES; number++)
        free_process(scheduler, number);
    for (size_t i = 0; i < scheduler->program->barriers.count; i++) {
        free(scheduler->barriers[i].arrivals);
        free(scheduler->barriers[i].seen[0]);
        free(scheduler->barriers[i].seen[1]);
    }
    free(scheduler->shared_table);
    free(scheduler->barriers);
    free(scheduler->threads);
}

struct simulation_end simulation_run(struct simulation *simulation) {
    struct scheduler scheduler = {simulation, simulation->program, simulation->hooks.calls,
                                  simulation->program->sections.count};
    open_scheduler(&scheduler);
    take_turns(&scheduler);
    close_scheduler(&scheduler);
    return scheduler.end;
}
