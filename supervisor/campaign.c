#include "supervisor/campaign.h"

#include "base/clock.h"
#include "base/units.h"
#include "collector/environment.h"
#include "collector/json.h"
#include "collector/report/report.h"
#include "collector/summary.h"
#include "supervisor/flags.h"
#include "supervisor/restage.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

#define SUMMARY_INTERVAL (10 * SECOND)
#define GRACE_AFTER_SIGNAL (3 * SECOND)

enum { TOLERATED_ERRORS = 10 };

static void describe_run(struct campaign *campaign, const char *command) {
    const struct campaign_options *options = campaign->options;
    const struct subject *subject = &campaign->subject;
    flags_print(options, subject->orders.library, &campaign->replay_flags);
    campaign->run.setting = (struct run_setting){
        .command = command,
        .backend = backend_name(options->backend),
        .soft = options->soft,
        .inject = options->inject,
        .runtime_path = subject->orders.library,
        .runtime_version = subject->version,
        .device = subject->orders.survey.device.name,
        .unsupported = *subject->unsupported ? subject->unsupported : NULL,
        .replay_flags = text_string(&campaign->replay_flags),
        .vendor = subject->orders.target.vendor,
        .version = subject->orders.target.version,
        .class = options->class,
        .seed = options->seed,
        .granularity = subject->orders.target.granularity,
    };
}

static void begin(struct campaign *campaign) {
    const struct survey *survey = &campaign->subject.orders.survey;
    struct run *run = &campaign->run;
    environment_set_machine(run->notes, &(struct environment_subject){run->setting.backend, run->setting.runtime_path,
                                                                      survey->device.name, survey->device.target,
                                                                      survey->pci_address, survey->device.memory});
    flags_note(campaign->options, run->notes);
    run->began = run->ended = campaign->kernel_watch.began = clock_now();
    environment_set_start(run->notes, run->began);
    TEXT_SET(campaign->kernel_watch.pci, "%s", survey->pci_address);
}

/* softgpu has no driver, so what the machine's own says has nothing to do with it. */
static bool watch_kernel_log(struct campaign *campaign, struct error *error) {
    const struct campaign_options *options = campaign->options;
    return (options->backend == BACKEND_SOFT && !options->kernel_log) ||
           kernel_watch_open(&campaign->kernel_watch, &campaign->run.kernel_log, options->kernel_log, error);
}

static void give_up(struct campaign *campaign) {
    kernel_watch_close(&campaign->kernel_watch);
    run_abandon(&campaign->run);
    launcher_free(&campaign->launcher);
}

static bool prepare(struct campaign *campaign, unsigned needs, struct error *error) {
    const struct campaign_options *options = campaign->options;
    struct subject *subject = &campaign->subject;
    subject->launcher = campaign->launcher;
    if (!subject_survey(subject, campaign->run.scratch, options->soft, error))
        return false;
    unsigned lacking = needs & ~subject->orders.target.features;
    if (lacking & FEATURE_DEVICES)
        return error_set(error, "this needs two GPUs that are alike. Make more visible, or use --soft gpus=2");
    if (lacking)
        return error_set(error, "%s doesn't support %s. Choose another %s--runtime", subject->version,
                         lacking & (FEATURE_VMM | FEATURE_SHARING) ? subject->unsupported : feature_name(lacking),
                         options->time ? "--profile or " : "");
    struct supervisor_settings settings = {subject->orders, campaign->run.scratch, options->soft,     options->inject,
                                           options->seed,   options->hang_after,   campaign->launcher};
    settings.orders.worst_class = options->class;
    settings.orders.heap = options->heap;
    settings.orders.target.address_budget = options->va_cap;
    return supervisor_open(&campaign->supervisor, &settings, error);
}

static bool open_launcher(struct launcher *launcher, const struct campaign_options *options, struct error *error) {
    *launcher = (struct launcher){options->variables.items, options->variables.count, options->jitter,
                                  .names_runtime = options->runtime != NULL};
    return launcher_set_wrapper(launcher, options->wrap, error) &&
           launcher_set_command(launcher, options->command, error);
}

