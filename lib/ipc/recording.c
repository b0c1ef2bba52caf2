#include "lib/ipc/recording.h"

#include "lib/base/file.h"
#include "lib/ipc/shared_memory.h"

#include <ctype.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

struct reading {
    const struct recording_reader *reader;
    struct recording_moment now;
    ARRAY(struct recorded_call) calls;
    uint64_t missed;          /* calls that had returned, and that weren't read */
    uint64_t lasting_read_at; /* when the oldest lasting call that was read had ended, if there were older ones */
};

/* Linux uses the counter only where it is the same on all processors, and keeps a steady pace. */
static bool trusts_cycles(void) {
    struct text source = {0};
    file_read("/sys/devices/system/clocksource/clocksource0/current_clocksource", 4096, &source, &(struct error){""});
    bool trusts = strcmp(text_string(&source), "tsc\n") == 0;
    text_free(&source);
    return trusts;
}

/* It tries again if it was interrupted between the two clocks. */
static struct recording_moment take_moment(const struct recording_reader *reader) {
    enum { MOST_TRIES = 10 };
    for (int tries = 1;; tries++) {
        uint64_t before = clock_now(), ticks = recording_ticks(reader->counts_cycles), after = clock_now();
        if (after - before < MICROSECOND || tries == MOST_TRIES)
            return (struct recording_moment){ticks, after};
    }
}

/* A time that makes no sense becomes that of the recording's start, or of the reading. */
static uint64_t time_of(const struct reading *reading, uint64_t ticks) {
    struct recording_moment from = reading->reader->created, to = reading->now;
    if (!ticks || !reading->reader->counts_cycles)
        return ticks;
    if (ticks <= from.ticks || ticks >= to.ticks)
        return ticks <= from.ticks ? from.time : to.time;
    return from.time +
           (uint64_t)((unsigned __int128)(ticks - from.ticks) * (to.time - from.time) / (to.ticks - from.ticks));
}

bool recording_create(struct recording_reader *reader, uint64_t capacity, struct error *error) {
    *reader = (struct recording_reader){.capacity = capacity, .counts_cycles = trusts_cycles()};
    reader->created = take_moment(reader);
    reader->memory = shared_memory_create(RECORDING_NAME, recording_size(capacity), &reader->descriptor, error);
    if (!reader->memory)
        return false;
    reader->memory->capacity = capacity;
    reader->memory->counts_cycles = reader->counts_cycles;
    return true;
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
    return call->count <= OBSERVED_VALUES && !call->implied && (!form || call->step < form->invocations.count);
}

static bool read_nothing(void *to, uint64_t from, size_t size) {
    (void)to, (void)from, (void)size;
    return false;
}

static bool read_launch(struct recorded_call *recorded) {
    struct recorded_launch launch = recorded->launch;
    struct observed_function function = {
        .is_per_thread = launch.is_per_thread, .count = 1, .candidates = {{launch.form}}};
    uint64_t frame[2 * LAUNCH_FRAME_WORDS] = {0}; /* a launch's last arguments are not recorded, and not needed */
    recorded->call = (struct observed_call){.form = launch.form};
    if (!operation_takes(observed_operation(&recorded->call), ARG_ARG0))
        return false;
    memcpy(frame, launch.frame, sizeof launch.frame);
    TEXT_SET(function.name, "%s%s", observed_form(&recorded->call)->invocations.items[0].symbol,
             launch.is_per_thread ? "_spt" : "");
    observed_read_frame(&recorded->call, &function,
                        &(struct observed_frame){frame, frame + LAUNCH_REGISTERS, read_nothing});
    for (unsigned i = 0; i < launch.count && i < LAUNCH_KERNEL_WORDS; i++)
        observed_set(&recorded->call, OBSERVED_KERNEL_WORD, i, launch.kernel_words[i]);
    return true;
}

/* The copy is dropped if a writer has taken the slot meanwhile. */
static const struct recorded_call *read_slot(struct reading *reading, const struct recording_slot *slot,
                                             uint64_t stamp) {
    if (!stamp || stamp == RECORDING_WRITING || slot->stamp != stamp)
        return NULL;
    struct recorded_call copy = slot->recorded;
    atomic_thread_fence(memory_order_acquire);
    if (slot->stamp != stamp || !copy.began || !(copy.is_launch ? read_launch(&copy) : makes_sense(&copy.call)))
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
            reading->lasting_read_at = read->ended;
    }
}

static int compare(uint64_t left, uint64_t right) {
    return (left > right) - (left < right);
}

/* A call that was read from both its seat and a ring comes first as it is in the ring. */
static int by_process_and_number(const void *left, const void *right) {
    const struct recorded_call *one = left, *other = right;
    return compare(one->process, other->process)                  ?: compare((uint64_t)one->pid, (uint64_t)other->pid)
           ?: compare(one->number, other->number) ?: compare(other->ended, one->ended);
}

static void add_call(struct recorded_processes *processes, const struct reading *reading, size_t index) {
    const struct recorded_call *recorded = &reading->calls.items[index];
    bool is_first = !index || recorded[-1].process != recorded->process || recorded[-1].pid != recorded->pid;
    if (!is_first && recorded[-1].number == recorded->number)
        return;
    if (is_first)
        *ARRAY_PUSH(processes->list) = (struct observed_process){
            recorded->pid, .lacks_start = recorded->is_forked || recorded->process < reading->lasting_read_at};
    struct observed_process *process = &processes->list.items[processes->list.count - 1];
    struct observed_call *call = ARRAY_PUSH(process->calls);
    *call = recorded->call;
    call->thread = (uint64_t)recorded->tid;
    call->began = time_of(reading, recorded->began);
    call->ended = recorded->ended ? MAX(time_of(reading, recorded->ended), call->began) : 0;
    call->status = recorded->status;
    process->lost = reading->missed ? MIN(recorded->number - process->calls.count, reading->missed) : 0;
}

/* The seats come first. A call that leaves its seat meanwhile is in a ring by then. */
struct recorded_processes recording_read(const struct recording_reader *reader, const uint64_t most[RINGS]) {
    struct recorded_processes processes = {0};
    struct reading reading = {reader};
    if (!reader->memory)
        return processes;
    for (size_t i = 0; i < RECORDING_SEATS && i < reader->memory->seats_used; i++)
        read_slot(&reading, &reader->memory->seats[i], reader->memory->seats[i].stamp);
    for (enum recording_ring ring = 0; ring < RINGS; ring++)
        read_ring(&reading, reader, ring, most[ring]);
    uint64_t worked_at = reader->memory->worked_at;
    reading.now = take_moment(reader);
    processes.worked_at = time_of(&reading, worked_at);
    if (reading.calls.count)
        qsort(reading.calls.items, reading.calls.count, sizeof *reading.calls.items, by_process_and_number);
    for (size_t i = 0; i < reading.calls.count; i++)
        add_call(&processes, &reading, i);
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
