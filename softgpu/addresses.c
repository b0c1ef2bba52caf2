#include "softgpu/addresses.h"

#include "base/units.h"
#include "softgpu/machine.h"

#include <stdatomic.h>
#include <sys/mman.h>

static _Atomic uint64_t taken;

static uint64_t map_nothing(uint64_t address, uint64_t size, int flags) {
    void *start = mmap((void *)address, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
    return start == MAP_FAILED ? 0 : (uint64_t)start;
}

static bool take_at(struct addresses *addresses, uint64_t size, uint64_t hint) {
    uint64_t start = map_nothing(hint, size, 0);
    if (start && start != hint)
        munmap((void *)start, size);
    addresses->usable = addresses->padded = (struct range){start, size};
    if (start == hint && !machine_shape.va_reuse)
        addresses->tract = fresh_adopt(addresses->usable);
    return start == hint;
}

/* The real driver puts a guard page on each side, and aligns a range to its size up to 2 MiB. */
static bool take_anywhere(struct addresses *addresses, uint64_t size, uint64_t alignment) {
    while (alignment < 2 * MIB && 2 * alignment <= size)
        alignment *= 2;
    if (!machine_shape.va_reuse) {
        addresses->tract = fresh_take(size, alignment, &addresses->usable);
        return addresses->tract != NULL;
    }
    uint64_t padded_size = size + alignment + MACHINE_PAGE;
    uint64_t start = map_nothing(0, padded_size, 0);
    addresses->padded = (struct range){start, padded_size};
    addresses->usable = (struct range){machine_round_up(start + MACHINE_PAGE, alignment), size};
    return start != 0;
}

bool addresses_charge(uint64_t size) {
    uint64_t before = taken;
    while (size <= machine_shape.va - before)
        if (atomic_compare_exchange_weak(&taken, &before, before + size))
            return true;
    return false;
}

void addresses_refund(uint64_t size) {
    taken -= size;
}

bool addresses_take(struct addresses *addresses, uint64_t size, uint64_t alignment, uint64_t hint) {
    *addresses = (struct addresses){0};
    if (!addresses_charge(size))
        return false;
    if ((hint && hint % alignment == 0 && take_at(addresses, size, hint)) || take_anywhere(addresses, size, alignment))
        return true;
    addresses_refund(size);
    return false;
}

bool addresses_open_to_cpu(struct addresses *addresses) {
    addresses->is_open = true;
    return mprotect((void *)addresses->usable.start, addresses->usable.size, PROT_READ | PROT_WRITE) == 0;
}

void addresses_give_back(const struct addresses *addresses) {
    addresses_refund(addresses->usable.size);
    if (!addresses->tract) {
        munmap((void *)addresses->padded.start, addresses->padded.size);
        return;
    }
    if (addresses->is_open)
        map_nothing(addresses->usable.start, addresses->usable.size, MAP_FIXED);
    fresh_give_back(addresses->tract);
}
