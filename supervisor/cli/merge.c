#include "collector/merge/merge.h"
#include "collector/run/folder.h"
#include "supervisor/cli/commands.h"

enum exit_status command_merge(struct options *options, struct error *error) {
    if (!options->operand_count) {
        error_format(error, "merge needs a run folder: see 'hipshake merge --help'");
        return EXIT_BAD_INPUT;
    }
    json_t *summary = merge_runs(options->operands, (size_t)options->operand_count, options->campaign.out,
                                 options_given(options, "known") ? &options->known : NULL, error);
    if (!summary)
        return EXIT_BAD_INPUT;
    enum exit_status status = campaign_status(summary, error);
    outcome_print(summary, options);
    json_decref(summary);
    return status;
}
