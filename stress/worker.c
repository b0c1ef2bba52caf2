#include "stress/worker.h"

#include "lib/base/clock.h"
#include "stress/chaos/chaos.h"
#include "stress/oracles/descriptors.h"
#include "stress/runtime_files.h"
#include "stress/worker_exit.h"

#include <string.h>
#include <unistd.h>

static void leave_section(struct thread *thread) {
    struct worker *worker = thread->worker;
    worker_lock(worker);
    interpreter_end_captures(&thread->base);
    if (gettid() != getpid())
        worker->destroyed_busy_stream |= model_end_thread(&worker->interpreter.model, thread->journal->number);
    worker_unlock(worker);
}

/* Jitter comes after the barriers that a section begins with, which would undo it. */
static void set_out(struct thread *thread) {
    struct launch *launch = &thread->worker->journal->launch;
    control_delay(thread, launch->jitter);
    atomic_compare_exchange_strong(&launch->set_out, &(uint64_t){0}, clock_now());
}

static void run_statements(struct thread *thread) {
    bool has_set_out = false;
    for (const struct statement *statement;
         !thread->worker->journal->stop && (statement = interpreter_peek(&thread->base));) {
        if (!has_set_out && statement->op != OP_BARRIER) {
            set_out(thread);
            has_set_out = true;
        }
        chaos_begin_statement(statement);
        worker_lock(thread->worker);
        interpreter_step(&thread->base);
        worker_unlock(thread->worker);
        chaos_end_statement(statement);
    }
    chaos_begin_statement(NULL);
}

static void *run_section(void *argument) {
    struct thread *thread = argument;
    struct worker *worker = thread->worker;
    void *guard = worker_exit_guard_thread();
    thread->journal->tid = gettid();
    chaos_begin_section(thread);
    run_statements(thread);
    leave_section(thread);
    thread->journal->finished = true;
    trial_shm_end_section(worker->shm, thread->section);
    worker_exit_release_thread(guard);
    if (thread->journal != worker->journal->threads)
        chaos_begin_call(OP_NONE);
    return NULL;
}

/* The first section runs on the main thread, as a plain application would. */
static void run_sections(struct thread *threads, unsigned count) {
    for (unsigned i = 1; i < count; i++) {
        int failure = pthread_create(&threads[i].handle, NULL, run_section, &threads[i]);
        if (failure)
            worker_exit(EXIT_REASON_ERROR, "cannot start a thread: %s", strerror(failure));
    }
    run_section(&threads[0]);
    chaos_step_aside();
    for (unsigned i = 1; i < count; i++)
        pthread_join(threads[i].handle, NULL);
    chaos_come_back();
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
        thread->journal->number = section->thread;
        thread->section = (uint32_t)(section - worker->program->sections.items);
        interpreter_init_thread(&thread->base, &worker->interpreter, section);
    }
    return threads;
}

/* A fuzz target's next program starts from a process's defaults. */
static void clean_up(struct worker *worker, struct thread *threads) {
    journal_set_phase(worker->journal, PHASE_CLEANUP);
    worker_lock(worker);
    interpreter_wait_for_all(&threads->base, ORIGIN_WAIT);
    for (unsigned i = 0; i < worker->journal->thread_count; i++)
        checks_review(&threads[i], &threads[i].base.call);
    interpreter_clean_up(&threads->base, true);
    if (worker->host)
        interpreter_restore(&threads->base);
    worker_unlock(worker);
}

void worker_run(struct worker *worker) {
    const struct target *target = &worker->shm->config.target;
    unsigned count = worker->journal->thread_count;
    worker->descriptors_at_start = worker->host ? 0 : descriptors_count();
    worker->devices_used = 0;
    worker->journal->shortage.is_allowed = false;
    worker->journal->shortage.is_on_softgpu = worker->runtime->observer != NULL;
    if (target->features & FEATURE_IPC && target->vendor == VENDOR_HIP)
        runtime_files_watch(worker->shm->config.library, &worker->shm->litter);
    *worker->shortage = '\0';
    worker->is_threaded = count > 1;
    pthread_mutex_init(&worker->lock, NULL);
    interpreter_init(&worker->interpreter, &execute_hooks, worker->program, target, count);
    worker->interpreter.model.leftovers = worker->leftovers;
    worker->interpreter.model.shared_table = &worker->shm->shared_table;
    struct thread *threads = make_threads(worker);

    journal_set_phase(worker->journal, PHASE_STARTUP);
    chaos_begin_program(worker, worker->journal->launch.chaos_seed);
    run_sections(threads, count);
    if (!worker->host)
        map_read(&worker->journal->map, 0);
    clean_up(worker, threads);
    if (*worker->shortage && !worker->host)
        worker_exit(EXIT_REASON_CUT_SHORT, "%s", worker->shortage);

    for (unsigned i = 0; i < count; i++) {
        interpreter_free_thread(&threads[i].base);
        checks_free(&threads[i].checks);
    }
    free(threads);
    if (worker->host) {
        chaos_end_program();
        litter_remove(&worker->shm->litter);
        worker->leftovers = worker->interpreter.model.leftovers;
        worker->interpreter.model.leftovers = (struct leftovers){0};
    }
    interpreter_free(&worker->interpreter);
    ARRAY_FREE(worker->lingering);
}

struct runtime *worker_open_runtime(const struct worker_config *config, struct error *error) {
    struct runtime_options options = {config->backend, config->library, config->helpers,
                                      config->capabilities.import_by_value};
    struct runtime *runtime = runtime_open(&options, error);
    if (!runtime || heap_install(config->heap, config->library))
        return runtime;
    error_format(error,
                 "--heap %s needs a runtime that imports the C++ library's new and delete, and 64 GiB of address "
                 "space: use --heap off",
                 heap_mode_name(config->heap));
    return NULL;
}
