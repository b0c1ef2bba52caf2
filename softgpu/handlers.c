#include "softgpu/handlers.h"

#include "base/memory.h"
#include "softgpu/signals.h"

struct handler {
    struct service_job job;
    struct signal_watch watch;
    struct signal *signal; /* held */
    hsa_amd_signal_handler function;
    void *context;
    int64_t seen;
};

static void run_handler(struct service_job *job) {
    struct handler *handler = (struct handler *)job;
    if (handler->function(handler->seen, handler->context)) {
        signal_add_watch(handler->signal, &handler->watch);
        return;
    }
    signal_let_go(handler->signal);
    free(handler);
}

struct service handlers_service = {"softgpu-handler", run_handler};

static void post_handler(void *context, int64_t value) {
    struct handler *handler = context;
    handler->seen = value;
    service_post(&handlers_service, &handler->job);
}

hsa_status_t hsa_amd_signal_async_handler(hsa_signal_t handle, hsa_signal_condition_t relation,
                                          hsa_signal_value_t value, hsa_amd_signal_handler function, void *context) {
    if (!function)
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    if (!handle.handle)
        return HSA_STATUS_ERROR_INVALID_SIGNAL;
    struct handler *handler = memory_new(1, sizeof *handler);
    handler->watch = (struct signal_watch){{relation, value}, post_handler, handler};
    handler->signal = signal_of(handle);
    handler->function = function;
    handler->context = context;
    signal_hold(handler->signal);
    signal_add_watch(handler->signal, &handler->watch);
    return HSA_STATUS_SUCCESS;
}
