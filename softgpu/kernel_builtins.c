/* HIP's kernels for fills, copies and a stream's values. They keep their names from release to release, but not their
 * arguments. Each touches the bytes that its OpenCL text would with the same grid, so that HIP's mistakes in either
 * show. */
#include "softgpu/kernel.h"

#include <sys/param.h>

#define ARGUMENT(index) (launch->arguments[index].word)

/* Older fills take a pointer for each element width, and use the widest that isn't null. */
static unsigned widest_pointer(const struct kernel_launch *launch, unsigned pointers) {
    unsigned index = pointers - 1;
    while (index && !ARGUMENT(index))
        index--;
    return index;
}

/* Each work-item handles one `unit` of bytes, moves on by `stride` bytes, and stops at or past `end`. */
struct sweep {
    uint64_t next, end, unit, stride, items;
};

/* Gives the next run of bytes that the work-items touch together. Usually the first is all of them. */
static bool next_run(struct engine *engine, struct sweep *sweep, struct range *run) {
    uint64_t round = sweep->items * sweep->unit;
    if (sweep->next >= sweep->end || !round)
        return false;
    engine->has_stopped |= !sweep->stride; /* the kernel would never end */
    if (engine->has_stopped)
        return false;
    uint64_t left = roundup(sweep->end - sweep->next, sweep->unit);
    bool seamless = sweep->stride == round;
    *run = (struct range){sweep->next, seamless ? left : MIN(left, round)};
    sweep->next = seamless ? sweep->end : sweep->next + sweep->stride;
    return true;
}

static void fill_sweep(struct kernel_launch *launch, struct sweep sweep, uint64_t pattern) {
    for (struct range run; next_run(launch->engine, &sweep, &run);)
        engine_fill(launch->engine, run.start, run.size, pattern, sweep.unit);
}

/* To 6.0: four pointers, pattern, its length, offset, repeats. */
static void fill_counted(struct kernel_launch *launch) {
    unsigned shift = widest_pointer(launch, 4);
    uint64_t period = ARGUMENT(5) << shift;
    uint64_t repeats = MIN(ARGUMENT(7), launch->grid[0]);
    engine_fill(launch->engine, ARGUMENT(shift) + (ARGUMENT(6) << shift), repeats * period, ARGUMENT(4), period);
}

/* 6.1: five pointers, pattern, its length, offset, end address, stride. */
static void fill_typed(struct kernel_launch *launch) {
    unsigned shift = widest_pointer(launch, 5);
    uint64_t start = ARGUMENT(shift) + (ARGUMENT(7) << shift);
    fill_sweep(launch, (struct sweep){start, ARGUMENT(8), ARGUMENT(6) << shift, ARGUMENT(9) << shift, launch->grid[0]},
               ARGUMENT(5));
}

/* From 6.3: destination, pattern, its length, element width, end address, stride. 7.2 adds the size of a group. */
static void fill_untyped(struct kernel_launch *launch) {
    uint64_t width = ARGUMENT(3) && ARGUMENT(3) <= 16 && powerof2(ARGUMENT(3)) ? ARGUMENT(3) : 1;
    fill_sweep(launch,
               (struct sweep){ARGUMENT(0), ARGUMENT(4), ARGUMENT(2) * width, ARGUMENT(5) * width, launch->grid[0]},
               ARGUMENT(1));
}

/* Four pointers, pattern, its length, origin, width, height, pitch. Work-items are one element apart, so with a longer
 * pattern they race; here the first of each pattern's worth wins. */
static void fill_rows(struct kernel_launch *launch) {
    unsigned shift = widest_pointer(launch, 4);
    uint64_t columns = MIN(ARGUMENT(7), launch->grid[0]);
    uint64_t rows = MIN(ARGUMENT(8), launch->grid[1]);
    if (!ARGUMENT(shift) || !columns)
        return;
    for (uint64_t row = 0; row < rows && !launch->engine->has_stopped; row++)
        engine_fill(launch->engine, ARGUMENT(shift) + ((ARGUMENT(6) + row * ARGUMENT(9)) << shift),
                    (columns - 1 + ARGUMENT(5)) << shift, ARGUMENT(4), ARGUMENT(5) << shift);
}

/* To 6.0: source, destination, their offsets, work-items, and the bytes that the last copies; 8 means one byte each. */
static void copy_counted(struct kernel_launch *launch) {
    uint64_t items = MIN(ARGUMENT(4), launch->grid[0]);
    uint64_t size = items;
    if (items && ARGUMENT(5) != 8)
        size = items == ARGUMENT(4) ? 4 * (items - 1) + ARGUMENT(5) : 4 * items;
    engine_copy(launch->engine, ARGUMENT(1) + ARGUMENT(3), ARGUMENT(0) + ARGUMENT(2), size);
}

/* From argument `first` on: size, remainder, element width, end address, stride. */
static void copy_sweep(struct kernel_launch *launch, uint64_t to, uint64_t from, unsigned first) {
    uint64_t size = ARGUMENT(first);
    uint64_t remainder = ARGUMENT(first + 1);
    uint64_t width = ARGUMENT(first + 2) == 16 ? 16 : 4;
    struct sweep sweep = {to, ARGUMENT(first + 3), width, ARGUMENT(first + 4) * width, launch->grid[0]};
    for (struct range run; next_run(launch->engine, &sweep, &run);)
        engine_copy(launch->engine, run.start, from + (run.start - to), run.size);
    if (remainder <= size)
        engine_copy(launch->engine, to + size - remainder, from + size - remainder, remainder);
}

