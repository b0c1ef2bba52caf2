#include "softgpu/fresh.h"

#include "base/memory.h"
#include "base/units.h"
#include "softgpu/machine.h"
#include "softgpu/threads.h"

#include <sys/mman.h>

#define TRACT_SIZE GIB
#define QUARANTINE (8 * TIB)
#define GAP (256 * KIB) /* so that a call just past a range doesn't meet one that the runtime made for itself */

struct tract {
    struct range range;
    uint64_t used;
    uint64_t users; /* its ranges, and one more while it is the current one */
    struct tract *next;
};

static struct tract *current;
static struct {
    struct tract *oldest, *newest;
    uint64_t bytes;
} retired;

static void *map_nothing(struct range range, int flags) {
    return mmap((void *)range.start, range.size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
}

struct tract *fresh_adopt(struct range range) {
    struct tract *tract = memory_new(1, sizeof *tract);
    *tract = (struct tract){range, .users = 1};
    return tract;
}

static void release(struct tract *tract) {
    if (--tract->users)
        return;
    map_nothing(tract->range, MAP_FIXED); /* for its page tables */
    *(retired.oldest ? &retired.newest->next : &retired.oldest) = tract;
    retired.newest = tract;
    retired.bytes += tract->range.size;
    while (retired.oldest && retired.bytes > QUARANTINE) {
        struct tract *oldest = retired.oldest;
        retired.oldest = oldest->next;
        retired.bytes -= oldest->range.size;
        munmap((void *)oldest->range.start, oldest->range.size);
        free(oldest);
    }
}

static struct tract *tract_with_room(uint64_t room) {
    if (current && room <= current->range.size - current->used) {
        current->users++;
        return current;
    }
    bool is_shared = room <= TRACT_SIZE / 4;
    uint64_t size = is_shared ? TRACT_SIZE : room;
    void *start = map_nothing((struct range){0, size}, 0);
    if (start == MAP_FAILED)
        return NULL;
    struct tract *tract = fresh_adopt((struct range){(uint64_t)start, size});
    if (is_shared && current)
        release(current);
    if (is_shared)
        (current = tract)->users++;
    return tract;
}

struct tract *fresh_take(uint64_t size, uint64_t alignment, struct range *range) {
    threads_lock(LOCK_ADDRESSES);
    struct tract *tract = tract_with_room(size + 2 * alignment + GAP);
    if (tract) {
        uint64_t start = machine_round_up(tract->range.start + tract->used + GAP, alignment) | alignment;
        *range = (struct range){start, size};
        tract->used = start + size - tract->range.start;
    }
    threads_unlock(LOCK_ADDRESSES);
    return tract;
}

void fresh_give_back(struct tract *tract) {
    threads_lock(LOCK_ADDRESSES);
    release(tract);
    threads_unlock(LOCK_ADDRESSES);
}
