#include "fuzz/breakpoints.h"

#include "stress/chaos/blocks.h"

#include <signal.h>
#include <string.h>
#include <ucontext.h>

enum { BREAKPOINT = 0xcc };

/* These are static because a signal handler needs them. */
static struct library {
    struct blocks blocks;
    unsigned char *originals;
    struct fuzz_coverage *coverage;
    /* The numbers of the blocks that were hit, each plus 1, in order. A zero is yet to be written. */
    _Atomic uint32_t *hits;
    _Atomic size_t hit_count;
    size_t credited;
} libraries[FUZZ_LIBRARIES];
static _Atomic bool is_counting;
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
    library->hits[library->hit_count++] = (uint32_t)block + 1;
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
        sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_RESTART}, &earlier);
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

bool breakpoints_credit(void) {
    bool is_new = false;
    for (struct library *library = libraries; library < libraries + FUZZ_LIBRARIES; library++)
        for (uint32_t hit; library->credited < library->hit_count && (hit = library->hits[library->credited]);
             library->credited++)
            is_new |= !(atomic_fetch_or(&library->coverage->blocks[hit - 1], BLOCK_CREDITED) & BLOCK_CREDITED);
    return is_new;
}
