#include "stress/oracles/driver_oracle.h"

#include "lib/base/clock.h"
#include "lib/program/model/nodes.h"
#include "stress/worker.h"
#include "stress/worker_exit.h"

#include <inttypes.h>
#include <string.h>

struct driver_oracle_watch driver_oracle_watch(const struct worker *worker, const struct call *call) {
    struct driver_oracle_watch watch = {0};
    const struct object *reservation = call_object(call, ARG_ADDR);
    if (!worker->runtime->observer)
        return watch;
    worker->runtime->observer->begin_call(operation_get(call->op)->family == FAMILY_VMM);
    if (operation_get(call->op)->destroys == ARG_HANDLE) {
        watch.handle = object_link(call_object(call, ARG_HANDLE));
    } else if (operation_get(call->op)->unmaps && reservation) {
        const struct mapping *mapping = object_mapping_at(reservation, call_value(call, ARG_ADDR) - reservation->value);
        watch.handle = mapping ? object_link(mapping->handle) : NULL;
    }
    return watch;
}

void driver_oracle_collect(const struct worker *worker, struct driver_oracle_watch *watch) {
    if (worker->runtime->observer)
        watch->activity = worker->runtime->observer->end_call();
}

static void review_effect(const struct worker *worker, const struct call *call,
                          const struct softgpu_activity *activity) {
    const struct softgpu_observer *observer = worker->runtime->observer;
    const struct model *model = &worker->interpreter.model;
    const struct operation *operation = operation_get(call->op);
    struct finding_claim claim = {"wrong-status", "refused-beneath", call->op, call->rule};
    if (operation->family == FAMILY_VMM && activity->refused_call)
        worker_exit_with_finding(claim, "%s succeeded with %s, though %s had refused it (HSA status %#x)",
                                 worker_name_call(model, call->op), rule_get(call->rule)->situation,
                                 activity->refused_call, activity->refused_status);
    if ((!operation->maps && !operation->unmaps) || call->ruling.outcome != MUST_SUCCEED)
        return;
    uint64_t first = call_value(call, ARG_ADDR);
    bool mapped = operation->maps;
    claim.reason = "no-effect";
    if (observer->is_mapped(first) != mapped || observer->is_mapped(first + call_value(call, ARG_SIZE) - 1) != mapped)
        worker_exit_with_finding(claim, "%s succeeded with %s, but in the driver the range is %s",
                                 worker_name_call(model, call->op), rule_get(call->rule)->situation,
                                 mapped ? "not mapped" : "still mapped");
}

static bool is_being_released(const struct model *model, const struct object *handle) {
    ARRAY_EACH (other, model->in_flight)
        if (call_object(*other, operation_get((*other)->op)->destroys) == handle)
            return true;
    return false;
}

/* The call that shows the missing reference varies with the program, so the finding names the one that owed it. */
static void review_held_handle(const struct worker *worker, const struct call *call, const struct object *handle) {
    if (!handle || !handle->references || !handle->driver_id || is_being_released(&worker->interpreter.model, handle) ||
        worker->runtime->observer->handle_is_held(handle->driver_id))
        return;
    struct finding_claim claim = {"wrong-status", "freed-early", handle->retainer ?: call->op,
                                  handle->retainer ? RULE_RETAIN_ADDS_REF : call->rule};
    worker_exit_with_finding(claim, "%s freed an allocation that the program still holds%s%s%s",
                             worker_name_call(&worker->interpreter.model, call->op),
                             handle->retainer ? ": an earlier " : "",
                             handle->retainer ? worker_name_call(&worker->interpreter.model, handle->retainer) : "",
                             handle->retainer ? " took no reference" : "");
}

/* HIP may keep a freed allocation for as long as a finished command refers to it, so only the end tells. */
static void track_lingering(struct worker *worker, const struct object *freed) {
    size_t kept = 0;
    *ARRAY_PUSH(worker->lingering) = (struct lingering){freed->value, freed->driver_id};
    ARRAY_EACH (allocation, worker->lingering)
        if (allocation->serial &&
            worker->runtime->observer->allocation_serial(allocation->address) == allocation->serial)
            worker->lingering.items[kept++] = *allocation;
    worker->lingering.count = kept;
}

/* Each of these is another suspect for a leak than a free, and so makes another finding. */
static void note_graph_call(struct worker *worker, const struct call *call) {
    const struct object *exec = call->stream && call->spans.count ? call_object(call, ARG_EXEC) : NULL;
    bool runs_memory = exec && exec->nodes.has_memory;
    worker->disabled_node |=
        call_object(call, ARG_EXEC) && operation_takes(call->op, ARG_ON) && !call_value(call, ARG_ON);
    worker->ran_graph |= exec != NULL;
    worker->ran_branches |= exec && !worker->ran_branches && nodes_branch(&exec->nodes);
    worker->ran_graph_memory |= runs_memory;
    worker->freed_outside_graph |= call->rule == RULE_GRAPH_MEMORY_FREE || (runs_memory && exec->flags & 1);
}

