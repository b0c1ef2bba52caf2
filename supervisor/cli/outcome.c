#include "supervisor/cli/commands.h"

void outcome_print(const json_t *summary, const struct options *options) {
    struct text report = {0};
    report_print(summary, options->format, &report);
    fputs(text_string(&report), stdout);
    text_free(&report);
}

enum exit_status outcome_report(struct campaign *campaign, const struct options *options, struct error *error) {
    enum exit_status status = campaign_finish(campaign, error);
    if (options->format == REPORT_TEXT)
        fputs("\n", stderr);
    outcome_print(campaign->summary, options);
    campaign_close(campaign);
    return status;
}
