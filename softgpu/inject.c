#include "softgpu/inject.h"

#include "lib/base/memory.h"
#include "lib/base/random.h"
#include "softgpu/card.h"
#include "softgpu/health.h"
#include "softgpu/ledger.h"
#include "softgpu/report.h"

#include <string.h>

struct injection {
    struct softgpu_injection rule;
    uint64_t seed, visits, times_fired;
    bool announced;
};

static struct injection injections[SOFTGPU_MAX_INJECTIONS];
static size_t injection_count;
static bool was_reset[SOFTGPU_MAX_GPUS];

static bool add_injections(char *list, uint64_t seed, struct error *error) {
    while (list) {
        const char *text = strsep(&list, ";");
        if (!text[strspn(text, " \t")])
            continue;
        if (injection_count == SOFTGPU_MAX_INJECTIONS)
            return error_set(error, "there are more than %d injections", SOFTGPU_MAX_INJECTIONS);
        struct injection *injection = &injections[injection_count];
        if (!softgpu_parse_injection(text, &injection->rule, error))
            return false;
        injection->seed = random_derive(seed, injection_count++);
    }
    return true;
}

bool inject_configure(const char *list, uint64_t seed, struct error *error) {
    injection_count = 0;
    char *copy = memory_copy_string(list);
    bool added = add_injections(copy, seed, error);
    free(copy);
    return added;
}

static bool has_company(const struct softgpu_injection *rule) {
    if (rule->neighbour_at != SOFTGPU_NOWHERE && !ledger_neighbour_was_at(rule->neighbour_at))
        return false;
    if (rule->address == SOFTGPU_NEIGHBOURS_ADDRESS && !ledger_neighbours_address())
        return false;
    return rule->min_processes <= 1 || ledger_live_processes() >= rule->min_processes;
}

static void announce(enum softgpu_inject_kind kind, enum softgpu_inject_point point) {
    report_line(SOFTGPU_INJECTED_LINE "%s at %s", softgpu_inject_kind_name(kind), softgpu_inject_point_name(point));
}

/* The Nth visit always gets the same draw, whichever thread makes it. */
static bool fires(struct injection *injection, struct random *random) {
    const struct softgpu_injection *rule = &injection->rule;
    uint64_t visit = injection->visits++;
    random->state = random_derive(injection->seed, visit);
    if (visit < rule->after || !random_chance(random, rule->rate) || !has_company(rule) ||
        injection->times_fired++ >= rule->times)
        return false;
    if (!injection->announced)
        announce(rule->kind, rule->at);
    injection->announced = true;
    return true;
}

static enum inject_outcome fault(const struct softgpu_injection *rule, unsigned gpu) {
    uint64_t address = rule->address == SOFTGPU_NEIGHBOURS_ADDRESS ? ledger_neighbours_address() : rule->address;
    if (rule->then == SOFTGPU_THEN_ABORT) {
        health_fault(gpu, address, false);
        return INJECT_EVICTION;
    }
    health_survive_fault(gpu, address, rule->then == SOFTGPU_THEN_ERROR ? HEALTH_LOST : HEALTH_STUCK);
    return rule->then == SOFTGPU_THEN_ERROR ? INJECT_LOSS : INJECT_HANG;
}

static enum inject_outcome apply(const struct softgpu_injection *rule, unsigned gpu) {
    switch (rule->kind) {
    case SOFTGPU_FAULT:
        return fault(rule, gpu);
    case SOFTGPU_RESET:
        was_reset[gpu] = true;
        ledger_reset(gpu, rule->at);
        health_reset(gpu);
        return INJECT_EVICTION;
    case SOFTGPU_HANG:
        return INJECT_HANG;
    case SOFTGPU_EXCEPTION:
        return INJECT_EXCEPTION;
    default:
        return INJECT_REFUSAL;
    }
}

bool inject_notice_resets(void) {
    bool has_news = false;
    for (unsigned gpu = 0; gpu < card_shape.gpus; gpu++) {
        enum softgpu_inject_point point = ledger_reset_point(gpu);
        if (point == SOFTGPU_NOWHERE || was_reset[gpu])
            continue;
        has_news = was_reset[gpu] = true;
        announce(SOFTGPU_RESET, point);
        health_reset(gpu);
    }
    return has_news;
}

enum inject_outcome inject_visit(enum softgpu_inject_point point, unsigned gpu) {
    ledger_note_visit(point);
    if (inject_notice_resets())
        return INJECT_EVICTION;
    if (health_of(gpu) == HEALTH_EVICTED)
        return INJECT_NOTHING;
    if (health_of(gpu) != HEALTH_GOOD)
        return health_of(gpu) == HEALTH_LOST ? INJECT_LOSS : INJECT_HANG;
    struct random random;
    for (struct injection *each = injections; each < injections + injection_count; each++)
        if (each->rule.at == point && each->rule.kind != SOFTGPU_CORRUPT && fires(each, &random))
            return apply(&each->rule, gpu);
    return INJECT_NOTHING;
}

enum inject_outcome inject_driver_call(unsigned type, unsigned number) {
    const struct softgpu_call *call = injection_count ? softgpu_find_call(type, number) : NULL;
    struct random random;
    if (call && !call->depends_on_timing)
        ledger_note_visit(SOFTGPU_DRIVER);
    for (struct injection *each = injections; call && each < injections + injection_count; each++) {
        bool is_meant = each->rule.call ? each->rule.call == call : !call->depends_on_timing;
        if (each->rule.at != SOFTGPU_DRIVER || !is_meant || !fires(each, &random))
            continue;
        if (each->times_fired == 1)
            report_line("softgpu: that is the driver call '%s'", call->name);
        return apply(&each->rule, 0);
    }
    return INJECT_NOTHING;
}

bool inject_corruption(enum softgpu_inject_point point, uint64_t size, uint64_t *bit) {
    struct random random;
    for (struct injection *each = injections; each < injections + injection_count; each++)
        if (each->rule.at == point && each->rule.kind == SOFTGPU_CORRUPT && fires(each, &random)) {
            *bit = random_below(&random, 8 * size);
            return true;
        }
    return false;
}
