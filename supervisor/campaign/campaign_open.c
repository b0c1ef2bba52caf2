/* A campaign's folder, runtime and supervisor: setting them up, anew or to resume a run, and letting go of them. */
#include "collector/findings/shipped.h"
#include "collector/json.h"
#include "collector/run/disk.h"
#include "collector/run/environment.h"
#include "collector/run/resume.h"
#include "collector/run/summary.h"
#include "supervisor/campaign/campaign.h"
#include "supervisor/options/flags.h"
#include "supervisor/options/setup.h"
#include "supervisor/process/variables.h"

#include <string.h>

static void describe_options(struct campaign *campaign, const char *command) {
    const struct campaign_options *options = campaign->options;
    struct run *run = &campaign->run;
    run->known = options->known;
    run->disk = options->disk ? options->disk : DISK_DEFAULT;
    run->setting = (struct run_setting){
        .command = command,
        .backend = backend_name(options->backend),
        .soft = options->soft,
        .inject = options->inject,
        .class = options->class,
        .seed = options->seed,
        .time = options->time,
    };
    run->notes = json_object();
    flags_note(options, run->notes);
    if (options->setup)
        json_object_set(run->notes, "setup", options->setup);
}

static void describe_target_runtime(struct campaign *campaign) {
    const struct target_runtime *target_runtime = &campaign->target_runtime;
    const struct capabilities *capabilities = &target_runtime->config.capabilities;
    struct run_setting *setting = &campaign->run.setting;
    flags_print(campaign->options, target_runtime->config.library, &campaign->replay_flags);
    setting->runtime_path = target_runtime->config.library;
    setting->runtime_version = target_runtime->version;
    setting->device = capabilities->device.name;
    setting->unsupported = *target_runtime->unsupported ? target_runtime->unsupported : NULL;
    setting->replay_flags = text_string(&campaign->replay_flags);
    setting->vendor = target_runtime->config.target.vendor;
    setting->version = target_runtime->config.target.version;
    setting->granularity = target_runtime->config.target.granularity;
    environment_set_machine(campaign->run.notes,
                            &(struct environment_runtime){setting->backend, setting->runtime_path, capabilities->rocr,
                                                          capabilities->device.name, capabilities->device.target,
                                                          capabilities->pci_address, capabilities->device.memory});
    flags_note_variables(campaign->options, &target_runtime->config, campaign->run.notes);
}

static void note_shipped_list(struct campaign *campaign) {
    const struct run_setting *setting = &campaign->run.setting;
    bool is_covered = shipped_covers(setting->vendor, setting->version);
    char remark[256];
    json_set_flag(campaign->run.notes, "shipped_list", is_covered);
    TEXT_SET(remark, SHIPPED_NONE_REMARK ".", setting->runtime_version);
    if (!is_covered)
        progress_say(&campaign->progress, remark);
}

static bool is_as_before(const struct run *run, struct error *error) {
    json_t *summary = summary_of_run(run);
    bool same = setup_check(run->former, summary, error);
    json_decref(summary);
    return same;
}

static bool open_folder(struct campaign *campaign, struct error *error) {
    const struct campaign_options *options = campaign->options;
    struct run *run = &campaign->run;
    bool holds_run = options->setup && options->out && folder_has_summary(options->out);
    if (holds_run && !options->resume)
        return error_set(error, "%s already holds a run: give --out another folder, or add --resume", options->out);
    if (!holds_run && options->resume)
        progress_say(&campaign->progress, "There is no run to resume yet, so this is a new one.");
    return (holds_run ? run_reopen(run, options->out, error) && is_as_before(run, error)
                      : run_open(run, options->out, error)) &&
           run_make_scratch(run, error);
}

/* A soak and the fuzzer mark these rules as they plan their programs, but a resumed run must know them before. */
static void note_avoided(struct campaign *campaign) {
    struct run_setting *setting = &campaign->run.setting;
    const struct campaign_options *options = campaign->options;
    ARRAY_EACH (entry, options->known->entries)
        if (entry->avoid && known_entry_applies(entry, setting->vendor, setting->version) &&
            (!options->command || options->neighbours))
            setting->avoided[rule_find(entry->pattern.fields[FIELD_RULE])] = true;
}

