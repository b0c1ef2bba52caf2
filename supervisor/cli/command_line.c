#include "supervisor/cli/command_line.h"

#include "collector/run/environment.h"
#include "collector/run/folder.h"
#include "collector/run/secrets.h"
#include "lib/locate/locate.h"
#include "supervisor/options/setup.h"

#include <getopt.h>
#include <string.h>
#include <unistd.h>

/* getopt_long returns this plus the index of an option's row. */
enum { FIRST_ROW = 256 };

static bool take_row(struct options *options, const struct option_row *row, const char *written, struct error *error) {
    /* An abbreviation that works today would break when an option is added. */
    if (strcspn(written, "=") != strlen(row->name) + 2)
        return error_set(error, "unknown option '%s': did you mean --%s?", written, row->name);
    return options_give(options, row, optarg ?: "", error);
}

/* The command's options in getopt's form. The caller frees the array. */
static struct option *options_for(enum command_bit command) {
    ARRAY(struct option) known = {0};
    for (const struct option_row *row = option_rows; row->name; row++)
        if (row->commands & command)
            *ARRAY_PUSH(known) = (struct option){row->name, row->placeholder ? required_argument : no_argument, NULL,
                                                 FIRST_ROW + (int)(row - option_rows)};
    ARRAY_OPEN(known, known.count);
    return known.items;
}

static bool take_all(struct options *options, const struct option *known, int count, char **arguments,
                     struct error *error) {
    const char *letters = option_find(options->command, "output") ? ":ho:" : ":h";
    opterr = 0;
    for (int code; (code = getopt_long(count, arguments, letters, known, NULL)) != -1;) {
        const char *written = arguments[optind - 1 - (optarg && optarg == arguments[optind - 1])];
        if (code == 'h')
            options->help = true;
        else if (code == 'o' && optarg && *optarg) {
            if (!options_give(options, option_find(options->command, "output"), optarg, error))
                return false;
        } else if (code == ':' || code == 'o')
            return error_set(error, "%s needs a value", written);
        else if (code < FIRST_ROW && optopt && optopt < FIRST_ROW)
            return error_set(error, "unknown option '-%c': see 'hipshake %s --help'", optopt, arguments[0]);
        else if (code < FIRST_ROW)
            return error_set(error, "%s doesn't take '%s': see 'hipshake %s --help'", arguments[0], written,
                             arguments[0]);
        else if (!take_row(options, &option_rows[code - FIRST_ROW], written, error))
            return false;
    }
    options->operands = arguments + optind;
    options->operand_count = count - optind;
    return true;
}

static bool reconcile(struct options *options, struct error *error) {
    struct campaign_options *campaign = &options->campaign;
    if (options->command & (FOR_REPLAY | FOR_MINIMIZE) && options_given(options, "profile") && !campaign->neighbours)
        return error_set(error, "--profile is for the programs of --neighbours: give both, or neither");
    if (campaign->neighbours && !campaign->command && (options->command == FOR_SOAK || !options->operand_count))
        return error_set(error, "--neighbours is for a command of your own: add '-- COMMAND', or use --workers");
    if (campaign->workers + campaign->neighbours > MAX_PROCESSES)
        return error_set(error, "--workers and --neighbours come to more than %d", MAX_PROCESSES);
    if (options->json && (options->lcov || (options->format != REPORT_TEXT && options->format != REPORT_JSON)))
        return error_set(error, "--json and --format ask for different things: give one of them");
    if (options->json)
        options->format = REPORT_JSON;
    campaign->shard.shares_seed = options_given(options, "seed");
    if (campaign->wrap && !options_given(options, "hang-after"))
        campaign->hang_after = WRAPPED_HANG_AFTER;
    return true;
}

/* In a command that a report gave, placeholders stand for the secrets. The user must put the values back. */
static bool check_complete(const char *words, const char *where, struct error *error) {
    const char *placeholder = words ? strstr(words, SECRETS_PLACEHOLDER) : NULL;
    return !placeholder ||
           error_set(error, "%s has %.*s>, which stands for a value that was not recorded: put the value there", where,
                     (int)strcspn(placeholder, ">"), placeholder);
}

/* The results of --vary env:NAME=A,B are labelled with its values, so these are always recorded. */
static bool allow_varied(const char *vary, struct error *error) {
    if (!vary || !text_starts_with(vary, "env:"))
        return true;
    const char *variable = vary + strlen("env:");
    int length = (int)strcspn(variable, "=");
    if (environment_may_be_secret(variable) && !secrets_is_allowed(variable))
        return error_set(error,
                         "--vary records its values, and %.*s may be a secret. If it is none, add --record-env %.*s",
                         length, variable, length, variable);
    secrets_allow(variable, (size_t)length);
    return true;
}

