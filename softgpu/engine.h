/* How kernels and copies touch memory: through the page table, in short steps, with no lock held while bytes move.
 * A forbidden access is a GPU fault, and doesn't return. Memory that is freed meanwhile faults at the next step. */
#pragma once

#include "softgpu/ranges.h"
#include "softgpu/settings.h"

/* One kernel or copy as it runs. The CPU agent may touch any address, in the page table or not. */
struct engine {
    unsigned agent;
    struct range written; /* its longest write of data */
};

/* Bytes that are contiguous on the host. `offset` is their place in the whole range. */
struct engine_span {
    unsigned char *bytes;
    uint64_t size, offset;
};

typedef void engine_visitor(struct engine_span span, void *context);

void engine_read_spans(const struct engine *engine, uint64_t address, uint64_t size, engine_visitor *visit,
                       void *context);
void engine_write_spans(struct engine *engine, uint64_t address, uint64_t size, engine_visitor *visit, void *context);

/* For arguments and results, which don't count as `written`. */
void engine_load(const struct engine *engine, uint64_t address, void *bytes, uint64_t size);
void engine_store(const struct engine *engine, uint64_t address, const void *bytes, uint64_t size);

void engine_copy(struct engine *engine, uint64_t to, uint64_t from, uint64_t size);
/* Repeats the `period` bytes that are at the GPU address `pattern`. */
void engine_fill(struct engine *engine, uint64_t to, uint64_t size, uint64_t pattern, uint64_t period);

struct engine_box {
    struct engine_side {
        uint64_t start, row_pitch, slice_pitch;
    } to, from;
    uint64_t row_size, rows, slices;
};

void engine_copy_box(struct engine *engine, const struct engine_box *box);

/* Ends the work: any injected corruption lands now. */
void engine_finish(const struct engine *engine, enum softgpu_place place);
