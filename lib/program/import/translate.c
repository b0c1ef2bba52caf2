/* Goes through the calls in the order of time. A call's arguments are looked up when it begins, and its line is added
 * when it ends. So the barriers of all threads stand in one order, and can't wait for each other in a circle. */
#include "lib/program/import/draft.h"
#include "lib/program/status.h"

#include <stdlib.h>
#include <string.h>

struct translator {
    struct draft *draft;
    ARRAY(struct draft_call) in_flight;
};

struct value translate_name(int thing, uint64_t number) {
    return (struct value){(int64_t)number, .term_count = thing != NO_THING, .terms = {{thing == NO_THING ? 0 : thing}}};
}

void translate_set_argument(struct draft *draft, struct statement *statement, enum parameter_id parameter,
                            struct value value) {
    const enum parameter_id *parameters = operation_get(statement->op)->parameters;
    for (size_t i = 0; parameters[i]; i++)
        if (parameters[i] == parameter)
            edit_set_argument(&draft->program, statement, i, &value, 1);
}

static struct draft_line *insert_line(struct draft_thread *thread, size_t at, struct draft_line line) {
    *ARRAY_INSERT(thread->lines, at) = line;
    thread->latest = at;
    return &thread->lines.items[at];
}

static struct draft_line *add_line(struct draft *draft, unsigned number, struct draft_line line) {
    struct draft_thread *thread = &draft->threads.items[number];
    thread->seen[number]++;
    return insert_line(thread, thread->lines.count, line);
}

/* An allocation would break a capture. */
struct draft_line *translate_add_line(struct draft_call *call, enum operation_id op, enum parameter_id parameter,
                                      struct value value) {
    struct draft_line line = {{op, .result = NO_NAME}, .comment = op == OP_PAGEABLE_ALLOC ? NULL : "guessed"};
    translate_set_argument(call->draft, &line.statement, parameter, value);
    struct draft_thread *thread = &call->draft->threads.items[call->thread];
    if (!thread->captures)
        return add_line(call->draft, call->thread, line);
    ARRAY_EACH (thing, call->draft->things)
        thing->line += thing->thread == call->thread && thing->line >= thread->first_capture;
    thread->seen[call->thread]++;
    return insert_line(thread, thread->first_capture++, line);
}

/* Order between threads */

/* Two threads always meet at the one barrier that is theirs. */
static void add_barrier(struct draft *draft, unsigned one, unsigned other) {
    char name[32];
    TEXT_SET(name, "p%u_t%u_t%u", draft->number, one < other ? one : other, one < other ? other : one);
    struct draft_line line = {
        {OP_BARRIER, .result = NO_NAME,
         .partner = edit_join_barrier(&draft->program, draft->number ? name : name + strlen("p0_"))}};
    uint64_t *first = draft->threads.items[one].seen, *second = draft->threads.items[other].seen;
    add_line(draft, one, line);
    add_line(draft, other, line);
    for (size_t i = 0; i < draft->threads.count; i++)
        first[i] = second[i] = first[i] > second[i] ? first[i] : second[i];
}

static void follow(const struct draft_call *call, const struct thing_uses *uses) {
    ARRAY_EACH (use, uses->list)
        if (call->draft->threads.items[call->thread].seen[use->thread] < use->position)
            add_barrier(call->draft, call->thread, use->thread);
}

static void note_use(const struct draft_call *call, struct thing_uses *uses) {
    struct thing_use use = {call->thread, call->draft->threads.items[call->thread].seen[call->thread]};
    ARRAY_EACH (earlier, uses->list)
        if (earlier->thread == call->thread) {
            *earlier = use;
            return;
        }
    *ARRAY_PUSH(uses->list) = use;
}

static bool concerns_all_threads(enum operation_id op) {
    const struct operation *operation = operation_get(op);
    return op == OP_DEVICE_SYNC || operation->begins_capture || operation->ends_capture ||
           operation->sets_peer_access || operation->resets || op == OP_BARRIER;
}

static bool uses_null_stream(const struct draft_call *call) {
    enum operation_id op = call->line.statement.op;
    return (operation_takes(op, ARG_STREAM) || operation_get(op)->family == FAMILY_COPY) &&
           observed_value(call->observed, ARG_STREAM) <= STREAM_LEGACY;
}

