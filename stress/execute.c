/* One call, from the statement to the oracles. */
#include "lib/kernels/pattern.h"
#include "stress/oracles/driver_oracle.h"
#include "stress/worker.h"
#include "stress/worker_exit.h"

_Static_assert((int)OP_COUNT <= JOURNAL_OPERATIONS && (int)RULE_COUNT <= JOURNAL_RULES &&
                   (int)SKIP_COUNT <= JOURNAL_SKIPS && (int)MAX_ARGUMENTS <= JOURNAL_ARGUMENTS,
               "the journal must have room for what programs can say");

enum { MAX_WAITS = MAX_DEVICES + 4, MAX_TRIES = 3 };

/* NOLINTBEGIN(misc-no-recursion): a derived wait never asks for another */
void execute_set_device(struct thread *thread, struct call *call, int device) {
    if (call->device == device)
        return;
    call_reset(call, OP_SET_DEVICE);
    call->arguments[ARG_DEVICE].value = (uint64_t)device;
    execute_call(thread, call, NULL);
}

void execute_device_sync(struct thread *thread, int device) {
    struct call *call = &thread->derived;
    int current = call->device = thread->call.device;
    execute_set_device(thread, call, device);
    for (int tries = 0; tries < MAX_TRIES && (!tries || call->status); tries++) {
        call_reset(call, OP_DEVICE_SYNC);
        execute_call(thread, call, NULL);
    }
    /* Only a shortage, or a failure after an undefined call, gets this far. */
    if (call->status || call->skip || call->device != device)
        worker_exit(EXIT_REASON_CUT_SHORT, "device_sync failed with status %d", call->status);
    execute_set_device(thread, call, current);
}

/* Takes the lock. A call that would pull memory from under running work waits first, unless the runtime promises to. */
static void judge(struct thread *thread, struct call *call) {
    struct worker *worker = thread->worker;
    pthread_mutex_lock(&worker->lock);
    for (int waits = 0; !call->skip; waits++) {
        model_judge(&worker->model, call);
        if (call->skip || call->wait_for_device == NO_DEVICE)
            return;
        if (waits == MAX_WAITS) {
            call->skip = SKIP_OCCUPIED; /* another thread keeps it busy */
            return;
        }
        pthread_mutex_unlock(&worker->lock);
        execute_device_sync(thread, call->wait_for_device);
        pthread_mutex_lock(&worker->lock);
    }
}

static void admit(struct worker *worker, struct call *call) {
    enum call_class class = outcome_class(call->ruling.outcome);
    const struct worker_config *config = &worker->shm->config;
    if (class > config->worst_class && config->refuse_worse)
        worker_exit(EXIT_REASON_REFUSED, "%u: %s with %s is of the class '%s' (rule %s)", call->line,
                    operation_get(call->op)->name, rule_get(call->rule)->situation, call_class_name(class),
                    rule_get(call->rule)->id);
    if (class > config->worst_class)
        call->skip = SKIP_CLASS;
    else if (class > worker->journal->worst_class)
        worker->journal->worst_class = class;
}

static bool is_kernel(const struct call *call) {
    return call->op == OP_FILL || call->op == OP_CHECK || call->op == OP_SPIN;
}

static struct journal_entry *journal_call(struct thread *thread, const struct call *call,
                                          const struct statement *statement) {
    const struct operation *operation = operation_get(call->op);
    struct journal_entry entry = {
        .statement = statement ? (int32_t)(statement - thread->cursor.section->statements.items) : JOURNAL_DERIVED,
        .op = call->op,
        .rule = call->rule,
        .skip = call->skip,
        .may_block = operation->family == FAMILY_CONTROL,
    };
    for (size_t i = 0; operation->parameters[i]; i++)
        entry.arguments[i] = call_value(call, operation->parameters[i]);
    struct journal *journal = thread->worker->journal;
    bool moves_data = operation->family == FAMILY_COPY || is_kernel(call) || call->op == OP_GRAPH_LAUNCH;
    if (moves_data && !call->skip && journal->phase == PHASE_STARTUP)
        journal_set_phase(journal, PHASE_RUN);
    thread->journal->checks_skipped += call->skip && (call->op == OP_CHECK || call->op == OP_CALLBACK_CHECK);
    thread->journal->rules_reached[call->rule] |= !call->skip;
    ++*(call->skip ? &thread->journal->skipped[call->skip] : &thread->journal->calls[call->op]);
    return journal_begin(thread->journal, entry);
}

