#include "softgpu/signals.h"

#include "base/clock.h"
#include "softgpu/report.h"

#include <stdlib.h>
#include <string.h>

/* Oldest first, so that a destroyed signal keeps its last value for as long as possible. */
static struct signal *first_spare, *last_spare;

bool signal_satisfies(int64_t value, struct signal_condition condition) {
    value &= ~condition.ignored_bits;
    switch (condition.relation) {
    case HSA_SIGNAL_CONDITION_EQ:
        return value == condition.value;
    case HSA_SIGNAL_CONDITION_NE:
        return value != condition.value;
    case HSA_SIGNAL_CONDITION_LT:
        return value < condition.value;
    default:
        return value >= condition.value;
    }
}

static struct signal *take_signal(void) {
    struct signal *signal = first_spare;
    if (signal) {
        first_spare = signal->next_spare;
        return signal;
    }
    signal = aligned_alloc(_Alignof(struct signal), sizeof *signal);
    if (!signal)
        report_error("out of host memory");
    return memset(signal, 0, sizeof *signal);
}

hsa_status_t hsa_signal_create(hsa_signal_value_t value, uint32_t count, const hsa_agent_t *consumers,
                               hsa_signal_t *handle) {
    if (!handle || (count && !consumers))
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    threads_lock(LOCK_SIGNALS);
    struct signal *signal = take_signal();
    signal->visible.kind = AMD_SIGNAL_KIND_USER;
    signal->visible.value = value;
    signal->visible.start_ts = signal->visible.end_ts = 0;
    signal->ring = NULL;
    signal->holds = 1;
    threads_unlock(LOCK_SIGNALS);
    handle->handle = (uint64_t)signal;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_signal_create(hsa_signal_value_t value, uint32_t count, const hsa_agent_t *consumers,
                                   uint64_t attributes, hsa_signal_t *handle) {
    (void)attributes;
    return hsa_signal_create(value, count, consumers, handle);
}

void signal_hold(struct signal *signal) {
    threads_lock(LOCK_SIGNALS);
    signal->holds++;
    threads_unlock(LOCK_SIGNALS);
}

void signal_let_go(struct signal *signal) {
    threads_lock(LOCK_SIGNALS);
    if (--signal->holds == 0) {
        signal->next_spare = NULL;
        *(first_spare ? &last_spare->next_spare : &first_spare) = signal;
        last_spare = signal;
    }
    threads_unlock(LOCK_SIGNALS);
}

hsa_status_t hsa_signal_destroy(hsa_signal_t handle) {
    struct signal *signal = signal_of(handle);
    if (!signal)
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    if (signal->visible.kind == AMD_SIGNAL_KIND_INVALID)
        return HSA_STATUS_ERROR_INVALID_SIGNAL;
    signal->visible.kind = AMD_SIGNAL_KIND_INVALID;
    signal_let_go(signal);
    return HSA_STATUS_SUCCESS;
}

/* `watches` stays set meanwhile: a thread that changes the value now must see that it has to look too. */
static void fire_watches(struct signal *signal) {
    int64_t value = signal->visible.value;
    struct signal_watch *waiting = NULL;
    struct signal_watch **tail = &waiting;
    for (struct signal_watch *watch = signal->watches, *next; watch; watch = next) {
        next = watch->next;
        if (signal_satisfies(value, watch->condition)) {
            watch->fire(watch->context, value);
        } else {
            *tail = watch;
            tail = &watch->next;
        }
    }
    *tail = NULL;
    signal->watches = waiting;
}

void signal_add_watch(struct signal *signal, struct signal_watch *watch) {
    watch->next = NULL;
    threads_lock(LOCK_SIGNALS);
    struct signal_watch *last = signal->watches;
    while (last && last->next)
        last = last->next;
    if (last)
        last->next = watch;
    else
        signal->watches = watch;
    fire_watches(signal);
    threads_unlock(LOCK_SIGNALS);
}

static void announce_change(struct signal *signal) {
    if (signal->watches) {
        threads_lock(LOCK_SIGNALS);
        fire_watches(signal);
        threads_unlock(LOCK_SIGNALS);
    }
    threads_wake(&signal->changed);
}

hsa_signal_value_t hsa_signal_load_relaxed(hsa_signal_t handle) {
    return signal_of(handle)->visible.value;
}

void hsa_signal_silent_store_relaxed(hsa_signal_t handle, hsa_signal_value_t value) {
    signal_of(handle)->visible.value = value;
}

void hsa_signal_store_screlease(hsa_signal_t handle, hsa_signal_value_t value) {
    struct signal *signal = signal_of(handle);
    signal->visible.value = value;
    if (signal->ring)
        signal->ring(signal->queue);
    else
        announce_change(signal);
}

void hsa_signal_store_relaxed(hsa_signal_t handle, hsa_signal_value_t value) {
    hsa_signal_store_screlease(handle, value);
}

void hsa_signal_add_relaxed(hsa_signal_t handle, hsa_signal_value_t value) {
    atomic_fetch_add(&signal_of(handle)->visible.value, value);
    announce_change(signal_of(handle));
}

void hsa_signal_subtract_relaxed(hsa_signal_t handle, hsa_signal_value_t value) {
    atomic_fetch_sub(&signal_of(handle)->visible.value, value);
    announce_change(signal_of(handle));
}

/* Even an "active" wait sleeps: spinning would take the core from the thread that it waits for. */
hsa_signal_value_t hsa_signal_wait_scacquire(hsa_signal_t handle, hsa_signal_condition_t relation,
                                             hsa_signal_value_t value, uint64_t timeout, hsa_wait_state_t hint) {
    (void)hint;
    struct signal *signal = signal_of(handle);
    for (uint64_t start = clock_now(), waited = 0;; waited = clock_now() - start) {
        uint32_t epoch = signal->changed.epoch;
        int64_t seen = signal->visible.value;
        if (signal_satisfies(seen, (struct signal_condition){relation, value}) || waited >= timeout)
            return seen;
        threads_sleep(&signal->changed, epoch, timeout > INT64_MAX ? THREADS_FOREVER : timeout - waited);
    }
}

void signal_complete(hsa_signal_t handle, uint64_t start_time) {
    if (!handle.handle)
        return;
    struct signal *signal = signal_of(handle);
    signal->visible.start_ts = start_time;
    signal->visible.end_ts = clock_now();
    /* Under the lock, so that whoever sees the value and then takes the lock finds its handlers posted. */
    threads_lock(LOCK_SIGNALS);
    atomic_fetch_sub(&signal->visible.value, 1);
    fire_watches(signal);
    threads_unlock(LOCK_SIGNALS);
    threads_wake(&signal->changed);
}

hsa_status_t hsa_amd_profiling_get_async_copy_time(hsa_signal_t handle, hsa_amd_profiling_async_copy_time_t *time) {
    if (!handle.handle)
        return HSA_STATUS_ERROR_INVALID_SIGNAL;
    time->start = signal_of(handle)->visible.start_ts;
    time->end = signal_of(handle)->visible.end_ts;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_profiling_get_dispatch_time(hsa_agent_t agent, hsa_signal_t handle,
                                                 hsa_amd_profiling_dispatch_time_t *time) {
    (void)agent;
    return hsa_amd_profiling_get_async_copy_time(handle, time);
}
