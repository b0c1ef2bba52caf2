#include "stress/worker.h"

#include "stress/beneath.h"
#include "stress/descriptors.h"
#include "stress/ending.h"

#include <string.h>
#include <unistd.h>

/* Only the thread that began a capture may end it. */
static void leave_section(struct thread *thread) {
    struct worker *worker = thread->worker;
    pthread_mutex_lock(&worker->lock);
    while (model_next_capture_end(&worker->model, &thread->call)) {
        pthread_mutex_unlock(&worker->lock);
        execute_call(thread, &thread->call, NULL);
        if (thread->call.skip || thread->call.status)
            ending_with(ENDING_CUT_SHORT, "a capture was left open, and could not be ended");
        pthread_mutex_lock(&worker->lock);
    }
    if (gettid() != getpid())
        worker->destroyed_busy_stream |= model_end_thread(&worker->model, thread->call.thread);
    pthread_mutex_unlock(&worker->lock);
}

static void *run_section(void *argument) {
    struct thread *thread = argument;
    struct worker *worker = thread->worker;
    void *guard = ending_guard_thread();
    thread->journal->tid = gettid();
    for (const struct statement *statement; !worker->journal->stop && (statement = cursor_next(&thread->cursor));)
        execute_statement(thread, statement);
    leave_section(thread);
    thread->journal->finished = true;
    stage_leave(worker->stage, thread->section);
    ending_release_thread(guard);
    return NULL;
}

/* The first section runs on the main thread, as a plain application would. */
static void run_sections(struct thread *threads, unsigned count) {
    for (unsigned i = 1; i < count; i++) {
        int failure = pthread_create(&threads[i].handle, NULL, run_section, &threads[i]);
        if (failure)
            ending_with(ENDING_ERROR, "cannot start a thread: %s", strerror(failure));
    }
    run_section(&threads[0]);
    for (unsigned i = 1; i < count; i++)
        pthread_join(threads[i].handle, NULL);
}

static void wait_for_all(struct thread *thread) {
    for (int device; (device = model_busy_device(&thread->worker->model)) != NO_DEVICE;)
        execute_device_sync(thread, device);
}

/* The other threads are gone, so the model needs no lock between calls. */
static void clean_up(struct worker *worker, struct thread *threads, unsigned count) {
    struct thread *thread = &threads[0];
    journal_set_phase(worker->journal, PHASE_CLEANUP);
    wait_for_all(thread);
    for (unsigned i = 0; i < count; i++)
        checks_review(&threads[i], &threads[i].call);
    while (model_next_cleanup(&worker->model, &thread->call)) {
        execute_call(thread, &thread->call, NULL);
        if (thread->call.skip || thread->call.status)
            model_abandon(&worker->model, &thread->call);
    }
    wait_for_all(thread);
}

static struct thread *make_threads(struct worker *worker) {
    struct thread *threads = memory_new(worker->journal->thread_count, sizeof *threads);
    unsigned count = 0;
    ARRAY_EACH (section, worker->program->sections) {
        if (section->process != worker->process)
            continue;
        struct thread *thread = &threads[count];
        thread->worker = worker;
        thread->journal = &worker->journal->threads[count++];
        thread->journal->number = thread->call.thread = thread->derived.thread = section->thread;
        thread->section = (uint32_t)(section - worker->program->sections.items);
        thread->cursor.section = section;
    }
    return threads;
}

void worker_run(struct worker *worker) {
    const struct target *target = &worker->stage->orders.target;
    unsigned count = worker->journal->thread_count;
    worker->descriptors_at_start = descriptors_count();
    pthread_mutex_init(&worker->lock, NULL);
    model_init(&worker->model, target, count);
    worker->model.board = &worker->stage->board;
    bindings_init(&worker->bindings, worker->program, target->granularity);
    struct thread *threads = make_threads(worker);

    journal_set_phase(worker->journal, PHASE_STARTUP);
    run_sections(threads, count);
    map_read(&worker->journal->map, 0);
    clean_up(worker, threads, count);
    if (!worker->model.spoiled && !worker->model.undefined) {
        beneath_review_leaks(&threads[0]);
        descriptors_review_leak(worker);
    }
    if (*worker->shortage)
        ending_with(ENDING_CUT_SHORT, "%s", worker->shortage);

    for (unsigned i = 0; i < count; i++) {
        call_free(&threads[i].call);
        call_free(&threads[i].derived);
        checks_free(&threads[i].checks);
    }
    free(threads);
    bindings_free(&worker->bindings);
    model_free(&worker->model);
    ARRAY_FREE(worker->lingering);
}
