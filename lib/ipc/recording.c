#include "lib/ipc/recording.h"

#include "lib/ipc/shared_memory.h"

#include <ctype.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

struct reading {
    ARRAY(struct recorded_call) calls;
    uint64_t missed;          /* calls that had returned, and that weren't read */
    uint64_t lasting_read_at; /* when the oldest lasting call that was read had ended, if there were older ones */
};

bool recording_create(struct recording_reader *reader, uint64_t capacity, struct error *error) {
    reader->capacity = capacity;
    reader->memory = shared_memory_create(RECORDING_NAME, recording_size(capacity), &reader->descriptor, error);
    if (reader->memory)
        reader->memory->capacity = capacity;
    return reader->memory != NULL;
}

void recording_destroy(struct recording_reader *reader) {
    if (!reader->memory)
        return;
    munmap(reader->memory, recording_size(reader->capacity));
    close(reader->descriptor);
    reader->memory = NULL;
}

static bool makes_sense(struct observed_call *call) {
    const struct vendor_call *form = observed_form(call);
    call->function[sizeof call->function - 1] = '\0';
    for (const char *at = call->function; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '_')
            return false;
    return call->began && call->count <= OBSERVED_VALUES && (!form || call->step < form->invocations.count);
}

/* The copy is dropped if a writer has taken the slot meanwhile. */
static const struct recorded_call *read_slot(struct reading *reading, const struct recording_slot *slot,
                                             uint64_t stamp) {
    if (!stamp || stamp == RECORDING_WRITING || slot->stamp != stamp)
        return NULL;
    struct recorded_call copy = slot->recorded;
    atomic_thread_fence(memory_order_acquire);
    if (slot->stamp != stamp || !makes_sense(&copy.call))
        return NULL;
    *ARRAY_PUSH(reading->calls) = copy;
    return &reading->calls.items[reading->calls.count - 1];
}

static void read_ring(struct reading *reading, const struct recording_reader *reader, enum recording_ring ring,
                      uint64_t most) {
    const struct recording_slot *slots = reader->memory->rings + ring * reader->capacity;
    uint64_t written = reader->memory->written[ring];
    uint64_t first = written - MIN(written, MIN(most, reader->capacity));
    reading->missed += first;
    for (uint64_t position = first; position < written; position++) {
        const struct recorded_call *read = read_slot(reading, &slots[position % reader->capacity], position + 1);
        if (read && first && ring == RING_LASTING && !reading->lasting_read_at)
            reading->lasting_read_at = read->call.ended;
    }
}

static int compare(uint64_t left, uint64_t right) {
    return (left > right) - (left < right);
}

/* A call that was read from both its seat and a ring comes first as it is in the ring. */
static int by_process_and_number(const void *left, const void *right) {
    const struct recorded_call *one = left, *other = right;
    return compare(one->process, other->process)                  ?: compare((uint64_t)one->pid, (uint64_t)other->pid)
           ?: compare(one->number, other->number) ?: compare(other->call.ended, one->call.ended);
}

static void add_call(struct recorded_processes *processes, const struct reading *reading,
                     const struct recorded_call *recorded) {
    const struct recorded_call *previous = recorded > reading->calls.items ? recorded - 1 : NULL;
    bool is_first = !previous || previous->process != recorded->process || previous->pid != recorded->pid;
    if (!is_first && previous->number == recorded->number)
        return;
    if (is_first)
        *ARRAY_PUSH(processes->list) = (struct observed_process){
            recorded->pid, .lacks_start = recorded->is_forked || recorded->process < reading->lasting_read_at};
    struct observed_process *process = &processes->list.items[processes->list.count - 1];
    *ARRAY_PUSH(process->calls) = recorded->call;
    process->lost = reading->missed ? MIN(recorded->number - process->calls.count, reading->missed) : 0;
}

/* The seats come first. A call that leaves its seat meanwhile is in a ring by then. */
struct recorded_processes recording_read(const struct recording_reader *reader, const uint64_t most[RINGS]) {
    struct recorded_processes processes = {0};
    struct reading reading = {0};
    if (!reader->memory)
        return processes;
    for (size_t i = 0; i < RECORDING_SEATS && i < reader->memory->seats_used; i++)
        read_slot(&reading, &reader->memory->seats[i], reader->memory->seats[i].stamp);
    for (enum recording_ring ring = 0; ring < RINGS; ring++)
        read_ring(&reading, reader, ring, most[ring]);
    if (reading.calls.count)
        qsort(reading.calls.items, reading.calls.count, sizeof *reading.calls.items, by_process_and_number);
    ARRAY_EACH (recorded, reading.calls)
        add_call(&processes, &reading, recorded);
    processes.missed = reading.missed;
    ARRAY_FREE(reading.calls);
    return processes;
}

struct recorded_processes recording_read_all(const struct recording_reader *reader) {
    return recording_read(reader, (const uint64_t[RINGS]){UINT64_MAX, UINT64_MAX});
}

void recording_free_processes(struct recorded_processes *processes) {
    ARRAY_EACH (process, processes->list)
        ARRAY_FREE(process->calls);
    ARRAY_FREE(processes->list);
}
