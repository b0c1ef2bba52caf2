#include "supervisor/cli/commands.h"
#include "supervisor/options/setup.h"

enum exit_status command_soak(struct options *options, struct error *error) {
    static struct campaign campaign;
    const struct campaign_options *chosen = &options->campaign;
    bool generates = !chosen->command || chosen->neighbours;
    enum exit_status status = options_settle_backend(options, error);
    if (status)
        return status;
    options_settle_chaos(options, chosen->command ? 1 : profile_threads(chosen->profile, chosen->threads));
    options->campaign.setup = setup_describe(options);
    status = campaign_open(&campaign, chosen, "soak", generates ? profile_needs(chosen->profile) : 0, error);
    if (status)
        return status;
    if (!soak_run(&campaign, error)) {
        campaign_abandon(&campaign);
        return EXIT_BAD_INPUT;
    }
    return outcome_report(&campaign, options, error);
}
