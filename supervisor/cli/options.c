#include "supervisor/cli/options.h"

#include "collector/json.h"
#include "collector/run/disk.h"
#include "collector/run/environment.h"
#include "collector/run/secrets.h"
#include "lib/base/clock.h"
#include "lib/base/random.h"
#include "lib/locate/locate.h"
#include "supervisor/cli/option_table.h"
#include "supervisor/options/setup.h"

#include <getopt.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_ROW = 256 };

static bool take_value(struct options *options, const struct option_row *row, struct error *error) {
    const char *value = optarg ?: "";
    const char **earlier = &options->values[row - option_rows];
    if (*earlier && !row->repeats)
        return strcmp(*earlier, value) == 0 ||
               error_set(error, "--%s is given twice, with different values, and only one can hold%s", row->name,
                         strcmp(row->name, "soft") == 0 ? ": join the settings with commas" : "");
    *earlier = value;
    if (row->take(options, value, error))
        return true;
    error_prefix(error, "--%s: ", row->name);
    return false;
}

static bool take_row(struct options *options, const struct option_row *row, const char *written, struct error *error) {
    /* An abbreviation that works today would break when an option is added. */
    if (strcspn(written, "=") != strlen(row->name) + 2)
        return error_set(error, "unknown option '%s': did you mean --%s?", written, row->name);
    text_print(&options->given, " %s ", row->name);
    if (!row->take) {
        *((bool *)((char *)options + row->flag)) = true;
        return true;
    }
    return take_value(options, row, error);
}

