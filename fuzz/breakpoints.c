#include "fuzz/breakpoints.h"

#include "fuzz/blocks.h"

#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum { BREAKPOINT = 0xcc };

/* A signal handler has no other way to these. */
static struct blocks blocks;
static unsigned char *originals;
static _Atomic unsigned char *reached; /* shared with forked children */
static _Atomic unsigned new_blocks;
static struct fuzz_state *campaign;
static bool is_counting;
static struct sigaction earlier;

static size_t block_at(size_t offset) {
    size_t low = 0;
    for (size_t high = blocks.starts.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (blocks.starts.items[middle] < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low < blocks.starts.count && blocks.starts.items[low] == offset ? low : SIZE_MAX;
}

static void on_trap(int number, siginfo_t *information, void *context) {
    greg_t *counter = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    size_t offset = (size_t)*counter - 1 - (size_t)blocks.code;
    size_t block = block_at(offset);
    if (block == SIZE_MAX) {
        earlier.sa_sigaction(number, information, context);
        return;
    }
    --*counter;
    blocks.code[offset] = originals[block];
    if (atomic_exchange(&reached[block], 1) || !is_counting)
        return;
    new_blocks++;
    if (!atomic_exchange(&campaign->blocks[block], 1))
        campaign->blocks_reached++;
}

bool breakpoints_arm(const char *library, struct fuzz_state *state) {
    if (!blocks_find(&blocks, library) || blocks.starts.count > FUZZ_MAX_BLOCKS)
        return false;
    size_t slack = (size_t)blocks.code % (size_t)sysconf(_SC_PAGESIZE);
    void *shared = mmap(NULL, blocks.starts.count, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED ||
        mprotect(blocks.code - slack, blocks.size + slack, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return false;
    reached = shared;
    campaign = state;
    state->blocks_in_all = (uint32_t)blocks.starts.count;
    originals = memory_new(blocks.starts.count, 1);
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_RESTART}, &earlier);
    for (size_t i = 0; i < blocks.starts.count; i++) {
        originals[i] = blocks.code[blocks.starts.items[i]];
        blocks.code[blocks.starts.items[i]] = BREAKPOINT;
    }
    return true;
}

void breakpoints_start_counting(void) {
    is_counting = true;
}

unsigned breakpoints_take_new(void) {
    return atomic_exchange(&new_blocks, 0);
}
