#include "supervisor/verdict/change.h"

#include "collector/json.h"

#include <string.h>
#include <sys/param.h>

/* A failure that comes less often than once in so many rounds is given up. */
enum { ROUNDS_FOR_EACH_HIT = 12 };

const char *change_name(enum change change) {
    static const char *const names[CHANGES] = {
        [CHANGE_REGRESSED] = "regressed", [CHANGE_UNTESTED] = "untested",   [CHANGE_UNCONFIRMED] = "unconfirmed",
        [CHANGE_FIXED] = "fixed",         [CHANGE_UNCHANGED] = "unchanged", [CHANGE_INCOMPARABLE] = "incomparable"};
    return names[change];
}

static struct signature signature_of(const json_t *finding) {
    struct signature signature = json_get_signature(finding);
    if (signature_has(&signature, FIELD_KIND, "crash") && strchr(signature.fields[FIELD_SITE], '@'))
        signature_set(&signature, FIELD_SITE, "");
    return signature;
}

static bool are_same(const struct signature *one, const struct signature *other) {
    return strcmp(signature_id(one).text, signature_id(other).text) == 0;
}

static struct failure *find(const struct failures *failures, const struct signature *signature) {
    ARRAY_EACH (failure, failures->list)
        if (are_same(&failure->signature, signature))
            return failure;
    return NULL;
}

static struct failure *find_or_add(struct failures *failures, const struct signature *signature) {
    struct failure *failure = find(failures, signature) ?: ARRAY_PUSH(failures->list);
    failure->signature = *signature;
    return failure;
}

static const struct case_worker *find_hit(const struct case_result *result, const struct failure *failure) {
    ARRAY_EACH (worker, result->workers) {
        struct signature signature = signature_of(worker->failure);
        if (worker->failure && are_same(&signature, &failure->signature))
            return worker;
    }
    return NULL;
}

/* Whether the same process on the other side got past the point at which `hit` failed. Where both failed, they may be
 * two effects of one defect, unless a leak is all that the other has, or it went on after a call that was wrong here.
 */
static bool got_through(const struct case_result *result, const struct case_worker *hit) {
    if (json_has_text(result->cell, "outcome", "unsupported"))
        return false;
    ARRAY_EACH (other, result->workers) {
        if (other->process != hit->process || other->has_skipped)
            continue;
        if (!other->failure)
            return other->has_ended_well;
        if (json_has_text(other->failure, "kind", "leak") && other->after_program && !hit->after_program)
            return true;
        return json_has_text(hit->failure, "kind", "wrong-status") && hit->threads == 1 && other->calls > hit->calls;
    }
    return false;
}

static void weigh_side(const struct rounds *rounds, struct failure *failure, enum side side) {
    struct showing *showing = &failure->sides[side];
    const struct case_worker *first = NULL;
    ARRAY_EACH (round, rounds->list)
        first = first ?: find_hit(&round->sides[side], failure);
    if (!first)
        return;
    showing->example = json_incref(first->failure);
    ARRAY_EACH (round, rounds->list) {
        const struct case_worker *hit = find_hit(&round->sides[side], failure);
        const struct case_result *other = &round->sides[!side];
        showing->hits += hit != NULL;
        showing->is_new |= hit && !json_get_flag(hit->failure, "known");
        if (find_hit(other, failure) || !got_through(other, hit ?: first))
            showing->lead -= CHANGE_PENALTY;
        else
            showing->lead += hit != NULL;
    }
    showing->is_confirmed = showing->lead >= CHANGE_LEAD;
}

struct failures change_weigh(const struct rounds *rounds) {
    struct failures failures = {0};
    ARRAY_EACH (round, rounds->list)
        for (enum side side = 0; side < SIDES; side++)
            ARRAY_EACH (worker, round->sides[side].workers) {
                struct signature signature = signature_of(worker->failure);
                if (worker->failure)
                    find_or_add(&failures, &signature);
            }
    ARRAY_EACH (failure, failures.list)
        for (enum side side = 0; side < SIDES; side++)
            weigh_side(rounds, failure, side);
    return failures;
}

void change_pool(struct failures *all, const struct failures *own) {
    ARRAY_EACH (failure, own->list) {
        struct failure *sum = find_or_add(all, &failure->signature);
        for (enum side side = 0; side < SIDES; side++) {
            const struct showing *part = &failure->sides[side];
            struct showing *whole = &sum->sides[side];
            whole->example = whole->example ?: json_incref(part->example);
            whole->hits += part->hits;
            whole->lead += MAX(part->lead, 0);
            whole->is_confirmed |= part->is_confirmed;
            whole->is_new |= part->is_new;
        }
    }
}

