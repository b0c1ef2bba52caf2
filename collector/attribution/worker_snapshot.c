#include "collector/attribution/worker_snapshot.h"

#include "lib/base/units.h"
#include "lib/program/operation.h"

#include <string.h>

enum { KEPT_CALLS = 32, KEPT_RANGES = 24, KEPT_EXTENTS = 12 };

static int compare(uint64_t left, uint64_t right) {
    return (left > right) - (left < right);
}

static int by_beginning(const void *left, const void *right) {
    return compare(((const struct worker_snapshot_call *)left)->began,
                   ((const struct worker_snapshot_call *)right)->began);
}

static uint64_t length_of(const struct worker_snapshot_call *call) {
    return call->ended ? call->ended - call->began : UINT64_MAX;
}

static void sort_calls(struct worker_snapshot *snapshot) {
    if (snapshot->calls.count)
        qsort(snapshot->calls.items, snapshot->calls.count, sizeof *snapshot->calls.items, by_beginning);
}

/* Keeps only the longest call in each step of time, since long calls cover the most time. The steps widen until few
 * enough calls are left. */
static void thin_calls(struct worker_snapshot *snapshot) {
    struct worker_snapshot_call *calls = snapshot->calls.items;
    sort_calls(snapshot);
    for (bool widen = !snapshot->step; snapshot->calls.count > KEPT_CALLS; widen = true) {
        if (widen)
            snapshot->step = snapshot->step ? 2 * snapshot->step : 16 * MICROSECOND;
        size_t last = 0;
        for (size_t i = 1; i < snapshot->calls.count; i++)
            if (calls[i].began / snapshot->step != calls[last].began / snapshot->step)
                calls[++last] = calls[i];
            else if (length_of(&calls[i]) > length_of(&calls[last]))
                calls[last] = calls[i];
        snapshot->calls.count = last + 1;
        snapshot->exact_since = UINT64_MAX;
    }
}

static uint64_t oldest_entry(uint64_t count) {
    return count >= JOURNAL_ENTRIES ? count - JOURNAL_ENTRIES + 1 : 0;
}

/* Returns false for an entry that its thread has overwritten meanwhile, or that makes no sense. */
static bool read_call(const struct journal_thread *thread, uint64_t index, struct worker_snapshot_call *call) {
    const struct journal_entry *entry = &thread->entries[index % JOURNAL_ENTRIES];
    *call = (struct worker_snapshot_call){entry->began, entry->ended, entry->op, (uint16_t)thread->number};
    bool skipped = entry->skip;
    atomic_thread_fence(memory_order_acquire);
    return index >= oldest_entry(thread->count) && !skipped && call->op < OP_COUNT &&
           (!call->ended || call->ended >= call->began);
}

static void sample_thread(struct worker_snapshot *snapshot, const struct journal_thread *thread, uint64_t now) {
    uint64_t count = thread->count;
    size_t first = snapshot->calls.count;
    struct worker_snapshot_call call;
    for (uint64_t i = oldest_entry(count); i < count; i++)
        if (read_call(thread, i, &call) && call.ended > snapshot->sampled_at && call.ended <= now)
            *ARRAY_PUSH(snapshot->calls) = call;
    if (snapshot->calls.count - first <= KEPT_CALLS)
        return;
    struct worker_snapshot_call *calls = snapshot->calls.items;
    for (size_t i = first + 1; i < snapshot->calls.count; i++)
        if (length_of(&calls[i]) > length_of(&calls[first]))
            calls[first] = calls[i];
    snapshot->calls.count = first + 1;
}

void worker_snapshot_sample_calls(struct worker_snapshot *snapshot, const struct journal *journal, unsigned threads) {
    uint64_t now = clock_now();
    for (unsigned i = 0; i < threads; i++)
        sample_thread(snapshot, &journal->threads[i], now);
    snapshot->sampled_at = now;
    thin_calls(snapshot);
}

static struct worker_snapshot identity_of(const struct worker_snapshot *snapshot) {
    return (struct worker_snapshot){.worker = snapshot->worker,
                                    .process = snapshot->process,
                                    .pid = snapshot->pid,
                                    .began = snapshot->began,
                                    .ended = snapshot->ended,
                                    .exact_since = snapshot->has_no_journal ? UINT64_MAX : 0};
}

static void add_thread(struct worker_snapshot *snapshot, const struct worker_snapshot *samples,
                       const struct journal_thread *thread) {
    uint64_t count = thread->count;
    uint64_t earliest = UINT64_MAX;
    struct worker_snapshot_call call;
    for (uint64_t i = oldest_entry(count); i < count; i++)
        if (read_call(thread, i, &call)) {
            *ARRAY_PUSH(snapshot->calls) = call;
            earliest = call.began < earliest ? call.began : earliest;
        }
    if (oldest_entry(count) && earliest > snapshot->exact_since)
        snapshot->exact_since = earliest;
    ARRAY_EACH (sample, samples->calls)
        if (sample->thread == thread->number && sample->began < earliest)
            *ARRAY_PUSH(snapshot->calls) = *sample;
}

