/* Each operation as a call of the runtime's. */
#include "stress/worker.h"
#include "stress/worker_exit.h"

static int device_count(struct runtime *runtime, struct call *call) {
    int count = 0;
    int status = runtime->calls->device_count(runtime, call->null_output ? NULL : &count);
    call->result = (uint64_t)count;
    return status;
}

static int device_properties(struct runtime *runtime, struct call *call) {
    struct runtime_device device = {0};
    int status = runtime->calls->device_properties(runtime, call->null_output ? NULL : &device,
                                                   (int)call_value(call, ARG_DEVICE));
    call->fields[0] = device.memory;
    return status;
}

static int can_access_peer(struct runtime *runtime, struct call *call) {
    int answer = 0;
    int status = runtime->calls->can_access_peer(runtime, call->null_output ? NULL : &answer,
                                                 (int)call_value(call, ARG_DEVICE), (int)call_value(call, ARG_PEER));
    call->result = (uint64_t)answer;
    return status;
}

static int pitched_alloc(struct runtime *runtime, struct call *call) {
    int status = runtime->calls->pitched_alloc(runtime, call->null_output ? NULL : &call->result, &call->fields[0],
                                               call_value(call, ARG_WIDTH), call_value(call, ARG_HEIGHT));
    call->fields[1] = call->fields[0] * call_value(call, ARG_HEIGHT);
    return status;
}

/* "Not ready" is an answer, and no failure. */
static int query(struct call *call, int status) {
    call->result = status == RUNTIME_OK;
    return status == RUNTIME_NOT_READY ? RUNTIME_OK : status;
}

/* From malloc, as an application's is: unaligned, and on pages that it shares with other data. */
static int pageable_alloc(struct call *call) {
    if (call->null_output || !call_value(call, ARG_SIZE))
        return RUNTIME_INVALID_VALUE;
    call->result = (uint64_t)malloc(call_value(call, ARG_SIZE));
    return call->result ? RUNTIME_OK : RUNTIME_OUT_OF_MEMORY;
}

static int load_kernels(struct thread *thread, const struct call *call) {
    struct worker *worker = thread->worker;
    struct error error;
    pthread_mutex_lock(&worker->lock);
    if (!worker->kernel_image)
        worker->kernel_image =
            capabilities_kernel_image(worker->shm->config.backend, &worker->shm->config.capabilities, &error);
    const void *image = worker->kernel_image;
    pthread_mutex_unlock(&worker->lock);
    if (!image)
        worker_exit(EXIT_REASON_ERROR, "%s", error.message);
    int status = worker->runtime->calls->load_kernels(worker->runtime, image);
    thread->devices_with_kernels |= (uint64_t)(status == RUNTIME_OK) << call->device;
    return status;
}

