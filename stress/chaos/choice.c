#include "stress/chaos/choice.h"

#include <string.h>
#include <sys/param.h>

#define FIRST_EAGERNESS 0.05F
#define STEP 0.02F

static struct chaos_table *shared;
static float rise;
static _Atomic float eagerness; /* the chance for a place of weight 1 that has had no stall */
static _Atomic uint8_t visitors[CHAOS_CELLS];

void choice_open(struct chaos_table *table, double chances_per_stall) {
    shared = table;
    eagerness = table->eagerness ?: FIRST_EAGERNESS;
    rise = STEP / (float)chances_per_stall;
}

uint32_t choice_cell(const struct visit *visit, uintptr_t base) {
    enum code_library library = code_library_at(visit->address);
    uint64_t offset = visit->address - code_libraries[library].base;
    return (uint32_t)(random_derive(offset << 1 | library, base - visit->stack) % CHAOS_CELLS);
}

static void scale_eagerness(float factor) {
    float scaled = MAX(1e-6F, MIN(eagerness * factor, 1e12F));
    atomic_store_explicit(&eagerness, scaled, memory_order_relaxed);
}

void choice_note_chance(void) {
    scale_eagerness(1 + rise);
}

bool choice_takes(const struct visit *visit, uint32_t cell, unsigned thread, struct random *random) {
    static const float weights[] = {[VISIT_LOCK] = 1,      [VISIT_ATOMIC] = 1,  [VISIT_ROCR] = 0.5F,
                                    [VISIT_DRIVER] = 0.5F, [VISIT_HEAP] = 0.1F, [VISIT_BLOCK] = 1};
    unsigned own = 1U << thread % 8;
    if (!(visitors[cell] & own))
        visitors[cell] |= own;
    float weight = weights[visit->kind] * (visit->holds_mutex ? 0.1F : 1) * (visitors[cell] & ~own ? 1 : 0.2F) *
                   (code_library_at(visit->address) == CODE_HIP ? 1 : 0.02F);
    float tries = 1 + (float)shared->tries[cell];
    if (!random_chance(random, eagerness * weight / (tries * tries * tries)))
        return false;
    shared->tries[cell] += shared->tries[cell] < UINT16_MAX / 2;
    scale_eagerness(1 - STEP);
    shared->eagerness = eagerness;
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