struct worker_snapshot worker_snapshot_with_calls(const struct worker_snapshot *samples, const struct journal *journal,
                                                  unsigned threads) {
    struct worker_snapshot snapshot = identity_of(samples);
    for (unsigned i = 0; i < threads; i++)
        add_thread(&snapshot, samples, &journal->threads[i]);
    sort_calls(&snapshot);
    return snapshot;
}

static bool is_sane(uint64_t address, uint64_t size) {
    return size && address <= INT64_MAX && size <= INT64_MAX - address;
}

void worker_snapshot_add_memory(struct worker_snapshot *snapshot, const struct journal *journal,
                                const struct map *map) {
    for (size_t i = 0; i < JOURNAL_RANGES; i++) {
        struct journal_range range = journal->ranges[i];
        if (is_sane(range.address, range.size))
            *ARRAY_PUSH(snapshot->ranges) = range;
    }
    for (size_t i = 0; i < map->count && i < MAP_EXTENTS; i++) {
        struct map_extent extent = map->extents[i];
        extent.name[sizeof extent.name - 1] = '\0';
        if (is_sane(extent.address, extent.size))
            *ARRAY_PUSH(snapshot->map) = extent;
    }
}

static int by_address(const void *left, const void *right) {
    return compare(((const struct journal_range *)left)->address, ((const struct journal_range *)right)->address);
}

static void join(struct journal_range *into, const struct journal_range *next) {
    if (next->address + next->size > into->address + into->size)
        into->size = next->address + next->size - into->address;
    into->born = next->born < into->born ? next->born : into->born;
    into->died = !into->died || !next->died ? 0 : next->died > into->died ? next->died : into->died;
    into->made_by = into->ended_by = OP_NONE;
}

/* Closes ever wider gaps until few enough ranges are left, and returns how many. */
static size_t close_gaps(struct journal_range *ranges, size_t count, size_t most) {
    if (count > most)
        qsort(ranges, count, sizeof *ranges, by_address);
    for (uint64_t gap = 0; count > most; gap = gap ? 2 * gap : 4 * KIB) {
        size_t last = 0;
        for (size_t i = 1; i < count; i++) {
            uint64_t end = ranges[last].address + ranges[last].size;
            if (ranges[i].address <= end || ranges[i].address - end <= gap)
                join(&ranges[last], &ranges[i]);
            else
                ranges[++last] = ranges[i];
        }
        count = last + 1;
    }
    return count;
}

static void coarsen_map(struct worker_snapshot *coarse, const struct worker_snapshot *snapshot) {
    struct journal_range *ranges = memory_new(snapshot->map.count + 1, sizeof *ranges);
    for (size_t i = 0; i < snapshot->map.count; i++)
        ranges[i] = (struct journal_range){snapshot->map.items[i].address, snapshot->map.items[i].size};
    size_t count = close_gaps(ranges, snapshot->map.count, KEPT_EXTENTS);
    for (size_t i = 0; i < count; i++)
        *ARRAY_PUSH(coarse->map) = (struct map_extent){ranges[i].address, ranges[i].size};
    free(ranges);
}

struct worker_snapshot worker_snapshot_coarsen(const struct worker_snapshot *snapshot) {
    struct worker_snapshot coarse = identity_of(snapshot);
    coarse.exact_since = snapshot->exact_since ? UINT64_MAX : 0;
    ARRAY_EACH (call, snapshot->calls)
        *ARRAY_PUSH(coarse.calls) = *call;
    thin_calls(&coarse);
    ARRAY_EACH (range, snapshot->ranges)
        *ARRAY_PUSH(coarse.ranges) = *range;
    coarse.ranges.count = close_gaps(coarse.ranges.items, coarse.ranges.count, KEPT_RANGES);
    coarsen_map(&coarse, snapshot);
    return coarse;
}

void worker_snapshot_free(struct worker_snapshot *snapshot) {
    ARRAY_FREE(snapshot->ranges);
    ARRAY_FREE(snapshot->map);
    ARRAY_FREE(snapshot->calls);
}

bool worker_snapshot_was_alive(const struct worker_snapshot *snapshot, uint64_t time) {
    return snapshot->began <= time && (!snapshot->ended || time <= snapshot->ended);
}

bool worker_snapshot_was_near(const struct worker_snapshot *snapshot, uint64_t time) {
    return snapshot->began <= time && (!snapshot->ended || time <= snapshot->ended + WORKER_SNAPSHOT_RECENT);
}