/* Calls `visit` with the uses of each thing that the call names, and with those of its parent. */
static void visit_things(const struct draft_call *call, void (*visit)(const struct draft_call *, struct thing *)) {
    const struct statement *statement = &call->line.statement;
    for (size_t i = 0; operation_get(statement->op)->parameters[i]; i++) {
        const struct value *value =
            statement->arguments[i].count ? edit_value(&call->draft->program, statement, i) : NULL;
        if (!value || !value->term_count)
            continue;
        struct thing *thing = thing_at(call->draft, value->terms[0].name);
        visit(call, thing);
        if (thing->parent != NO_THING)
            visit(call, thing_at(call->draft, thing->parent));
    }
}

static void follow_thing(const struct draft_call *call, struct thing *thing) {
    follow(call, &thing->uses);
    thing->is_used = true;
    thing->is_used_elsewhere |= thing->thread != call->thread;
}

static void note_thing(const struct draft_call *call, struct thing *thing) {
    note_use(call, &thing->uses);
}

/* A call follows each call of another thread that had ended, and that named one of the same things. */
static void order_call(const struct draft_call *call) {
    struct draft *draft = call->draft;
    visit_things(call, follow_thing);
    follow(call, &draft->whole_process);
    if (uses_null_stream(call))
        follow(call, &draft->null_stream);
    for (unsigned other = 0; other < draft->threads.count && concerns_all_threads(call->line.statement.op); other++)
        if (draft->threads.items[call->thread].seen[other] < draft->threads.items[other].seen[other])
            add_barrier(draft, call->thread, other);
}

/* Calls */

static uint64_t last_end_of(const struct observed_call *first, const struct observed_process *process) {
    const struct observed_call *last = process->calls.items + process->calls.count - 1;
    while (last->thread != first->thread)
        last--;
    return last->ended ?: UINT64_MAX;
}

/* Once a program has all the threads that it can, a new one follows one that has ended, or else shares the last. */
static unsigned find_thread(struct draft *draft, const struct observed_call *observed) {
    unsigned index = 0;
    while (index < draft->threads.count && draft->threads.items[index].id != observed->thread)
        index++;
    if (index < draft->threads.count)
        return index;
    if (index < MAX_THREADS)
        *ARRAY_PUSH(draft->threads) = (struct draft_thread){0};
    else
        for (index = 1; index + 1 < MAX_THREADS && draft->threads.items[index].busy_until >= observed->began;)
            index++;
    draft->threads.items[index].id = observed->thread;
    draft->threads.items[index].busy_until = last_end_of(observed, draft->process);
    return index;
}

void translate_count_left_out(struct import_report *report, const char *function) {
    ARRAY_EACH (entry, report->left_out)
        if (strcmp(entry->function, function) == 0) {
            entry->count++;
            return;
        }
    struct import_left_out *entry = ARRAY_PUSH(report->left_out);
    TEXT_SET(entry->function, "%s", function);
    entry->count = 1;
}

static const char *comment_on(const struct observed_call *observed) {
    if (!observed->ended)
        return "had not returned";
    return observed->status && observed->status != RUNTIME_NOT_READY && observed_operation(observed) != OP_LAST_ERROR
               ? "failed"
               : NULL;
}

/* The thread that ends a capture may be another than the one that began it. */
static void follow_captures(const struct draft_call *call) {
    const struct operation *operation = operation_get(call->line.statement.op);
    struct draft_thread *thread = &call->draft->threads.items[call->thread];
    if (operation->begins_capture && observed_succeeded(call->observed) && !thread->captures++)
        thread->first_capture = thread->latest;
    ARRAY_EACH (other, call->draft->threads)
        thread = thread->captures ? thread : other;
    thread->captures -= operation->ends_capture && thread->captures;
}

static void end_call(struct draft_call *call) {
    struct draft *draft = call->draft;
    enum operation_id op = call->line.statement.op;
    if (call->refusal && call->observed->implied)
        return;
    if (call->refusal) {
        translate_count_left_out(draft->report, call->observed->function);
        add_line(draft, call->thread,
                 (struct draft_line){{OP_NONE, .result = NO_NAME},
                                     call->observed->function,
                                     call->observed->ended ? call->refusal : "it had not returned"});
        return;
    }
    call->line.is_implied = call->observed->implied;
    draft->report->expressed += !call->line.is_implied;
    call->line.comment = comment_on(call->observed);
    call->line.function = call->line.is_implied ? NULL : call->observed->function;
    call->line.has_succeeded = observed_succeeded(call->observed);
    add_line(draft, call->thread, call->line);
    visit_things(call, note_thing);
    if (uses_null_stream(call))
        note_use(call, &draft->null_stream);
    if (concerns_all_threads(op))
        note_use(call, &draft->whole_process);
    if (op == OP_SET_DEVICE && observed_succeeded(call->observed))
        draft->threads.items[call->thread].device = (int)observed_value(call->observed, ARG_DEVICE);
    follow_captures(call);
    things_finish(call);
}