/* The caller frees it. */
static struct option *options_for(enum command_bit command) {
    ARRAY(struct option) known = {0};
    for (const struct option_row *row = option_rows; row->name; row++)
        if (row->commands & command)
            *ARRAY_PUSH(known) = (struct option){row->name, row->value ? required_argument : no_argument, NULL,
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
            if (!take_value(options, option_find(options->command, "output"), error))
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
    if (campaign->neighbours && !campaign->command)
        return error_set(error, "--neighbours is for a command of your own: add '-- COMMAND', or use --workers");
    if (campaign->workers + campaign->neighbours > MAX_PROCESSES)
        return error_set(error, "--workers and --neighbours come to more than %d", MAX_PROCESSES);
    if (options->json && options->format != REPORT_TEXT && options->format != REPORT_JSON)
        return error_set(error, "--json and --format ask for different things: give one of them");
    options->format = options->json ? REPORT_JSON : options->format;
    campaign->shard.shares_seed = options_given(options, "seed");
    if (campaign->wrap && !options_given(options, "hang-after"))
        campaign->hang_after = WRAPPED_HANG_AFTER;
    return true;
}

/* A line that was printed for a rerun has placeholders, and would be another run with them. */
static bool check_complete(const char *words, const char *where, struct error *error) {
    const char *placeholder = words ? strstr(words, SECRETS_PLACEHOLDER) : NULL;
    return !placeholder ||
           error_set(error, "%s has %.*s>, which stands for a value that was not recorded: put the value there", where,
                     (int)strcspn(placeholder, ">"), placeholder);
}

/* The values of --vary env:NAME=A,B are the names of the arms, so they are always recorded. */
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

static bool inherit_setup(struct options *options, const json_t *summary, struct error *error) {
    json_t *setup = json_object_get(summary, "setup"), *value;
    const char *name;
    if (!json_is_object(setup))
        return error_set(
            error,
            "cannot resume %s: it is no soak or fuzzing campaign, or is from a release that had no --resume. "
            "Start a new run, and merge the two",
            options->campaign.out);
    json_object_foreach (setup, name, value)
        if (setup_is_inherited(name) && !options_inherit(options, name, json_get_text(setup, name), error)) {
            error_prefix(error, "the run's --%s: ", name);
            return false;
        }
    int64_t left =
        json_get_seconds(json_object_get(summary, "resume"), "planned_seconds") - json_get_seconds(summary, "seconds");
    if (options_given(options, "time"))
        return true;
    options->campaign.time = ((uint64_t)left + SECOND - 1) / SECOND * SECOND;
    return left > 0 || error_set(error, "%s has run for all of its time: say with --time how much longer it is to run",
                                 options->campaign.out);
}

/* `--resume RUN` does for `--resume --out RUN`, but starts no run where there is none. */
static bool prepare_resume(struct options *options, struct error *error) {
    bool is_operand = !options->campaign.out && options->operand_count == 1 && **options->operands;
    if (is_operand)
        options->campaign.out = options->operands[--options->operand_count];
    if (!options->campaign.out || options->minimize)
        return error_set(error, options->minimize ? "--minimize can't be resumed: run it again"
                                                  : "--resume needs --out, the folder of the run");
    if (!folder_has_summary(options->campaign.out))
        return !is_operand ||
               error_set(error, "there is no run to resume in %s. To start one if there is none, use --resume --out",
                         options->campaign.out);
    json_t *summary = folder_read_summary(options->campaign.out, error);
    bool good = summary && inherit_setup(options, summary, error) &&
                (options_given(options, "device") || setup_check_visibility(summary, &options->campaign, error));
    json_decref(summary);
    return good;
}

bool options_parse(struct options *options, enum command_bit command, int count, char **arguments,
                   struct error *error) {
    *options = (struct options){.fuzz = {.target = fuzz_target_find("vmm"), .jobs = 1}, .command = command};
    options->campaign = (struct campaign_options){
        .known = &options->known,
        .seed = random_derive(clock_now(), (uint64_t)getpid()) >> 32,
        .hang_after = command == FOR_FUZZ ? FUZZ_HANG_AFTER : DEFAULT_HANG_AFTER,
        .vram_share = 0.25,
        .disk = DISK_DEFAULT,
        .profile = profile_find("mixed"),
        .workers = command == FOR_CONFORM ? MAX_PROCESSES : 8,
        .threads = 1,
        .time = command & (FOR_SOAK | FOR_FUZZ | FOR_MINIMIZE | FOR_COMPARE) ? 1800 * SECOND : 0,
        .runs = command == FOR_SOAK ? 0 : 1,
    };
    for (int i = 1; command & (FOR_SOAK | FOR_COMPARE) && i < count; i++)
        if (strcmp(arguments[i], "--") == 0) {
            if (i + 1 == count)
                return error_set(error, "there is no command after '--'");
            options->campaign.command = arguments + i + 1;
            count = i;
        }
    size_t rows = 1;
    while (option_rows[rows].name)
        rows++;
    options->values = (const char **)memory_new(rows, sizeof *options->values);
    struct option *known = options_for(command);
    bool good = take_all(options, known, count, arguments, error) && reconcile(options, error) &&
                learn_secrets(options, error) &&
                (!options->campaign.resume || options->help || prepare_resume(options, error));
    free(known);
    return good;
}

bool options_given(const struct options *options, const char *name) {
    char word[64];
    TEXT_SET(word, " %s ", name);
    return strstr(text_string(&options->given), word) != NULL;
}

bool options_inherit(struct options *options, const char *name, const char *value, struct error *error) {
    const struct option_row *row = option_find(options->command, name);
    return !row || options_given(options, name) ||
           row->take(options, *ARRAY_PUSH(options->inherited) = memory_copy_string(value), error);
}

void options_free(struct options *options) {
    ARRAY_EACH (value, options->inherited)
        free(*value);
    ARRAY_FREE(options->inherited);
    ARRAY_FREE(options->campaign.variables);
    json_decref(options->campaign.setup);
    text_free(&options->given);
    free((void *)options->values);
    secrets_forget();
    known_free(&options->known);
    text_free(&options->injections);
    ARRAY_FREE(options->runtimes);
}

enum exit_status options_settle_backend(struct options *options, struct error *error) {
    struct campaign_options *campaign = &options->campaign;
    const char *soft_only = campaign->soft ? "--soft" : campaign->inject ? "--inject" : NULL;
    if (!options->backend_given && soft_only)
        campaign->backend = BACKEND_SOFT;
    else if (!options->backend_given && !locate_backend(&campaign->backend, error))
        return EXIT_COULD_NOT_TEST;
    if (campaign->backend == BACKEND_SOFT)
        return EXIT_NOTHING_NEW;
    if (soft_only)
        error_format(error, "%s works only with --backend soft", soft_only);
    else if (campaign->heap && campaign->backend == BACKEND_CUDA)
        error_format(error, "--heap works only with HIP");
    else if (campaign->start && campaign->backend == BACKEND_CUDA)
        error_format(error, "--start works only with HIP");
    else if (campaign->class == CLASS_UNDEFINED && !options->allow_undefined)
        error_format(error, "--class undefined can crash or hang a GPU that others share: add --allow-undefined, or "
                            "use --backend soft");
    else
        return EXIT_NOTHING_NEW;
    return EXIT_BAD_INPUT;
}
