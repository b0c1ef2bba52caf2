#include "supervisor/cli/commands.h"

#include <string.h>

enum exit_status command_probe(struct options *options, struct error *error) {
    static struct campaign campaign;
    if (options->operand_count != 1 || strcmp(options->operands[0], "va") != 0) {
        error_format(error, "probe takes what to measure, which is 'va': see 'hipshake probe --help'");
        return EXIT_BAD_INPUT;
    }
    if (options->output && !options->emit_c) {
        error_format(error, "-o names the file of --emit-c: add that option, or use --out for the run folder");
        return EXIT_BAD_INPUT;
    }
    if (options->emit_c && backend_get(options->campaign.backend)->is_cuda) {
        error_format(error, "the file of --emit-c calls only HIP: leave out --backend cuda");
        return EXIT_BAD_INPUT;
    }
    if (options->emit_c)
        return command_emit_probe(options, error);
    enum exit_status status = options_settle_backend(options, error);
    if (!status)
        status = campaign_open(&campaign, &options->campaign, "probe", FEATURE_VMM, error);
    if (status)
        return status;
    probe_va_run(&campaign);
    return outcome_report(&campaign, options, error);
}
