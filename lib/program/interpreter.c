#include "lib/program/interpreter.h"

enum { MAX_WAITS = MAX_DEVICES + 4, MAX_TRIES = 3 };

void interpreter_init(struct interpreter *process, const struct interpreter_hooks *hooks, const struct program *program,
                      const struct target *target, unsigned threads) {
    process->hooks = hooks;
    process->has_given_up = false;
    model_init(&process->model, target, threads);
    bindings_init(&process->bindings, program, target->granularity);
}

void interpreter_free(struct interpreter *process) {
    bindings_free(&process->bindings);
    model_free(&process->model);
}

void interpreter_init_thread(struct interpreter_thread *thread, struct interpreter *process,
                             const struct section *section) {
    thread->process = process;
    process->model.process = section->process;
    thread->cursor.section = section;
    thread->call.thread = thread->added.thread = section->thread;
}

void interpreter_free_thread(struct interpreter_thread *thread) {
    call_free(&thread->call);
    call_free(&thread->added);
}

static void give_up(struct interpreter_thread *thread, const struct call *call) {
    thread->process->has_given_up = true;
    thread->process->hooks->give_up(thread, call);
}

/* NOLINTBEGIN(misc-no-recursion): a wait never asks for another */

void interpreter_set_device(struct interpreter_thread *thread, int device, enum origin origin) {
    if (thread->device == device)
        return;
    call_reset(&thread->added, OP_SET_DEVICE);
    thread->added.arguments[ARG_DEVICE].value = (uint64_t)device;
    interpreter_make_call(thread, &thread->added, origin);
}

void interpreter_wait_for_device(struct interpreter_thread *thread, int device, enum origin origin) {
    struct call *call = &thread->added;
    int current = thread->device;
    interpreter_set_device(thread, device, origin);
    for (int tries = 0; tries < MAX_TRIES && (!tries || call->status); tries++) {
        call_reset(call, OP_DEVICE_SYNC);
        interpreter_make_call(thread, call, origin);
    }
    /* Only a shortage, or a failure after an undefined call, gets this far. */
    if (call->status || call->skip || thread->device != device)
        give_up(thread, call);
    interpreter_set_device(thread, current, origin);
}

/* A call that would pull memory from under running work waits first, unless the runtime promises to. */
static void judge(struct interpreter_thread *thread, struct call *call) {
    for (int waits = 0; !call->skip; waits++) {
        model_judge(&thread->process->model, call);
        if (call->skip || call->wait_for_device == NO_DEVICE)
            return;
        if (waits == MAX_WAITS || thread->process->has_given_up)
            call->skip = SKIP_OCCUPIED; /* another thread keeps it busy */
        else
            interpreter_wait_for_device(thread, call->wait_for_device, ORIGIN_WAIT);
    }
}

void interpreter_make_call(struct interpreter_thread *thread, struct call *call, enum origin origin) {
    const struct interpreter_hooks *hooks = thread->process->hooks;
    call->origin = origin;
    call->device = thread->device;
    judge(thread, call);
    if (!call->skip && hooks->admit)
        hooks->admit(thread, call);
    if (!call->skip) {
        model_begin(&thread->process->model, call);
        hooks->perform(thread, call);
        model_finish(&thread->process->model, call);
        thread->device = call->device;
        if (operation_get(call->op)->resets)
            thread->devices_with_kernels = 0;
        if (operation_get(call->op)->loads_kernels && !call->status)
            thread->devices_with_kernels |= UINT64_C(1) << call->device;
    }
    if (hooks->review)
        hooks->review(thread, call);
}

/* NOLINTEND(misc-no-recursion) */

void interpreter_wait_for_all(struct interpreter_thread *thread, enum origin origin) {
    for (int device;
         !thread->process->has_given_up && (device = model_busy_device(&thread->process->model)) != NO_DEVICE;)
        interpreter_wait_for_device(thread, device, origin);
}

static bool has_kernels(const struct interpreter_thread *thread) {
    return thread->devices_with_kernels >> thread->device & 1;
}

