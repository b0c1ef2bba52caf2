#include "softgpu/events.h"

#include "lib/base/clock.h"
#include "softgpu/devices.h"
#include "softgpu/table.h"
#include "softgpu/threads.h"

#include <errno.h>

#define FIRST_OTHER_ID UINT32_C(0x40000000)

struct event {
    uint32_t type;
    bool is_set, resets_itself;
    unsigned watches;
    uint64_t age; /* 1, and one more each time that it was set */
    union kfd_event_details details;
};

struct watch {
    struct event *event; /* null once it is destroyed */
    bool has_fired;
};

/* A thread in events_wait. */
struct waiter {
    struct waiter *next;
    struct threads_event woken;
    uint32_t count;
    struct watch watches[];
};

static struct table signal_events, other_events;
static struct waiter *waiters;

static struct table *table_of(uint32_t id) {
    return id < FIRST_OTHER_ID ? &signal_events : &other_events;
}

static struct event *find(uint32_t id) {
    return table_find(table_of(id), id % FIRST_OTHER_ID);
}

int events_create(struct kfd_create_event *request) {
    bool is_signal = request->event_type == KFD_EVENT_SIGNAL || request->event_type == KFD_EVENT_DEBUG_EVENT;
    struct event *event = memory_new(1, sizeof *event);
    *event = (struct event){request->event_type, .resets_itself = request->auto_reset, .age = 1};
    uint32_t id = is_signal ? table_add(&signal_events, event) : FIRST_OTHER_ID + table_add(&other_events, event);
    if (is_signal && id >= KFD_SIGNAL_EVENTS) {
        events_destroy(id);
        return ENOSPC;
    }
    request->event_trigger_data = request->event_id = id;
    request->event_page_offset = is_signal ? DEVICES_EVENTS_OFFSET : 0;
    request->event_slot_index = is_signal ? id : 0;
    return 0;
}

static void wake_watches(struct event *event, struct watch news) {
    for (struct waiter *waiter = waiters; event->watches && waiter; waiter = waiter->next)
        for (struct watch *watch = waiter->watches; watch < waiter->watches + waiter->count; watch++)
            if (watch->event == event) {
                *watch = news;
                threads_wake(&waiter->woken);
            }
}

static void set(struct event *event) {
    event->is_set = !event->resets_itself || !event->watches;
    event->age++;
    wake_watches(event, (struct watch){event, true});
}

int events_destroy(uint32_t id) {
    struct event *event = find(id);
    if (!event)
        return EINVAL;
    wake_watches(event, (struct watch){0});
    table_remove(table_of(id), id % FIRST_OTHER_ID);
    free(event);
    return 0;
}

int events_set(uint32_t id) {
    struct event *event = table_find(&signal_events, id);
    if (event)
        set(event);
    return event ? 0 : EINVAL;
}

int events_reset(uint32_t id) {
    struct event *event = table_find(&signal_events, id);
    if (event)
        event->is_set = false;
    return event ? 0 : EINVAL;
}

void events_report(uint32_t type, union kfd_event_details details) {
    ARRAY_EACH (slot, other_events.slots) {
        struct event *event = *slot;
        if (event && event->type == type) {
            event->details = details;
            set(event);
        }
    }
}

/* A waiter that gives the age that it last saw can't miss a signal. An age of 0 is an older thunk's. */
static bool gives_age(const struct event *event, const struct kfd_awaited_event *awaited) {
    return event->type == KFD_EVENT_SIGNAL && awaited->details.last_event_age;
}

static struct waiter *add_waiter(const struct kfd_awaited_event *awaited, uint32_t count) {
    struct waiter *waiter = memory_new(1, sizeof *waiter + count * sizeof *waiter->watches);
    for (uint32_t i = 0; i < count; i++) {
        struct event *event = find(awaited[i].event_id);
        bool was_missed = gives_age(event, &awaited[i]) && awaited[i].details.last_event_age != event->age;
        waiter->watches[i] = (struct watch){event, event->is_set || was_missed};
        event->is_set &= !event->resets_itself;
        event->watches++;
    }
    waiter->count = count;
    waiter->next = waiters;
    return waiters = waiter;
}

static void remove_waiter(struct waiter *waiter, struct kfd_awaited_event *awaited, bool is_complete) {
    struct waiter **link = &waiters;
    while (*link != waiter)
        link = &(*link)->next;
    *link = waiter->next;
    for (uint32_t i = 0; i < waiter->count; i++) {
        struct event *event = waiter->watches[i].event;
        if (!event)
            continue;
        event->watches--;
        if (!is_complete || !waiter->watches[i].has_fired)
            continue;
        if (gives_age(event, &awaited[i]))
            awaited[i].details.last_event_age = event->age;
        else if (event->type == KFD_EVENT_MEMORY || event->type == KFD_EVENT_HW_EXCEPTION)
            awaited[i].details = event->details;
    }
    free(waiter);
}

static uint32_t result_of(const struct waiter *waiter, bool needs_all) {
    uint32_t fired = 0;
    for (uint32_t i = 0; i < waiter->count; i++) {
        if (!waiter->watches[i].event)
            return KFD_WAIT_FAIL;
        fired += waiter->watches[i].has_fired;
        if (fired && !needs_all)
            return KFD_WAIT_COMPLETE;
    }
    return fired == waiter->count ? KFD_WAIT_COMPLETE : KFD_WAIT_TIMEOUT;
}

int events_wait(struct kfd_wait_events *request) {
    struct kfd_awaited_event *awaited = (struct kfd_awaited_event *)request->events_ptr;
    uint64_t deadline = request->timeout == UINT32_MAX ? UINT64_MAX : clock_now() + request->timeout * MILLISECOND;
    request->wait_result = KFD_WAIT_FAIL;
    for (uint32_t i = 0; i < request->num_events; i++)
        if (!find(awaited[i].event_id))
            return EINVAL;
    struct waiter *waiter = add_waiter(awaited, request->num_events);
    for (;;) {
        uint32_t epoch = waiter->woken.epoch;
        uint64_t now = clock_now();
        request->wait_result = result_of(waiter, request->wait_for_all);
        if (request->wait_result != KFD_WAIT_TIMEOUT || now >= deadline)
            break;
        threads_unlock();
        threads_sleep(&waiter->woken, epoch, deadline - now);
        threads_lock();
    }
    remove_waiter(waiter, awaited, request->wait_result == KFD_WAIT_COMPLETE);
    return request->wait_result == KFD_WAIT_FAIL ? EIO : 0;
}
