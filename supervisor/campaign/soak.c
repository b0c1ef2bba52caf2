/* A soak: every slot is refilled as its worker ends. Some generated workers start in step, and some are killed in
 * mid-flight. Copies of the user's command are left alone. */
#include "lib/base/clock.h"
#include "lib/base/random.h"
#include "lib/base/units.h"
#include "supervisor/campaign/campaign.h"

#include <inttypes.h>

#define CHANCE_OF_GROUP 0.1
#define CHANCE_OF_KILL 0.1
#define LONGEST_GATHERING (250 * MILLISECOND) /* how long free slots stand empty to make up a group */

struct soak {
    struct campaign *campaign;
    struct generator_request request;
    struct random random;
    unsigned slots;           /* for generated programs */
    unsigned group;           /* how many the next start waits for */
    uint64_t gathering_since; /* or 0 */
    uint64_t runs;            /* the trials that count towards --runs: the command's, if there is one */
};

static bool has_started_all_runs(const struct soak *soak) {
    uint64_t wanted = soak->campaign->options->runs;
    return wanted && soak->runs >= wanted;
}

static bool has_finished_all_runs(const struct soak *soak) {
    const struct campaign *campaign = soak->campaign;
    ARRAY_EACH (child, campaign->supervisor.children)
        if ((*child)->is_command || !campaign->options->command)
            return false;
    return has_started_all_runs(soak);
}

/* A command's neighbours are replaced for as long as it runs. */
static bool may_start_program(const struct soak *soak) {
    return !campaign_is_over(soak->campaign) && (soak->campaign->options->command || !has_started_all_runs(soak));
}

static void avoid(struct soak *soak, const struct signature *signature, enum avoidance avoidance) {
    enum rule_id found = rule_find(signature->fields[FIELD_RULE]);
    enum rule_id rule = rule_to_avoid(found);
    generator_avoid(&soak->request, operation_find(signature->fields[FIELD_OP]), found, avoidance);
    soak->campaign->run.setting.avoided[found] |= avoidance == AVOID_ALWAYS;
    soak->campaign->run.setting.steered[rule] |= avoidance == AVOID_MOSTLY;
}

static void add_program(struct soak *soak, unsigned slot, const char *barrier, struct text *text) {
    struct generator_request *request = &soak->request;
    request->seed = campaign_seed(soak->campaign->options, soak->campaign->run.seeds_used++);
    request->process = slot;
    request->start_barrier = barrier;
    /* From 1 ms to 2 s, with every order of magnitude as likely, so that starts are hit as well as long runs. */
    struct random outcome = {random_derive(request->seed, UINT64_MAX)};
    bool killed = random_chance(&outcome, CHANCE_OF_KILL);
    uint64_t shortest = UINT64_C(1000) << random_below(&outcome, 11);
    request->kill_after = killed ? random_between(&outcome, shortest, 2 * shortest) * MICROSECOND : 0;
    generator_write(request, text);
    request->start_barrier = NULL;
}

/* A pair's slots stay taken until both have ended, so that a finding's program can hold both. */
static unsigned find_free_slots(const struct soak *soak, unsigned *slots) {
    bool taken[MAX_PROCESSES] = {false};
    unsigned count = 0;
    ARRAY_EACH (child, soak->campaign->supervisor.children) {
        const struct trial_shm *shm = (*child)->trial->shm;
        for (unsigned slot = 0; shm && slot < soak->slots; slot++)
            taken[slot] |= slot == (*child)->process || trial_shm_links(shm, (*child)->process, slot);
    }
    for (unsigned slot = 0; slot < soak->slots; slot++)
        if (!taken[slot])
            slots[count++] = slot;
    return count;
}

static void start_group(struct soak *soak, const unsigned *slots, unsigned count) {
    uint64_t trial = soak->campaign->supervisor.trials + 1;
    struct pairing pairing;
    char barrier[32];
    struct text text = {0};
    TEXT_SET(barrier, "start%" PRIu64, trial);
    program_print_header(&text);
    for (unsigned i = 0; i < count; i++) {
        if (i % 2 == 0) {
            bool pairs = i + 1 < count && generator_can_pair(&soak->request) &&
                         random_chance(&soak->random, profile_pairing(soak->request.profile));
            pairing = (struct pairing){slots[i], slots[i + pairs], random_derive(soak->random.state, i)};
            TEXT_SET(pairing.barrier, "pair%" PRIu64 "_%u", trial, slots[i]);
            soak->request.pairing = pairs ? &pairing : NULL;
        }
        add_program(soak, slots[i], count > 1 ? barrier : NULL, &text);
    }
    soak->request.pairing = NULL;
    campaign_start(soak->campaign, &text);
    soak->runs += !soak->campaign->options->command;
    text_free(&text);
}

static void fill_slots(struct soak *soak, uint64_t now) {
    unsigned workers = soak->slots;
    unsigned usual = workers > 1 && profile_pairing(soak->request.profile) >= 1 ? 2 : 1;
    unsigned slots[MAX_PROCESSES];
    for (unsigned vacant; may_start_program(soak) && (vacant = find_free_slots(soak, slots));) {
        soak->gathering_since = soak->gathering_since ? soak->gathering_since : now;
        if (vacant < soak->group && now - soak->gathering_since < LONGEST_GATHERING)
            return;
        start_group(soak, slots, vacant < soak->group ? vacant : soak->group);
        soak->gathering_since = 0;
        soak->group = workers > 1 && random_chance(&soak->random, CHANCE_OF_GROUP)
                          ? (unsigned)random_between(&soak->random, 2, workers)
                          : usual;
    }
}