/* Ends those that had returned by then, the earliest first. A thread makes one call at a time, whatever the times say.
 */
static void end_calls(struct translator *translator, uint64_t time, unsigned thread) {
    for (;;) {
        struct draft_call *earliest = NULL;
        uint64_t earliest_end = UINT64_MAX;
        ARRAY_EACH (call, translator->in_flight) {
            uint64_t end = call->observed->ended ?: UINT64_MAX;
            if ((end <= time || call->thread == thread) && end <= earliest_end) {
                earliest = call;
                earliest_end = end;
            }
        }
        if (!earliest)
            return;
        end_call(earliest);
        ARRAY_REMOVE(translator->in_flight, (size_t)(earliest - translator->in_flight.items), 1);
    }
}

static bool has_any(const char *function, const char *const *words) {
    while (*words && !strstr(function, *words))
        words++;
    return *words;
}

/* Functions that only ask make nothing, so they give no reason to doubt what is known of the objects. */
static void note_refusal(struct draft *draft, const struct observed_call *observed) {
    static const char *const makers[] = {"Alloc",    "alloc",       "Create",  "Open",    "Import",
                                         "Register", "Symbol",      "Global",  "Pointer", "Mapped",
                                         "Clone",    "Instantiate", "AddNode", "Load",    NULL};
    static const char *const of_graphs[] = {"Graph", "Capture", "UserObject", NULL};
    if (has_any(observed->function, makers))
        draft->last_unknown_call = observed->ended ?: observed->began;
    draft->has_unsure_graph |= has_any(observed->function, of_graphs);
}

static const char *reason_for_lack(const struct observed_call *observed) {
    if (observed->fit == OBSERVED_UNSEEN)
        return NOT_SHOWN;
    return observed->fit == OBSERVED_KNOWN && !observed->form ? "programs have no such call with these arguments"
                                                              : "programs have no such call";
}

static void note_default_pool(struct draft *draft, const struct observed_call *observed) {
    uint64_t device = observed_value(observed, ARG_DEVICE);
    if (device >= MAX_DEVICES || observed->status)
        return;
    draft->default_pools[device] = observed_named(observed, "default_pool");
    draft->pool_device = 1 + (int)device;
}

static void name_barrier(struct draft_call *call) {
    char name[32];
    TEXT_SET(name, "ipc%u", (unsigned)observed_value(call->observed, OBSERVED_BARRIER));
    call->line.statement.partner = edit_join_barrier(&call->draft->program, name);
}

static void weigh_guesses(struct draft_call *call) {
    const struct operation *operation = operation_get(call->line.statement.op);
    bool is_of_graph = operation->family == FAMILY_GRAPH || call->draft->threads.items[call->thread].captures;
    call->draft->has_unsure_graph |= is_of_graph && (call->has_guess || call->observed->is_unsure);
    call->line.is_unsure |= (call->has_guess && operation->family != FAMILY_VMM) || call->observed->is_unsure ||
                            (call->draft->has_unsure_graph && (is_of_graph || operation->orders));
}

static void begin_call(struct translator *translator, const struct observed_call *observed) {
    struct draft *draft = translator->draft;
    struct draft_call call = {
        draft, observed, find_thread(draft, observed), {{observed_operation(observed), .result = NO_NAME}}};
    end_calls(translator, observed->began, call.thread);
    if (observed_gets_default_pool(observed)) {
        note_default_pool(draft, observed);
        return;
    }
    draft->report->calls += !observed->implied;
    if (call.line.statement.op)
        arguments_translate(&call);
    else
        call.refusal = reason_for_lack(observed);
    if (call.line.statement.op == OP_BARRIER)
        name_barrier(&call);
    if (call.refusal) {
        note_refusal(draft, observed);
    } else {
        weigh_guesses(&call);
        order_call(&call);
    }
    *ARRAY_PUSH(translator->in_flight) = call;
}

void translate_calls(struct draft *draft) {
    struct translator translator = {draft};
    draft->has_unsure_graph = draft->process->lost || draft->process->lacks_start;
    ARRAY_EACH (observed, draft->process->calls)
        begin_call(&translator, observed);
    end_calls(&translator, UINT64_MAX, MAX_THREADS);
    ARRAY_FREE(translator.in_flight);
}
