/* An application passes an IPC handle to another process by means of its own, which no call of HIP's shows. In the
 * program the exporter sends it just before it is opened, and the two meet again once the importer has closed it. All
 * of these calls stand in the order of time, so the processes can't wait for each other in a circle. */
#include "lib/program/import/draft.h"

#include <stdlib.h>

enum { MOST_PAIRS = 256 };

struct party {
    size_t process;
    const struct observed_call *call;
};

struct pair_of_threads {
    struct party exporter, importer;
};

struct handovers {
    const struct observed_process *processes;
    unsigned first;
    ARRAY(struct party) exports;
    ARRAY(struct pair_of_threads) pairs; /* each has a barrier */
    struct {
        ARRAY(struct observed_call) list;
    } * added; /* for each process */
};

static bool is_same_thread(struct party one, struct party other) {
    return one.process == other.process && one.call->thread == other.call->thread;
}

static size_t find_barrier(struct handovers *handovers, struct pair_of_threads pair) {
    ARRAY_EACH (known, handovers->pairs)
        if (is_same_thread(known->exporter, pair.exporter) && is_same_thread(known->importer, pair.importer))
            return (size_t)(known - handovers->pairs.items);
    if (handovers->pairs.count == MOST_PAIRS)
        return MOST_PAIRS;
    *ARRAY_PUSH(handovers->pairs) = pair;
    return handovers->pairs.count - 1;
}

static struct observed_call *add_call(struct handovers *handovers, struct party party, enum operation_id op,
                                      uint64_t time) {
    struct observed_call *call = ARRAY_PUSH(handovers->added[party.process].list);
    *call = steps_imply(op, party.call);
    call->began = call->ended = time;
    return call;
}

static void meet(struct handovers *handovers, struct pair_of_threads pair, uint64_t time) {
    size_t barrier = find_barrier(handovers, pair);
    observed_set(add_call(handovers, pair.exporter, OP_BARRIER, time), OBSERVED_BARRIER, 0, barrier);
    observed_set(add_call(handovers, pair.importer, OP_BARRIER, time), OBSERVED_BARRIER, 0, barrier);
}

/* Returns false if the exported object's maker isn't known. */
static bool find_size(const struct handovers *handovers, struct party exporter, uint64_t *size) {
    uint64_t object = observed_value(exporter.call, operation_of(exporter.call)->parameters[0]);
    for (const struct observed_call *call = exporter.call; call > handovers->processes[exporter.process].calls.items;)
        if (operation_of(--call)->makes && observed_value(call, OBSERVED_OUTPUT) == object) {
            uint64_t pitch = 0;
            observed_get(call, OBSERVED_OUTPUT, 1, &pitch);
            *size = observed_value(call, ARG_SIZE) ?: pitch * observed_value(call, ARG_HEIGHT);
            return true;
        }
    return false;
}

/* When the importer had given the object back, or else had made its last call. */
static uint64_t find_end(const struct handovers *handovers, struct party importer) {
    const struct observed_process *process = &handovers->processes[importer.process];
    const struct observed_call *call = importer.call, *last = &process->calls.items[process->calls.count - 1];
    uint64_t object = observed_value(call, OBSERVED_OUTPUT);
    while (call < last &&
           !(operation_of(call)->destroys && observed_value(call, operation_of(call)->destroys) == object))
        call++;
    return (call->ended ?: call->began) + 1;
}

static void hand_over(struct handovers *handovers, struct pair_of_threads pair, struct observed_call *open) {
    uint64_t handle = observed_value(open, ARG_FD), size;
    if (!find_size(handovers, pair.exporter, &size) || find_barrier(handovers, pair) == MOST_PAIRS)
        return;
    observed_set(open, ARG_SIZE, 0, size);
    meet(handovers, pair, open->began);
    struct observed_call *send = add_call(handovers, pair.exporter, OP_SEND, open->began);
    observed_set(send, ARG_FD, 0, handle);
    observed_set(send, ARG_TO, 0, handovers->first + pair.importer.process);
    struct observed_call *receive = add_call(handovers, pair.importer, OP_RECEIVE, open->began);
    observed_set(receive, ARG_FROM, 0, handovers->first + pair.exporter.process);
    observed_set(receive, OBSERVED_OUTPUT, 0, handle);
    meet(handovers, pair, open->began);
    meet(handovers, pair, find_end(handovers, pair.importer));
}

/* A pool travels as a file descriptor, whose number says nothing in another process. */
static bool has_handle(const struct observed_call *call) {
    const struct operation *operation = operation_of(call);
    return operation->family == FAMILY_IPC && !(operation->needs & FEATURE_POOLS);
}

static void follow_open(struct handovers *handovers, size_t process, struct observed_call *open) {
    const struct party *latest = NULL;
    ARRAY_EACH (export, handovers->exports)
        if (observed_value(export->call, OBSERVED_OUTPUT) == observed_value(open, ARG_FD) &&
            export->call->ended < open->began && (!latest || export->call->ended > latest->call->ended))
            latest = export;
    if (latest && latest->process != process)
        hand_over(handovers, (struct pair_of_threads){*latest, {process, open}}, open);
}

void handovers_add(struct observed_process *processes, size_t count, unsigned first) {
    struct handovers handovers = {processes, first, .added = memory_new(count, sizeof *handovers.added)};
    for (size_t i = 0; i < count; i++)
        ARRAY_EACH (call, processes[i].calls)
            if (has_handle(call) && operation_of(call)->result == TYPE_DESCRIPTOR && observed_succeeded(call))
                *ARRAY_PUSH(handovers.exports) = (struct party){i, call};
    for (size_t i = 0; i < count && handovers.exports.count; i++)
        ARRAY_EACH (call, processes[i].calls)
            if (has_handle(call) && observed_value(call, ARG_FD))
                follow_open(&handovers, i, call);
    for (size_t i = 0; i < count; i++) {
        steps_insert(&processes[i], handovers.added[i].list.items, handovers.added[i].list.count);
        ARRAY_FREE(handovers.added[i].list);
    }
    free(handovers.added);
    ARRAY_FREE(handovers.exports);
    ARRAY_FREE(handovers.pairs);
}
