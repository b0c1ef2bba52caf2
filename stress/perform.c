/* Each operation as a call of the runtime's. */
#include "stress/ending.h"
#include "stress/worker.h"

#include <unistd.h>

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
    call->result = device.memory;
    return status;
}

static int set_access(struct runtime *runtime, const struct call *call) {
    struct runtime_access descriptors[MAX_LIST];
    unsigned count = call_item_count(call);
    for (unsigned i = 0; i < count; i++)
        descriptors[i] =
            (struct runtime_access){call_item(call, ARG_DEVICES, i), (unsigned)call_item(call, ARG_ACCESS, i)};
    return runtime->calls->set_access(runtime, call_value(call, ARG_ADDR), call_value(call, ARG_SIZE), descriptors,
                                      count);
}

static int export_handle(struct runtime *runtime, struct call *call) {
    int descriptor = -1;
    int status =
        runtime->calls->export_handle(runtime, call->null_output ? NULL : &descriptor, call_value(call, ARG_HANDLE));
    call->result = (uint64_t)(int64_t)descriptor;
    return status;
}

/* From malloc, as an application's is: unaligned, and on pages that it shares with other data. */
static int pageable_alloc(struct call *call) {
    if (call->null_output || !call_value(call, ARG_SIZE))
        return RUNTIME_INVALID_VALUE;
    call->result = (uint64_t)malloc(call_value(call, ARG_SIZE));
    return call->result ? RUNTIME_OK : RUNTIME_OUT_OF_MEMORY;
}

static enum runtime_direction direction(const struct call *call) {
    bool from_host = object_is_host_memory(call_object(call, ARG_SRC));
    if (object_is_host_memory(call_object(call, ARG_DST)))
        return from_host ? RUNTIME_HOST_TO_HOST : RUNTIME_DEVICE_TO_HOST;
    return from_host ? RUNTIME_HOST_TO_DEVICE : RUNTIME_DEVICE_TO_DEVICE;
}

static int load_kernels(struct thread *thread, const struct call *call) {
    struct worker *worker = thread->worker;
    struct error error;
    pthread_mutex_lock(&worker->lock);
    if (!worker->kernel_image)
        worker->kernel_image =
            survey_kernel_image(worker->stage->orders.backend, &worker->stage->orders.survey, &error);
    const void *image = worker->kernel_image;
    pthread_mutex_unlock(&worker->lock);
    if (!image)
        ending_with(ENDING_ERROR, "%s", error.message);
    thread->devices_with_kernels |= UINT64_C(1) << call->device;
    return worker->runtime->calls->load_kernels(worker->runtime, image);
}

static int fill(struct runtime *runtime, const struct call *call) {
    struct runtime_launch launch = {call_value(call, ARG_ADDR), call_value(call, ARG_SIZE), call->tag,
                                    .stream = call_value(call, ARG_STREAM)};
    if (!launch.size)
        return RUNTIME_OK;
    if (!call_is_on_host(call))
        return runtime->calls->fill(runtime, &launch);
    kernel_fill_share((unsigned char *)launch.address, launch.size, launch.tag, 0, 0, 1);
    return RUNTIME_OK;
}

