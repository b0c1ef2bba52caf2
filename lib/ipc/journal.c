#include "lib/ipc/journal.h"

#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "lib/ipc/shared_memory.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

enum { RANGE_WINDOW = 16, RANGE_CHOICES = 2 };

size_t journal_size(unsigned threads) {
    return sizeof(struct journal) + threads * sizeof(struct journal_thread);
}

struct journal *journal_create(unsigned threads, int *descriptor, struct error *error) {
    struct journal *journal = shared_memory_create("journal", journal_size(threads), descriptor, error);
    if (journal) {
        journal->thread_count = threads;
        journal_set_phase(journal, PHASE_LOAD);
    }
    return journal;
}

void journal_destroy(struct journal *journal, unsigned threads) {
    munmap(journal, journal_size(threads));
}

struct journal *journal_attach(int descriptor, struct error *error) {
    size_t size;
    struct journal *journal = shared_memory_attach(descriptor, &size, error);
    if (!journal || (size >= sizeof *journal && size == journal_size(journal->thread_count)))
        return journal;
    munmap(journal, size);
    error_format(error, "the journal is from another build of hipshake: rebuild it");
    return NULL;
}

struct journal *journal_copy(const struct journal *journal, unsigned threads) {
    struct journal *copy = memory_new_aligned(_Alignof(struct journal), journal_size(threads));
    memcpy(copy, journal, journal_size(threads));
    struct journal_report *report = &copy->report;
    copy->thread_count = threads;
    copy->readings.count = MIN(copy->readings.count, JOURNAL_READINGS);
    copy->schedule.step_count = MIN(copy->schedule.step_count, SCHEDULE_STEPS);
    copy->schedule.stall_count = MIN(copy->schedule.stall_count, SCHEDULE_STALLS);
    for (struct schedule_stall *stall = copy->schedule.stalls;
         stall < copy->schedule.stalls + copy->schedule.stall_count; stall++)
        stall->place.words[sizeof stall->place.words - 1] = '\0';
    copy->map.count = MIN(copy->map.count, MAP_EXTENTS);
    report->kind[sizeof report->kind - 1] = report->reason[sizeof report->reason - 1] = '\0';
    report->detail[sizeof report->detail - 1] = '\0';
    return copy;
}

void journal_set_phase(struct journal *journal, enum journal_phase phase) {
    journal->phase_began = clock_now();
    journal->phase = phase;
}

const char *journal_phase_name(enum journal_phase phase) {
    static const char *const names[] = {"load", "startup", "run", "cleanup", "exit"};
    return phase < COUNT_OF(names) ? names[phase] : "unknown";
}

/* The count goes up only once the entry is whole, so a death in between leaves no half-written call. */
struct journal_entry *journal_begin(struct journal_thread *thread, struct journal_entry entry) {
    uint64_t count = atomic_load_explicit(&thread->count, memory_order_relaxed);
    struct journal_entry *slot = &thread->entries[count % JOURNAL_ENTRIES];
    *slot = entry;
    slot->began = clock_now();
    atomic_store_explicit(&thread->count, count + 1, memory_order_release);
    return slot;
}

void journal_end(struct journal_entry *entry, int32_t status, uint64_t result) {
    entry->status = status;
    entry->result = result;
    __atomic_store_n(&entry->ended, clock_now(), __ATOMIC_RELEASE);
}

const struct journal_entry *journal_last(const struct journal_thread *thread) {
    uint64_t count = atomic_load_explicit(&thread->count, memory_order_acquire);
    return count ? &thread->entries[(count - 1) % JOURNAL_ENTRIES] : NULL;
}

const struct journal_entry *journal_unfinished(const struct journal_thread *thread) {
    const struct journal_entry *entry = journal_last(thread);
    return entry && !__atomic_load_n(&entry->ended, __ATOMIC_ACQUIRE) ? entry : NULL;
}

const struct journal_entry *journal_call_in_flight(const struct journal_thread *thread) {
    const struct journal_entry *entry = journal_unfinished(thread);
    return entry && !entry->may_block ? entry : NULL;
}

static struct journal_range *range_slot(struct journal *journal, uint64_t address, unsigned step) {
    return &journal->ranges[((address * 0x9e3779b97f4a7c15 >> 40) + step) % JOURNAL_RANGES];
}

/* It takes the older of the first two slots that are free. With its window full of live ranges, it goes unrecorded. */
void journal_add_range(struct journal *journal, uint64_t address, uint64_t size, uint16_t op, uint64_t now) {
    struct journal_range *oldest = NULL;
    for (unsigned step = 0, choices = 0; step < RANGE_WINDOW && choices < RANGE_CHOICES; step++) {
        struct journal_range *range = range_slot(journal, address, step);
        if (range->size && !range->died)
            continue;
        choices++;
        if (!oldest || range->died < oldest->died)
            oldest = range;
    }
    if (oldest)
        *oldest = (struct journal_range){address, size, now, 0, op};
}

void journal_end_range(struct journal *journal, uint64_t address, uint16_t made_by, uint16_t op, uint64_t now) {
    for (unsigned step = 0; step < RANGE_WINDOW; step++) {
        struct journal_range *range = range_slot(journal, address, step);
        if (range->size && !range->died && range->address == address && range->made_by == made_by) {
            range->died = now;
            range->ended_by = op;
            return;
        }
    }
}