/* For an unmap, before the model forgets the mappings. */
static void journal_unmapping(struct journal *journal, const struct call *call, uint64_t now) {
    const struct object *reservation = call_object(call, ARG_ADDR);
    for (uint64_t done = 0; reservation && done < call_value(call, ARG_SIZE);) {
        uint64_t address = call_value(call, ARG_ADDR) + done;
        const struct mapping *mapping = object_mapping_at(reservation, address - reservation->value);
        if (!mapping)
            return;
        journal_end_range(journal, address, OP_MAP, OP_UNMAP, now);
        done += mapping->size;
    }
}

static void journal_ranges(struct journal *journal, const struct call *call, uint64_t now) {
    const struct object *object = call_object(call, ARG_ADDR);
    bool frees = call->op == OP_ADDRESS_FREE || operation_get(call->op)->family == FAMILY_ALLOCATION;
    if (operation_get(call->op)->result == TYPE_ADDRESS || call->op == OP_MAP)
        journal_add_range(journal, call->op == OP_MAP ? call_value(call, ARG_ADDR) : call->result,
                          call->op == OP_MALLOC_PITCH ? call->fields[1] : call_value(call, ARG_SIZE), call->op, now);
    else if (call->op == OP_UNMAP)
        journal_unmapping(journal, call, now);
    else if (frees && object)
        journal_end_range(journal, call_value(call, ARG_ADDR), object->maker, call->op, now);
}

static void journal_holdings(struct journal *journal, const struct model *model, const struct call *call) {
    struct journal_reading *now = &journal->readings.now;
    atomic_store_explicit(&journal->device_bytes, model->device_bytes, memory_order_relaxed);
    atomic_store_explicit(&journal->shortage.is_allowed, model->allows_oom, memory_order_relaxed);
    now->reserved_bytes = model->reserved_bytes;
    now->mapped_bytes = model->mapped_bytes;
    if (call->op == OP_RESERVE && call->made && call->made->size > now->largest_reservation)
        now->largest_reservation = call->made->size;
    if (call->op != OP_MEM_INFO || call->status)
        return;
    now->free_memory = call->fields[0];
    if (journal->readings.count < JOURNAL_READINGS)
        journal->readings.taken[journal->readings.count++] = *now;
}

static bool reaches_runtime(const struct call *call) {
    return operation_get(call->op)->family != FAMILY_CONTROL && call->op != OP_PAGEABLE_ALLOC &&
           call->op != OP_PAGEABLE_FREE && call->op != OP_CLOSE && !call_is_on_host(call);
}

/* A runtime that was refused something as it started may stay down, or have dropped a device. All that is left to ask
 * of it is a clean exit. */
static void review_start(struct worker *worker, const struct call *call, bool was_starting) {
    if (!was_starting || !reaches_runtime(call))
        return;
    worker->runtime_has_started = true;
    if (!worker->runtime->observer || !worker->runtime->observer->refusals())
        return;
    worker->model.undefined = true;
    worker->journal->stop = true;
    worker->journal->readings.now.refusals++;
    TEXT_SET(worker->shortage, "the runtime was refused memory or a queue in its first call, %s",
             operation_get(call->op)->name);
}

