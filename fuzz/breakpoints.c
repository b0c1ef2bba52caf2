#include "fuzz/breakpoints.h"

#include "stress/chaos/blocks.h"
#include "stress/chaos/trap_signal.h"

#include <string.h>
#include <ucontext.h>

enum { BREAKPOINT = 0xcc };

/* These are static because a signal handler needs them. */
static struct library {
    struct blocks blocks;
    unsigned char *originals;
    struct fuzz_coverage *coverage;
    /* The blocks that were hit, in order. */
    struct block_hit {
        _Atomic uint32_t number; /* plus 1. A zero is yet to be written. */
        uint16_t op;             /* whose call was the last to begin */
    } * hits;
    _Atomic size_t hit_count;
    size_t credited;
} libraries[FUZZ_LIBRARIES];
static _Atomic bool is_counting;
static _Atomic uint16_t last_op;
static struct sigaction earlier;

/* False if the library has no block at that address. Several threads may have hit it at once. */
static bool take_hit(struct library *library, size_t address) {
    size_t offset = address - (size_t)library->blocks.code;
    size_t block = library->originals ? blocks_index_at(&library->blocks, offset) : SIZE_MAX;
    if (block == SIZE_MAX)
        return false;
    if (__atomic_exchange_n(&library->blocks.code[offset], library->originals[block], __ATOMIC_SEQ_CST) != BREAKPOINT)
        return true;
    if (!is_counting) {
        atomic_fetch_or(&library->coverage->blocks[block], BLOCK_AT_START);
        return true;
    }
    struct block_hit *hit = &library->hits[library->hit_count++];
    hit->op = last_op;
    hit->number = (uint32_t)block + 1;
    if (!(atomic_fetch_or(&library->coverage->blocks[block], BLOCK_REACHED) & BLOCK_REACHED))
        library->coverage->reached++;
    return true;
}

static void on_trap(int number, siginfo_t *information, void *context) {
    greg_t *counter = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    for (struct library *library = libraries; library < libraries + FUZZ_LIBRARIES; library++)
        if (take_hit(library, (size_t)*counter - 1)) {
            --*counter;
            return;
        }
    earlier.sa_sigaction(number, information, context);
}

void breakpoints_prepare(enum fuzz_library library, const char *name, struct fuzz_state *state) {
    struct blocks *blocks = &libraries[library].blocks;
    if (blocks_find(blocks, BLOCKS_ALL, name, 0, state->hits) && blocks->starts.count <= FUZZ_MAX_BLOCKS)
        libraries[library].coverage = &state->coverage[library];
}

bool breakpoints_arm(enum fuzz_library which) {
    struct library *library = &libraries[which];
    const struct blocks *blocks = &library->blocks;
    if (!library->coverage || !blocks_make_writable(blocks))
        return false;
    library->coverage->code_offset = blocks->code_offset;
    memcpy(library->coverage->starts_file, blocks->file, sizeof blocks->file);
    library->coverage->in_all = (uint32_t)blocks->starts.count;
    library->hits = memory_new(blocks->starts.count, sizeof *library->hits);
    library->originals = memory_new(blocks->starts.count, 1);
    if (!earlier.sa_sigaction)
        trap_signal_claim(on_trap, 0, &earlier);
    /* ROCr's threads are running, and may hit a breakpoint as soon as it is there. A block that an earlier
     * process has accounted for needs none. */
    for (size_t i = 0; i < blocks->starts.count; i++) {
        library->originals[i] = blocks->code[blocks->starts.items[i]];
        if (!(library->coverage->blocks[i] & (BLOCK_CREDITED | BLOCK_AT_START)))
            __atomic_store_n(&blocks->code[blocks->starts.items[i]], BREAKPOINT, __ATOMIC_RELEASE);
    }
    return true;
}

void breakpoints_start_counting(void) {
    is_counting = true;
}

void breakpoints_note_call(enum operation_id op) {
    atomic_store_explicit(&last_op, op, memory_order_relaxed);
}

/* The block no longer counts as unreached for any operation, and the ways out of it now do for this one. */
static void tell_guide(const struct library *library, size_t block, enum operation_id op, struct guide *guide) {
    struct fuzz_coverage *coverage = library->coverage;
    struct branch branch;
    enum operation_id former = coverage->beside[block];
    if (former)
        guide->rows[former].unreached--;
    guide->rows[op].misses = 0;
    if (!op || !blocks_read_branch(&library->blocks, block, &branch))
        return;
    for (size_t *way = branch.ways; way < branch.ways + COUNT_OF(branch.ways); way++) {
        if (*way == SIZE_MAX || coverage->blocks[*way] || coverage->beside[*way])
            continue;
        guide->rows[op].unreached++;
        coverage->beside[*way] = op;
        if (branch.constant)
            guide_add_value(guide, op, branch.constant);
    }
}

bool breakpoints_credit(struct guide *guide) {
    bool is_new = false;
    for (struct library *library = libraries; library < libraries + FUZZ_LIBRARIES; library++)
        for (; library->credited < library->hit_count && library->hits[library->credited].number; library->credited++) {
            const struct block_hit *hit = &library->hits[library->credited];
            if (atomic_fetch_or(&library->coverage->blocks[hit->number - 1], BLOCK_CREDITED) & BLOCK_CREDITED)
                continue;
            tell_guide(library, hit->number - 1, hit->op, guide);
            is_new = true;
        }
    return is_new;
}
