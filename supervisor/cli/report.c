#include "collector/attribution/kernel_log.h"
#include "collector/findings/known_summary.h"
#include "collector/run/folder.h"
#include "supervisor/cli/commands.h"

static bool add_kernel_log(json_t *summary, const char *path, struct error *error) {
    struct kernel_log log = {0};
    bool done = kernel_log_read_file(&log, path, summary, error) &&
                kernel_log_attribute(&log, summary, (struct kernel_known){0}, error);
    kernel_log_free(&log);
    return done;
}

/* The status says only whether the report could be printed, since the run's own status gave the verdict. */
enum exit_status command_report(struct options *options, struct error *error) {
    if (options->operand_count != 1) {
        error_format(error, "report needs one run folder%s: see 'hipshake report --help'",
                     options->operand_count ? ", so merge several first" : "");
        return EXIT_BAD_INPUT;
    }
    const char *kernel_log = options->campaign.kernel_log;
    json_t *summary = folder_read_summary(options->operands[0], error);
    bool good = summary && (!kernel_log || add_kernel_log(summary, kernel_log, error));
    if (good && options_given(options, "known"))
        known_judge_summary(&options->known, summary);
    if (good)
        outcome_print(summary, options);
    json_decref(summary);
    return good ? EXIT_NOTHING_NEW : EXIT_BAD_INPUT;
}
