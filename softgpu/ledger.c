#include "softgpu/ledger.h"

#include "lib/base/clock.h"
#include "softgpu/card.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define A_MOMENT (50 * MILLISECOND)

struct slot {
    _Alignas(64) _Atomic uint64_t held[SOFTGPU_MAX_GPUS];
    _Atomic uint64_t last_visit[SOFTGPU_NOWHERE];
    _Atomic uint64_t last_address;
};

/* All zeros is an empty ledger. Byte N of the file carries the lock on slot N. */
struct ledger {
    _Atomic unsigned slots_used;
    struct reset {
        _Atomic uint64_t time;
        _Atomic enum softgpu_inject_point point;
    } resets[SOFTGPU_MAX_GPUS];
    struct slot slots[SOFTGPU_MAX_PROCESSES];
};

static struct ledger lone_ledger;
static struct ledger *ledger = &lone_ledger;
static int shared_file = -1;
static unsigned own;
static uint64_t joined_at;

static struct flock lock_on(unsigned slot) {
    return (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = slot, .l_len = 1};
}

static bool is_alive(unsigned slot) {
    struct flock lock = lock_on(slot);
    return slot == own || (fcntl(shared_file, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK);
}

static void move_into(unsigned slot) {
    own = slot;
    joined_at = clock_now();
    ledger->slots[own].last_address = 0;
    for (unsigned gpu = 0; gpu < SOFTGPU_MAX_GPUS; gpu++)
        ledger->slots[own].held[gpu] = 0;
    for (unsigned point = 0; point < SOFTGPU_NOWHERE; point++)
        ledger->slots[own].last_visit[point] = 0;
    unsigned used = ledger->slots_used;
    while (used <= own && !atomic_compare_exchange_weak(&ledger->slots_used, &used, own + 1))
        ;
}

static bool claim_slot(struct error *error) {
    for (unsigned slot = 0; slot < SOFTGPU_MAX_PROCESSES; slot++) {
        struct flock lock = lock_on(slot);
        if (fcntl(shared_file, F_SETLK, &lock) == 0) {
            move_into(slot);
            return true;
        }
        if (errno != EAGAIN && errno != EACCES)
            return error_set(error, "cannot lock the shared file: %s", strerror(errno));
    }
    return error_set(error, "more than %d processes share the software GPU", SOFTGPU_MAX_PROCESSES);
}

bool ledger_join(int descriptor, struct error *error) {
    if (descriptor < 0) {
        move_into(0);
        return true;
    }
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return error_set(error, "cannot use descriptor %d: %s", descriptor, strerror(errno));
    if (status.st_size != 0 && status.st_size != sizeof *ledger)
        return error_set(error, "descriptor %d is a file with other contents: pass an empty one", descriptor);
    void *shared = MAP_FAILED;
    if (ftruncate(descriptor, sizeof *ledger) == 0)
        shared = mmap(NULL, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (shared == MAP_FAILED)
        return error_set(error, "cannot share descriptor %d: %s", descriptor, strerror(errno));
    ledger = shared;
    shared_file = descriptor;
    return claim_slot(error);
}

/* To leave out the processes that have died costs a system call for each process. */
static uint64_t total_held(unsigned gpu, bool with_the_dead) {
    uint64_t total = 0;
    for (unsigned slot = 0; slot < ledger->slots_used; slot++) {
        uint64_t bytes = ledger->slots[slot].held[gpu];
        if (bytes && (with_the_dead || is_alive(slot)))
            total += bytes;
    }
    return total;
}

/* Charging before adding up means that two processes can never both take the last bytes. */
bool ledger_charge(unsigned gpu, uint64_t bytes) {
    ledger->slots[own].held[gpu] += bytes;
    if (total_held(gpu, true) <= card_shape.vram || total_held(gpu, false) <= card_shape.vram)
        return true;
    ledger_refund(gpu, bytes);
    return false;
}

void ledger_refund(unsigned gpu, uint64_t bytes) {
    ledger->slots[own].held[gpu] -= bytes;
}

uint64_t ledger_free_memory(unsigned gpu) {
    uint64_t total = total_held(gpu, false);
    return total < card_shape.vram ? card_shape.vram - total : 0;
}

unsigned ledger_live_processes(void) {
    unsigned count = 0;
    for (unsigned slot = 0; slot < ledger->slots_used; slot++)
        count += is_alive(slot);
    return count;
}

void ledger_note_visit(enum softgpu_inject_point point) {
    if (shared_file >= 0)
        atomic_store_explicit(&ledger->slots[own].last_visit[point], clock_now(), memory_order_relaxed);
}

bool ledger_neighbour_was_at(enum softgpu_inject_point point) {
    uint64_t now = clock_now();
    for (unsigned slot = 0; slot < ledger->slots_used; slot++)
        if (slot != own && ledger->slots[slot].last_visit[point] + A_MOMENT > now)
            return true;
    return false;
}

void ledger_note_address(uint64_t address) {
    atomic_store_explicit(&ledger->slots[own].last_address, address, memory_order_relaxed);
}

uint64_t ledger_neighbours_address(void) {
    uint64_t found = 0;
    for (unsigned slot = 0; slot < ledger->slots_used; slot++) {
        uint64_t address = ledger->slots[slot].last_address;
        if (slot != own && address && (!found || is_alive(slot)))
            found = address;
    }
    return found;
}

void ledger_reset(unsigned gpu, enum softgpu_inject_point point) {
    ledger->resets[gpu].point = point;
    ledger->resets[gpu].time = clock_now();
}

enum softgpu_inject_point ledger_reset_point(unsigned gpu) {
    return ledger->resets[gpu].time > joined_at ? ledger->resets[gpu].point : SOFTGPU_NOWHERE;
}