enum exit_status campaign_open(struct campaign *campaign, const struct campaign_options *options, const char *command,
                               unsigned needs, struct error *error) {
    memset(campaign, 0, sizeof *campaign);
    campaign->options = options;
    if (!open_launcher(&campaign->launcher, options, error) ||
        !run_open(&campaign->run, options->out, options->known, error)) {
        launcher_free(&campaign->launcher);
        return EXIT_BAD_INPUT;
    }
    if (!watch_kernel_log(campaign, error)) {
        give_up(campaign);
        return EXIT_BAD_INPUT;
    }
    if (!subject_locate(&campaign->subject, options->backend, options->runtime, error) ||
        !prepare(campaign, needs, error)) {
        give_up(campaign);
        return EXIT_COULD_NOT_TEST;
    }
    describe_run(campaign, command);
    progress_init(&campaign->progress);
    begin(campaign);
    return EXIT_NOTHING_NEW;
}

uint64_t campaign_total_budget(const struct campaign_options *options, const struct target *target) {
    return options->vram_bytes ? options->vram_bytes : (uint64_t)(options->vram_share * (double)target->device_memory);
}

void campaign_set_workers(struct campaign *campaign, unsigned workers) {
    struct target *target = &campaign->supervisor.settings.orders.target;
    target->memory_budget = campaign_total_budget(campaign->options, target) / workers;
    if (workers > campaign->run.setting.workers)
        campaign->run.setting.workers = workers;
}

void campaign_fail(struct campaign *campaign, const struct error *error) {
    if (campaign->failed)
        return;
    campaign->failed = true;
    campaign->failure = *error;
    campaign->run.stopped = campaign->failure.message;
}

void campaign_announce(struct campaign *campaign, const char *verb, const char *flags) {
    const struct campaign_options *options = campaign->options;
    struct text line = {0};
    json_t *summary = summary_of_run(&campaign->run);
    text_print(&line, "%s ", verb);
    report_print_subject(summary, &line);
    json_decref(summary);
    text_print(&line, "\n  %s --time %s --seed %" PRIu64, flags, units_exact_duration(options->time).text,
               options->seed);
    progress_say(&campaign->progress, text_string(&line));
    text_free(&line);
    campaign->announces = true;
}

static void count_starts(struct campaign *campaign) {
    campaign->run.starts = campaign->supervisor.starts;
    campaign->run.ended = clock_now();
    series_add(&campaign->run.trials_over_time, campaign->run.ended - campaign->run.began,
               campaign->supervisor.trials - campaign->run.trials);
    campaign->run.trials = campaign->supervisor.trials;
}

void campaign_start(struct campaign *campaign, const struct text *program) {
    struct error error;
    if (!supervisor_start(&campaign->supervisor, program, &error))
        campaign_fail(campaign, &error);
    count_starts(campaign);
}

void campaign_start_command(struct campaign *campaign, unsigned copies) {
    struct error error;
    if (!supervisor_start_command(&campaign->supervisor, copies, &error))
        campaign_fail(campaign, &error);
    count_starts(campaign);
}

struct scene {
    const struct campaign *campaign;
    const struct child *child;
};

static void write_program(const void *context, struct text *text) {
    const struct scene *scene = context;
    const struct child *child = scene->child;
    if (scene->campaign->whole_programs)
        text_add(text, text_string(&child->trial->text), child->trial->text.length);
    else
        restage_write(&scene->campaign->supervisor, child, text);
}

/* A generated program is worth what it did before memory ran out, or without some calls. A given one may not have
 * reached its point. */
static bool spoils_trial(const struct campaign *campaign, const struct child *child, enum fate fate,
                         const struct run_totals *totals) {
    if (campaign->whole_programs && (totals->skipped[SKIP_UNSUPPORTED] || totals->skipped[SKIP_LIMIT]))
        return true;
    if (fate == FATE_CUT_SHORT)
        return campaign->whole_programs || child->evidence.journal->phase <= PHASE_STARTUP;
    return fate != FATE_FINISHED && fate != FATE_KILLED;
}

