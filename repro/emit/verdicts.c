/* What each check should find, and the waits after which its verdict is due. */
#include "repro/emit/rehearsal.h"

enum { MOST_PIECES = 256, ROUND_BITS = 32 };

/* In a rehearsal a tag is the fill's place and round. */
uint64_t verdicts_tag(const struct actor *actor) {
    const struct plan *plan = actor->rehearsal->plan;
    uint64_t place = (uint64_t)(actor->place - plan->places.items);
    return (place + 1) << ROUND_BITS | plan_round(plan, actor->place, &actor->counters);
}

/* One loop; or two of one length in different sections, which barriers are likely to keep in step. */
static bool go_together(const struct plan *plan, const struct place *check, const struct place *fill, unsigned level) {
    const struct place *places = plan->places.items;
    return check->loops[level] == fill->loops[level] ||
           (check->section != fill->section && places[check->loops[level]].times == places[fill->loops[level]].times);
}

/* The fill's round is put in terms of the check's counters, so that it is the same step from round to round. */
static struct step_key piece_of(const struct actor *actor, const struct content *content) {
    const struct plan *plan = actor->rehearsal->plan;
    struct step_key key = {STEP_PIECE, .subject = NO_PLACE, .start = content->start, content->end - content->start};
    key.is_whole = key.size == call_value(&actor->call, ARG_SIZE);
    if (content->tag < 256) {
        key.value = content->tag;
        return key;
    }
    key.subject = (content->tag >> ROUND_BITS) - 1;
    key.origin = content->origin;
    key.round = (uint32_t)content->tag;
    const struct place *fill = &plan->places.items[key.subject];
    for (unsigned level = 0; level < fill->depth && level < actor->place->depth; level++)
        if (go_together(plan, actor->place, fill, level)) {
            key.follows |= UINT64_C(1) << level;
            key.round -= actor->counters.at[level] * plan_stride(plan, fill, level);
        }
    return key;
}

static void settle(struct actor *actor, struct open_check *check, bool stands) {
    const struct plan *plan = actor->rehearsal->plan;
    struct place *place = &plan->places.items[check->place];
    bool noted = false;
    ARRAY_EACH (piece, check->pieces)
        noted |= stands && plan_note(plan, place, &check->counters, piece, RULE_DATA);
    if (!noted)
        plan_note(plan, place, &check->counters, &(struct step_key){STEP_READ}, RULE_DATA);
    ARRAY_FREE(check->pieces);
}

void verdicts_open(struct actor *actor, const struct call *call) {
    const struct model *model = &actor->troupe->model;
    struct open_check check = {(uint32_t)(actor->place - actor->rehearsal->plan->places.items), actor->counters,
                               call->tick ? call->stream->index : 0, call->tick, model->epoch};
    for (size_t i = 0; i < call->expected.count && i < MOST_PIECES; i++)
        *ARRAY_PUSH(check.pieces) = piece_of(actor, &call->expected.items[i]);
    if (!call->tick || !check.pieces.count) {
        settle(actor, &check, call_is_on_host(call) && !model->undefined);
        return;
    }
    actor->rehearsal->open_counts[check.place]++;
    *ARRAY_PUSH(actor->open_checks) = check;
}

static bool still_stands(const struct model *model, const struct open_check *check) {
    return check->epoch == model->epoch && !model->undefined && model_has_finished(model, check->timeline, check->tick);
}

/* All launches of one check share a verdict, so it is due once the last is covered. A long list is looked through less
 * often, which can only put a review off. */
void verdicts_review(struct actor *actor) {
    const struct model *model = &actor->troupe->model;
    if (model->waits - actor->waits_seen <= actor->open_checks.count / 1024 * 64)
        return;
    actor->waits_seen = model->waits;
    size_t kept = 0;
    ARRAY_EACH (check, actor->open_checks) {
        if (!model_has_finished(model, check->timeline, check->tick)) {
            actor->open_checks.items[kept++] = *check;
            continue;
        }
        settle(actor, check, still_stands(model, check));
        if (!--actor->rehearsal->open_counts[check->place])
            plan_note(actor->rehearsal->plan, actor->place, &actor->counters,
                      &(struct step_key){STEP_REVIEW, .subject = check->place}, RULE_DATA);
    }
    actor->open_checks.count = kept;
}

void verdicts_close(struct actor *actor) {
    ARRAY_EACH (check, actor->open_checks)
        settle(actor, check, still_stands(&actor->troupe->model, check));
    ARRAY_FREE(actor->open_checks);
}