void driver_oracle_review(struct worker *worker, const struct call *call, struct driver_oracle_watch *watch) {
    const struct softgpu_observer *observer = worker->runtime->observer;
    worker->devices_used |= UINT64_C(1) << call->device;
    if (observer && call->trusted && !call->status) {
        worker->destroyed_busy_stream |= call->rule == RULE_STREAM_BUSY;
        if (call_object(call, ARG_EXEC) || call->rule == RULE_GRAPH_MEMORY_FREE)
            note_graph_call(worker, call);
        review_effect(worker, call, &watch->activity);
        review_held_handle(worker, call, watch->handle);
        const struct operation *operation = operation_get(call->op);
        const struct object *destroyed = call_object(call, operation->destroys);
        if (call->made && operation->makes == OBJECT_HANDLE && !call->made->imported)
            call->made->driver_id = watch->activity.created_handle;
        else if (call->made && kind_get(operation->makes)->is_own_allocation)
            call->made->driver_id = observer->allocation_serial(call->result);
        else if (destroyed && kind_get(destroyed->kind)->is_own_allocation &&
                 call->op == kind_get(destroyed->kind)->destroyer && call->ruling.outcome == MUST_SUCCEED)
            track_lingering(worker, destroyed);
    }
    object_unlink(watch->handle);
}

struct leak {
    uint64_t count;
    const char *what;
    struct finding_claim claim;
};

static uint64_t growth(uint64_t now, uint64_t before) {
    return now > before ? now - before : 0;
}

static uint64_t ask_pool(struct worker *worker, int device, int attribute) {
    uint64_t pool = 0, bytes = 0;
    int status = RUNTIME_CALL(worker->runtime, default_pool, &pool, device)
                     ?: RUNTIME_CALL(worker->runtime, pool_get, pool, attribute, &bytes);
    return status ? 0 : bytes;
}

/* Graphs have a pool of their own. */
static uint64_t count_free_bytes(struct worker *worker, int device) {
    enum { GRAPHS_USED = 0, GRAPHS_RESERVED = 2 };
    uint64_t used = 0, reserved = 0;
    int status = RUNTIME_CALL(worker->runtime, hip_graph_memory, device, GRAPHS_USED, &used)
                     ?: RUNTIME_CALL(worker->runtime, hip_graph_memory, device, GRAPHS_RESERVED, &reserved);
    return (status ? 0 : growth(reserved, used)) +
           growth(ask_pool(worker, device, POOL_RESERVED), ask_pool(worker, device, POOL_USED));
}

/* From 7.0 on, a pool reserves some ranges of addresses and keeps them. It may keep the memory that it has mapped there
 * too, for as long as it counts that as reserved and free. This leaves in the census what the pools have lost. */
static struct softgpu_census take_census(struct worker *worker) {
    enum { RANGES_OF_POOL = 4 };
    struct softgpu_census census = worker->runtime->observer->census();
    int devices = worker->interpreter.model.target.devices;
    census.own_reservations = growth(census.own_reservations, (uint64_t)devices * RANGES_OF_POOL);
    for (int device = 0; census.own_bytes && device < devices; device++)
        census.own_bytes = growth(census.own_bytes, count_free_bytes(worker, device));
    return census;
}

static struct finding_claim blame_destroyer(const char *reason, enum object_kind kind, enum rule_id rule) {
    return (struct finding_claim){"leak", reason, kind_get(kind)->destroyer, rule};
}

