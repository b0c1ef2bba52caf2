#include "repro/emit/plan.h"

#include "lib/base/random.h"

#include <string.h>

enum { MAX_PIECES = 1024, FEW_STEPS = 8 };

static void add_statements(struct plan *plan, uint32_t index) {
    const struct section *section = &plan->program->sections.items[index];
    struct statement_info next = {.section = index};
    plan->first_statements[index] = (uint32_t)plan->statements.count;
    ARRAY_EACH (statement, section->statements) {
        next.statement = statement;
        next.depth -= statement->op == OP_END;
        *ARRAY_PUSH(plan->statements) = next;
        if (statement->op == OP_REPEAT)
            next.loops[next.depth++] = (uint32_t)plan->statements.count - 1;
    }
    for (int ends = 0; ends < 2; ends++)
        *ARRAY_PUSH(plan->statements) = (struct statement_info){.section = index};
}

static void note_uses(struct plan *plan, const struct statement_info *info, struct argument argument) {
    for (uint32_t item = 0; item < argument.count; item++) {
        const struct value *value = &plan->program->values.items[argument.first + item];
        for (const struct term *term = value->terms; term < value->terms + value->term_count; term++) {
            struct statement_info *maker = plan_maker_of_name(plan, term->name);
            maker->is_used = true;
            maker->is_used_elsewhere |= maker->section != info->section;
            maker->number_is_used[term->field] |=
                term->field || operation_get(maker->statement->op)->result == TYPE_NUMBER;
            plan->sections_interact |= maker->is_used_elsewhere;
        }
    }
}

static void survey_statement(struct plan *plan, const struct statement_info *info) {
    enum operation_id op = info->statement->op;
    struct process_plan *process = plan_process_of(plan, info);
    bool is_for_all = operation_get(op)->begins_capture || operation_get(op)->sets_peer_access || op == OP_CLEAN_UP;
    process->shares |= op == OP_SEND || op == OP_RECEIVE;
    process->allows_oom |= op == OP_ALLOW_OOM;
    process->has_checks |= operation_get(op)->checks;
    plan->sections_interact |= process->shares || (is_for_all && plan->program->sections.count > 1);
    for (size_t i = 0; i < MAX_ARGUMENTS; i++)
        note_uses(plan, info, info->statement->arguments[i]);
}

void plan_init(struct plan *plan, const struct program *program, const struct world *world) {
    *plan = (struct plan){program, *world};
    plan->first_statements = memory_new(program->sections.count, sizeof *plan->first_statements);
    for (uint32_t section = 0; section < program->sections.count; section++)
        add_statements(plan, section);
    ARRAY_EACH (info, plan->statements)
        if (info->statement)
            survey_statement(plan, info);
}

void plan_free(struct plan *plan) {
    ARRAY_EACH (info, plan->statements) {
        ARRAY_EACH (step, info->steps)
            free(step->box);
        ARRAY_FREE(info->steps);
        free(info->slots);
    }
    ARRAY_FREE(plan->statements);
    free(plan->first_statements);
}

struct statement_info *plan_statement(const struct plan *plan, uint32_t section, size_t statement) {
    return &plan->statements.items[plan->first_statements[section] + statement];
}

struct statement_info *plan_maker_of_name(const struct plan *plan, int name) {
    return plan_statement(plan, plan->program->names.items[name].section, plan->program->names.items[name].statement);
}

struct process_plan *plan_process_of(struct plan *plan, const struct statement_info *info) {
    return &plan->processes[plan->program->sections.items[info->section].process];
}

/* The slot that has the step with this key, or else the empty one for it. There are two for each step that fits. */
static uint32_t *find_slot(const struct statement_info *info, const struct step_key *key) {
    uint64_t hash = random_derive(random_derive(key->subject, key->start), key->size ^ key->round << 32 ^ key->value);
    for (;; hash++) {
        uint32_t *slot = &info->slots[hash % (2 * info->steps.capacity)];
        if (!*slot || memcmp(&info->steps.items[*slot - 1].key, key, sizeof *key) == 0)
            return slot;
    }
}

