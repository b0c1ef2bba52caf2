#include "softgpu/engine.h"

#include "lib/base/units.h"
#include "softgpu/health.h"
#include "softgpu/inject.h"
#include "softgpu/page_table.h"
#include "softgpu/report.h"
#include "softgpu/threads.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

/* Steps end at multiples of this, so that they never split an aligned word. */
#define STEP (256 * KIB)

enum { MAX_PERIOD = 256, LEAST_COST = 256 /* of a step, in bytes */ };

#ifdef __SANITIZE_THREAD__
void AnnotateIgnoreWritesBegin(const char *file, int line);
void AnnotateIgnoreWritesEnd(const char *file, int line);
/* Only HIP orders the GPU's accesses to memory after the worker's own, when it stores a packet's header and rings the
 * doorbell. ThreadSanitizer can't see those stores, so it is kept from seeing the accesses too. A suppression would
 * not do, because it needs the stack of the earlier access, which ThreadSanitizer sometimes no longer has. */
#define AS_THE_GPU(access) (AnnotateIgnoreWritesBegin("", 0), access, AnnotateIgnoreWritesEnd("", 0))
#else
#define AS_THE_GPU(access) access
#endif

/* Cuts `*size` to one step. Null if the engine has stopped, or faults here. */
static unsigned char *reach(struct engine *engine, uint64_t address, uint64_t *size, unsigned rights) {
    if (engine->has_stopped)
        return NULL;
    *size = MIN(*size, STEP - address % STEP);
    unsigned char *bytes = page_table_translate(engine->gpu, address, size, rights);
    if (bytes)
        return bytes;
    bool is_read_only = page_table_translate(engine->gpu, address, &(uint64_t){1}, RIGHT_TO_READ);
    health_fault(engine->gpu, address, is_read_only);
    engine->has_stopped = true;
    return NULL;
}

static void end_step(struct engine *engine, uint64_t size) {
    engine->bytes_moved += MAX(size, LEAST_COST);
    if (engine->bytes_moved < STEP)
        return;
    engine->bytes_moved = 0;
    threads_give_way();
    engine->has_stopped |= health_of(engine->gpu) == HEALTH_EVICTED;
}

static void walk(struct engine *engine, struct range range, unsigned rights, engine_visitor *visit, void *context) {
    for (uint64_t done = 0; done < range.size;) {
        uint64_t size = range.size - done;
        unsigned char *bytes = reach(engine, range.start + done, &size, rights);
        if (!bytes)
            return;
        AS_THE_GPU(visit((struct engine_span){bytes, size, done}, context));
        done += size;
        end_step(engine, size);
    }
}

static void note_write(struct engine *engine, uint64_t address, uint64_t size) {
    if (size > engine->written.size)
        engine->written = (struct range){address, size};
}

void engine_read_spans(struct engine *engine, uint64_t address, uint64_t size, engine_visitor *visit, void *context) {
    walk(engine, (struct range){address, size}, RIGHT_TO_READ, visit, context);
}

void engine_write_spans(struct engine *engine, uint64_t address, uint64_t size, engine_visitor *visit, void *context) {
    walk(engine, (struct range){address, size}, RIGHT_TO_WRITE, visit, context);
    note_write(engine, address, size);
}

static void load_span(struct engine_span span, void *bytes) {
    memcpy((unsigned char *)bytes + span.offset, span.bytes, span.size);
}

static void store_span(struct engine_span span, void *bytes) {
    memcpy(span.bytes, (const unsigned char *)bytes + span.offset, span.size);
}

void engine_load(struct engine *engine, uint64_t address, void *bytes, uint64_t size) {
    engine_read_spans(engine, address, size, load_span, bytes);
    if (engine->has_stopped)
        memset(bytes, 0, size);
}

void engine_store(struct engine *engine, uint64_t address, const void *bytes, uint64_t size) {
    walk(engine, (struct range){address, size}, RIGHT_TO_WRITE, store_span, (void *)bytes);
}

void *engine_word(struct engine *engine, uint64_t address, bool writes) {
    static uint64_t nowhere;
    nowhere = 0;
    void *word = reach(engine, address, &(uint64_t){1}, writes ? RIGHT_TO_WRITE : RIGHT_TO_READ);
    return word ? word : &nowhere;
}

/* Hardware ignores the low bits of a word's address. */
uint64_t engine_load_word(struct engine *engine, uint64_t address) {
    return __atomic_load_n((uint64_t *)engine_word(engine, address - address % 8, false), __ATOMIC_ACQUIRE);
}

void engine_store_word(struct engine *engine, uint64_t address, uint64_t value) {
    __atomic_store_n((uint64_t *)engine_word(engine, address - address % 8, true), value, __ATOMIC_RELEASE);
}

void engine_copy(struct engine *engine, uint64_t to, uint64_t from, uint64_t size) {
    for (uint64_t done = 0; done < size;) {
        uint64_t step = size - done;
        const unsigned char *source = reach(engine, from + done, &step, RIGHT_TO_READ);
        unsigned char *target = reach(engine, to + done, &step, RIGHT_TO_WRITE);
        if (!source || !target)
            return;
        AS_THE_GPU(memmove(target, source, step));
        done += step;
        end_step(engine, step);
    }
    note_write(engine, to, size);
}

void engine_copy_box(struct engine *engine, const struct engine_box *box) {
    for (uint64_t slice = 0; slice < box->slices && !engine->has_stopped; slice++)
        for (uint64_t row = 0; row < box->rows && !engine->has_stopped; row++)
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

/* The tile holds one period at first. */
static void fill_with(struct engine *engine, uint64_t to, uint64_t size, struct tile *tile) {
    for (; tile->size < size && 2 * tile->size <= sizeof tile->bytes; tile->size *= 2)
        memcpy(tile->bytes + tile->size, tile->bytes, tile->size);
    engine_write_spans(engine, to, size, fill_span, tile);
}

void engine_fill(struct engine *engine, uint64_t to, uint64_t size, uint64_t pattern, uint64_t period) {
    if (!size || !period)
        return;
    if (period > MAX_PERIOD)
        report_unsupported("a fill pattern of %" PRIu64 " bytes", period);
    struct tile tile;
    engine_load(engine, pattern, tile.bytes, period);
    tile.size = period;
    fill_with(engine, to, size, &tile);
}

void engine_fill_words(struct engine *engine, uint64_t to, uint64_t size, uint32_t word) {
    struct tile tile;
    memcpy(tile.bytes, &word, sizeof word);
    tile.size = sizeof word;
    fill_with(engine, to, size, &tile);
}

bool engine_begin(struct engine *engine, enum softgpu_inject_point point, bool *raises) {
    enum inject_outcome outcome = inject_visit(point, engine->gpu);
    engine->written.size = 0;
    engine->has_stopped |= outcome == INJECT_HANG || outcome == INJECT_EVICTION;
    *raises = outcome == INJECT_EXCEPTION;
    return outcome == INJECT_NOTHING;
}

static void flip_bit(struct engine_span span, void *bit) {
    span.bytes[0] ^= 1U << *(const uint64_t *)bit % 8;
}

void engine_finish(struct engine *engine, enum softgpu_inject_point point) {
    uint64_t bit = 0;
    if (engine->written.size && !engine->has_stopped && inject_corruption(point, engine->written.size, &bit))
        walk(engine, (struct range){engine->written.start + bit / 8, 1}, RIGHT_TO_WRITE, flip_bit, &bit);
}
