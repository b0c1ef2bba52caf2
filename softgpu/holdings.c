#include "softgpu/holdings.h"
#include "softgpu/kfd_memory.h"

#include "lib/base/memory.h"
#include "softgpu/buffers.h"
#include "softgpu/threads.h"

#include <sys/param.h>

struct record {
    struct holding holding;
    struct range by_serial; /* a handle's place in `handles_by_serial` */
    unsigned references;
};

static struct ranges records[HOLDING_KINDS], handles_by_serial;
static _Atomic uint64_t last_serial_given;

static struct total { uint64_t count, imported_count, own_count, own_bytes; } totals[HOLDING_KINDS];

/* `sign` is 1 or -1. */
static void count(enum holding_kind kind, const struct holding *holding, int sign) {
    struct total *total = &totals[kind];
    if (holding->is_own) {
        total->own_count += (uint64_t)sign;
        total->own_bytes += (uint64_t)sign * holding->bytes;
    } else {
        *(holding->is_imported ? &total->imported_count : &total->count) += (uint64_t)sign;
    }
}

static void forget(enum holding_kind kind, struct record *record) {
    count(kind, &record->holding, -1);
    ranges_remove(&records[kind], &record->holding.range);
    if (kind == HOLDING_HANDLE)
        ranges_remove(&handles_by_serial, &record->by_serial);
    free(record);
}

uint64_t holdings_add(enum holding_kind kind, struct holding holding) {
    struct record *record = memory_new(1, sizeof *record);
    threads_lock();
    for (struct record *stale; (stale = ranges_find(&records[kind], holding.range.start, holding.range.size));)
        forget(kind, stale);
    holding.serial = ++last_serial_given;
    *record = (struct record){holding, {holding.serial, 1}, 1};
    ranges_add(&records[kind], &record->holding.range);
    if (kind == HOLDING_HANDLE)
        ranges_add(&handles_by_serial, &record->by_serial);
    count(kind, &holding, 1);
    threads_unlock();
    return holding.serial;
}

void holdings_retain(enum holding_kind kind, uint64_t address) {
    threads_lock();
    struct record *record = ranges_find(&records[kind], address, 1);
    if (record)
        record->references++;
    threads_unlock();
}

uint64_t holdings_last_serial(void) {
    return last_serial_given;
}

/* ROCr releases only holdings that follow one another without a gap, from the start of the range. */
void holdings_release(enum holding_kind kind, struct range range, uint64_t last_serial) {
    threads_lock();
    struct record *record;
    for (uint64_t at = range.start; at - range.start < range.size && (record = ranges_find(&records[kind], at, 1));) {
        at = record->holding.range.start + record->holding.range.size;
        if (record->holding.serial <= last_serial && !--record->references)
            forget(kind, record);
    }
    threads_unlock();
}

struct holding holdings_find(enum holding_kind kind, uint64_t address) {
    threads_lock();
    const struct record *record = ranges_find(&records[kind], address, 1);
    struct holding found = record ? record->holding : (struct holding){0};
    threads_unlock();
    return found;
}

bool holdings_is_held(uint64_t serial) {
    threads_lock();
    bool is_held = ranges_find(&handles_by_serial, serial, 1);
    threads_unlock();
    return is_held;
}

/* Memory lasts while it has a handle or a mapping. */
struct softgpu_census holdings_census(void) {
    threads_lock();
    struct softgpu_census census = {
        .reservations = totals[HOLDING_RESERVATION].count,
        .mappings = totals[HOLDING_MAPPING].count,
        .created_handles = totals[HOLDING_HANDLE].count,
        .imported_handles = totals[HOLDING_HANDLE].imported_count,
        .own_reservations = totals[HOLDING_RESERVATION].own_count,
        .own_bytes = MAX(totals[HOLDING_HANDLE].own_bytes, totals[HOLDING_MAPPING].own_bytes),
    };
    uint64_t explained = census.mappings + census.created_handles + census.imported_handles +
                         MAX(totals[HOLDING_HANDLE].own_count, totals[HOLDING_MAPPING].own_count);
    uint64_t buffers = buffers_count_of_vmm();
    census.opened_buffers = kfd_memory_count_opened();
    census.stray_buffers = buffers - MIN(buffers, explained);
    threads_unlock();
    return census;
}
