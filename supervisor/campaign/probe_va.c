/* `probe va`: how much address space a process gets, and what counts against it (docs/reference/probe.md). */
#include "collector/json.h"
#include "lib/base/units.h"
#include "supervisor/campaign/campaign.h"
#include "supervisor/campaign/va_programs.h"

#include <sys/param.h>

enum { CHUNKS = 64, FEWEST_CHUNKS = 8 };

struct probe {
    struct campaign *campaign;
    json_t *va;
    uint64_t cap, step;
    struct va_window window; /* that the control could map; no chunks if there was none */
    uint64_t reach, largest; /* how much could be reserved, and in how large a piece */
    bool found_ceiling;
    struct journal_readings readings; /* of the last phase */
    struct incident incident;         /* likewise */
};

static bool take_readings(void *context, struct child *child) {
    struct probe *probe = context;
    probe->readings = child->evidence.journal->readings;
    probe->incident = child->incident;
    return true;
}

/* Runs the program and frees it. False, with the phase's outcome set, unless it gave that many readings. A finding
 * after the last of them, such as a leak, takes nothing from them. */
static bool run_phase(struct probe *probe, json_t *phase, struct text *program, unsigned readings) {
    const struct incident *incident = &probe->incident;
    struct trial_request request = {.program = program, .worker_ended = take_readings, .context = probe};
    struct trial_result result = {0};
    probe->readings = (struct journal_readings){0};
    probe->incident = (struct incident){.outcome = OUTCOME_INTERRUPTED};
    campaign_run_trial(probe->campaign, &request, &result);
    trial_result_free(&result);
    text_free(program);
    json_set_count(phase, "reserved_bytes", probe->readings.now.reserved_bytes);
    json_set_count(phase, "mapped_bytes", probe->readings.now.mapped_bytes);
    bool crashed = signature_has(&incident->signature, FIELD_KIND, "crash");
    if (incident->outcome == OUTCOME_FINDING)
        json_set_text(phase, "finding", signature_id(&incident->signature).text);
    if (crashed)
        json_set_flag(probe->va, "crashed", true);
    if (probe->readings.count >= readings)
        return true;
    if (incident->outcome == OUTCOME_FINDING)
        json_set_text(phase, "outcome", crashed ? "crashed" : "failed");
    else
        json_set_text(phase, "outcome", "inconclusive");
    json_set_text(phase, "detail", *incident->detail ? incident->detail : "it didn't run to its end");
    return false;
}

static json_t *new_phase(const struct probe *probe, const char *name) {
    json_t *phase = json_pack("{ss}", "name", name);
    json_array_append_new(json_need_array(probe->va, "phases"), phase);
    return phase;
}

static void conclude(json_t *phase, const char *outcome, const struct journal_reading *reading, const char *detail) {
    json_set_text(phase, "outcome", outcome);
    json_set_count(phase, "reserved_bytes", reading->reserved_bytes);
    json_set_count(phase, "mapped_bytes", reading->mapped_bytes);
    json_set_text(phase, "detail", detail);
}

/* It shows what can be mapped when little is reserved. Where that is less than --vram, it tries again with less. */
static void run_control(struct probe *probe) {
    const struct target *target = &probe->campaign->supervisor.settings.config.target;
    const struct journal_reading *after = &probe->readings.taken[VA_AFTER_MAPPING];
    json_t *phase = new_phase(probe, "control");
    for (uint64_t size = MIN(target->memory_budget, probe->cap / 2); size / target->granularity > FEWEST_CHUNKS;
         size /= 4) {
        struct text program = {0};
        struct va_window window = {va_power_below(MAX(size / CHUNKS, target->granularity))};
        window.count = size / window.chunk - 1; /* the program has a small buffer too */
        va_program_map(&program, window, 0, 0);
        if (!run_phase(probe, phase, &program, VA_MAPPING_READINGS))
            return;
        if (after->mapped_bytes == window.chunk * window.count && !after->refusals) {
            probe->window = window;
            conclude(phase, "done", after, NULL);
            return;
        }
    }
    conclude(phase, "inconclusive", after, "too little could be mapped: raise --vram, or free some memory");
}

