#include "softgpu/addresses.h"

#include "lib/base/units.h"
#include "softgpu/activity.h"
#include "softgpu/card.h"
#include "softgpu/interpose.h"
#include "softgpu/page_table.h"
#include "softgpu/ranges.h"
#include "softgpu/slots.h"
#include "softgpu/threads.h"

#include <errno.h>
#include <sys/mman.h>

/* The thunk skips a guard page, and aligns a range to its size, but to no more than this. */
#define THUNK_ALIGNMENT (2 * MIB)

/* With va-reuse=0, a freed range stays taken until so many bytes, or so many ranges, have followed it. */
#define QUARANTINE_BYTES (8 * TIB)
enum { QUARANTINE_RANGES = 1 << 18 };

enum { NO_MEMORY = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

static _Atomic uint64_t charged;

static struct {
    struct range ranges[QUARANTINE_RANGES];
    uint64_t first, count, bytes;
} quarantine; /* under the lock */

static _Thread_local enum { NO_RESERVATION, RESERVING, REFUSING } reservation;

static struct range scratch[SOFTGPU_MAX_GPUS];

/* The range that the thunk was last given, and whether it has yet to trim that range's two ends. */
static _Thread_local struct range newest;
static _Thread_local bool is_untrimmed;

bool addresses_charge(uint64_t size) {
    uint64_t before = charged;
    while (size <= card_shape.va - before)
        if (atomic_compare_exchange_weak(&charged, &before, before + size))
            return true;
    return false;
}

void addresses_refund(uint64_t size) {
    charged -= size;
}

void addresses_note_scratch(unsigned gpu) {
    scratch[gpu] = newest;
}

/* Scratch has an aperture of its own. ROCr 6.3 makes an allocation of host memory for a reservation, which has been
 * counted already. */
bool addresses_count(unsigned gpu, uint64_t address) {
    if (!address)
        return card_shape.va_shared;
    return address - scratch[gpu].start >= scratch[gpu].size && reservation == NO_RESERVATION;
}

void addresses_begin_reservation(bool fits) {
    reservation = fits ? RESERVING : REFUSING;
}

void addresses_end_reservation(void) {
    reservation = NO_RESERVATION;
}

/* Frees a range that has no rights and no memory. With va-reuse=0 it goes into quarantine first. */
static void set_aside(uint64_t start, uint64_t size) {
    if (!size)
        return;
    if (card_shape.va_reuse) {
        libc_munmap((void *)start, size);
        return;
    }
    threads_lock();
    while (quarantine.count == QUARANTINE_RANGES || (quarantine.count && quarantine.bytes > QUARANTINE_BYTES)) {
        struct range oldest = quarantine.ranges[quarantine.first++ % QUARANTINE_RANGES];
        libc_munmap((void *)oldest.start, oldest.size);
        quarantine.count--;
        quarantine.bytes -= oldest.size;
    }
    quarantine.ranges[(quarantine.first + quarantine.count++) % QUARANTINE_RANGES] = (struct range){start, size};
    quarantine.bytes += size;
    threads_unlock();
}

/* Gives a range that starts `before` bytes short of a multiple of `alignment`. */
static void *map_aligned(uint64_t size, uint64_t alignment, uint64_t before) {
    void *room =
        size < CARD_ADDRESS_LIMIT ? libc_mmap(NULL, size + alignment, PROT_NONE, NO_MEMORY, -1, 0) : MAP_FAILED;
    if (room == MAP_FAILED) {
        errno = ENOMEM;
        return MAP_FAILED;
    }
    uint64_t start = card_round_up((uint64_t)room + before, alignment) - before;
    size = card_round_up(size, CARD_PAGE);
    set_aside((uint64_t)room, start - (uint64_t)room);
    set_aside(start + size, (uint64_t)room + alignment - start);
    return (void *)start;
}

/* With va-reuse=0, the thunk's range starts at an odd multiple of the alignment that it asked for. A runtime that
 * needed a larger alignment then never gets it by luck. */
static void *map_nothing(uint64_t size, int flags) {
    if (reservation == RESERVING && card_shape.gran > THUNK_ALIGNMENT)
        return map_aligned(size, card_shape.gran, THUNK_ALIGNMENT);
    if (!card_shape.va_reuse)
        return map_aligned(size, 2 * THUNK_ALIGNMENT, 0);
    return libc_mmap(slots_take(size), size, PROT_NONE, flags, -1, 0);
}

static void forget_pins(void *start, uint64_t size) {
    threads_lock();
    svm_forget((uint64_t)start, size);
    threads_unlock();
}

void *addresses_map(void *address, uint64_t size, int protection, int flags) {
    if (reservation == REFUSING) {
        errno = ENOMEM;
        return MAP_FAILED;
    }
    /* What softgpu can reserve must not depend on the host's memory. */
    flags |= reservation == RESERVING ? MAP_NORESERVE : 0;
    bool is_new_range = !address && protection == PROT_NONE;
    void *start = is_new_range ? map_nothing(size, flags) : libc_mmap(address, size, protection, flags, -1, 0);
    newest = is_new_range ? (struct range){(uint64_t)start, size} : newest;
    is_untrimmed = is_new_range;
    if (start != MAP_FAILED)
        forget_pins(start, size);
    else if (errno == ENOMEM)
        activity_note_shortage();
    return start;
}

int addresses_unmap(void *address, uint64_t size) {
    uint64_t start = (uint64_t)address;
    bool is_trimming =
        is_untrimmed && size < newest.size && (start == newest.start || start + size == newest.start + newest.size);
    is_untrimmed = is_trimming && start == newest.start;
    if (!is_trimming)
        forget_pins(address, size);
    if (card_shape.va_reuse) {
        int result = libc_munmap(address, size);
        if (!result && !is_trimming)
            slots_give_back(start);
        return result;
    }
    if (!is_trimming && libc_mmap(address, size, PROT_NONE, NO_MEMORY | MAP_FIXED, -1, 0) == MAP_FAILED)
        return -1;
    set_aside(start, card_round_up(size, CARD_PAGE));
    return 0;
}