static void count_trial(struct campaign *campaign, const struct child *child, enum fate fate) {
    struct run_trials *trials = child->is_command ? &campaign->run.of_command : &campaign->run.of_programs;
    struct trial *trial = child->trial;
    struct run_totals totals = {0};
    run_totals_add(&totals, child->evidence.journal, child->threads);
    trials->counted += fate == FATE_FINDING && !trial->has_finding;
    trial->has_finding |= fate == FATE_FINDING;
    trial->has_called |= child->is_command || totals.calls;
    trial->is_spoiled |= spoils_trial(campaign, child, fate, &totals);
    if (trial->workers > 1 || trial->is_spoiled || !trial->has_called)
        return;
    trials->counted++;
    trials->clean++;
}

/* A worker that hangs on real hardware may have hung the GPU, and more load would hurt those who share it. */
static void stop_if_unwise(struct campaign *campaign, const struct incident *incident) {
    struct run *run = &campaign->run;
    struct error error;
    if (incident_is_hang(incident) && campaign->options->backend != BACKEND_SOFT && !run->stopped)
        run->stopped = "after a hang on a real GPU, which others may share";
    if (campaign->supervisor.unkillable) {
        error_format(&error, "a worker can't be killed, so it is stuck in the driver: check the kernel log");
        campaign_fail(campaign, &error);
    }
    if (run->fates[FATE_HARNESS_ERROR] >= TOLERATED_ERRORS && 2 * run->fates[FATE_HARNESS_ERROR] > run->starts) {
        error_format(&error, "most workers fail for a reason that is no finding: %.900s",
                     run->first_details[FATE_HARNESS_ERROR]);
        campaign_fail(campaign, &error);
    }
}

static void record(struct campaign *campaign, const struct child *child, struct incident *incident) {
    struct error error;
    struct scene scene = {campaign, child};
    const struct finding *first_hit;
    unsigned cues = campaign->whole_programs ? 0 : restage_cues(&campaign->supervisor, child);
    incident_judge(&child->evidence, incident);
    count_trial(campaign, child, incident->fate);
    campaign->readings = child->evidence.journal->readings;
    if (!run_record(&campaign->run, &child->evidence, incident, child->trial->number,
                    (struct program_source){write_program, &scene, cues}, &first_hit, &error)) {
        campaign_fail(campaign, &error);
    } else if (first_hit && !first_hit->known && campaign->announces) {
        struct text headline = {0};
        json_t *finding = summary_of_finding(&campaign->run, first_hit);
        report_print_headline(finding, &headline);
        json_decref(finding);
        progress_say(&campaign->progress, text_string(&headline));
        text_free(&headline);
    }
    stop_if_unwise(campaign, incident);
}

static void show_progress(struct campaign *campaign) {
    const struct run *run = &campaign->run;
    struct run_totals totals = run->totals;
    struct progress_figures figures = {run->ended - run->began, campaign->options->time, run->starts,
                                       .fuzzed = campaign->fuzzed};
    ARRAY_EACH (child, campaign->supervisor.children) {
        run_totals_add(&totals, (*child)->journal, (*child)->threads);
        figures.device_bytes += (*child)->journal->device_bytes;
    }
    figures.calls = totals.calls;
    figures.new_findings = run_new_findings(run);
    figures.known_findings = run->findings.count - figures.new_findings;
    progress_show(&campaign->progress, &figures);
}

/* More often at first, so that a run that is killed early is not far ahead of its summary. */
static bool summary_is_due(const struct campaign *campaign) {
    uint64_t since = campaign->run.ended - campaign->summary_written;
    return since > SUMMARY_INTERVAL || (since > SECOND / 2 && since > (campaign->run.ended - campaign->run.began) / 4);
}