/* 6.1: source, destination, their offsets, and the sweep. */
static void copy_with_offsets(struct kernel_launch *launch) {
    copy_sweep(launch, ARGUMENT(1) + ARGUMENT(3), ARGUMENT(0) + ARGUMENT(2), 4);
}

/* From 6.3: source, destination, and the sweep. 7.2 adds the size of a group. */
static void copy_without_offsets(struct kernel_launch *launch) {
    copy_sweep(launch, ARGUMENT(1), ARGUMENT(0), 2);
}

/* Source, destination, their offsets, elements, element width. */
static void copy_aligned(struct kernel_launch *launch) {
    uint64_t width = ARGUMENT(5) == 16 ? 16 : 4;
    engine_copy(launch->engine, ARGUMENT(1) + ARGUMENT(3) * width, ARGUMENT(0) + ARGUMENT(2) * width,
                MIN(ARGUMENT(4), launch->grid[0]) * width);
}

static struct engine_side side_of(uint64_t base, const uint64_t *layout, uint64_t width) {
    return (struct engine_side){base + layout[2] * width, layout[0] * width, layout[1] * width};
}

/* Source, destination, {row pitch, slice pitch, start} for each, and {x, y, z, element width}, all in elements. */
static void copy_box(struct kernel_launch *launch, uint64_t width) {
    const uint64_t *extent = launch->arguments[4].vector;
    struct engine_box box = {
        .to = side_of(ARGUMENT(1), launch->arguments[3].vector, width),
        .from = side_of(ARGUMENT(0), launch->arguments[2].vector, width),
        .row_size = MIN(extent[0], launch->grid[0]) * width,
        .rows = MIN(extent[1], launch->grid[1]),
        .slices = MIN(extent[2], launch->grid[2]),
    };
    engine_copy_box(launch->engine, &box);
}

static void copy_box_of_bytes(struct kernel_launch *launch) {
    copy_box(launch, 1);
}

static void copy_box_aligned(struct kernel_launch *launch) {
    copy_box(launch, launch->arguments[4].vector[3] == 16 ? 16 : 4);
}

/* An address for 32 bits, one for 64, and the value. One of the two is null. */
static void write_value(struct kernel_launch *launch) {
    engine_store(launch->engine, ARGUMENT(0) ?: ARGUMENT(1), &ARGUMENT(2), ARGUMENT(0) ? 4 : 8);
}

/* The same, and then the condition and a mask. */
static bool has_value(struct kernel_launch *launch) {
    uint64_t word = 0, wanted = ARGUMENT(2), mask = ARGUMENT(0) ? (uint32_t)ARGUMENT(4) : ARGUMENT(4);
    engine_load(launch->engine, ARGUMENT(0) ?: ARGUMENT(1), &word, ARGUMENT(0) ? 4 : 8);
    const bool conditions[] = {(word & mask) >= wanted, (word & mask) == wanted, word & mask & wanted,
                               ~(word | wanted) & mask};
    return launch->engine->has_stopped || ARGUMENT(3) >= sizeof conditions || conditions[ARGUMENT(3)];
}

/* No kernel that softgpu knows reads the heap of device-side malloc, or meets at a barrier of the whole grid. */
static void do_nothing(struct kernel_launch *launch) {
    (void)launch;
}

const struct kernel kernel_builtins[] = {
    {"__amd_rocclr_fillBufferAligned", 8, SOFTGPU_DISPATCH, fill_counted},
    {"__amd_rocclr_fillBufferAligned", 10, SOFTGPU_DISPATCH, fill_typed},
    {"__amd_rocclr_fillBufferAligned", 6, SOFTGPU_DISPATCH, fill_untyped},
    {"__amd_rocclr_fillBufferAligned", 7, SOFTGPU_DISPATCH, fill_untyped},
    {"__amd_rocclr_fillBufferAligned2D", 10, SOFTGPU_DISPATCH, fill_rows},
    {"__amd_rocclr_copyBuffer", 6, SOFTGPU_COPY, copy_counted},
    {"__amd_rocclr_copyBuffer", 9, SOFTGPU_COPY, copy_with_offsets},
    {"__amd_rocclr_copyBuffer", 7, SOFTGPU_COPY, copy_without_offsets},
    {"__amd_rocclr_copyBuffer", 8, SOFTGPU_COPY, copy_without_offsets},
    {"__amd_rocclr_copyBufferAligned", 6, SOFTGPU_COPY, copy_aligned},
    {"__amd_rocclr_copyBufferRect", 5, SOFTGPU_COPY, copy_box_of_bytes},
    {"__amd_rocclr_copyBufferRectAligned", 5, SOFTGPU_COPY, copy_box_aligned},
    {"__amd_rocclr_initHeap", 4, SOFTGPU_DISPATCH, do_nothing},
    {"__amd_rocclr_gwsInit", 1, SOFTGPU_DISPATCH, do_nothing},
    {"__amd_rocclr_streamOpsWrite", 3, SOFTGPU_DISPATCH, write_value},
    {"__amd_rocclr_streamOpsWait", 5, SOFTGPU_DISPATCH, do_nothing, has_value},
    {0},
};
