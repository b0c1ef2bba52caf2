#include "stress/chaos/traps.h"

#include "lib/base/file.h"
#include "stress/chaos/blocks.h"
#include "stress/chaos/hooks.h"
#include "stress/chaos/trap_signal.h"
#include "stress/oracles/imports.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/param.h>
#include <ucontext.h>

enum { BREAKPOINT = 0xcc, STEP_FLAG = 0x100, BLOCKS_AT_ONCE = 512 };

/* These are static because a signal handler needs them. */
static struct list {
    struct blocks blocks;
    struct trap {
        _Atomic unsigned char original;
        _Atomic bool was_set, stays;
    } * _Atomic traps;
    bool is_read;
} lists[CODE_LIBRARIES][BLOCK_KINDS];
static visitor *on_visit;
static struct sigaction earlier;
static _Thread_local unsigned char *stepped_over;

static void put(unsigned char *address, unsigned char byte) {
    __atomic_store_n(address, byte, __ATOMIC_SEQ_CST);
}

static struct trap *find_trap(enum code_library library, const unsigned char *address, enum block_kind *kind) {
    for (*kind = 0; library < CODE_LIBRARIES && *kind < BLOCK_KINDS; ++*kind) {
        const struct list *list = &lists[library][*kind];
        size_t index = list->traps ? blocks_index_at(&list->blocks, (size_t)(address - list->blocks.code)) : SIZE_MAX;
        if (index != SIZE_MAX && list->traps[index].was_set)
            return &list->traps[index];
    }
    return NULL;
}

/* A breakpoint that stays is lifted for one instruction. Another thread that comes just then misses it. */
static void on_trap(int number, siginfo_t *information, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (stepped_over)
        put(stepped_over, BREAKPOINT);
    stepped_over = NULL;
    registers[REG_EFL] &= ~STEP_FLAG;
    if (information->si_code == TRAP_TRACE)
        return;
    unsigned char *address = (unsigned char *)registers[REG_RIP] - 1;
    enum block_kind kind;
    struct trap *trap = find_trap(code_library_at((uintptr_t)address), address, &kind);
    if (!trap) {
        earlier.sa_sigaction(number, information, context);
        return;
    }
    int saved = errno;
    registers[REG_RIP]--;
    if (!trap->stays)
        put(address, trap->original);
    on_visit(&(struct visit){(uintptr_t)address, (uintptr_t)registers[REG_RSP],
                             kind == BLOCKS_AFTER_ATOMICS ? VISIT_ATOMIC : VISIT_BLOCK, .cover = hooks_cover()});
    errno = saved;
    if (!trap->stays)
        return;
    put(address, trap->original);
    stepped_over = address;
    registers[REG_EFL] |= STEP_FLAG;
}

void traps_install(visitor *visit) {
    on_visit = visit;
    trap_signal_claim(on_trap, SA_NODEFER, &earlier);
    for (const struct code *code = code_libraries; code < code_libraries + CODE_LIBRARIES; code++)
        if (code->path)
            imports_keep_traps_unblocked(code->path);
}

/* Null if it has no breakpoints. */
static struct list *open_list(enum code_library library, enum block_kind kind) {
    struct list *list = &lists[library][kind];
    char cache[PATH_MAX] = "";
    if (list->is_read || !code_libraries[library].path)
        return list->traps ? list : NULL;
    list->is_read = true;
    if (!file_cache_folder(cache, sizeof cache) || !file_make_folder(cache, &(struct error){""}))
        *cache = '\0';
    if (blocks_find(&list->blocks, kind, code_libraries[library].path, code_libraries[library].hash, cache) &&
        blocks_make_writable(&list->blocks))
        list->traps = memory_new(list->blocks.starts.count, sizeof *list->traps);
    return list->traps ? list : NULL;
}

static void set(const struct list *list, size_t index, bool stays) {
    struct trap *trap = &list->traps[index];
    unsigned char *address = list->blocks.code + list->blocks.starts.items[index];
    enum block_kind kind;
    if (find_trap(code_library_at((uintptr_t)address), address, &kind))
        return;
    trap->original = *address;
    trap->stays = stays;
    trap->was_set = true;
    put(address, BREAKPOINT);
}

void traps_set_after_atomics(void) {
    const struct list *list = open_list(CODE_HIP, BLOCKS_AFTER_ATOMICS);
    for (size_t i = 0; list && i < list->blocks.starts.count; i++)
        set(list, i, true);
}

void traps_set_on_blocks(struct random *random) {
    const struct list *list = open_list(random_chance(random, 0.8) ? CODE_HIP : CODE_ROCR, BLOCKS_ALL);
    size_t first = list ? random_below(random, list->blocks.starts.count) : 0;
    for (size_t i = first; list && i < MIN(first + BLOCKS_AT_ONCE, list->blocks.starts.count); i++)
        set(list, i, false);
}

void traps_set_at(enum code_library library, uint32_t offset) {
    for (enum block_kind kind = 0; kind < BLOCK_KINDS; kind++) {
        const struct list *list = open_list(library, kind);
        size_t index = list ? blocks_index_at(&list->blocks, offset - list->blocks.code_offset) : SIZE_MAX;
        if (index != SIZE_MAX) {
            set(list, index, true);
            return;
        }
    }
}