static void run_reserving(struct probe *probe) {
    const struct journal_reading *taken = probe->readings.taken;
    json_t *phase = new_phase(probe, "reserve");
    struct text program = {0};
    va_program_reserve(&program, probe->cap, probe->step);
    if (!run_phase(probe, phase, &program, VA_PAST_CEILING + 1))
        return;
    const struct journal_reading *past = &taken[VA_PAST_CEILING];
    probe->reach = past->reserved_bytes;
    probe->largest = past->largest_reservation;
    probe->found_ceiling = past->refusals > taken[VA_AT_CEILING].refusals;
    json_set_count(probe->va, probe->found_ceiling ? "ceiling_bytes" : "at_least_bytes", probe->reach);
    if (!probe->found_ceiling) {
        conclude(phase, "inconclusive", past,
                 past->over_budget > taken[VA_AT_CEILING].over_budget
                     ? "our own --va-cap stopped it"
                     : "the runtime still gave small pieces when the program ended");
        return;
    }
    conclude(phase, "refused", past, NULL);
    if (probe->readings.count < VA_RESERVING_READINGS)
        return;
    /* The host's own mappings move about, so a little may be missing. */
    uint64_t regained = taken[VA_AFTER_FREEING].reserved_bytes;
    json_set_count(probe->va, "reserved_again_bytes", regained);
    json_set_flag(probe->va, "freed_ranges_return", regained >= probe->reach - probe->reach / 100);
}

static void judge_mapping(struct probe *probe, json_t *phase) {
    const struct journal_reading *before = &probe->readings.taken[VA_BEFORE_MAPPING];
    const struct journal_reading *after = &probe->readings.taken[VA_AFTER_MAPPING];
    bool refused = after->refusals > before->refusals;
    const char *doubt = NULL;
    if (refused)
        json_set_count(probe->va, "free_bytes_at_failure", after->free_memory);
    /* The ceiling is known only to within a step. */
    bool passed_ceiling = after->reserved_bytes + after->mapped_bytes > probe->reach + 2 * probe->step;
    if (!probe->found_ceiling)
        doubt = "no ceiling is known";
    else if (!passed_ceiling && (!refused || probe->window.chunk * probe->window.count < 8 * probe->step))
        doubt = "our own --vram is too small to get past the ceiling";
    else if (!passed_ceiling && after->free_memory < 2 * probe->window.chunk)
        doubt = "device memory ran out first";
    conclude(phase, doubt ? "inconclusive" : passed_ceiling ? "done" : "refused", after, doubt);
    if (!doubt)
        json_set_flag(probe->va, "shared_budget", !passed_ceiling);
}

/* It leaves room for half of what the control mapped. If mappings count against the ceiling, they are refused there. */
static void run_mapping(struct probe *probe) {
    json_t *phase = new_phase(probe, "map");
    uint64_t size = probe->window.chunk * probe->window.count;
    if (!size || !probe->reach) {
        conclude(phase, "inconclusive", &(struct journal_reading){0}, "not run, since it needs both earlier phases");
        return;
    }
    struct text program = {0};
    va_program_map(&program, probe->window, probe->reach - MIN(probe->reach, size + size / 2), probe->largest);
    if (run_phase(probe, phase, &program, VA_MAPPING_READINGS))
        judge_mapping(probe, phase);
}

void probe_va_run(struct campaign *campaign) {
    const struct target *target = &campaign->supervisor.settings.config.target;
    struct probe probe = {campaign, json_need_object(campaign->run.notes, "va"), campaign->options->va_cap,
                          va_power_below(MAX(target->granularity, 2 * MIB))};
    campaign_set_workers(campaign, 1);
    campaign_use_whole_programs(campaign, "run");
    campaign->run.setting.threads = 1;
    json_set_count(probe.va, "cap_bytes", probe.cap);
    json_set_count(probe.va, "vram_bytes", target->memory_budget);
    json_set_count(probe.va, "step_bytes", probe.step);
    json_set_flag(probe.va, "crashed", false);
    run_control(&probe);
    run_reserving(&probe);
    run_mapping(&probe);
}
