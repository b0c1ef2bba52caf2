#include "collector/findings/title.h"
#include "lib/base/file.h"
#include "supervisor/campaign/recorded_program.h"
#include "supervisor/cli/commands.h"
#include "supervisor/cli/program_output.h"

#include <string.h>

struct job {
    struct campaign campaign;
    struct text program;
    struct import_report report;
    struct incident incident;
    bool has_used_gpu;
};

static bool take_program(void *context, struct child *child) {
    struct job *job = context;
    job->incident = child->incident;
    job->has_used_gpu = child->evidence.journal->launch.has_used_gpu;
    recorded_program_of_command(child, job->campaign.run.setting.runtime_version, &job->program, &job->report);
    return false;
}

static void print_report(const struct job *job, const char *output) {
    const struct incident *incident = &job->incident;
    struct text text = {0};
    if (incident->outcome == OUTCOME_FINDING)
        text_print(&text, "The command failed: %s %s\n%s\n", signature_id(&incident->signature).text,
                   title_of(&incident->signature, incident->detail, VENDOR_HIP).text, incident->detail);
    if (job->program.length) {
        import_print_report(&job->report, "", &text);
        text_print(&text, "Wrote ");
        text_add_printable(&text, output, strlen(output));
        text_print(&text, ". To replay it:\n  hipshake replay %s ", job->campaign.run.setting.replay_flags);
        text_add_shell_word(&text, output);
        text_print(&text, "\n");
    }
    fputs(text_string(&text), stdout);
    text_free(&text);
}

static enum exit_status judge(const struct job *job, struct error *error) {
    const struct incident *incident = &job->incident;
    const char *stopped = job->campaign.run.stopped;
    bool has_ended = incident->outcome == OUTCOME_FINDING || (incident->outcome == OUTCOME_FINISHED && !stopped);
    if (!has_ended)
        error_format(error, "the command did not run to its end%s: %.900s",
                     job->program.length ? "" : ", and nothing was written",
                     *incident->detail || !stopped ? incident->detail : stopped);
    else if (!job->program.length)
        error_format(error, "no HIP call was recorded, so nothing was written. %s",
                     job->has_used_gpu ? "The command used a GPU, but not through a libamdhip64 that hipshake could see"
                                       : "The command made none, or cleared the environment of the process that did");
    else
        return incident->outcome == OUTCOME_FINDING ? EXIT_NEW_FINDING : EXIT_NOTHING_NEW;
    return EXIT_COULD_NOT_TEST;
}

static enum exit_status run_job(struct job *job, const char *output, struct error *error) {
    struct trial_result result = {0};
    campaign_hide_progress(&job->campaign);
    campaign_set_workers(&job->campaign, 1);
    campaign_run_trial(&job->campaign,
                       &(struct trial_request){.copies = 1, .worker_ended = take_program, .context = job}, &result);
    trial_result_free(&result);
    if (job->program.length && !file_write(output, job->program.bytes, job->program.length, error))
        return EXIT_COULD_NOT_TEST;
    print_report(job, output);
    return judge(job, error);
}

static enum exit_status record(struct options *options, struct error *error) {
    char folder[PATH_MAX];
    if (!file_make_scratch(folder, sizeof folder, error))
        return EXIT_COULD_NOT_TEST;
    struct job *job = memory_new(1, sizeof *job);
    options->campaign.out = folder;
    options->campaign.is_recording = true;
    enum exit_status status = campaign_open(&job->campaign, &options->campaign, "record", 0, error);
    if (!status) {
        status = run_job(job, options->output, error);
        campaign_close(&job->campaign);
    }
    options->campaign.out = NULL;
    file_remove_tree(folder);
    text_free(&job->program);
    import_report_free(&job->report);
    free(job);
    return status;
}

static bool check_operands(const struct options *options, struct error *error) {
    if (!options->campaign.command)
        return error_set(error, "record needs a command: add '-- COMMAND'");
    if (!options->output || strcmp(options->output, "-") == 0)
        return error_set(error, "give -o a file for the program");
    return program_output_check(options->output, NULL, error);
}

enum exit_status command_record(struct options *options, struct error *error) {
    enum exit_status status = check_operands(options, error) ? options_settle_backend(options, error) : EXIT_BAD_INPUT;
    if (status)
        return status;
    if (!backend_get(options->campaign.backend)->is_cuda)
        return record(options, error);
    error_format(error, "record works only with HIP: use --backend hip or --backend soft");
    return EXIT_BAD_INPUT;
}
