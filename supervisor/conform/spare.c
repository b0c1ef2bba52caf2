#include "supervisor/conform/spare.h"

#include "repro/search/dry_run.h"

/* The first rule that an `avoid` line names, and that the case is about or makes a call under; or RULE_NONE. */
static enum rule_id find_avoided(const struct conform_case *item, const struct known *known,
                                 const struct target *target) {
    struct grades grades = {0};
    struct target unlimited = *target;
    unlimited.memory_budget = UINT64_MAX;
    dry_run_grade(&item->program, &unlimited, &grades);
    ARRAY_FREE(grades.lines);
    for (enum rule_id rule = RULE_NONE + 1; rule < RULE_COUNT; rule++)
        if ((rule == item->rule || grades.rules[rule] || grades.rules[rule_to_avoid(rule)]) &&
            known_find_avoid(known, rule, target->vendor, target->version))
            return rule;
    return RULE_NONE;
}

bool spare_allows(const struct conform_case *item, const struct campaign_options *options, const struct target *target,
                  struct error *why) {
    unsigned processes = program_process_count(&item->program);
    const struct backend_info *backend = backend_get(options->backend);
    if (backend->is_hardware && !backend->is_cuda && *item->hazard && !options->allows_hazards)
        return error_set(why, "it needs --allow-hazards: %s", item->hazard);
    if (processes > options->workers)
        return error_set(why, "it needs --workers %u", processes);
    if (!backend->is_hardware)
        return true;
    if (item->devices && options->devices.count < 2)
        return error_set(why, "it needs a second GPU, named as in --device 0,1");
    enum rule_id avoided = find_avoided(item, options->known, target);
    return !avoided || error_set(why, "a known list avoids %s", rule_get(avoided)->id);
}
