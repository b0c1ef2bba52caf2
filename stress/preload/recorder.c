#include "stress/preload/recorder.h"

#include "stress/preload/shared_file.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { CACHE_LINE = 64, USUAL_LINES = 3 };

static char path[64];
static struct recording *recording;
static uint64_t capacity;
static bool counts_cycles;

static struct {
    uint64_t began;
    _Atomic uint64_t calls;
    pid_t pid;
    bool is_forked;
} process;

static _Thread_local struct {
    pid_t tid;
    uint32_t seat; /* the one that it had last */
} thread;

/* The application may clear its variables before its first call, or make that call before this constructor runs. */
__attribute__((constructor)) static void remember_path(void) {
    if (!*path)
        snprintf(path, sizeof path, "%s", getenv(RECORDING_VARIABLE) ?: "");
}

static void begin_process(void) {
    process.is_forked |= process.calls > 0;
    process.began = recording_ticks(counts_cycles);
    process.calls = 0;
    process.pid = getpid();
    thread.tid = 0;
}

static void attach(void) {
    size_t size;
    remember_path();
    struct recording *memory = shared_file_attach(path, RECORDING_NAME, &size);
    if (!memory || size <= sizeof *memory || size != recording_size(memory->capacity))
        return;
    capacity = memory->capacity;
    counts_cycles = memory->counts_cycles;
    begin_process();
    pthread_atfork(NULL, NULL, begin_process);
    recording = memory;
}

bool recorder_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, attach);
    return recording != NULL;
}

static bool claim(uint32_t seat) {
    _Atomic uint64_t *stamp = &recording->seats[seat].stamp;
    return !*stamp && atomic_compare_exchange_strong(stamp, &(uint64_t){0}, RECORDING_WRITING);
}

struct recording_slot *recorder_take_seat(void) {
    uint32_t seat = thread.seat;
    if (!claim(seat))
        for (seat = 0; seat < RECORDING_SEATS && !claim(seat);)
            seat++;
    if (seat == RECORDING_SEATS)
        return NULL;
    thread.seat = seat;
    for (uint32_t used = recording->seats_used; used <= seat;)
        atomic_compare_exchange_weak(&recording->seats_used, &used, seat + 1);
    return &recording->seats[seat];
}

void recorder_begin(struct recording_slot *seat) {
    struct recorded_call *recorded = &seat->recorded;
    if (!thread.tid)
        thread.tid = gettid();
    recorded->process = process.began;
    recorded->pid = process.pid;
    recorded->is_forked = process.is_forked;
    recorded->tid = thread.tid;
    recorded->status = 0;
    recorded->ended = 0;
    recorded->began = recording_ticks(counts_cycles);
    recorded->number = ++process.calls;
    atomic_store_explicit(&seat->stamp, recorded->began, memory_order_release);
}

/* Whole cache lines are faster to copy than an exact size, and the first few hold most launches. */
static void copy_call(struct recording_slot *slot, const struct recording_slot *seat) {
    const struct recorded_call *call = &seat->recorded;
    size_t usual = (size_t)USUAL_LINES * CACHE_LINE - offsetof(struct recording_slot, recorded);
    size_t size = call->is_launch
                      ? offsetof(struct recorded_call, launch.kernel_words) + call->launch.count * sizeof(uint64_t)
                      : offsetof(struct recorded_call, call.values) + call->call.count * sizeof(struct observed_value);
    if (size <= usual)
        memcpy(&slot->recorded, call, usual);
    else
        slot->recorded = *call;
}

static struct recording_slot *slot_at(enum recording_ring ring, uint64_t position) {
    return &recording->rings[ring * capacity + (position & (capacity - 1))];
}

/* The seat is freed last, so that a death at any point leaves the call in one place or the other. */
void recorder_end(struct recording_slot *seat, enum recording_ring ring, bool shows_progress) {
    uint64_t now = recording_ticks(counts_cycles), position = recording->written[ring]++;
    struct recording_slot *slot = slot_at(ring, position);
    atomic_store_explicit(&slot->stamp, RECORDING_WRITING, memory_order_relaxed);
    atomic_thread_fence(memory_order_release);
    copy_call(slot, seat);
    slot->recorded.ended = now;
    atomic_store_explicit(&slot->stamp, position + 1, memory_order_release);
    atomic_store_explicit(&seat->stamp, 0, memory_order_release);
    if (shows_progress)
        atomic_store_explicit(&recording->worked_at, now, memory_order_relaxed);
    for (size_t line = 0; line < USUAL_LINES; line++)
        __builtin_prefetch((const char *)slot_at(ring, position + 1) + line * CACHE_LINE, 1);
}
