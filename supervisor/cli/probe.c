#include "supervisor/cli/commands.h"

#include <string.h>

enum exit_status command_probe(struct options *options, struct error *error) {
    static struct campaign campaign;
    if (options->operand_count != 1 || strcmp(options->operands[0], "va") != 0) {
        error_format(error, "probe takes what to measure, which is 'va': see 'hipshake probe --help'");
        return EXIT_BAD_INPUT;
    }
    enum exit_status status = options_settle_backend(options, error);
    if (!status)
        status = campaign_open(&campaign, &options->campaign, "probe", FEATURE_VMM, error);
    if (status)
        return status;
    probe_va_run(&campaign);
    return outcome_report(&campaign, options, error);
}
