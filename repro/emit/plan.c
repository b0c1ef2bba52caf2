#include "repro/emit/plan.h"

#include "lib/base/random.h"

#include <string.h>

enum { MAX_PIECES = 1024, FEW_STEPS = 8 };

static void add_places(struct plan *plan, uint32_t index) {
    const struct section *section = &plan->program->sections.items[index];
    struct place next = {.section = index};
    plan->first_places[index] = (uint32_t)plan->places.count;
    ARRAY_EACH (statement, section->statements) {
        next.statement = statement;
        next.depth -= statement->op == OP_END;
        *ARRAY_PUSH(plan->places) = next;
        if (statement->op == OP_REPEAT)
            next.loops[next.depth++] = (uint32_t)plan->places.count - 1;
    }
    for (int ends = 0; ends < 2; ends++)
        *ARRAY_PUSH(plan->places) = (struct place){.section = index};
}

static void note_uses(struct plan *plan, const struct place *place, struct argument argument) {
    for (uint32_t item = 0; item < argument.count; item++) {
        const struct value *value = &plan->program->values.items[argument.first + item];
        for (const struct term *term = value->terms; term < value->terms + value->term_count; term++) {
            struct place *maker = plan_place_of_name(plan, term->name);
            maker->is_used = true;
            maker->is_used_elsewhere |= maker->section != place->section;
            maker->number_is_used[term->field] |=
                term->field || operation_get(maker->statement->op)->result == TYPE_NUMBER;
            plan->sections_interact |= maker->is_used_elsewhere;
        }
    }
}

static void survey_statement(struct plan *plan, const struct place *place) {
    enum operation_id op = place->statement->op;
    struct process_plan *process = plan_process_of(plan, place);
    bool is_for_all = operation_get(op)->begins_capture || operation_get(op)->sets_peer_access || op == OP_CLEAN_UP;
    process->shares |= op == OP_SEND || op == OP_RECEIVE;
    process->allows_oom |= op == OP_ALLOW_OOM;
    process->has_checks |= operation_get(op)->checks;
    plan->sections_interact |= process->shares || (is_for_all && plan->program->sections.count > 1);
    for (size_t i = 0; i < MAX_ARGUMENTS; i++)
        note_uses(plan, place, place->statement->arguments[i]);
}

void plan_init(struct plan *plan, const struct program *program, const struct world *world) {
    *plan = (struct plan){program, *world};
    plan->first_places = memory_new(program->sections.count, sizeof *plan->first_places);
    for (uint32_t section = 0; section < program->sections.count; section++)
        add_places(plan, section);
    ARRAY_EACH (place, plan->places)
        if (place->statement)
            survey_statement(plan, place);
}

void plan_free(struct plan *plan) {
    ARRAY_EACH (place, plan->places) {
        ARRAY_EACH (step, place->steps)
            free(step->box);
        ARRAY_FREE(place->steps);
        free(place->slots);
    }
    ARRAY_FREE(plan->places);
    free(plan->first_places);
}

struct place *plan_place(const struct plan *plan, uint32_t section, size_t statement) {
    return &plan->places.items[plan->first_places[section] + statement];
}

struct place *plan_place_of_name(const struct plan *plan, int name) {
    return plan_place(plan, plan->program->names.items[name].section, plan->program->names.items[name].statement);
}

struct process_plan *plan_process_of(struct plan *plan, const struct place *place) {
    return &plan->processes[plan->program->sections.items[place->section].process];
}

/* The slot that has the step with this key, or else the empty one for it. There are two for each step that fits. */
static uint32_t *find_slot(const struct place *place, const struct step_key *key) {
    uint64_t hash = random_derive(random_derive(key->subject, key->start), key->size ^ key->round << 32 ^ key->value);
    for (;; hash++) {
        uint32_t *slot = &place->slots[hash % (2 * place->steps.capacity)];
        if (!*slot || memcmp(&place->steps.items[*slot - 1].key, key, sizeof *key) == 0)
            return slot;
    }
}

