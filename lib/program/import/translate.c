/* Goes through the calls in the order of time. A call's arguments are looked up when it begins, and its line is added
 * when it ends. So the barriers of all threads stand in one order, and can't wait for each other in a circle. */
#include "lib/program/import/draft.h"
#include "lib/program/status.h"

#include <stdlib.h>
#include <string.h>

struct translator {
    struct draft *draft;
    ARRAY(struct draft_call) in_flight;
    struct observed_call steps; /* the arguments of the latest first step of a form, such as the device of a pool */
};

void translate_set_argument(struct draft *draft, struct statement *statement, enum parameter_id parameter,
                            struct value value) {
    const enum parameter_id *parameters = operation_get(statement->op)->parameters;
    for (size_t i = 0; parameters[i]; i++)
        if (parameters[i] == parameter)
            edit_set_argument(&draft->program, statement, i, &value, 1);
}

static struct draft_line *add_line(struct draft *draft, unsigned thread, struct draft_line line) {
    struct draft_line *added = ARRAY_PUSH(draft->threads.items[thread].lines);
    *added = line;
    draft->threads.items[thread].seen[thread]++;
    return added;
}

struct draft_line *translate_add_line(struct draft_call *call, enum operation_id op, enum parameter_id parameter,
                                      struct value value) {
    struct draft_line line = {{op, .result = NO_NAME}, .comment = op == OP_PAGEABLE_ALLOC ? NULL : "guessed"};
    translate_set_argument(call->draft, &line.statement, parameter, value);
    return add_line(call->draft, call->thread, line);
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
    return op == OP_DEVICE_SYNC || operation->begins_capture || operation->ends_capture || operation->sets_peer_access;
}

static bool uses_null_stream(const struct draft_call *call) {
    enum operation_id op = call->line.statement.op;
    return (operation_takes(op, ARG_STREAM) || operation_get(op)->family == FAMILY_COPY) &&
           observed_value(call->observed, ARG_STREAM) <= STREAM_LEGACY;
}