static bool command_loads_own_runtime(const struct campaign *campaign) {
    return campaign->options->command && campaign->supervisor.is_open &&
           !variables_give_command_runtime(&campaign->supervisor.settings);
}

static bool take_up(struct campaign *campaign, struct error *error) {
    struct run *run = &campaign->run;
    note_avoided(campaign);
    /* The build that the command loads is held against the former run's once a start has shown it. */
    if (command_loads_own_runtime(campaign))
        json_object_del(run->notes, "runtime");
    if (!is_as_before(run, error) || !resume_run(run, error))
        return false;
    campaign->supervisor.starts = run->starts;
    campaign->supervisor.trials = run->trials;
    campaign->progress.shown_at = run->resumed_after;
    campaign->progress.calls_shown = run->totals.calls;
    return true;
}

static void begin(struct campaign *campaign) {
    struct run *run = &campaign->run;
    if (campaign_is_resumable(campaign))
        run_reserve_room(run);
    run->ended = clock_now();
    run->began = run->ended - run->resumed_after;
    environment_set_start(run->notes, run->began);
    kernel_watch_begin(&campaign->safety.kernel_watch, campaign->target_runtime.config.capabilities.pci_address,
                       run->began);
    campaign->health = (struct health){.supervisor = &campaign->supervisor,
                                       .run = run,
                                       .progress = &campaign->progress,
                                       .is_unattended = campaign_is_resumable(campaign)};
}

/* softgpu has no driver, so what the machine's own says has nothing to do with it. */
static bool watch_kernel_log(struct campaign *campaign, struct error *error) {
    const struct campaign_options *options = campaign->options;
    return (!backend_get(options->backend)->is_hardware && !options->kernel_log) ||
           kernel_watch_open(&campaign->safety.kernel_watch, &campaign->run.kernel_log, options->kernel_log, error);
}

static void free_first_failures(struct target_runtime *target_runtime) {
    for (; target_runtime->failure_count; target_runtime->failure_count--)
        outside_hit_free(&target_runtime->failures[target_runtime->failure_count - 1]);
}

static void record_first_failures(struct campaign *campaign) {
    struct target_runtime *target_runtime = &campaign->target_runtime;
    for (struct outside_hit *hit = target_runtime->failures;
         hit < target_runtime->failures + target_runtime->failure_count; hit++) {
        struct incident told = hit->incident;
        TEXT_SET(hit->incident.detail, "%.1200s The worker that first tries the runtime failed in %u of %u tries.",
                 told.detail, target_runtime->failure_count, target_runtime->tries);
        campaign_record_outside(campaign, hit);
    }
    free_first_failures(target_runtime);
}

/* The runtime failed every time that it was tried. Those failures are all that the run has. */
static enum exit_status end_after_first_trial(struct campaign *campaign, struct error *error) {
    describe_target_runtime(campaign);
    begin(campaign);
    record_first_failures(campaign);
    campaign_fail(campaign, error);
    enum exit_status status = campaign_finish(campaign, error);
    error_format(error, "%.700s\nThe evidence is in %.200s", campaign->failure.message, campaign->run.folder.path);
    if (status == EXIT_NEW_FINDING)
        progress_say(&campaign->progress, error->message);
    campaign_close(campaign);
    return status;
}

