/* The worker's hooks into the interpreter: which calls it allows, and how each goes past the journal and the oracles.
 */
#include "lib/kernels/pattern.h"
#include "stress/oracles/descriptors.h"
#include "stress/oracles/growth.h"
#include "stress/worker.h"
#include "stress/worker_exit.h"

/* Verdicts get their memory no sooner than the program needs it, but before a capture, during which they can't. */
static void prepare(struct interpreter_thread *base, struct call *call) {
    struct thread *thread = thread_of(base);
    const struct operation *operation = operation_get(call->op);
    if (operation->fills)
        call->tag = pattern_tag((struct pattern_source){thread->worker->process, thread->journal->number,
                                                        call_value(call, ARG_SEED), base->cursor.iteration});
    if (call->skip || !(operation->checks || operation->begins_capture) || call_is_on_host(call))
        return;
    if (!thread->checks.verdicts && base->process->model.captures.count)
        call->skip = SKIP_OCCUPIED;
    else if (!checks_make_room(thread))
        call->skip = SKIP_UNBOUND;
}

static void admit(struct interpreter_thread *base, struct call *call) {
    struct worker *worker = thread_of(base)->worker;
    const struct worker_config *config = &worker->shm->config;
    enum call_class class = outcome_class(call->ruling.outcome);
    bool is_hosted = worker->host && call->origin == ORIGIN_PROGRAM;
    if (is_hosted && worker->host->leaves_out(call)) {
        call->skip = SKIP_CLASS;
        return;
    }
    if (class > config->worst_class && config->refuse_worse)
        worker_exit(EXIT_REASON_REFUSED, "%u: %s with %s is of the class '%s' (rule %s)", call->line,
                    operation_get(call->op)->name, rule_get(call->rule)->situation, call_class_name(class),
                    rule_get(call->rule)->id);
    if (class > config->worst_class) {
        call->skip = SKIP_CLASS;
        return;
    }
    if (class > worker->journal->worst_class)
        worker->journal->worst_class = class;
    if (is_hosted)
        worker->host->before_call(call);
}

/* A runtime that was refused something as it started may stay down, or have dropped a device. All that is left to ask
 * of it is a clean exit. */
static void review_start(struct worker *worker, const struct call *call) {
    if (operation_get(call->op)->family == FAMILY_CONTROL || call_is_on_host(call))
        return;
    worker->runtime_has_started = true;
    if (!worker->runtime->observer || !worker->runtime->observer->refusals())
        return;
    worker->interpreter.model.undefined = true;
    worker->journal->stop = true;
    worker->journal->readings.now.refusals++;
    TEXT_SET(worker->shortage, "the runtime was refused memory or a queue in its first call, %s",
             worker_name_call(&worker->interpreter.model, call->op));
}

/* It drops the lock for the call itself. */
static void perform(struct interpreter_thread *base, struct call *call) {
    struct thread *thread = thread_of(base);
    struct worker *worker = thread->worker;
    bool is_starting = !worker->runtime_has_started;
    thread->watch = driver_oracle_watch(worker, call);
    worker_unlock(worker);
    uint64_t refusals = worker->journal->shortage.refusals;
    struct journal_entry *entry = record_call(thread, call);
    growth_note_call(call->op);
    call->status = perform_call(thread, call);
    journal_end(entry, call->status, call->result);
    driver_oracle_collect(worker, &thread->watch);
    if (!worker->runtime->observer)
        thread->watch.activity.out_of_resources = worker->journal->shortage.refusals != refusals;
    worker_lock(worker);
    if (!call->status)
        record_ranges(worker->journal, call, entry->ended);
    if (is_starting)
        review_start(worker, call);
}

static void review_skipped(struct thread *thread, const struct call *call) {
    struct worker *worker = thread->worker;
    const struct worker_config *config = &worker->shm->config;
    unsigned withheld = call_needs(call) & config->withheld;
    if (withheld && config->refuse_worse)
        worker_exit(EXIT_REASON_REFUSED, "%u: %s needs %s, which can disturb a GPU's other users: add --allow %s",
                    call->line, operation_get(call->op)->name, feature_name(withheld), feature_keyword(withheld));
    worker->journal->readings.now.over_budget += call->skip == SKIP_LIMIT;
    journal_end(record_call(thread, call), 0, 0);
    if (call->op != OP_SEND)
        return;
    worker_unlock(worker);
    control_send(thread, NULL, program_peer(worker->program, thread->base.statement));
    worker_lock(worker);
}

static void review(struct interpreter_thread *base, struct call *call) {
    struct thread *thread = thread_of(base);
    struct worker *worker = thread->worker;
    if (call->skip) {
        review_skipped(thread, call);
        return;
    }
    record_holdings(worker->journal, &base->process->model, call);
    status_review(thread, call, &thread->watch.activity);
    driver_oracle_review(worker, call, &thread->watch);
    checks_review(thread, call);
    if (operation_get(call->op)->resets)
        checks_free(&thread->checks);
    if (worker->host)
        worker->host->after_call(call);
}

/* The heap oracle holds blocks back, and a fuzz target's programs have no long loops. */
static void enter_loop(struct interpreter_thread *base, struct call *repeat) {
    const struct worker *worker = thread_of(base)->worker;
    const struct worker_config *config = &worker->shm->config;
    if (!base->cursor.depth && !worker->is_threaded && !worker->host && config->heap == HEAP_OFF &&
        config->target.vendor == VENDOR_HIP)
        growth_enter_loop(config->library, call_value(repeat, ARG_TIMES));
}

static void end_round(struct interpreter_thread *base) {
    growth_end_round(&base->process->model);
}

static void review_clean_up(struct interpreter_thread *base, bool is_last) {
    struct worker *worker = thread_of(base)->worker;
    const struct model *model = &base->process->model;
    bool goes_on = !is_last || worker->host;
    if (!model->tainted && !model->undefined)
        driver_oracle_review_leaks(thread_of(base));
    if (!goes_on)
        descriptors_review_leak(worker);
    heap_review();
    if (goes_on)
        driver_oracle_note_what_is_left(worker);
}

static void give_up(struct interpreter_thread *base, const struct call *call) {
    const struct model *model = &((struct thread *)base)->worker->interpreter.model;
    if (operation_get(call->op)->ends_capture)
        worker_exit(EXIT_REASON_CUT_SHORT, "a capture was left open, and could not be ended");
    worker_exit(EXIT_REASON_CUT_SHORT, "%s failed with status %d", worker_name_call(model, call->op), call->status);
}

const struct interpreter_hooks execute_hooks = {prepare,    admit,     perform,         review,
                                                enter_loop, end_round, review_clean_up, give_up};