/* Calls `visit` with the uses of each thing that the call names. */
static void visit_things(const struct draft_call *call, void (*visit)(const struct draft_call *, struct thing *)) {
    const struct statement *statement = &call->line.statement;
    for (size_t i = 0; operation_get(statement->op)->parameters[i]; i++) {
        const struct value *value =
            statement->arguments[i].count ? edit_value(&call->draft->program, statement, i) : NULL;
        if (value && value->term_count)
            visit(call, &call->draft->things.items[value->terms[0].name]);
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

/* Arguments */

/* For what a trace hides in a structure. Returns false if there is nothing to go by. */
static bool guess_argument(const struct draft_call *call, enum parameter_id id, uint64_t *value) {
    if (id == ARG_PITCH || id == ARG_ROWS)
        return observed_get(call->observed, id == ARG_PITCH ? ARG_WIDTH : ARG_HEIGHT, 0, value);
    *value = id == ARG_ACCESS ? ACCESS_READ_WRITE : (uint64_t)call->draft->threads.items[call->thread].device;
    return id == ARG_ACCESS || id == ARG_DEVICE || id == ARG_DEVICES;
}

/* Some parameters follow from what only the vendor's call has. */
static bool find_argument(const struct observed_call *observed, enum parameter_id id, unsigned item, uint64_t *value) {
    uint64_t block = 0;
    if (id == ARG_KIND && !item)
        return (*value = observed_value(observed, ARG_DIRECTION) == ANY_DIRECTION);
    if (id == ARG_DESC && !item && observed_value(observed, id) && observed_get(observed, ARG_ITEM_COUNT, 0, value) &&
        !*value)
        return (*value = POINTER_EMPTY);
    if (id == ARG_GRID && observed_get(observed, ARG_WORK_ITEMS, item, value) &&
        observed_get(observed, ARG_BLOCK, item, &block) && block) {
        *value = ((uint32_t)*value + block - 1) / block;
        return true;
    }
    return observed_get(observed, id, item, value);
}

/* A flag that programs don't have would make a call that succeeded an invalid one. */
static uint64_t keep_known_flags(const struct draft_call *call, const struct parameter *parameter, uint64_t flags) {
    uint64_t known = 0;
    if (!parameter->is_flags || call->observed->status)
        return flags;
    for (const struct keyword *word = parameter->keywords; word->name; word++)
        known |= (uint64_t)word->value;
    call->draft->report->guesses[GUESS_FLAGS] += (flags & ~known) != 0;
    return flags & known;
}

static struct value value_for(struct draft_call *call, enum parameter_id id, uint64_t number) {
    const struct parameter *parameter = parameter_get(id);
    bool is_special = !number || (parameter->type == TYPE_STREAM && number <= STREAM_PER_THREAD);
    int thing = parameter->type >= TYPE_ADDRESS && !is_special ? things_find(call, id, number) : NO_THING;
    if (thing == NO_THING)
        return (struct value){(int64_t)keep_known_flags(call, parameter, number)};
    return (struct value){parameter->type == TYPE_ADDRESS ? (int64_t)number : 0, .term_count = 1, .terms = {{thing}}};
}

static bool is_default(const struct parameter *parameter, const struct value *value) {
    return parameter->optional && !value->term_count && value->number == parameter->fallback;
}

/* Returns whether it was guessed. */
static bool translate_argument(struct draft_call *call, const struct observed_call *steps, size_t index) {
    enum parameter_id id = operation_get(call->line.statement.op)->parameters[index];
    const struct parameter *parameter = parameter_get(id);
    struct value values[MAX_LIST];
    uint32_t count = 0;
    uint64_t number;
    while (count < (parameter->list ? MAX_LIST : 1) &&
           (find_argument(call->observed, id, count, &number) || observed_get(steps, id, count, &number)))
        values[count++] = value_for(call, id, number);
    bool is_guessed = !count && guess_argument(call, id, &number);
    if (is_guessed)
        values[count++] = (struct value){(int64_t)number};
    if (!count && !parameter->optional)
        call->refusal = "not all of its arguments are shown";
    while (parameter->is_extent && count > 1 && values[count - 1].number == 1)
        count--;
    if (count > 1 || (count && !is_default(parameter, values)))
        edit_set_argument(&call->draft->program, &call->line.statement, index, values, count);
    return is_guessed;
}

static void translate_kernel_words(struct draft_call *call) {
    int things[ARG_ARG6 - ARG_ARG0 + 1];
    size_t count = 0;
    uint64_t word;
    for (unsigned item = 0; count < COUNT_OF(things) && observed_get(call->observed, OBSERVED_KERNEL_WORD, item, &word);
         item++) {
        size_t earlier = 0;
        things[count] = things_find_for_kernel(call, item);
        while (things[earlier] != things[count])
            earlier++;
        if (things[count] == NO_THING || earlier < count)
            continue;
        translate_set_argument(call->draft, &call->line.statement, ARG_ARG0 + count,
                               (struct value){(int64_t)word, .term_count = 1, .terms = {{things[count]}}});
        count++;
    }
    call->draft->report->guesses[GUESS_KERNEL]++;
}

static void translate_arguments(struct draft_call *call, const struct observed_call *steps) {
    static const struct observed_call none;
    const struct observed_call *observed = call->observed;
    const struct vendor_call *form = observed_form(observed);
    struct statement *statement = &call->line.statement;
    bool is_guessed = false;
    statement->null_output = observed->null_output;
    if (strcmp(form->api, vendor_call_api(statement->op, VENDOR_HIP)) != 0)
        statement->via = vendor_call_find_via(statement->op, form->api);
    for (size_t i = 0; operation_get(statement->op)->parameters[i] && !call->refusal; i++)
        is_guessed |= translate_argument(call, observed->step ? steps : &none, i);
    call->draft->report->guesses[GUESS_STRUCTURE] += is_guessed && !call->refusal;
    if (operation_takes(statement->op, ARG_ARG0) && !call->refusal)
        translate_kernel_words(call);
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

static void end_call(struct draft_call *call) {
    struct draft *draft = call->draft;
    enum operation_id op = call->line.statement.op;
    if (call->refusal) {
        translate_count_left_out(draft->report, call->observed->function);
        add_line(draft, call->thread,
                 (struct draft_line){{OP_NONE, .result = NO_NAME},
                                     call->observed->function,
                                     call->observed->ended ? call->refusal : "it had not returned"});
        return;
    }
    draft->report->expressed++;
    call->line.comment = comment_on(call->observed);
    call->line.function = call->observed->function;
    call->line.has_succeeded = observed_succeeded(call->observed);
    add_line(draft, call->thread, call->line);
    visit_things(call, note_thing);
    if (uses_null_stream(call))
        note_use(call, &draft->null_stream);
    if (concerns_all_threads(op))
        note_use(call, &draft->whole_process);
    if (op == OP_SET_DEVICE && observed_succeeded(call->observed))
        draft->threads.items[call->thread].device = (int)observed_value(call->observed, ARG_DEVICE);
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

/* Functions that only ask make nothing, so they give no reason to doubt what is known of the objects. */
static bool may_make_object(const char *function) {
    static const char *const words[] = {"Alloc",  "alloc",  "Create",  "Open",   "Import", "Register",
                                        "Symbol", "Global", "Pointer", "Mapped", "Clone",  "Instantiate"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strstr(function, words[i]))
            return true;
    return false;
}

static void begin_call(struct translator *translator, const struct observed_call *observed) {
    struct draft *draft = translator->draft;
    struct draft_call call = {
        draft, observed, find_thread(draft, observed), {{observed_operation(observed), .result = NO_NAME}}};
    end_calls(translator, observed->began, call.thread);
    if (observed_form(observed) && !call.line.statement.op) {
        translator->steps = *observed;
        return;
    }
    draft->report->calls++;
    if (call.line.statement.op)
        translate_arguments(&call, &translator->steps);
    else
        call.refusal = "programs have no such call";
    if (!call.refusal)
        order_call(&call);
    else if (may_make_object(observed->function))
        draft->last_unknown_call = observed->ended ?: observed->began;
    *ARRAY_PUSH(translator->in_flight) = call;
}

void translate_calls(struct draft *draft) {
    struct translator translator = {draft};
    ARRAY_EACH (observed, draft->process->calls)
        begin_call(&translator, observed);
    end_calls(&translator, UINT64_MAX, MAX_THREADS);
    ARRAY_FREE(translator.in_flight);
}
