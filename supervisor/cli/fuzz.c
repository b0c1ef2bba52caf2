#include "supervisor/fuzz/fuzz.h"
#include "supervisor/cli/commands.h"
#include "supervisor/options/setup.h"

static void settle_checks(struct options *options) {
    const struct backend_info *backend = backend_get(options->campaign.backend);
    if (!options_is_set(options, "class") && !backend->is_hardware)
        options->campaign.class = CLASS_INVALID;
    if (!options_is_set(options, "heap") && backend->has_heap_guard)
        options->campaign.heap = HEAP_GUARD;
}

/* The user's --soft comes last, so it overrides the fuzzer's own settings. */
static void settle_shape(struct campaign_options *campaign) {
    static char shape[1024];
    TEXT_SET(shape, "%s%s%s", FUZZ_SHAPE, campaign->soft ? "," : "", campaign->soft ? campaign->soft : "");
    campaign->soft = backend_get(campaign->backend)->takes_injections ? shape : NULL;
}

void fuzz_settle_defaults(struct options *options) {
    settle_checks(options);
    settle_shape(&options->campaign);
}

static bool settle(struct options *options, struct error *error) {
    struct fuzz_options *fuzz = &options->fuzz;
    if (options->minimize && !fuzz->corpus)
        return error_set(error, "--minimize needs --corpus, the folder to take programs from");
    if (fuzz->engine == ENGINE_BLIND && fuzz->corpus && !options->minimize)
        return error_set(error, "the engine 'blind' has no corpus: leave --corpus out");
    if (options->minimize) {
        fuzz->engine = ENGINE_MINIMIZE_CORPUS;
        fuzz->jobs = 1;
    }
    options_settle_chaos(options, fuzz->target->threads);
    settle_checks(options);
    options->campaign.setup = setup_describe(options);
    settle_shape(&options->campaign);
    return true;
}

enum exit_status command_fuzz(struct options *options, struct error *error) {
    static struct campaign campaign;
    enum exit_status status = options_settle_backend(options, error);
    if (!status && !settle(options, error))
        status = EXIT_BAD_INPUT;
    if (!status)
        status = campaign_open(&campaign, &options->campaign, "fuzz", options->fuzz.target->needs, error);
    if (status)
        return status;
    status = fuzz_run(&campaign, &options->fuzz, error);
    if (!status)
        return outcome_report(&campaign, options, error);
    campaign_abandon(&campaign);
    return status;
}
