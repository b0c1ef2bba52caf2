#include "supervisor/campaign/neighbour_programs.h"

#include "lib/base/random.h"

#include <string.h>
#include <sys/param.h>

void neighbour_programs_fit(struct generator_request *request, const struct campaign_options *options,
                            const struct worker_config *config) {
    static const uint64_t no_peers[MAX_DEVICES];
    const struct target *target = &config->target;
    /* On hardware the workers share one GPU, unless the profile is about several. */
    bool spreads = !backend_get(options->backend)->is_hardware || profile_needs(options->profile) & FEATURE_DEVICES;
    request->devices = MIN(request->devices, spreads ? config->capabilities.alike_devices : 1);
    request->features &= target->features & (spreads ? FEATURE_ALL : ~FEATURE_DEVICES);
    request->granularity = MAX(request->granularity, target->granularity);
    request->memory_budget = MIN(request->memory_budget, target->memory_budget);
    generator_fit(request, target->vendor, target->version, &config->operations);
    if (request->peers && memcmp(request->peers, target->peers, sizeof target->peers) != 0)
        request->peers = no_peers;
    ARRAY_EACH (entry, options->known->entries)
        if (entry->avoid && known_entry_applies(entry, target->vendor, target->version))
            generator_avoid(request, operation_find(entry->pattern.fields[FIELD_OP]),
                            rule_find(entry->pattern.fields[FIELD_RULE]), AVOID_ALWAYS);
}

bool neighbour_programs_plan(struct generator_request *request, struct campaign *campaign, const struct program *given,
                             struct error *error) {
    const struct campaign_options *options = campaign->options;
    unsigned workers = program_process_count(given) + options->neighbours;
    if (workers > MAX_PROCESSES)
        return error_set(error, "the program's processes and --neighbours come to more than %d", MAX_PROCESSES);
    campaign_set_workers(campaign, workers);
    *request = (struct generator_request){
        .profile = options->profile,
        .class = CLASS_VALID,
        .threads = 1,
        .devices = MAX_DEVICES,
        .peers = campaign_worker_settings(campaign)->config.target.peers,
        .features = FEATURE_ALL,
        .memory_budget = UINT64_MAX,
    };
    neighbour_programs_fit(request, options, &campaign_worker_settings(campaign)->config);
    return soak_settle_request(request, options, error);
}

void neighbour_programs_add(struct generator_request request, uint64_t seed, unsigned count, const struct text *given,
                            struct text *text) {
    struct program program;
    text_clear(text);
    text_print(text, "%s\n", text_string(given));
    program_parse(&program, "", text_string(given), given->length, &(struct error){""});
    for (request.process = 0; count && request.process < MAX_PROCESSES; request.process++) {
        if (program_thread_count(&program, request.process))
            continue;
        request.seed = random_derive(seed, count--);
        generator_write(&request, text);
    }
    program_free(&program);
}