/* With the lock held, which it drops for the call itself. */
static void make_call(struct thread *thread, struct call *call, const struct statement *statement) {
    struct worker *worker = thread->worker;
    bool is_starting = !worker->runtime_has_started;
    if (worker->host && statement)
        worker->host->before_call(call);
    model_begin(&worker->model, call);
    struct driver_oracle_watch watch = driver_oracle_watch(worker, call);
    pthread_mutex_unlock(&worker->lock);

    uint64_t refusals = worker->journal->shortage.refusals;
    struct journal_entry *entry = journal_call(thread, call, statement);
    perform_call(thread, call, statement);
    journal_end(entry, call->status, call->result);
    driver_oracle_collect(worker, &watch);
    if (!worker->runtime->observer)
        watch.activity.out_of_resources = worker->journal->shortage.refusals != refusals;

    pthread_mutex_lock(&worker->lock);
    if (!call->status)
        journal_ranges(worker->journal, call, entry->ended);
    review_start(worker, call, is_starting);
    model_finish(&worker->model, call);
    journal_holdings(worker->journal, &worker->model, call);
    status_review(thread, call, &watch.activity);
    driver_oracle_review(worker, call, &watch);
    checks_review(thread, call);
    if (worker->host)
        worker->host->after_call(call);
}

void execute_call(struct thread *thread, struct call *call, const struct statement *statement) {
    struct worker *worker = thread->worker;
    judge(thread, call);
    if (!call->skip && statement && worker->host && worker->host->leaves_out(call))
        call->skip = SKIP_CLASS;
    if (!call->skip)
        admit(worker, call);
    worker->journal->readings.now.over_budget += call->skip == SKIP_LIMIT;
    if (call->skip)
        journal_end(journal_call(thread, call, statement), 0, 0);
    else
        make_call(thread, call, statement);
    if (statement)
        bindings_assign(&worker->bindings, statement, call);
    pthread_mutex_unlock(&worker->lock);
}
/* NOLINTEND(misc-no-recursion) */

static bool has_kernels(const struct thread *thread) {
    return thread->devices_with_kernels >> thread->call.device & 1;
}

static bool is_capturing(struct worker *worker) {
    pthread_mutex_lock(&worker->lock);
    bool is = worker->model.captures.count;
    pthread_mutex_unlock(&worker->lock);
    return is;
}

/* The module is loaded, and verdicts get their memory, no sooner than the program needs them. Neither can be done
 * during a capture. */
static void prepare(struct thread *thread, struct call *call) {
    bool captures = call->op == OP_CAPTURE_BEGIN;
    if (call->skip || call_is_on_host(call))
        return;
    thread->derived.device = call->device;
    bool needs_kernels = (is_kernel(call) || captures) && !has_kernels(thread);
    bool needs_verdicts = call->op == OP_CHECK || call->op == OP_CALLBACK_CHECK || captures;
    if ((needs_kernels || (needs_verdicts && !thread->checks.verdicts)) && is_capturing(thread->worker)) {
        call->skip = SKIP_OCCUPIED;
        return;
    }
    if (needs_kernels) {
        call_reset(&thread->derived, OP_LOAD_KERNELS);
        execute_call(thread, &thread->derived, NULL);
        call->skip = has_kernels(thread) ? SKIP_NONE : SKIP_UNBOUND;
    }
    if (needs_verdicts && !checks_make_room(thread))
        call->skip = SKIP_UNBOUND;
}

void execute_statement(struct thread *thread, const struct statement *statement) {
    struct worker *worker = thread->worker;
    struct call *call = &thread->call;
    if (statement->op == OP_END)
        return;
    pthread_mutex_lock(&worker->lock);
    bindings_evaluate(&worker->bindings, statement, call);
    pthread_mutex_unlock(&worker->lock);
    if (call->op == OP_REPEAT) {
        cursor_enter_loop(&thread->cursor, call);
        return;
    }
    if (call->op == OP_FILL || call->op == OP_CALLBACK_FILL)
        call->tag = pattern_tag((struct pattern_source){worker->process, thread->journal->number,
                                                        call_value(call, ARG_SEED), thread->cursor.iteration});
    prepare(thread, call);
    execute_call(thread, call, statement);
    if (call->op == OP_CLEAN_UP && !is_capturing(worker))
        cleanup_run(thread, false);
    if (call->op == OP_SEND && call->skip && call->skip != SKIP_UNSUPPORTED)
        control_send(thread, NULL, program_peer(worker->program, statement));
}