static void fill_with_commands(struct soak *soak) {
    struct campaign *campaign = soak->campaign;
    unsigned running = supervisor_count_commands(&campaign->supervisor);
    for (; running < campaign->options->workers && !campaign_is_over(campaign) && !has_started_all_runs(soak);
         running++) {
        campaign_start_command(campaign);
        soak->runs++;
    }
}

static void announce(const struct soak *soak) {
    const struct campaign_options *options = soak->campaign->options;
    const struct run_setting *setting = &soak->campaign->run.setting;
    struct text flags = {0};
    if (soak->slots)
        text_print(&flags, "--profile %s ", setting->profile);
    text_print(&flags, "--workers %u", options->workers);
    if (options->neighbours)
        text_print(&flags, " --neighbours %u", options->neighbours);
    if (soak->slots)
        text_print(&flags, " --threads %u", setting->threads);
    if (options->runs)
        text_print(&flags, " --runs %" PRIu64, options->runs);
    campaign_announce(soak->campaign, "Soaking", text_string(&flags));
    text_free(&flags);
}

bool soak_settle_request(struct generator_request *request, const struct campaign_options *options,
                         struct error *error) {
    /* NVIDIA's driver has deadlocked as a thread with such a stream ended: see docs/reference/results.md. */
    if (backend_get(options->backend)->is_cuda && profile_threads(options->profile, options->threads) > 1)
        request->avoided[RULE_STREAM_PER_THREAD] = AVOID_ALWAYS;
    /* With no mapping there is nothing to VMM. */
    if (request->avoided[RULE_MAP_OK] == AVOID_ALWAYS)
        request->features &= ~(FEATURE_VMM | FEATURE_SHARING);
    if (backend_get(options->backend)->is_cuda && profile_needs(options->profile) & FEATURE_QUEUES)
        return error_set(error, "the profile '%s' is about AMD's hardware queues: choose another for CUDA",
                         profile_name(options->profile));
    if (!generator_has_calls(request))
        return error_set(
            error,
            "the profile '%s' makes none of the calls that --ops allows. An operation needs those that make "
            "its objects too",
            profile_name(options->profile));
    enum rule_id point = profile_point(options->profile);
    if (point && request->avoided[point] == AVOID_ALWAYS)
        return error_set(error,
                         "a known list avoids %s on this runtime, which the profile '%s' is about: choose another "
                         "profile, or leave that list out",
                         rule_get(point)->id, profile_name(options->profile));
    return true;
}

static bool plan_programs(struct soak *soak, struct error *error) {
    const struct campaign_options *options = soak->campaign->options;
    const struct worker_config *config = &soak->campaign->supervisor.settings.config;
    struct run *run = &soak->campaign->run;
    run->setting.profile = profile_name(options->profile);
    run->setting.threads = profile_threads(options->profile, options->threads);
    /* On hardware the workers share one GPU, unless the profile is about several or the user chose several. */
    bool spreads = !backend_get(options->backend)->is_hardware || profile_needs(options->profile) & FEATURE_DEVICES ||
                   options->devices.count > 1;
    soak->request = (struct generator_request){
        .profile = options->profile,
        .class = options->class,
        .threads = options->threads,
        .is_for_chaos = options->chaos,
        .devices = spreads ? config->capabilities.alike_devices : 1,
        .peers = config->target.peers,
        .features = config->target.features & (spreads ? FEATURE_ALL : ~FEATURE_DEVICES),
        .granularity = config->target.granularity,
        .memory_budget = config->target.memory_budget,
    };
    generator_fit(&soak->request, config->target.vendor, config->target.version, &config->operations);
    ARRAY_EACH (entry, options->known->entries)
        if (known_entry_applies(entry, config->target.vendor, config->target.version))
            avoid(soak, &entry->pattern, entry->avoid ? AVOID_ALWAYS : AVOID_MOSTLY);
    ARRAY_EACH (finding, run->findings)
        avoid(soak, &finding->example.signature, AVOID_MOSTLY);
    return soak_settle_request(&soak->request, options, error);
}

bool soak_run(struct campaign *campaign, struct error *error) {
    const struct campaign_options *options = campaign->options;
    struct run *run = &campaign->run;
    unsigned slots = options->command ? options->neighbours : options->workers;
    struct soak soak = {campaign, .random = {campaign_side_seed(options) + run->seeds_used}, .slots = slots,
                        .group = slots};
    campaign_set_workers(campaign, options->workers + options->neighbours);
    run->setting.trial_unit = "start";
    if (slots && !plan_programs(&soak, error))
        return false;
    announce(&soak);
    struct incident incident;
    do {
        if (!backoff_holds(&campaign->health.backoff, clock_now())) {
            fill_slots(&soak, clock_now());
            if (options->command)
                fill_with_commands(&soak);
        }
        if (campaign_step(campaign, &incident) && incident.outcome == OUTCOME_FINDING)
            avoid(&soak, &incident.signature, AVOID_MOSTLY);
        if (options->fail_fast && run_new_findings(run))
            campaign_stop(campaign, "at the first new finding, as --fail-fast asks");
    } while (!campaign_is_over(campaign) && campaign_has_time(campaign) && !has_finished_all_runs(&soak));
    if (options->runs && !has_finished_all_runs(&soak))
        campaign_stop(campaign, "the time was up before --runs trials had ended");
    return true;
}