static struct step *find_step(const struct place *place, const struct step_key *key) {
    if (place->slots) {
        uint32_t number = *find_slot(place, key);
        return number ? &place->steps.items[number - 1] : NULL;
    }
    ARRAY_EACH (step, place->steps)
        if (memcmp(&step->key, key, sizeof *key) == 0)
            return step;
    return NULL;
}

/* Most places have one step or two, so the room starts at one. */
static void grow_steps(struct place *place) {
    place->steps.capacity = place->steps.capacity ? 2 * place->steps.capacity : 1;
    place->steps.items = memory_resize(place->steps.items, place->steps.capacity * sizeof *place->steps.items);
    if (place->steps.capacity <= FEW_STEPS)
        return;
    free(place->slots);
    place->slots = memory_new(2 * place->steps.capacity, sizeof *place->slots);
    for (uint32_t i = 0; i < place->steps.count; i++)
        *find_slot(place, &place->steps.items[i].key) = i + 1;
}

static struct step *add_step(struct place *place, const struct counters *counters, const struct step_key *key,
                             enum rule_id rule) {
    if (place->steps.count == place->steps.capacity)
        grow_steps(place);
    struct step *step = ARRAY_PUSH(place->steps);
    *step = (struct step){*key, rule, .first = UINT64_MAX};
    if (place->slots)
        *find_slot(place, key) = (uint32_t)place->steps.count;
    if (place->depth) {
        step->box = memory_new(1, sizeof *step->box);
        *step->box = (struct counter_range){*counters, *counters};
    }
    return step;
}

struct step *plan_note(const struct plan *plan, struct place *place, const struct counters *counters,
                       const struct step_key *key, enum rule_id rule) {
    struct step *step = find_step(place, key);
    if (!step && key->kind == STEP_PIECE && place->steps.count >= MAX_PIECES)
        return NULL;
    if (!step)
        step = add_step(place, counters, key, rule);
    if (step->rule != rule && key->judgement == JUDGE_SUCCESS)
        step->rule = RULE_OK;
    step->count++;
    for (unsigned level = 0; level < place->depth; level++) {
        uint32_t at = counters->at[level];
        step->box->low.at[level] = at < step->box->low.at[level] ? at : step->box->low.at[level];
        step->box->high.at[level] = at > step->box->high.at[level] ? at : step->box->high.at[level];
    }
    uint64_t round = plan_round(plan, place, counters);
    step->first = round < step->first && !key->is_kept ? round : step->first;
    step->last = round > step->last && !key->is_kept ? round : step->last;
    return step;
}

uint64_t plan_stride(const struct plan *plan, const struct place *place, unsigned level) {
    uint64_t stride = 1;
    while (++level < place->depth)
        stride *= plan->places.items[place->loops[level]].times;
    return stride;
}

uint64_t plan_rounds(const struct plan *plan, const struct place *place) {
    return place->depth ? plan->places.items[place->loops[0]].times * plan_stride(plan, place, 0) : 1;
}

uint64_t plan_round(const struct plan *plan, const struct place *place, const struct counters *counters) {
    uint64_t round = 0;
    for (unsigned level = 0; level < place->depth; level++)
        round = round * plan->places.items[place->loops[level]].times + counters->at[level];
    return round;
}

enum regularity plan_regularity(const struct plan *plan, const struct place *place, const struct step *step) {
    bool fills_its_run = step->count == (step->last - step->first + 1) * plan->schedules;
    if (step->key.is_kept)
        return fills_its_run && plan_rounds(plan, place) == 1 ? IN_EVERY_ROUND : IRREGULAR;
    uint64_t volume = plan->schedules;
    for (unsigned level = 0; level < place->depth; level++)
        volume *= step->box->high.at[level] - step->box->low.at[level] + 1;
    return step->count == plan_rounds(plan, place) * plan->schedules ? IN_EVERY_ROUND
           : step->count == volume                                   ? IN_A_BOX
           : fills_its_run                                           ? IN_A_RUN
                                                                     : IRREGULAR;
}