/* A table of some forty one-line functions would say less than this. */
/* NOLINTNEXTLINE(readability-function-size) */
static int perform(struct thread *thread, struct call *call, const struct statement *statement) {
    struct runtime *runtime = thread->worker->runtime;
    const struct runtime_calls *calls = runtime->calls;
    uint64_t *out = call->null_output ? NULL : &call->result;
    uint64_t address = call_value(call, ARG_ADDR);
    uint64_t size = call_value(call, ARG_SIZE);
    uint64_t handle = call_value(call, ARG_HANDLE);
    uint64_t stream = call_value(call, ARG_STREAM);
    uint64_t event = call_value(call, ARG_EVENT);
    int device = (int)call_value(call, ARG_DEVICE);
    /* clang-format off */
    switch (call->op) {
    case OP_DEVICE_COUNT:      return device_count(runtime, call);
    case OP_DEVICE_PROPERTIES: return device_properties(runtime, call);
    case OP_SET_DEVICE:        return calls->set_device(runtime, device);
    case OP_DEVICE_SYNC:       return calls->device_sync(runtime);

    case OP_RESERVE:      return calls->reserve(runtime, out, size, call_value(call, ARG_ALIGN));
    case OP_ADDRESS_FREE: return calls->address_free(runtime, address, size);
    case OP_MAP:          return calls->map(runtime, address, size, handle);
    case OP_UNMAP:        return calls->unmap(runtime, address, size);
    case OP_SET_ACCESS:   return set_access(runtime, call);
    case OP_GET_ACCESS:   return calls->get_access(runtime, out, address, device);
    case OP_CREATE:       return calls->create(runtime, out, size, device, (unsigned)call_value(call, ARG_SHAREABLE));
    case OP_RELEASE:      return calls->release(runtime, handle);
    case OP_RETAIN:       return calls->retain(runtime, out, address);
    case OP_EXPORT:       return export_handle(runtime, call);
    case OP_IMPORT:       return calls->import_handle(runtime, out, call_object(call, ARG_FD) ? (int)call_value(call, ARG_FD) : -1);
    case OP_CLOSE:        return close((int)call_value(call, ARG_FD)) == 0 ? RUNTIME_OK : RUNTIME_INVALID_VALUE;

    case OP_MALLOC:         return calls->device_alloc(runtime, out, size);
    case OP_FREE:           return calls->device_free(runtime, address);
    case OP_HOST_ALLOC:     return calls->host_alloc(runtime, out, size);
    case OP_HOST_FREE:      return calls->host_free(runtime, address);
    case OP_PAGEABLE_ALLOC: return pageable_alloc(call);
    case OP_PAGEABLE_FREE:  free((void *)address); return RUNTIME_OK;

    case OP_MEMSET:       return calls->set_bytes(runtime, address, (uint8_t)call_value(call, ARG_VALUE), size);
    case OP_MEMSET_ASYNC: return calls->set_bytes_async(runtime, address, (uint8_t)call_value(call, ARG_VALUE), size, stream);
    case OP_COPY:         return calls->copy(runtime, call_value(call, ARG_DST), call_value(call, ARG_SRC), size, direction(call));
    case OP_COPY_ASYNC:   return calls->copy_async(runtime, call_value(call, ARG_DST), call_value(call, ARG_SRC), size, direction(call), stream);
    case OP_LOAD_KERNELS: return load_kernels(thread, call);
    case OP_FILL:         return fill(runtime, call);
    case OP_CHECK:        return checks_perform(thread, call);

    case OP_STREAM_CREATE:  return calls->stream_create(runtime, out, (unsigned)call_value(call, ARG_STREAM_FLAGS), (int)call_value(call, ARG_PRIORITY));
    case OP_STREAM_SYNC:    return calls->stream_sync(runtime, stream);
    case OP_STREAM_DESTROY: return calls->stream_destroy(runtime, stream);
    case OP_STREAM_WAIT:    return calls->stream_wait(runtime, stream, event);
    case OP_EVENT_CREATE:   return calls->event_create(runtime, out, (unsigned)call_value(call, ARG_EVENT_FLAGS));
    case OP_EVENT_RECORD:   return calls->event_record(runtime, event, stream);
    case OP_EVENT_SYNC:     return calls->event_sync(runtime, event);
    case OP_EVENT_DESTROY:  return calls->event_destroy(runtime, event);

    case OP_BARRIER: return control_barrier(thread, statement);
    case OP_DELAY:   return control_delay(thread, call_value(call, ARG_TIME));
    case OP_KILL:    return control_kill(thread, call_value(call, ARG_AFTER));
    case OP_SEND:    return control_send(thread, call_object(call, ARG_FD), (unsigned)call_value(call, ARG_TO));
    case OP_RECEIVE: return control_receive(thread, call);

    case OP_NONE: case OP_REPEAT: case OP_END: case OP_COUNT: break;
    }
    /* clang-format on */
    ending_with(ENDING_ERROR, "operation %d is not a call", call->op);
}

void perform_call(struct thread *thread, struct call *call, const struct statement *statement) {
    call->status = perform(thread, call, statement);
}
