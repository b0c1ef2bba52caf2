#include "collector/json.h"
#include "collector/report/facts.h"
#include "collector/run/folder.h"
#include "supervisor/cli/commands.h"
#include "supervisor/cli/source.h"

static bool replay_one(struct campaign *campaign, const struct source *source, struct error *error) {
    if (!source_has_program(source)) {
        replay_note_missing(campaign, source->finding);
        return true;
    }
    bool accepted = replay_run(campaign, source->name, &source->text, &source->program, error);
    if (source->finding && !campaign->run.sought)
        replay_note_sought(campaign, source->finding);
    return accepted;
}

static enum exit_status replay_all(struct options *options, const struct sources *sources, struct error *error) {
    static struct campaign campaign;
    enum exit_status status = options_settle_backend(options, error);
    options_allow_safe_classes(options);
    options_settle_chaos(options, 1);
    if (!status)
        status = campaign_open(&campaign, &options->campaign, "replay", 0, error);
    if (status)
        return status;
    struct error refusal;
    bool accepted = true;
    campaign.run.sought = sources->list.count == 1 ? sources->list.items->finding : NULL;
    for (size_t i = 0; accepted && i < sources->list.count && !campaign_is_over(&campaign); i++)
        accepted = replay_one(&campaign, &sources->list.items[i], &refusal);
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

static bool read_one(struct source *source, struct options *options, struct error *error) {
    if (source_read(source, options, error))
        return true;
    if (json_get_flag(source->finding, "in_command"))
        suggest_soak(source, error);
    return false;
}

static bool read_all(struct sources *sources, struct options *options, struct error *error) {
    int count = options->operand_count;
    if (!count)
        return error_set(error, "replay needs a program: see 'hipshake replay --help'");
    if (count == 1 && folder_is_run(options->operands[0]))
        return sources_read_run(sources, options, error);
    if (source_is_finding(options) || (count == 1 && !source_is_folder(options->operands[0])))
        return read_one(ARRAY_PUSH(sources->list), options, error);
    for (int i = 0; i < count; i++) {
        /* Its programs would lose their options, the backend among them. */
        if (folder_is_run(options->operands[i]))
            return error_set(error, "%s is a run folder: give it alone, or with one id", options->operands[i]);
        if (!sources_add_path(sources, options->operands[i], error))
            return false;
    }
    ARRAY_EACH (source, sources->list)
        source_name_options(source, "several programs are replayed together: give them, or replay it alone");
    return true;
}

/* Every program is read before any runs. */
enum exit_status command_replay(struct options *options, struct error *error) {
    struct sources sources = {0};
    enum exit_status status =
        read_all(&sources, options, error) ? replay_all(options, &sources, error) : EXIT_BAD_INPUT;
    sources_free(&sources);
    return status;
}
