/* The end of a program, and the statement `clean_up`. */
#include "stress/oracles/descriptors.h"
#include "stress/oracles/driver_oracle.h"
#include "stress/worker.h"

void cleanup_wait_for_all(struct thread *thread) {
    struct worker *worker = thread->worker;
    for (;;) {
        pthread_mutex_lock(&worker->lock);
        int device = model_busy_device(&worker->model);
        pthread_mutex_unlock(&worker->lock);
        if (device == NO_DEVICE)
            return;
        execute_device_sync(thread, device);
    }
}

static void give_back(struct thread *thread, bool is_last) {
    struct worker *worker = thread->worker;
    struct call *call = &thread->call;
    pthread_mutex_lock(&worker->lock);
    while (model_next_cleanup(&worker->model, call, is_last)) {
        pthread_mutex_unlock(&worker->lock);
        execute_call(thread, call, NULL);
        pthread_mutex_lock(&worker->lock);
        if (call->skip || call->status)
            model_abandon(&worker->model, call);
    }
    pthread_mutex_unlock(&worker->lock);
}

/* The next program's model starts from a process's defaults. */
static void restore_settings(struct thread *thread) {
    const struct model *model = &thread->worker->model;
    struct call *call = &thread->call;
    for (int device = 0; device < model->target.devices; device++) {
        for (uint64_t peers = model->enabled_peers[device]; peers; peers &= peers - 1) {
            execute_set_device(thread, call, device);
            call_reset(call, OP_PEER_DISABLE);
            call->arguments[ARG_PEER].value = (uint64_t)__builtin_ctzll(peers);
            execute_call(thread, call, NULL);
        }
        if (model->pools[device].threshold) {
            call_reset(call, OP_POOL_THRESHOLD);
            call->arguments[ARG_DEVICE].value = (uint64_t)device;
            execute_call(thread, call, NULL);
        }
    }
    execute_set_device(thread, call, 0);
}

void cleanup_run(struct thread *thread, bool is_last) {
    struct worker *worker = thread->worker;
    struct model *model = &worker->model;
    bool goes_on = !is_last || worker->host;
    cleanup_wait_for_all(thread);
    give_back(thread, is_last);
    cleanup_wait_for_all(thread);
    if (!model->tainted && !model->undefined)
        driver_oracle_review_leaks(thread);
    if (!goes_on)
        descriptors_review_leak(worker);
    heap_review();
    if (!goes_on)
        return;
    restore_settings(thread);
    driver_oracle_note_what_is_left(worker);
    model->diverged = model->tainted = model->freed_across_streams = worker->destroyed_busy_stream = false;
}