/* A table of some forty one-line functions would say less than this. */
/* NOLINTNEXTLINE(readability-function-size) */
static int perform(struct thread *thread, struct call *call, const struct statement *statement) {
    struct runtime *runtime = thread->worker->runtime;
    const struct runtime_calls *calls = runtime->calls;
    uint64_t *out = call->null_output ? NULL : &call->result;
    uint64_t address = call_value(call, ARG_ADDR);
    uint64_t size = call_value(call, ARG_SIZE);
    uint64_t stream = call_value(call, ARG_STREAM);
    uint64_t event = call_value(call, ARG_EVENT);
    int device = (int)call_value(call, ARG_DEVICE);
    /* clang-format off */
    switch (call->op) {
    case OP_DEVICE_COUNT:      return device_count(runtime, call);
    case OP_DEVICE_PROPERTIES: return device_properties(runtime, call);
    case OP_SET_DEVICE:        return calls->set_device(runtime, device);
    case OP_DEVICE_SYNC:       return calls->device_sync(runtime);
    case OP_MEM_INFO:          return calls->mem_info(runtime, out ? &call->fields[0] : NULL, &call->fields[1]);
    case OP_CAN_ACCESS_PEER:   return can_access_peer(runtime, call);
    case OP_PEER_ENABLE:       return calls->peer_enable(runtime, (int)call_value(call, ARG_PEER), (unsigned)call_value(call, ARG_FLAGS));
    case OP_PEER_DISABLE:      return calls->peer_disable(runtime, (int)call_value(call, ARG_PEER));

    case OP_MALLOC:         return calls->device_alloc(runtime, out, size);
    case OP_MALLOC_PITCH:   return pitched_alloc(runtime, call);
    case OP_FREE:           return calls->device_free(runtime, address);
    case OP_HOST_ALLOC:     return calls->host_alloc(runtime, out, size);
    case OP_HOST_FREE:      return calls->host_free(runtime, address);
    case OP_PAGEABLE_ALLOC: return pageable_alloc(call);
    case OP_PAGEABLE_FREE:  free((void *)address); return RUNTIME_OK;

    case OP_MALLOC_ASYNC:   return calls->pool_alloc(runtime, out, size, stream);
    case OP_FREE_ASYNC:     return calls->pool_free(runtime, address, stream);
    case OP_POOL_TRIM:      return calls->pool_trim(runtime, device, size);
    case OP_POOL_THRESHOLD: return calls->pool_set(runtime, device, POOL_THRESHOLD, size);
    case OP_POOL_GET:       return calls->pool_get(runtime, out, device, (int)call_value(call, ARG_ATTRIBUTE));

    case OP_LOAD_KERNELS:   return load_kernels(thread, call);
    case OP_SPIN:           return calls->spin(runtime, call_value(call, ARG_TIME), stream);
    case OP_FILL:
    case OP_CALLBACK_FILL:  return perform_fill(runtime, call);
    case OP_CHECK:
    case OP_CALLBACK_CHECK: return checks_perform(thread, call);

    case OP_CAPTURE_BEGIN:     return calls->capture_begin(runtime, stream, (int)call_value(call, ARG_MODE));
    case OP_CAPTURE_END:       return calls->capture_end(runtime, out, stream);
    case OP_GRAPH_INSTANTIATE: return calls->graph_instantiate(runtime, out, call_value(call, ARG_GRAPH));
    case OP_GRAPH_LAUNCH:      return calls->graph_launch(runtime, call_value(call, ARG_EXEC), stream);
    case OP_GRAPH_DESTROY:     return calls->graph_destroy(runtime, call_value(call, ARG_GRAPH));
    case OP_EXEC_DESTROY:      return calls->exec_destroy(runtime, call_value(call, ARG_EXEC));

    case OP_STREAM_CREATE:  return calls->stream_create(runtime, out, (unsigned)call_value(call, ARG_STREAM_FLAGS), (int)call_value(call, ARG_PRIORITY));
    case OP_STREAM_SYNC:    return calls->stream_sync(runtime, stream);
    case OP_STREAM_QUERY:   return query(call, calls->stream_query(runtime, stream));
    case OP_STREAM_DESTROY: return calls->stream_destroy(runtime, stream);
    case OP_STREAM_WAIT:    return calls->stream_wait(runtime, stream, event);
    case OP_EVENT_CREATE:   return calls->event_create(runtime, out, (unsigned)call_value(call, ARG_EVENT_FLAGS));
    case OP_EVENT_RECORD:   return calls->event_record(runtime, event, stream);
    case OP_EVENT_SYNC:     return calls->event_sync(runtime, event);
    case OP_EVENT_QUERY:    return query(call, calls->event_query(runtime, event));
    case OP_EVENT_DESTROY:  return calls->event_destroy(runtime, event);

    case OP_BARRIER: return control_barrier(thread, statement);
    case OP_DELAY:   return control_delay(thread, call_value(call, ARG_TIME));
    case OP_KILL:    return control_kill(thread, call_value(call, ARG_AFTER));
    case OP_SEND:    return control_send(thread, call_object(call, ARG_FD), (unsigned)call_value(call, ARG_TO));
    case OP_RECEIVE: return control_receive(thread, call);

    case OP_CLEAN_UP:
    case OP_ALLOW_OOM: return RUNTIME_OK;
    default: break;
    }
    /* clang-format on */
    worker_exit(EXIT_REASON_ERROR, "operation %d is not a call", call->op);
}

void perform_call(struct thread *thread, struct call *call, const struct statement *statement) {
    enum family family = operation_get(call->op)->family;
    call->status = family == FAMILY_VMM    ? perform_vmm(thread->worker->runtime, call)
                   : family == FAMILY_COPY ? perform_copy(thread->worker->runtime, call)
                                           : perform(thread, call, statement);
}
