#include "collector/triage/triage.h"
#include "collector/findings/shipped.h"
#include "collector/run/folder.h"
#include "supervisor/cli/commands.h"

enum exit_status command_triage(struct options *options, struct error *error) {
    struct folder folder;
    const char *out = options->campaign.out;
    if (!options->operand_count) {
        error_format(error, "triage needs a file, a folder, or - for stdin: see 'hipshake triage --help'");
        return EXIT_BAD_INPUT;
    }
    if (out && !folder_claim(&folder, out, error))
        return EXIT_BAD_INPUT;
    if (options->known.has_shipped)
        fputs("Each shipped list is for one release, so --known " SHIPPED_WORD
              " accepts nothing here from a log that doesn't show its release.\n",
              stderr);
    json_t *evidence = out ? json_object() : NULL;
    json_t *summary = triage_run(&(struct triage_request){options->operands, (size_t)options->operand_count,
                                                          &options->known, out, stderr, evidence});
    bool saved = !out || triage_save(out, summary, evidence, error);
    enum exit_status status = saved && triage_read_all(summary, error) ? EXIT_NOTHING_NEW : EXIT_BAD_INPUT;
    if (saved && folder_new_findings(summary))
        status = EXIT_NEW_FINDING;
    outcome_print(summary, options);
    json_decref(summary);
    json_decref(evidence);
    return status;
}
