/* ROCr's calls that wait for a signal. Signals are read through ROCr, so that a bad handle fails there. */
#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "softgpu/aql.h"
#include "softgpu/devices.h"
#include "softgpu/rocr.h"
#include "softgpu/scheduler.h"

#include <pthread.h>
#include <sys/queue.h>

#define PATIENCE_FOR_HANDLERS (10 * SECOND)

int64_t hsa_signal_load_relaxed(uint64_t signal);

struct awaited {
    uint64_t signal;
    enum aql_condition condition;
    int64_t value;
};

static bool is_met(const void *context) {
    const struct awaited *awaited = context;
    return aql_satisfies(ROCR(hsa_signal_load_relaxed)(awaited->signal), awaited->condition, awaited->value);
}

/* ROCr can sleep only on a signal that raises an interrupt. The load comes first, for a bad handle. */
static bool would_spin(uint64_t signal, uint32_t state) {
    ROCR(hsa_signal_load_relaxed)(signal);
    return state == ROCR_WAIT_STATE_ACTIVE || !((const struct aql_signal *)signal)->event_mailbox_ptr;
}

/* A wait that spins would take a core from the thread that does the GPU's work. So the waiter does that work first, and
 * sleeps while there is none. A timeout counts ticks of the system's clock, which are nanoseconds. */
int64_t hsa_signal_wait_scacquire(uint64_t signal, uint32_t condition, int64_t value, uint64_t timeout,
                                  uint32_t state) {
    bool is_active = devices_are_open && would_spin(signal, state);
    if (devices_are_open)
        scheduler_wait(is_met, &(struct awaited){signal, condition, value}, is_active ? timeout : 0);
    return ROCR(hsa_signal_wait_scacquire)(signal, condition, value, is_active ? 0 : timeout, state);
}

typedef bool handler_function(int64_t value, void *argument);

/* ROCr keeps the signal alive for as long as it has the handler. */
struct handler {
    struct awaited awaited;
    handler_function *function;
    void *argument;
    bool is_running;
    LIST_ENTRY(handler) link;
};

/* Not the driver's lock, since ROCr's code runs under this one. */
static pthread_mutex_t handlers_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, handler) handlers;

static void set_running(struct handler *handler, bool is_running) {
    pthread_mutex_lock(&handlers_lock);
    handler->is_running = is_running;
    pthread_mutex_unlock(&handlers_lock);
}

static void remove_handler(struct handler *handler) {
    pthread_mutex_lock(&handlers_lock);
    LIST_REMOVE(handler, link);
    pthread_mutex_unlock(&handlers_lock);
    free(handler);
}

static bool run_handler(int64_t value, void *context) {
    struct handler *handler = context;
    set_running(handler, true);
    bool stays = handler->function(value, handler->argument);
    if (stays)
        set_running(handler, false);
    else
        remove_handler(handler);
    return stays;
}

uint32_t hsa_amd_signal_async_handler(uint64_t signal, uint32_t condition, int64_t value, handler_function *function,
                                      void *argument) {
    if (!function)
        return ROCR(hsa_amd_signal_async_handler)(signal, condition, value, function, argument);
    struct handler *handler = memory_new(1, sizeof *handler);
    *handler = (struct handler){{signal, condition, value}, function, argument};
    pthread_mutex_lock(&handlers_lock);
    LIST_INSERT_HEAD(&handlers, handler, link);
    pthread_mutex_unlock(&handlers_lock);
    uint32_t status = ROCR(hsa_amd_signal_async_handler)(signal, condition, value, run_handler, handler);
    if (status != ROCR_SUCCESS)
        remove_handler(handler);
    return status;
}

bool rocr_has_handler_due(void) {
    pthread_mutex_lock(&handlers_lock);
    const struct handler *handler = LIST_FIRST(&handlers);
    while (handler && !handler->is_running && !is_met(&handler->awaited))
        handler = LIST_NEXT(handler, link);
    pthread_mutex_unlock(&handlers_lock);
    return handler != NULL;
}

static bool has_no_handler_due(const void *unused) {
    (void)unused;
    return !rocr_has_handler_due();
}

void rocr_await_handlers(void) {
    if (devices_are_open)
        scheduler_wait(has_no_handler_due, NULL, PATIENCE_FOR_HANDLERS);
}
