#include "collector/json.h"
#include "collector/report/facts.h"
#include "supervisor/cli/commands.h"
#include "supervisor/cli/source.h"

static enum exit_status replay_all(struct options *options, const struct source *sources, int count,
                                   struct error *error) {
    static struct campaign campaign;
    enum exit_status status = options_settle_backend(options, error);
    options_allow_safe_classes(options);
    if (!status)
        status = campaign_open(&campaign, &options->campaign, "replay", 0, error);
    if (status)
        return status;
    struct error refusal;
    bool accepted = true;
    campaign.run.sought = sources->finding;
    for (int i = 0; accepted && i < count && !campaign_is_over(&campaign); i++)
        accepted = replay_run(&campaign, sources[i].name, &sources[i].text, &sources[i].program, &refusal);
    status = outcome_report(&campaign, options, error);
    if (accepted)
        return status;
    *error = refusal;
    return EXIT_BAD_INPUT;
}

static void suggest_soak(const struct source *source, struct error *error) {
    struct text command = {0};
    facts_print_replay_command(source->summary, source->finding, &command);
    error_format(error, "finding %s is in a command of yours, and has no program. To run that again: %s",
                 json_get_text(source->finding, "id"), text_string(&command));
    text_free(&command);
}

/* Every program is read before any runs. */
enum exit_status command_replay(struct options *options, struct error *error) {
    int count = source_is_finding(options) ? 1 : options->operand_count;
    struct source *sources = memory_new((size_t)count, sizeof *sources);
    bool good = count > 0 || error_set(error, "replay needs a program: see 'hipshake replay --help'");
    for (int i = 0; good && i < count; i++)
        good = count == 1 ? source_read(sources, options, error)
                          : source_read_file(&sources[i], options->operands[i], error);
    for (int i = 0; good && count > 1 && i < count; i++)
        source_name_options(&sources[i], "several programs are replayed together: give them, or replay it alone");
    if (!good && count && json_get_flag(sources->finding, "in_command"))
        suggest_soak(sources, error);
    enum exit_status status = good ? replay_all(options, sources, count, error) : EXIT_BAD_INPUT;
    for (int i = 0; i < count; i++)
        source_free(&sources[i]);
    free(sources);
    return status;
}
