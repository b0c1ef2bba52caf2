#include "repro/emit/plan.h"

#include <string.h>

enum { MAX_PIECES = 1024 };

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
    bool is_for_all = op == OP_CAPTURE_BEGIN || op == OP_PEER_ENABLE || op == OP_PEER_DISABLE || op == OP_CLEAN_UP;
    process->shares |= op == OP_SEND || op == OP_RECEIVE;
    process->allows_oom |= op == OP_ALLOW_OOM;
    process->has_checks |= op == OP_CHECK || op == OP_CALLBACK_CHECK;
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
    ARRAY_EACH (place, plan->places)
        ARRAY_FREE(place->steps);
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

/* Steps tend to come in the order in which they came before. */
static struct step *find_step(struct place *place, const struct step_key *key) {
    for (size_t tried = 0; tried < place->steps.count; tried++) {
        place->recent = place->recent + 1 < place->steps.count ? place->recent + 1 : 0;
        const struct step_key *other = &place->steps.items[place->recent].key;
        if (other->subject == key->subject && memcmp(other, key, sizeof *key) == 0)
            return &place->steps.items[place->recent];
    }
    return NULL;
}

struct step *plan_note(const struct plan *plan, struct place *place, const struct counters *counters,
                       const struct step_key *key, enum rule_id rule) {
    struct step *step = find_step(place, key);
    if (!step && key->kind == STEP_PIECE && place->steps.count >= MAX_PIECES)
        return NULL;
    if (!step) {
        step = ARRAY_PUSH(place->steps);
        *step = (struct step){*key, rule, .first = UINT64_MAX, .low = *counters, .high = *counters};
    }
    if (step->rule != rule && key->judgement == JUDGE_SUCCESS)
        step->rule = RULE_OK;
    step->count++;
    for (unsigned level = 0; level < place->depth; level++) {
        uint32_t at = counters->at[level];
        step->low.at[level] = at < step->low.at[level] ? at : step->low.at[level];
        step->high.at[level] = at > step->high.at[level] ? at : step->high.at[level];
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
        volume *= step->high.at[level] - step->low.at[level] + 1;
    return step->count == plan_rounds(plan, place) * plan->schedules ? IN_EVERY_ROUND
           : step->count == volume                                   ? IN_A_BOX
           : fills_its_run                                           ? IN_A_RUN
                                                                     : IRREGULAR;
}
