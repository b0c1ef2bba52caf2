#include "stress/chaos/choice.h"

#include "stress/chaos/lock_order.h"

#include <string.h>
#include <sys/param.h>

#define FIRST_EAGERNESS 0.1F
#define LEAST_STEP 0.03F
#define WEIGHT_OF_INVERSION 1000.0F
#define WEIGHT_OF_FIRST_USE 4.0F

static struct chaos_table *shared;
static _Atomic bool seeks_first_uses;
static _Atomic uint8_t visitors[CHAOS_CELLS];

void choice_open(struct chaos_table *table) {
    shared = table;
    atomic_compare_exchange_strong(&table->eagerness, &(float){0}, FIRST_EAGERNESS);
}

uint32_t choice_cell(const struct visit *visit, uintptr_t base) {
    enum code_library library = code_library_at(visit->address);
    uint64_t offset = visit->address - code_libraries[library].base;
    return (uint32_t)(random_derive(offset << 1 | library, base - visit->stack) % CHAOS_CELLS);
}

/* The steps are large at first, so that a short run soon has its rate of stalls. */
static void change_eagerness(float stalls_owed) {
    float step = MAX(LEAST_STEP, 4 / (10 + (float)shared->stalls));
    float changed = shared->eagerness * (stalls_owed > 0 ? 1 + step * stalls_owed : 1 / (1 - step * stalls_owed));
    atomic_store_explicit(&shared->eagerness, MAX(1e-6F, MIN(changed, 1e12F)), memory_order_relaxed);
}

void choice_seek_first_uses(bool seeks) {
    seeks_first_uses = seeks;
}

void choice_ask_for(float stalls) {
    change_eagerness(stalls);
}

void choice_note_visit(const struct visit *visit, uint32_t cell, unsigned thread) {
    _Static_assert(CHAOS_CELLS <= UINT16_MAX + 1, "a cell is a place of lock_order.h");
    uint16_t opposite;
    if (visit->mutex && lock_order_is_inverted(visit->mutex, (uint16_t)cell, &opposite))
        shared->is_inverted[cell] = shared->is_inverted[opposite] = true;
    unsigned own = thread == CHOICE_RUNTIME_THREAD ? 0x80 : 1U << thread % 7;
    if (visitors[cell] && !shared->is_repeated[cell])
        shared->is_repeated[cell] = true;
    if (!(visitors[cell] & own) && atomic_fetch_or(&visitors[cell], own))
        shared->is_shared[cell] = true;
}

/* Under a mutex, little but the order of two locks can go wrong. */
static float weigh_cover(const struct visit *visit) {
    static const float weights[] = {[VISIT_OPEN] = 1, [VISIT_UNDER_MUTEX] = 0.02F, [VISIT_IN_ONCE] = 0.002F};
    bool takes_second_lock = visit->cover == VISIT_UNDER_MUTEX && visit->kind == VISIT_LOCK && !visit->is_after;
    return takes_second_lock ? 0.3F : weights[visit->cover];
}

bool choice_is_first_use(const struct visit *visit, uint32_t cell) {
    return seeks_first_uses && !shared->is_repeated[cell] && visit->cover == VISIT_OPEN && visit->kind != VISIT_BLOCK;
}

static float weigh(const struct visit *visit, uint32_t cell, unsigned thread) {
    static const float weights[] = {[VISIT_LOCK] = 1,   [VISIT_ATOMIC] = 1,  [VISIT_ROCR] = 1,
                                    [VISIT_DRIVER] = 1, [VISIT_HEAP] = 0.1F, [VISIT_BLOCK] = 1};
    bool is_in_hip = code_library_at(visit->address) == CODE_HIP;
    if (shared->is_inverted[cell])
        return WEIGHT_OF_INVERSION;
    if (is_in_hip && choice_is_first_use(visit, cell))
        return WEIGHT_OF_FIRST_USE;
    /* A thread of the runtime's has code of its own, and a block's breakpoint is met only once. */
    bool may_be_shared = thread == CHOICE_RUNTIME_THREAD || !shared->is_repeated[cell];
    float sharing = shared->is_shared[cell] ? 1 : may_be_shared ? 0.2F : 0.002F;
    return weights[visit->kind] * (visit->is_after ? 2.0F : 1) * weigh_cover(visit) * sharing * (is_in_hip ? 1 : 0.01F);
}

bool choice_takes(const struct visit *visit, uint32_t cell, unsigned thread, struct random *random) {
    float weight = weigh(visit, cell, thread);
    float tries = 1 + (float)shared->tries[cell];
    if (!random_chance(random, shared->eagerness * weight / (tries * tries * tries)))
        return false;
    shared->tries[cell] += shared->tries[cell] < UINT16_MAX / 2;
    change_eagerness(-1);
    shared->stalls++;
    return true;
}

void choice_discourage(uint32_t cell) {
    shared->tries[cell] += shared->tries[cell] < UINT16_MAX / 2 ? 2 : 0;
}

bool choice_is_in_race(const struct stall_place *place) {
    for (uint32_t race = 0; race < MIN(shared->race_count, CHAOS_MOST_RACES); race++)
        for (size_t frame = 0; frame < STALL_HIP_FRAMES; frame++)
            if (place->functions[frame] == shared->races[race])
                return true;
    return false;
}

static const char *plain_name(const char *symbol) {
    if (*symbol == '_')
        return symbol[2] == 'n' ? "new" : "delete";
    return symbol;
}

void choice_describe(const struct visit *visit, struct stall_place *place) {
    *place = (struct stall_place){.by = visit->callee ? STALL_AT_CALL : STALL_AT_INSTRUCTION};
    code_unwind(visit->address, place);
    if (visit->callee)
        TEXT_SET(place->words, "%s %s", visit->is_after ? "after" : "before", plain_name(visit->callee));
    else
        TEXT_SET(place->words, "%s", visit->kind == VISIT_ATOMIC ? "after an atomic instruction" : "at a block");
}