static struct leak find_leak(struct worker *worker) {
    const struct softgpu_observer *observer = worker->runtime->observer;
    struct softgpu_census census = take_census(worker);
    uint64_t allocations = 0;
    ARRAY_EACH (allocation, worker->lingering)
        allocations += observer->allocation_serial(allocation->address) == allocation->serial;
    /* Work that a destroyed stream left behind is another suspect than the free, and so another finding. */
    uint64_t after_disabling = worker->disabled_node ? allocations : 0;
    uint64_t after_branches = worker->ran_branches ? allocations - after_disabling : 0;
    allocations -= after_disabling + after_branches;
    uint64_t after_busy_stream = worker->destroyed_busy_stream ? allocations : 0;
    uint64_t bytes = growth(census.own_bytes, worker->left_behind.own_bytes);
    uint64_t reservations = growth(census.own_reservations, worker->left_behind.own_reservations);
    const struct leak leaks[] = {
        {growth(census.mappings, worker->left_behind.mappings),
         "mappings",
         {"leak", "mapping", OP_UNMAP, RULE_UNMAP_OK}},
        {growth(census.reservations, worker->left_behind.reservations), "reservations",
         blame_destroyer("reservation", OBJECT_RESERVATION, RULE_FREE_OK)},
        {growth(census.created_handles, worker->left_behind.created_handles), "allocation handles",
         blame_destroyer("handle", OBJECT_HANDLE, RULE_RELEASE_FREES)},
        {after_disabling,
         "freed allocations, after a graph's node was disabled",
         {"leak", "allocation", OP_NODE_ENABLE, RULE_NODE_ENABLE}},
        {after_branches, "freed allocations, after a graph with branches had run",
         blame_destroyer("allocation", OBJECT_EXEC, RULE_GRAPH_SIDE_STREAMS)},
        {after_busy_stream, "freed allocations, after a stream was destroyed with work on it",
         blame_destroyer("allocation", OBJECT_STREAM, RULE_STREAM_BUSY)},
        {allocations - after_busy_stream, "freed allocations",
         blame_destroyer("allocation", OBJECT_DEVICE_MEMORY, RULE_NONE)},
        {growth(census.imported_handles, worker->left_behind.imported_handles),
         "imported handles",
         {"leak", "imported-handle", OP_IMPORT, RULE_IMPORT_OWN_REF}},
        {worker->ran_graph_memory ? 0 : bytes, "pools' bytes, which no pool counts as free",
         blame_destroyer("pool-memory", OBJECT_POOL_MEMORY, RULE_POOL_OK)},
        {worker->freed_outside_graph ? 0 : reservations,
         "own reservations, beyond those that its pools need",
         {"leak", "pool-reservation", OP_MALLOC_ASYNC, RULE_POOL_OK}},
        {growth(census.opened_buffers, worker->left_behind.opened_buffers), "mappings of other processes' memory",
         blame_destroyer("ipc-memory", OBJECT_IPC_MEMORY, RULE_IPC_CLOSE)},
        {growth(census.stray_buffers, worker->left_behind.stray_buffers),
         "allocations in the driver, though it has released them to ROCr",
         blame_destroyer("driver-buffer", OBJECT_HANDLE, RULE_RELEASE_FREES)},
        {worker->freed_outside_graph ? reservations : 0,
         "own reservations, after a graph's memory was freed by no node",
         blame_destroyer("pool-reservation", OBJECT_GRAPH_MEMORY, RULE_GRAPH_MEMORY_FREE)},
        {worker->ran_graph_memory ? bytes : 0,
         "pools' bytes, which no pool counts as free, after a graph had allocated",
         {"leak", "pool-memory", OP_ALLOC_NODE, RULE_GRAPH_POOL}},
    };
    for (size_t i = 0; i < COUNT_OF(leaks); i++)
        if (leaks[i].count && !(worker->host && worker->host->avoided[leaks[i].claim.rule]))
            return leaks[i];
    return (struct leak){0};
}

static void displace_last_command(struct thread *thread, uint64_t stream) {
    static const enum operation_id steps[] = {OP_EVENT_RECORD, OP_EVENT_SYNC, OP_EVENT_DESTROY};
    struct call *call = &thread->base.call;
    call_reset(call, OP_EVENT_CREATE);
    interpreter_make_call(&thread->base, call, ORIGIN_LAST_WAIT);
    struct object *event = object_link(call->made);
    for (size_t i = 0; event && i < COUNT_OF(steps); i++) {
        call_reset(call, steps[i]);
        call_set_object(call, ARG_EVENT, event);
        if (operation_takes(steps[i], ARG_STREAM))
            call->arguments[ARG_STREAM].value = stream;
        interpreter_make_call(&thread->base, call, ORIGIN_LAST_WAIT);
    }
    object_unlink(event);
}

/* A stream that the program can't destroy keeps its last command, and all that this refers to, until the next one.
 * That is bounded, and no leak. */
static void displace_last_commands(struct thread *thread) {
    const struct order *order = &thread->worker->interpreter.model.order;
    for (int device = 0; device < MAX_DEVICES; device++) {
        if (!(thread->worker->devices_used >> device & 1))
            continue;
        interpreter_set_device(&thread->base, device, ORIGIN_LAST_WAIT);
        if (order_own_stream(order, device, thread->journal->number))
            displace_last_command(thread, STREAM_PER_THREAD);
        displace_last_command(thread, 0);
        interpreter_wait_for_device(&thread->base, device, ORIGIN_LAST_WAIT);
    }
}

/* HIP retires a launch's commands on ROCr's thread, and no wait of the program's waits for that. */
static struct leak find_lasting_leak(struct worker *worker) {
    struct leak leak = find_leak(worker);
    for (int tries = 0; tries < 50 && worker->ran_graph && leak.count && strcmp(leak.claim.reason, "allocation") == 0;
         tries++) {
        clock_sleep(5 * MILLISECOND);
        leak = find_leak(worker);
    }
    return leak;
}

void driver_oracle_review_leaks(struct thread *thread) {
    if (!thread->worker->runtime->observer || !find_leak(thread->worker).count)
        return;
    displace_last_commands(thread);
    struct leak leak = find_lasting_leak(thread->worker);
    if (leak.count)
        worker_exit_with_finding(leak.claim,
                                 "The program gave everything back, but HIP still holds %" PRIu64 " of its %s",
                                 leak.count, leak.what);
}

void driver_oracle_note_what_is_left(struct worker *worker) {
    worker->lingering.count = 0;
    worker->destroyed_busy_stream = worker->disabled_node = worker->ran_graph = worker->ran_branches = false;
    if (worker->runtime->observer)
        worker->left_behind = take_census(worker);
}
