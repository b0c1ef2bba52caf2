/* The bare call. Most operations are made from their rows; the worker's own kernels and control statements are not. */
#include "stress/chaos/chaos.h"
#include "stress/worker.h"
#include "stress/worker_exit.h"

static const void *find_image(struct worker *worker) {
    const struct worker_config *config = &worker->shm->config;
    struct runtime *runtime = worker->runtime;
    struct error error;
    worker_lock(worker);
    if (!runtime->image) {
        runtime->image = capabilities_kernel_image(config->backend, &config->capabilities, &error);
        runtime->target = config->capabilities.device.target;
    }
    const void *image = runtime->image;
    worker_unlock(worker);
    if (!image)
        worker_exit(EXIT_REASON_ERROR, "%s", error.message);
    return image;
}

static int fill(const struct runtime *runtime, const struct call *call) {
    struct runtime_launch launch = {call_value(call, ARG_ADDR), call_value(call, ARG_SIZE), call->tag,
                                    .stream = call_value(call, ARG_STREAM), .device = call->device};
    if (!launch.size)
        return RUNTIME_OK;
    if (!call_is_on_host(call))
        return (operation_get(call->op)->calls_back ? runtime_call_back : runtime_fill)(runtime, &launch);
    kernel_fill_share((unsigned char *)launch.address, launch.size, launch.tag, 0, 0, 1);
    return RUNTIME_OK;
}

static int control(struct thread *thread, struct call *call) {
    switch (call->op) {
    case OP_BARRIER:
        return control_barrier(thread, thread->base.statement);
    case OP_DELAY:
        return control_delay(thread, call_value(call, ARG_TIME));
    case OP_KILL:
        return control_kill(thread, call_value(call, ARG_AFTER));
    case OP_SEND:
        return control_send(thread, call_object(call, ARG_FD), (unsigned)call_value(call, ARG_TO));
    case OP_RECEIVE:
        return control_receive(thread, call);
    default:
        if (schedule_is_line(call->op))
            chaos_follow(thread->base.statement);
        return RUNTIME_OK;
    }
}

static int call_runtime(struct thread *thread, struct call *call) {
    struct worker *worker = thread->worker;
    const struct operation *operation = operation_get(call->op);
    if (operation->loads_kernels)
        return runtime_load_kernels(worker->runtime, call->device, find_image(worker));
    if (operation->loads_code)
        find_image(worker);
    if (operation->fills)
        return fill(worker->runtime, call);
    if (operation->checks)
        return checks_perform(thread, call);
    if (operation->launches_kernel && operation_takes(call->op, ARG_TIME))
        return runtime_spin(worker->runtime, call->device, call_value(call, ARG_TIME), call_value(call, ARG_STREAM));
    return runtime_invoke(worker->runtime, call, worker->shm->config.target.version);
}

int perform_call(struct thread *thread, struct call *call) {
    if (operation_get(call->op)->family == FAMILY_CONTROL)
        return control(thread, call);
    chaos_begin_call(call->op);
    int status = call_runtime(thread, call);
    chaos_end_call();
    return status;
}
