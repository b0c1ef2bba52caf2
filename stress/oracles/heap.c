#include "stress/oracles/heap.h"

#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "lib/base/units.h"
#include "stress/chaos/code.h"
#include "stress/oracles/imports.h"
#include "stress/worker_exit.h"

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* As a pointer it is no address, and as a count it is far from zero. */
enum { POISON = 0xdb, HELD_BLOCKS = 4096, LARGEST_BLOCK = 4096, PAGE = 4096 };
enum { FILLED_AT_ONCE = 64 * PAGE };
enum { POPULATE_WRITE = 23, GUARD_INSTALL = 102 }; /* for madvise, from Linux 5.14 and 6.13 */
#define ARENA_SIZE (64 * GIB)
/* The runtime hashes its pointers. With the same addresses, it walks its tables in the same order in each run. */
#define ARENA_HINT (UINT64_C(0x5000) << 32)

static void *(*their_new)(size_t);
static void (*their_delete)(void *);

static struct {
    pthread_mutex_t lock;
    struct block {
        unsigned char *bytes;
        size_t size;
    } blocks[HELD_BLOCKS];
    size_t count;
} held = {PTHREAD_MUTEX_INITIALIZER};

static uint64_t arena;
static _Atomic uint64_t arena_used;
static struct journal_deletion *_Atomic deletions; /* for each page of the arena, or null */

static bool is_poison(struct block block) {
    return block.bytes[0] == POISON && memcmp(block.bytes, block.bytes + 1, block.size - 1) == 0;
}

static _Noreturn void report(const char *what, size_t size) {
    worker_exit_with_finding((struct finding_claim){"crash", HEAP_REASON},
                             "The runtime %s a block of %zu bytes that it had deleted. --heap guard finds the place",
                             what, size);
}

/* With the lock held. The younger blocks stay, since a stale use mostly comes soon. */
static void release_oldest(size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!is_poison(held.blocks[i]))
            report("wrote to", held.blocks[i].size);
        held.blocks[i].bytes[0] = 0;
        their_delete(held.blocks[i].bytes);
    }
    held.count -= count;
    memmove(held.blocks, held.blocks + count, held.count * sizeof *held.blocks);
}

static void poisoning_delete(void *bytes) {
    struct block block = {bytes, bytes ? malloc_usable_size(bytes) : 0};
    if (!block.size || block.size > LARGEST_BLOCK) {
        their_delete(bytes);
        return;
    }
    pthread_mutex_lock(&held.lock);
    for (size_t i = 0; block.bytes[0] == POISON && i < held.count; i++)
        if (held.blocks[i].bytes == bytes)
            report("again deleted", block.size);
    if (held.count == HELD_BLOCKS)
        release_oldest(HELD_BLOCKS / 2);
    memset(bytes, POISON, block.size);
    held.blocks[held.count++] = block;
    pthread_mutex_unlock(&held.lock);
}

void heap_review(void) {
    pthread_mutex_lock(&held.lock);
    release_oldest(held.count);
    pthread_mutex_unlock(&held.lock);
}

bool heap_is_deleted(uint64_t address) {
    return arena && address - arena < arena_used;
}

void heap_note_deletions(void) {
    void *table = arena ? mmap(NULL, ARENA_SIZE / PAGE * sizeof *deletions, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                        : MAP_FAILED;
    deletions = table == MAP_FAILED ? NULL : table;
}

struct journal_deletion heap_find_deletion(uint64_t address) {
    return deletions && heap_is_deleted(address) ? deletions[(address - arena) / PAGE] : (struct journal_deletion){0};
}

/* A block follows a word that gives its length in pages. Addresses are never used again. */
static void *guarded_new(size_t size) {
    enum { HEADER = 16 };
    uint64_t length = (size + HEADER + PAGE - 1) / PAGE * PAGE;
    if (size > LARGEST_BLOCK || arena_used > ARENA_SIZE - GIB)
        return their_new(size);
    uint64_t offset = atomic_fetch_add(&arena_used, length);
    uint64_t *start = (uint64_t *)(arena + offset);
    if (offset / FILLED_AT_ONCE != (offset + length) / FILLED_AT_ONCE)
        madvise((void *)(arena + (offset + length) / FILLED_AT_ONCE * FILLED_AT_ONCE), FILLED_AT_ONCE, POPULATE_WRITE);
    *start = length;
    return (char *)start + HEADER;
}

/* An older kernel takes a mapping for each closed block. Where those run out, the block just stays open. */
static void guarded_delete(void *bytes) {
    if (!heap_is_deleted((uint64_t)bytes)) {
        their_delete(bytes);
        return;
    }
    uint64_t *start = (uint64_t *)((uint64_t)bytes / PAGE * PAGE);
    if (deletions) {
        struct journal_deletion deletion = {gettid(), clock_now()};
        code_list_callers(deletion.callers, COUNT_OF(deletion.callers));
        for (uint64_t page = 0; page < *start / PAGE; page++)
            deletions[((uint64_t)start - arena) / PAGE + page] = deletion;
    }
    if (madvise(start, *start, GUARD_INSTALL) != 0)
        (void)mmap(start, *start, PROT_NONE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

static bool redirect_deletes(const char *library, void (*function)(void *)) {
    const struct redirection deletes[] = {
        {"_ZdlPv", function}, {"_ZdlPvm", function}, {"_ZdaPv", function}, {"_ZdaPvm", function}};
    return imports_redirect(library, deletes, COUNT_OF(deletes));
}

bool heap_install(enum heap_mode mode, const char *library) {
    if (mode == HEAP_OFF)
        return true;
    void *handle = dlopen(library, RTLD_NOW | RTLD_NOLOAD);
    their_new = dlsym(RTLD_DEFAULT, "_Znwm") ?: dlsym(handle, "_Znwm");
    their_delete = dlsym(RTLD_DEFAULT, "_ZdlPv") ?: dlsym(handle, "_ZdlPv");
    if (!their_new || !their_delete)
        return false;
    if (mode == HEAP_POISON) {
        redirect_deletes(IMPORTS_ROCR, poisoning_delete);
        return redirect_deletes(library, poisoning_delete);
    }
    void *start = mmap((void *)ARENA_HINT, ARENA_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        return false;
    arena = (uint64_t)start;
    /* The C++ library deletes some of what the runtime has made, such as a string's bytes. */
    if (!redirect_deletes("", guarded_delete))
        return false;
    const struct redirection news[] = {{"_Znwm", guarded_new}, {"_Znam", guarded_new}};
    imports_redirect(IMPORTS_ROCR, news, COUNT_OF(news));
    return imports_redirect(library, news, COUNT_OF(news));
}
