#include "softgpu/engine.h"

#include "base/units.h"
#include "softgpu/inject.h"
#include "softgpu/machine.h"
#include "softgpu/page_table.h"
#include "softgpu/report.h"
#include "softgpu/threads.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

/* Steps end at multiples of this, so that they never split an aligned word. */
#define STEP (256 * KIB)

enum { MAX_PERIOD = 256 };

/* One step's hold on memory. */
struct hold {
    unsigned char *bytes;
    uint64_t size;
    struct backing *backing; /* null outside the page table */
    bool pinned;
};

static _Noreturn void fault(unsigned agent, uint64_t address, bool read_only) {
    threads_leave_gate();
    report_fatal_fault(agent, address, read_only);
}

/* The process can unmap pages that it has pinned. A GPU then faults, and so must we, and not crash. */
static bool is_on_host(const struct hold *hold) {
    uint64_t skipped = (uint64_t)hold->bytes % MACHINE_PAGE;
    return msync(hold->bytes - skipped, skipped + hold->size, MS_ASYNC) == 0;
}

static void hold_mapping(struct hold *hold, const struct mapping *mapping, uint64_t address) {
    uint64_t offset = address - mapping->range.start;
    hold->bytes = backing_bytes(mapping->backing) + offset;
    hold->size = MIN(hold->size, mapping->range.size - offset);
    hold->backing = mapping->backing;
    hold->pinned = mapping->kind == MAPPING_PIN;
    hold->backing->users++;
}

/* Holds as much of the range as one step may. The caller is inside the gate. */
static struct hold take_hold(unsigned agent, uint64_t address, uint64_t size, hsa_access_permission_t needed) {
    struct hold hold = {(unsigned char *)address, MIN(size, STEP - address % STEP)};
    threads_lock(LOCK_MEMORY);
    const struct mapping *mapping = page_table_find(address, MAPPING_ANY);
    hsa_access_permission_t rights = mapping ? page_table_rights(mapping, agent) : HSA_ACCESS_PERMISSION_NONE;
    bool allowed = agent == MACHINE_CPU || rights & needed;
    if (mapping && allowed)
        hold_mapping(&hold, mapping, address);
    threads_unlock(LOCK_MEMORY);
    if (!allowed)
        fault(agent, address, rights == HSA_ACCESS_PERMISSION_RO);
    if (hold.pinned && !is_on_host(&hold))
        fault(agent, address, false);
    return hold;
}

static void let_go(const struct hold *hold) {
    if (hold->backing)
        hold->backing->users--;
}

static void walk(unsigned agent, struct range range, hsa_access_permission_t needed, engine_visitor *visit,
                 void *context) {
    for (uint64_t done = 0; done < range.size;) {
        threads_enter_gate();
        struct hold hold = take_hold(agent, range.start + done, range.size - done, needed);
        visit((struct engine_span){hold.bytes, hold.size, done}, context);
        let_go(&hold);
        threads_leave_gate();
        done += hold.size;
    }
}

static void note_write(struct engine *engine, uint64_t address, uint64_t size) {
    if (size > engine->written.size)
        engine->written = (struct range){address, size};
}

void engine_read_spans(const struct engine *engine, uint64_t address, uint64_t size, engine_visitor *visit,
                       void *context) {
    walk(engine->agent, (struct range){address, size}, HSA_ACCESS_PERMISSION_RO, visit, context);
}

void engine_write_spans(struct engine *engine, uint64_t address, uint64_t size, engine_visitor *visit, void *context) {
    walk(engine->agent, (struct range){address, size}, HSA_ACCESS_PERMISSION_WO, visit, context);
    note_write(engine, address, size);
}

static void load_span(struct engine_span span, void *bytes) {
    memcpy((unsigned char *)bytes + span.offset, span.bytes, span.size);
}

static void store_span(struct engine_span span, void *bytes) {
    memcpy(span.bytes, (const unsigned char *)bytes + span.offset, span.size);
}

void engine_load(const struct engine *engine, uint64_t address, void *bytes, uint64_t size) {
    engine_read_spans(engine, address, size, load_span, bytes);
}

void engine_store(const struct engine *engine, uint64_t address, const void *bytes, uint64_t size) {
    walk(engine->agent, (struct range){address, size}, HSA_ACCESS_PERMISSION_WO, store_span, (void *)bytes);
}

void engine_copy(struct engine *engine, uint64_t to, uint64_t from, uint64_t size) {
    for (uint64_t done = 0; done < size;) {
        threads_enter_gate();
        struct hold source = take_hold(engine->agent, from + done, size - done, HSA_ACCESS_PERMISSION_RO);
        struct hold target = take_hold(engine->agent, to + done, source.size, HSA_ACCESS_PERMISSION_WO);
        memmove(target.bytes, source.bytes, target.size);
        let_go(&source);
        let_go(&target);
        threads_leave_gate();
        done += target.size;
    }
    note_write(engine, to, size);
}

void engine_copy_box(struct engine *engine, const struct engine_box *box) {
    for (uint64_t slice = 0; slice < box->slices; slice++)
        for (uint64_t row = 0; row < box->rows; row++)
            engine_copy(engine, box->to.start + slice * box->to.slice_pitch + row * box->to.row_pitch,
                        box->from.start + slice * box->from.slice_pitch + row * box->from.row_pitch, box->row_size);
}

/* Whole periods of a pattern, to copy from. */
struct tile {
    unsigned char bytes[16 * MAX_PERIOD];
    uint64_t size;
};

static void fill_span(struct engine_span span, void *context) {
    const struct tile *tile = context;
    for (uint64_t done = 0; done < span.size;) {
        uint64_t phase = (span.offset + done) % tile->size;
        uint64_t size = MIN(tile->size - phase, span.size - done);
        memcpy(span.bytes + done, tile->bytes + phase, size);
        done += size;
    }
}

void engine_fill(struct engine *engine, uint64_t to, uint64_t size, uint64_t pattern, uint64_t period) {
    if (!size || !period)
        return;
    if (period > MAX_PERIOD)
        report_unsupported("a fill pattern of %" PRIu64 " bytes", period);
    struct tile tile;
    engine_load(engine, pattern, tile.bytes, period);
    for (tile.size = period; tile.size < size && 2 * tile.size <= sizeof tile.bytes; tile.size *= 2)
        memcpy(tile.bytes + tile.size, tile.bytes, tile.size);
    engine_write_spans(engine, to, size, fill_span, &tile);
}

static void flip_bit(struct engine_span span, void *bit) {
    span.bytes[0] ^= 1U << *(const uint64_t *)bit % 8;
}

void engine_finish(const struct engine *engine, enum softgpu_place place) {
    uint64_t bit = 0;
    if (engine->written.size && inject_corruption(place, engine->written.size, &bit))
        walk(engine->agent, (struct range){engine->written.start + bit / 8, 1}, HSA_ACCESS_PERMISSION_WO, flip_bit,
             &bit);
}
