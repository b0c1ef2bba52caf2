/* What each check should find, and the waits after which its verdict is due. */
#include "repro/emit/planner.h"

enum { MOST_PIECES = 256, ROUND_BITS = 32 };

/* In a simulation a tag is the fill's index and round. */
uint64_t verdicts_tag(const struct sim_thread *thread) {
    const struct plan *plan = planner_of(thread)->plan;
    uint64_t info = (uint64_t)(planner_statement(thread) - plan->statements.items);
    return (info + 1) << ROUND_BITS | plan_round(plan, planner_statement(thread), &thread->base.cursor.counters);
}

/* One loop; or two of one length in different sections, which barriers are likely to keep in step. */
static bool go_together(const struct plan *plan, const struct statement_info *check, const struct statement_info *fill,
                        unsigned level) {
    const struct statement_info *statements = plan->statements.items;
    return check->loops[level] == fill->loops[level] ||
           (check->section != fill->section &&
            statements[check->loops[level]].times == statements[fill->loops[level]].times);
}

/* The fill's round is put in terms of the check's counters, so that it is the same step from round to round. */
static struct step_key piece_of(const struct sim_thread *thread, const struct content *content) {
    const struct plan *plan = planner_of(thread)->plan;
    struct step_key key = {STEP_PIECE, .subject = NO_STATEMENT, .start = content->start, content->end - content->start};
    key.is_whole = key.size == call_value(&thread->base.call, ARG_SIZE);
    if (content->tag < 256) {
        key.value = content->tag;
        return key;
    }
    key.subject = (content->tag >> ROUND_BITS) - 1;
    key.origin = content->origin;
    key.round = (uint32_t)content->tag;
    const struct statement_info *fill = &plan->statements.items[key.subject];
    for (unsigned level = 0; level < fill->depth && level < planner_statement(thread)->depth; level++)
        if (go_together(plan, planner_statement(thread), fill, level)) {
            key.follows |= UINT64_C(1) << level;
            key.round -= thread->base.cursor.counters.at[level] * plan_stride(plan, fill, level);
        }
    return key;
}

static void settle(struct sim_thread *thread, struct open_check *check, bool stands) {
    const struct plan *plan = planner_of(thread)->plan;
    struct statement_info *info = &plan->statements.items[check->statement];
    bool noted = false;
    ARRAY_EACH (piece, check->pieces)
        noted |= stands && plan_note(plan, info, &check->counters, piece, RULE_DATA);
    if (!noted)
        plan_note(plan, info, &check->counters, &(struct step_key){STEP_READ}, RULE_DATA);
    ARRAY_FREE(check->pieces);
}

void verdicts_open(struct sim_thread *thread, const struct call *call) {
    struct planned_thread *own = &planner_of(thread)->threads[thread->section];
    const struct model *model = &thread->base.process->model;
    struct open_check check = {(uint32_t)(planner_statement(thread) - planner_of(thread)->plan->statements.items),
                               thread->base.cursor.counters, call->tick ? call->stream->index : 0, call->tick,
                               model->epoch};
    for (size_t i = 0; i < call->expected.count && i < MOST_PIECES; i++)
        *ARRAY_PUSH(check.pieces) = piece_of(thread, &call->expected.items[i]);
    if (!call->tick || !check.pieces.count) {
        settle(thread, &check, call_is_on_host(call) && !model->undefined);
        return;
    }
    planner_of(thread)->open_counts[check.statement]++;
    *ARRAY_PUSH(own->open_checks) = check;
}

static bool still_stands(const struct model *model, const struct open_check *check) {
    return check->epoch == model->epoch && !model->undefined && model_has_finished(model, check->timeline, check->tick);
}

/* All launches of one check share a verdict, so it is due once the last is covered. A long list is looked through less
 * often, which can only put a review off. */
void verdicts_review(struct sim_thread *thread) {
    struct planned_thread *own = &planner_of(thread)->threads[thread->section];
    const struct model *model = &thread->base.process->model;
    if (model->waits - own->waits_seen <= own->open_checks.count / 1024 * 64)
        return;
    own->waits_seen = model->waits;
    size_t kept = 0;
    ARRAY_EACH (check, own->open_checks) {
        if (!model_has_finished(model, check->timeline, check->tick)) {
            own->open_checks.items[kept++] = *check;
            continue;
        }
        settle(thread, check, still_stands(model, check));
        if (!--planner_of(thread)->open_counts[check->statement])
            planner_note(thread, &(struct step_key){STEP_REVIEW, .subject = check->statement}, RULE_DATA);
    }
    own->open_checks.count = kept;
}

void verdicts_close(struct sim_thread *thread) {
    struct planned_thread *own = &planner_of(thread)->threads[thread->section];
    ARRAY_EACH (check, own->open_checks)
        settle(thread, check, still_stands(&thread->base.process->model, check));
    ARRAY_FREE(own->open_checks);
}
