#include "cli/commands.h"
#include "collector/summary.h"

enum exit_status outcome_report(struct campaign *campaign, const struct options *options, struct error *error) {
    enum exit_status status = campaign_finish(campaign, error);
    struct text summary = {0};
    (options->json ? summary_print_json : summary_print_text)(&campaign->run, &summary);
    if (!options->json)
        fputs("\n", stderr);
    fputs(text_string(&summary), stdout);
    text_free(&summary);
    campaign_close(campaign);
    return status;
}
