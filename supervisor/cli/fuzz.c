#include "supervisor/fuzz/fuzz.h"
#include "supervisor/cli/commands.h"
#include "supervisor/options/setup.h"

static bool settle(struct options *options, char *shape, size_t size, struct error *error) {
    struct campaign_options *campaign = &options->campaign;
    struct fuzz_options *fuzz = &options->fuzz;
    const struct backend_info *backend = backend_get(campaign->backend);
    if (options->minimize && !fuzz->corpus)
        return error_set(error, "--minimize needs --corpus, the folder to take programs from");
    if (fuzz->engine == ENGINE_BLIND && fuzz->corpus && !options->minimize)
        return error_set(error, "the engine 'blind' has no corpus: leave --corpus out");
    if (options->minimize) {
        fuzz->engine = ENGINE_MINIMIZE_CORPUS;
        fuzz->jobs = 1;
    }
    if (!options_is_set(options, "class") && !backend->is_hardware)
        campaign->class = CLASS_INVALID;
    if (!options_is_set(options, "heap") && backend->has_heap_guard)
        campaign->heap = HEAP_GUARD;
    campaign->setup = setup_describe(options);
    /* The user's --soft comes last, so it overrides the fuzzer's own settings. */
    text_format(shape, size, "%s%s%s", FUZZ_SHAPE, campaign->soft ? "," : "", campaign->soft ? campaign->soft : "");
    campaign->soft = backend->takes_injections ? shape : NULL;
    return true;
}

enum exit_status command_fuzz(struct options *options, struct error *error) {
    static struct campaign campaign;
    static char shape[1024];
    enum exit_status status = options_settle_backend(options, error);
    if (!status && !settle(options, shape, sizeof shape, error))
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