/* A hit on NEW of a failure that OLD has in other programs may still be a regression of this one. */
static bool is_settled(const struct failures *settled, const struct failure *failure, enum side side) {
    const struct failure *same = settled ? find(settled, &failure->signature) : NULL;
    if (same && side == SIDE_OLD)
        return same->sides[SIDE_OLD].is_confirmed || same->sides[SIDE_NEW].hits;
    return same && same->sides[SIDE_NEW].is_confirmed && (same->sides[SIDE_NEW].is_new || !failure->sides[side].is_new);
}

bool change_wants_round(const struct rounds *rounds, const struct failures *own, const struct failures *settled) {
    if (change_find_unrun(rounds, SIDE_OLD) || change_find_unrun(rounds, SIDE_NEW))
        return false;
    ARRAY_EACH (failure, own->list)
        for (enum side side = 0; side < SIDES; side++) {
            const struct showing *showing = &failure->sides[side];
            if (!showing->is_confirmed && (int64_t)rounds->list.count < ROUNDS_FOR_EACH_HIT * showing->lead &&
                !is_settled(settled, failure, side))
                return true;
        }
    return false;
}

const json_t *change_find_unrun(const struct rounds *rounds, enum side side) {
    ARRAY_EACH (round, rounds->list) {
        const json_t *cell = round->sides[side].cell;
        if (json_has_text(cell, "outcome", "unsupported") || json_has_text(cell, "outcome", "error"))
            return cell;
    }
    return NULL;
}

enum change change_of_program(const struct rounds *rounds, const struct failures *own) {
    const json_t *old = change_find_unrun(rounds, SIDE_OLD), *new = change_find_unrun(rounds, SIDE_NEW);
    bool is_open = false, has_fix = false, still_fails = false;
    ARRAY_EACH (failure, own->list) {
        if (failure->sides[SIDE_NEW].is_confirmed)
            return CHANGE_REGRESSED;
        for (enum side side = 0; side < SIDES; side++)
            is_open |= failure->sides[side].lead > 0 && !failure->sides[side].is_confirmed;
        has_fix |= failure->sides[SIDE_OLD].is_confirmed;
        still_fails |= failure->sides[SIDE_NEW].hits > 0;
    }
    if (json_has_text(old, "outcome", "unsupported") && !json_has_text(new, "outcome", "error"))
        return CHANGE_INCOMPARABLE;
    if (old || new)
        return CHANGE_UNTESTED;
    if (has_fix && !still_fails)
        return CHANGE_FIXED;
    return is_open ? CHANGE_UNCONFIRMED : CHANGE_UNCHANGED;
}

/* A rare failure can gather its lead from many programs. One race can have other effects in each build, so the rare
 * failures of that kind on the other side count against it. */
static bool is_only_on(const struct failures *all, const struct failure *failure, enum side side) {
    int64_t lead = failure->sides[side].lead;
    ARRAY_EACH (other, all->list)
        if (signature_has(&other->signature, FIELD_KIND, failure->signature.fields[FIELD_KIND]) &&
            !other->sides[!side].is_confirmed)
            lead -= CHANGE_PENALTY * other->sides[!side].lead;
    return !failure->sides[!side].hits && (failure->sides[side].is_confirmed || lead >= CHANGE_LEAD);
}

enum change change_of_failure(const struct failures *all, const struct failure *failure) {
    const struct showing *old = &failure->sides[SIDE_OLD], *new = &failure->sides[SIDE_NEW];
    if (is_only_on(all, failure, SIDE_NEW))
        return CHANGE_REGRESSED;
    if (is_only_on(all, failure, SIDE_OLD))
        return CHANGE_FIXED;
    if (old->hits && new->hits)
        return CHANGE_UNCHANGED;
    return old->lead > 0 || new->lead > 0 ? CHANGE_UNCONFIRMED : CHANGE_INCOMPARABLE;
}

void rounds_free(struct rounds *rounds) {
    ARRAY_EACH (round, rounds->list)
        for (enum side side = 0; side < SIDES; side++)
            case_result_free(&round->sides[side]);
    ARRAY_FREE(rounds->list);
}

void failures_free(struct failures *failures) {
    ARRAY_EACH (failure, failures->list)
        for (enum side side = 0; side < SIDES; side++)
            json_decref(failure->sides[side].example);
    ARRAY_FREE(failures->list);
}