/* No sooner than the program needs them, but before a capture, during which they can't be loaded. */
static void load_kernels_for(struct interpreter_thread *thread, struct call *call) {
    const struct operation *operation = operation_get(call->op);
    if (call->skip || !(operation->launches_kernel || operation->begins_capture) || has_kernels(thread) ||
        call_is_on_host(call))
        return;
    if (thread->process->model.captures.count) {
        call->skip = operation->begins_capture ? SKIP_NONE : SKIP_OCCUPIED;
        return;
    }
    call_reset(&thread->added, OP_LOAD_KERNELS);
    interpreter_make_call(thread, &thread->added, ORIGIN_SET_UP);
    call->skip = has_kernels(thread) ? SKIP_NONE : SKIP_UNBOUND;
}

const struct statement *interpreter_peek(const struct interpreter_thread *thread) {
    const struct cursor *cursor = &thread->cursor;
    return cursor->next < cursor->section->statements.count ? &cursor->section->statements.items[cursor->next] : NULL;
}

void interpreter_step(struct interpreter_thread *thread) {
    struct interpreter *process = thread->process;
    struct call *call = &thread->call;
    bool is_outermost = thread->cursor.depth == 1;
    const struct statement *statement = thread->statement = cursor_next(&thread->cursor);
    if (statement->op == OP_END && is_outermost && process->hooks->end_round)
        process->hooks->end_round(thread);
    if (statement->op == OP_END)
        return;
    bindings_evaluate(&process->bindings, statement, call);
    if (statement->op == OP_REPEAT) {
        if (process->hooks->enter_loop)
            process->hooks->enter_loop(thread, call);
        cursor_enter_loop(&thread->cursor, call);
        return;
    }
    load_kernels_for(thread, call);
    if (process->hooks->prepare)
        process->hooks->prepare(thread, call);
    interpreter_make_call(thread, call, ORIGIN_PROGRAM);
    bindings_assign(&process->bindings, statement, call);
    if (statement->op == OP_CLEAN_UP && !call->skip && !process->model.captures.count)
        interpreter_clean_up(thread, false);
}

void interpreter_end_captures(struct interpreter_thread *thread) {
    while (!thread->process->has_given_up && model_next_capture_end(&thread->process->model, &thread->call)) {
        interpreter_make_call(thread, &thread->call, ORIGIN_CLEAN_UP);
        if (thread->call.skip || thread->call.status)
            give_up(thread, &thread->call);
    }
}

static void restore_setting(struct interpreter_thread *thread, enum operation_id op, int device) {
    struct call *call = &thread->call;
    do {
        call_reset(call, op);
        if (!operation_get(op)->restore(&thread->process->model, device, call))
            return;
        interpreter_set_device(thread, device, ORIGIN_RESTORE);
        interpreter_make_call(thread, call, ORIGIN_RESTORE);
    } while (!call->skip && !call->status && call->ruling.outcome == MUST_SUCCEED);
}

void interpreter_restore(struct interpreter_thread *thread) {
    struct model *model = &thread->process->model;
    for (int device = 0; device < model->target.devices; device++)
        for (enum operation_id op = OP_NONE + 1; op < OP_COUNT; op++)
            if (operation_get(op)->restore)
                restore_setting(thread, op, device);
    interpreter_set_device(thread, 0, ORIGIN_RESTORE);
    model->diverged = model->tainted = model->freed_across_streams = false;
}

void interpreter_clean_up(struct interpreter_thread *thread, bool is_last) {
    struct interpreter *process = thread->process;
    struct call *call = &thread->call;
    interpreter_wait_for_all(thread, ORIGIN_WAIT);
    while (!process->has_given_up && model_next_cleanup(&process->model, call, is_last)) {
        interpreter_make_call(thread, call, ORIGIN_CLEAN_UP);
        if (call->skip || call->status || call->ruling.outcome != MUST_SUCCEED)
            model_abandon(&process->model, call);
    }
    interpreter_wait_for_all(thread, ORIGIN_LAST_WAIT);
    if (process->hooks->review_clean_up)
        process->hooks->review_clean_up(thread, is_last);
    if (!is_last)
        interpreter_restore(thread);
}