static bool learn_secrets(const struct options *options, struct error *error) {
    const struct campaign_options *campaign = &options->campaign;
    if (!allow_varied(options->vary, error) || !check_complete(campaign->wrap, "--wrap", error))
        return false;
    for (char **word = campaign->command; word && *word; word++)
        if (!check_complete(*word, "the command", error))
            return false;
    ARRAY_EACH (variable, campaign->variables)
        secrets_learn_variable(*variable);
    secrets_learn_wrapper(campaign->wrap ?: "");
    secrets_learn_environment();
    if (campaign->command)
        secrets_learn_command(campaign->command);
    return true;
}

/* `--resume RUN` is short for `--resume --out RUN`, but only the long form starts a run if there is none. */
static bool prepare_resume(struct options *options, struct error *error) {
    bool is_operand = !options->campaign.out && options->operand_count == 1 && **options->operands;
    if (is_operand)
        options->campaign.out = options->operands[--options->operand_count];
    if (options->minimize)
        return error_set(error, "--minimize can't be resumed: run it again");
    if (!options->campaign.out)
        return error_set(error, "--resume needs --out, the folder of the run");
    if (!folder_has_summary(options->campaign.out))
        return !is_operand ||
               error_set(error, "there is no run to resume in %s. To start one if there is none, use --resume --out",
                         options->campaign.out);
    json_t *summary = folder_read_summary(options->campaign.out, error);
    bool good = summary && setup_inherit(options, summary, error);
    json_decref(summary);
    return good;
}

bool options_parse(struct options *options, enum command_bit command, int count, char **arguments,
                   struct error *error) {
    options_init(options, command);
    for (int i = 1; command & (FOR_SOAK | FOR_COMPARE | FOR_RECORD) && i < count; i++)
        if (strcmp(arguments[i], "--") == 0) {
            if (i + 1 == count)
                return error_set(error, "there is no command after '--'");
            options->campaign.command = arguments + i + 1;
            count = i;
        }
    struct option *known = options_for(command);
    bool good = take_all(options, known, count, arguments, error) && reconcile(options, error) &&
                learn_secrets(options, error) &&
                (!options->campaign.resume || options->help || prepare_resume(options, error));
    free(known);
    return good;
}

static bool check_backend(const struct options *options, struct error *error) {
    const struct campaign_options *campaign = &options->campaign;
    const struct backend_info *backend = backend_get(campaign->backend);
    if ((campaign->soft || campaign->inject) && !backend->takes_injections)
        return error_set(error, "%s works only with --backend soft", campaign->soft ? "--soft" : "--inject");
    if (campaign->heap && !backend->has_heap_guard)
        return error_set(error, "--heap works only with HIP");
    if (campaign->chaos && backend->is_cuda)
        return error_set(error, "--chaos works only with HIP");
    if (campaign->chaos && options->no_chaos)
        return error_set(error, "--chaos and --no-chaos ask for different things: give one of them");
    if (campaign->start && !backend->has_cold_starts)
        return error_set(error, "--start works only with HIP");
    if (campaign->class == CLASS_UNDEFINED && backend->is_hardware && !options->allow_undefined)
        return error_set(error, "--class undefined can crash or hang a GPU that others share: add --allow-undefined, "
                                "or use --backend soft");
    return true;
}

enum exit_status options_settle_backend(struct options *options, struct error *error) {
    struct campaign_options *campaign = &options->campaign;
    if (!options_is_set(options, "backend")) {
        if (campaign->soft || campaign->inject)
            campaign->backend = BACKEND_SOFT;
        else if (!locate_backend(&campaign->backend, error))
            return EXIT_COULD_NOT_TEST;
    }
    return check_backend(options, error) ? EXIT_NOTHING_NEW : EXIT_BAD_INPUT;
}

void options_settle_chaos(struct options *options, unsigned threads) {
    struct campaign_options *campaign = &options->campaign;
    const struct backend_info *backend = backend_get(campaign->backend);
    /* A run that is resumed goes on as it was. */
    bool is_resumed = campaign->resume && folder_has_summary(campaign->out);
    campaign->chaos |= threads > 1 && !backend->is_hardware && !options->no_chaos && !is_resumed;
    if (campaign->chaos && !campaign->command && !options_is_set(options, "heap"))
        campaign->heap = HEAP_GUARD;
}

void options_allow_safe_classes(struct options *options) {
    bool allows_undefined = !backend_get(options->campaign.backend)->is_hardware || options->allow_undefined;
    if (!options_is_set(options, "class"))
        options->campaign.class = allows_undefined ? CLASS_UNDEFINED : CLASS_INVALID;
}
