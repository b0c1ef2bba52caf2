/* hipshake's kernels, run from their one source as a single work-item. */
#include "lib/kernels/source.h"
#include "softgpu/kernel.h"
#include "softgpu/report.h"

#include <inttypes.h>

enum { BYTES, SIZE, TAG, ORIGIN, ITEMS, VERDICT };

struct pattern_work {
    uint64_t tag, origin;
    struct kernel_verdict verdict;
};

/* softgpu does all the work as one work-item, which would hide a wrong grid. So the grid is checked here. */
static struct pattern_work begin(const struct kernel_launch *launch) {
    const uint64_t *grid = launch->grid;
    uint64_t items = launch->arguments[ITEMS].word;
    bool groups_fit = launch->group_size == KERNEL_GROUP_SIZE || grid[0] <= launch->group_size;
    if (grid[0] != items || grid[1] != 1 || grid[2] != 1 || !groups_fit)
        report_error("a kernel that expects %" PRIu64 " work-items in groups of %d was launched with %" PRIu64
                     " x %" PRIu64 " x %" PRIu64 " in groups of %" PRIu64,
                     items, KERNEL_GROUP_SIZE, grid[0], grid[1], grid[2], launch->group_size);
    return (struct pattern_work){launch->arguments[TAG].word, launch->arguments[ORIGIN].word};
}

static void fill_span(struct engine_span span, void *context) {
    const struct pattern_work *work = context;
    kernel_fill_share(span.bytes, span.size, work->tag, work->origin + span.offset, 0, 1);
}

static void fill(struct kernel_launch *launch) {
    struct pattern_work work = begin(launch);
    engine_write_spans(launch->engine, launch->arguments[BYTES].word, launch->arguments[SIZE].word, fill_span, &work);
}

static void check_span(struct engine_span span, void *context) {
    struct pattern_work *work = context;
    if (!work->verdict.bad)
        kernel_check_share(span.bytes, span.size, work->tag, work->origin + span.offset, &work->verdict, 0, 1);
}

/* As on a GPU, a check that passes writes only `ran`. */
static void check(struct kernel_launch *launch) {
    struct pattern_work work = begin(launch);
    work.verdict.ran = 1;
    engine_read_spans(launch->engine, launch->arguments[BYTES].word, launch->arguments[SIZE].word, check_span, &work);
    engine_store(launch->engine, launch->arguments[VERDICT].word, &work.verdict,
                 work.verdict.bad ? sizeof work.verdict : sizeof work.verdict.ran);
}

static void spin(struct kernel_launch *launch) {
    launch->duration = launch->arguments[0].word;
}

static void touch(struct kernel_launch *launch) {
    for (size_t i = 0; i < KERNEL_ADDRESSES; i++)
        if (launch->arguments[i].word)
            engine_load(launch->engine, launch->arguments[i].word, &(char){0}, 1);
}

/* With another shape a GPU would copy only some of the bytes. Here it copies none, which a check shows as well. */
static void transfer(struct kernel_launch *launch) {
    if (launch->grid[0] == (uint64_t)KERNEL_TRANSFER_GROUPS * KERNEL_GROUP_SIZE &&
        launch->group_size == KERNEL_GROUP_SIZE)
        engine_copy(launch->engine, launch->arguments[0].word, launch->arguments[1].word, launch->arguments[2].word);
}

const struct kernel kernel_ours[] = {
    {"hipshake_fill", 5, SOFTGPU_DISPATCH, fill},
    {"hipshake_check", 6, SOFTGPU_DISPATCH, check},
    {"hipshake_spin", 1, SOFTGPU_DISPATCH, spin},
    {"hipshake_touch", KERNEL_ADDRESSES, SOFTGPU_DISPATCH, touch},
    {"hipshake_transfer", 3, SOFTGPU_DISPATCH, transfer},
    {"hipshake_transfer_lds", 3, SOFTGPU_DISPATCH, transfer},
    {"hipshake_transfer_scratch", 3, SOFTGPU_DISPATCH, transfer},
    {0},
};
