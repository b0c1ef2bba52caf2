/* How a packet touches memory: through the page table, in short steps. The lock is held, and other threads get it
 * between steps, so memory that is unmapped in the middle of a kernel or a copy faults at the next one. */
#pragma once

#include "softgpu/ranges.h"
#include "softgpu/settings.h"

/* The part of a GPU that works through one queue. */
struct engine {
    unsigned gpu;
    /* Set by a fault, a queue error, a hang, or the queue's end. The engine then writes nothing, and reads zeros. */
    bool has_stopped;
    struct range written; /* the longest write of data in this kernel or copy */
    uint64_t bytes_moved; /* since other threads last had a turn */
};

/* Bytes that are contiguous on the host. `offset` counts from the start of the whole range. */
struct engine_span {
    unsigned char *bytes;
    uint64_t size, offset;
};

typedef void engine_visitor(struct engine_span span, void *context);

void engine_read_spans(struct engine *engine, uint64_t address, uint64_t size, engine_visitor *visit, void *context);
void engine_write_spans(struct engine *engine, uint64_t address, uint64_t size, engine_visitor *visit, void *context);

/* For packets, arguments and results, which don't count as `written`. */
void engine_load(struct engine *engine, uint64_t address, void *bytes, uint64_t size);
void engine_store(struct engine *engine, uint64_t address, const void *bytes, uint64_t size);
/* For an atomic access to an aligned word of at most 8 bytes. The pointer is good until the engine's next call. */
void *engine_word(struct engine *engine, uint64_t address, bool writes);
uint64_t engine_load_word(struct engine *engine, uint64_t address);
void engine_store_word(struct engine *engine, uint64_t address, uint64_t value);

void engine_copy(struct engine *engine, uint64_t to, uint64_t from, uint64_t size);
/* Repeats the `period` bytes that are at the GPU address `pattern`. */
void engine_fill(struct engine *engine, uint64_t to, uint64_t size, uint64_t pattern, uint64_t period);
void engine_fill_words(struct engine *engine, uint64_t to, uint64_t size, uint32_t word);

struct engine_box {
    struct engine_side {
        uint64_t start, row_pitch, slice_pitch;
    } to, from;
    uint64_t row_size, rows, slices;
};

void engine_copy_box(struct engine *engine, const struct engine_box *box);

/* Call these around a kernel or a copy. The first is false if an injection keeps the work from running, and sets
 * `raises` if that injection is an exception. The second applies any injected corruption. */
bool engine_begin(struct engine *engine, enum softgpu_inject_point point, bool *raises);
void engine_finish(struct engine *engine, enum softgpu_inject_point point);