bool campaign_step(struct campaign *campaign, struct incident *incident) {
    struct run *run = &campaign->run;
    struct error error;
    struct child *child = supervisor_wait(&campaign->supervisor);
    run->ended = clock_now();
    if (campaign->supervisor.interrupted && !run->stopped)
        run->stopped = campaign->supervisor.interrupted == SIGINT    ? "SIGINT"
                       : campaign->supervisor.interrupted == SIGTERM ? "SIGTERM"
                                                                     : "SIGHUP";
    if (child) {
        record(campaign, child, incident);
        supervisor_release(&campaign->supervisor, child);
    }
    kernel_watch_read(&campaign->kernel_watch);
    if (campaign->kernel_watch.saw_hang && campaign->options->backend != BACKEND_SOFT && !run->stopped)
        run->stopped = "after the kernel's log told of a hang of this GPU, which others may share";
    if (progress_is_due(&campaign->progress, run->ended - run->began))
        show_progress(campaign);
    if (summary_is_due(campaign)) {
        campaign->summary_written = run->ended;
        if (!run_write_summary(run, &error))
            campaign_fail(campaign, &error);
    }
    return child != NULL;
}

bool campaign_is_over(const struct campaign *campaign) {
    return campaign->run.stopped != NULL;
}

/* When time is up, a worker that is stuck in a call still gets its full --hang-after, or a late hang would be missed.
 */
static void wind_down(struct campaign *campaign) {
    struct supervisor *supervisor = &campaign->supervisor;
    struct incident incident;
    uint64_t began = clock_now();
    uint64_t hurried = 0;
    bool explained = false;
    supervisor_ask_to_stop(supervisor);
    while (supervisor->children.count) {
        uint64_t now = clock_now();
        hurried = !hurried && campaign_is_over(campaign) ? now : hurried;
        if (supervisor->interruptions > 1 || (hurried && now - hurried > GRACE_AFTER_SIGNAL))
            supervisor_abandon(supervisor);
        if (!hurried && !explained && now - began > GRACE_AFTER_SIGNAL) {
            progress_say(&campaign->progress,
                         "Time is up. Waiting for the last calls to return, or to count as hangs.");
            explained = true;
        }
        campaign_step(campaign, &incident);
    }
}

static const char *why_broken_off(const struct run *run) {
    const char *detail = run->first_details[FATE_INTERRUPTED];
    return *detail ? detail : run->stopped ? run->stopped : "give it more --time";
}

static bool tested_all(const struct campaign *campaign, struct error *error) {
    const struct run *run = &campaign->run;
    bool none_ended = !campaign->fuzzed.programs && !run->fates[FATE_FINISHED] && !run->fates[FATE_FINDING];
    if (campaign->failed)
        *error = campaign->failure;
    else if (run->fates[FATE_HARNESS_ERROR])
        error_format(error, "could not test everything: %.900s", run->first_details[FATE_HARNESS_ERROR]);
    else if (campaign->options->command && !run->of_command.counted)
        error_format(error, "the command never ran to its end: %.900s", why_broken_off(run));
    else if (none_ended && run->fates[FATE_CUT_SHORT])
        error_format(error, "no program ran to its end: %.900s", run->first_details[FATE_CUT_SHORT]);
    else if (none_ended && *run->first_details[FATE_INTERRUPTED])
        error_format(error, "no program ran to its end: %.900s", run->first_details[FATE_INTERRUPTED]);
    else if (!run->totals.calls && !campaign->options->command)
        error_format(error, "no call was made, so nothing was tested");
    else
        return true;
    return false;
}

enum exit_status campaign_finish(struct campaign *campaign, struct error *error) {
    wind_down(campaign);
    progress_clear(&campaign->progress);
    kernel_watch_close(&campaign->kernel_watch);
    campaign->summary = run_conclude(&campaign->run);
    *error->message = '\0';
    bool tested = tested_all(campaign, error);
    json_set_text(campaign->summary, "could_not_test", error->message);
    tested &= folder_write_summary(campaign->run.folder.path, campaign->summary, error);
    return folder_new_findings(campaign->summary) ? EXIT_NEW_FINDING : tested ? EXIT_NOTHING_NEW : EXIT_COULD_NOT_TEST;
}

void campaign_close(struct campaign *campaign) {
    supervisor_close(&campaign->supervisor);
    run_close(&campaign->run);
    launcher_free(&campaign->launcher);
    json_decref(campaign->summary);
    text_free(&campaign->replay_flags);
}

void campaign_abandon(struct campaign *campaign) {
    supervisor_close(&campaign->supervisor);
    text_free(&campaign->replay_flags);
    give_up(campaign);
}
