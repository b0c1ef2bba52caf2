#include "softgpu/inject.h"

#include "base/memory.h"
#include "base/random.h"
#include "softgpu/activity.h"
#include "softgpu/ledger.h"
#include "softgpu/machine.h"
#include "softgpu/report.h"

#include <stdatomic.h>
#include <string.h>

struct injection {
    struct softgpu_injection rule;
    uint64_t seed;
    _Atomic uint64_t visits, strikes;
    atomic_bool announced;
};

enum health { HEALTHY, LOST, STUCK };

static struct injection injections[SOFTGPU_MAX_INJECTIONS];
static size_t injection_count;
static _Atomic enum health health[MACHINE_MAX_AGENTS];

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

void inject_reseed(uint64_t seed) {
    for (size_t i = 0; i < injection_count; i++)
        injections[i].seed = random_derive(seed, i);
}

static bool has_company(const struct softgpu_injection *rule) {
    if (rule->neighbour_at != SOFTGPU_NOWHERE && !ledger_neighbour_was_at(rule->neighbour_at))
        return false;
    if (rule->address == SOFTGPU_NEIGHBOURS_ADDRESS && !ledger_neighbours_address())
        return false;
    return rule->min_processes <= 1 || ledger_live_processes() >= rule->min_processes;
}

static void announce(enum softgpu_harm harm, enum softgpu_place place) {
    report_line(SOFTGPU_INJECTED_LINE "%s at %s", softgpu_harm_name(harm), softgpu_place_name(place));
}

/* The Nth visit always gets the same draw, whichever thread makes it. */
static bool strikes(struct injection *injection, struct random *random) {
    const struct softgpu_injection *rule = &injection->rule;
    uint64_t visit = injection->visits++;
    random->state = random_derive(injection->seed, visit);
    if (visit < rule->after || !random_chance(random, rule->rate) || !has_company(rule) ||
        injection->strikes++ >= rule->times)
        return false;
    if (!injection->announced)
        announce(rule->harm, rule->at);
    injection->announced = true;
    return true;
}

static hsa_status_t status_of(unsigned gpu) {
    if (health[gpu] == STUCK)
        report_hang();
    return health[gpu] == LOST ? HSA_STATUS_ERROR : HSA_STATUS_SUCCESS;
}

static hsa_status_t fault(const struct softgpu_injection *rule, unsigned gpu) {
    uint64_t address = rule->address == SOFTGPU_NEIGHBOURS_ADDRESS ? ledger_neighbours_address() : rule->address;
    if (rule->then == SOFTGPU_THEN_ABORT)
        report_fatal_fault(gpu, address, false);
    report_fault(gpu, address, false);
    health[gpu] = rule->then == SOFTGPU_THEN_ERROR ? LOST : STUCK;
    return status_of(gpu);
}

static hsa_status_t harm(const struct softgpu_injection *rule, unsigned gpu) {
    if (rule->harm == SOFTGPU_HANG)
        report_hang();
    if (rule->harm == SOFTGPU_RESET) {
        ledger_reset(gpu, rule->at);
        report_reset(gpu);
    }
    return rule->harm == SOFTGPU_FAULT ? fault(rule, gpu) : activity_injected_refusal();
}

static void notice_reset(unsigned gpu) {
    enum softgpu_place place = ledger_reset_place(gpu);
    if (place == SOFTGPU_NOWHERE)
        return;
    announce(SOFTGPU_RESET, place);
    report_reset(gpu);
}

hsa_status_t inject_visit(enum softgpu_place place, unsigned gpu) {
    ledger_note_visit(place);
    notice_reset(gpu);
    if (health[gpu] != HEALTHY)
        return status_of(gpu);
    struct random random;
    for (struct injection *each = injections; each < injections + injection_count; each++)
        if (each->rule.at == place && each->rule.harm != SOFTGPU_CORRUPT && strikes(each, &random))
            return harm(&each->rule, gpu);
    return HSA_STATUS_SUCCESS;
}

bool inject_corruption(enum softgpu_place place, uint64_t size, uint64_t *bit) {
    struct random random;
    for (struct injection *each = injections; each < injections + injection_count; each++)
        if (each->rule.at == place && each->rule.harm == SOFTGPU_CORRUPT && strikes(each, &random)) {
            *bit = random_below(&random, 8 * size);
            return true;
        }
    return false;
}