static bool prepare(struct campaign *campaign, unsigned needs, struct error *error) {
    const struct campaign_options *options = campaign->options;
    struct target_runtime *target_runtime = &campaign->target_runtime;
    const char *command = campaign->run.setting.command;
    target_runtime->launcher = campaign->launcher;
    target_runtime->safety = &campaign->safety;
    target_runtime->hang_after = options->hang_after;
    /* These ask about one given failure, which a failure of the first trial is not. */
    target_runtime->keeps_failures =
        strcmp(command, "minimize") != 0 && strcmp(command, "compare") != 0 && !options->is_recording;
    if (!target_runtime_probe(target_runtime, campaign->run.scratch, options->soft, error))
        return false;
    target_runtime_choose_calls(target_runtime, options, needs);
    unsigned lacking = needs & ~target_runtime->config.target.features;
    if (lacking & FEATURE_DEVICES)
        return error_set(error, "this needs two GPUs that are alike. Make more visible, or use --soft gpus=2");
    const char *other_choice = strcmp(command, "fuzz") == 0 ? "--target mixed, or another"
                               : options->time              ? "another --profile or"
                                                            : "another";
    if (lacking)
        return error_set(error, "%s doesn't support %s. Choose %s --runtime", target_runtime->version,
                         lacking & (FEATURE_VMM | FEATURE_SHARING) ? target_runtime->unsupported
                                                                   : feature_name(lacking),
                         other_choice);
    struct supervisor_settings settings = {.safety = &campaign->safety,
                                           .config = target_runtime->config,
                                           .scratch = campaign->run.scratch,
                                           .soft = options->soft,
                                           .inject = options->inject,
                                           .seed = campaign_side_seed(options),
                                           .hang_after = options->hang_after,
                                           .chaos = options->chaos,
                                           .launcher = campaign->launcher};
    settings.config.worst_class = options->class;
    settings.config.heap = options->heap;
    settings.config.target.address_budget = options->va_cap;
    return supervisor_open(&campaign->supervisor, &settings, error);
}

static bool open_launcher(struct campaign *campaign, struct error *error) {
    const struct campaign_options *options = campaign->options;
    struct launcher *launcher = &campaign->launcher;
    *launcher = (struct launcher){options->variables.items, options->variables.count, options->jitter,
                                  .names_runtime = options->runtime != NULL, .start = options->start};
    launcher->mixes_starts =
        backend_get(options->backend)->is_hardware || strcmp(campaign->run.setting.command, "soak") == 0;
    if (options->command && !options->no_record && !backend_get(options->backend)->is_cuda)
        launcher->recorded_calls = options->is_recording ? RECORDING_LONG : RECORDING_SHORT;
    launcher->shows_output = options->is_recording;
    return launcher_set_wrapper(launcher, options->wrap, error) &&
           launcher_set_command(launcher, options->command, error);
}

enum exit_status campaign_open(struct campaign *campaign, const struct campaign_options *options, const char *command,
                               unsigned needs, struct error *error) {
    memset(campaign, 0, sizeof *campaign);
    campaign->options = options;
    campaign->safety.is_hardware = backend_get(options->backend)->is_hardware;
    progress_init(&campaign->progress);
    describe_options(campaign, command);
    if (!open_launcher(campaign, error) || !open_folder(campaign, error) || !watch_kernel_log(campaign, error)) {
        campaign_abandon(campaign);
        return EXIT_BAD_INPUT;
    }
    if (!launcher_set_devices(&campaign->launcher, &options->devices, backend_get(options->backend)->is_cuda, error) ||
        !target_runtime_locate(&campaign->target_runtime, options->backend, options->runtime, error) ||
        !prepare(campaign, needs, error)) {
        if (campaign->target_runtime.failure_count && !campaign->run.former)
            return end_after_first_trial(campaign, error);
        campaign_abandon(campaign);
        return EXIT_COULD_NOT_TEST;
    }
    describe_target_runtime(campaign);
    if (options->known->has_shipped)
        note_shipped_list(campaign);
    if (campaign->run.former && !take_up(campaign, error)) {
        campaign_abandon(campaign);
        return EXIT_BAD_INPUT;
    }
    begin(campaign);
    campaign_steer_around_races(campaign);
    record_first_failures(campaign);
    user_command_open(&campaign->user_command, &campaign->run, &campaign->target_runtime,
                      command_loads_own_runtime(campaign));
    return EXIT_NOTHING_NEW;
}

static void release(struct campaign *campaign) {
    supervisor_close(&campaign->supervisor);
    kernel_watch_close(&campaign->safety.kernel_watch);
    free_first_failures(&campaign->target_runtime);
    launcher_free(&campaign->launcher);
    race_search_forget(&campaign->races);
    json_decref(campaign->summary);
    text_free(&campaign->replay_flags);
}

void campaign_close(struct campaign *campaign) {
    release(campaign);
    run_close(&campaign->run);
}

void campaign_abandon(struct campaign *campaign) {
    release(campaign);
    run_abandon(&campaign->run);
}