static struct step *find_step(const struct statement_info *info, const struct step_key *key) {
    if (info->slots) {
        uint32_t number = *find_slot(info, key);
        return number ? &info->steps.items[number - 1] : NULL;
    }
    ARRAY_EACH (step, info->steps)
        if (memcmp(&step->key, key, sizeof *key) == 0)
            return step;
    return NULL;
}

/* Most statements have one step or two, so the room starts at one. */
static void grow_steps(struct statement_info *info) {
    info->steps.capacity = info->steps.capacity ? 2 * info->steps.capacity : 1;
    info->steps.items = memory_resize(info->steps.items, info->steps.capacity * sizeof *info->steps.items);
    if (info->steps.capacity <= FEW_STEPS)
        return;
    free(info->slots);
    info->slots = memory_new(2 * info->steps.capacity, sizeof *info->slots);
    for (uint32_t i = 0; i < info->steps.count; i++)
        *find_slot(info, &info->steps.items[i].key) = i + 1;
}

static struct step *add_step(struct statement_info *info, const struct counters *counters, const struct step_key *key,
                             enum rule_id rule) {
    if (info->steps.count == info->steps.capacity)
        grow_steps(info);
    struct step *step = ARRAY_PUSH(info->steps);
    *step = (struct step){*key, rule, .first = UINT64_MAX};
    if (info->slots)
        *find_slot(info, key) = (uint32_t)info->steps.count;
    if (info->depth) {
        step->box = memory_new(1, sizeof *step->box);
        *step->box = (struct counter_range){*counters, *counters};
    }
    return step;
}

struct step *plan_note(const struct plan *plan, struct statement_info *info, const struct counters *counters,
                       const struct step_key *key, enum rule_id rule) {
    struct step *step = find_step(info, key);
    if (!step && key->kind == STEP_PIECE && info->steps.count >= MAX_PIECES)
        return NULL;
    if (!step)
        step = add_step(info, counters, key, rule);
    if (step->rule != rule && key->judgement == JUDGE_SUCCESS)
        step->rule = RULE_OK;
    step->count++;
    for (unsigned level = 0; level < info->depth; level++) {
        uint32_t at = counters->at[level];
        step->box->low.at[level] = at < step->box->low.at[level] ? at : step->box->low.at[level];
        step->box->high.at[level] = at > step->box->high.at[level] ? at : step->box->high.at[level];
    }
    uint64_t round = plan_round(plan, info, counters);
    step->first = round < step->first && !key->is_kept ? round : step->first;
    step->last = round > step->last && !key->is_kept ? round : step->last;
    return step;
}

uint64_t plan_stride(const struct plan *plan, const struct statement_info *info, unsigned level) {
    uint64_t stride = 1;
    while (++level < info->depth)
        stride *= plan->statements.items[info->loops[level]].times;
    return stride;
}

uint64_t plan_rounds(const struct plan *plan, const struct statement_info *info) {
    return info->depth ? plan->statements.items[info->loops[0]].times * plan_stride(plan, info, 0) : 1;
}

uint64_t plan_round(const struct plan *plan, const struct statement_info *info, const struct counters *counters) {
    uint64_t round = 0;
    for (unsigned level = 0; level < info->depth; level++)
        round = round * plan->statements.items[info->loops[level]].times + counters->at[level];
    return round;
}

enum regularity plan_regularity(const struct plan *plan, const struct statement_info *info, const struct step *step) {
    bool fills_its_run = step->count == (step->last - step->first + 1) * plan->schedules;
    if (step->key.is_kept)
        return fills_its_run && plan_rounds(plan, info) == 1 ? IN_EVERY_ROUND : IRREGULAR;
    uint64_t volume = plan->schedules;
    for (unsigned level = 0; level < info->depth; level++)
        volume *= step->box->high.at[level] - step->box->low.at[level] + 1;
    return step->count == plan_rounds(plan, info) * plan->schedules ? IN_EVERY_ROUND
           : step->count == volume                                  ? IN_A_BOX
           : fills_its_run                                          ? IN_A_RUN
                                                                    : IRREGULAR;
}
