#include "supervisor/options/setup.h"

#include "collector/json.h"
#include "collector/run/environment.h"

#include <string.h>

json_t *setup_describe(const struct options *options) {
    json_t *setup = json_object();
    for (const struct option_row *row = option_rows; row->name; row++) {
        struct text value = {0};
        if (row->commands & options->command && row->flags & (OPTION_RESUME_CHECKS | OPTION_RESUME_INHERITS) &&
            options_print_value(options, row, &value))
            json_set_text(setup, row->name, row->type == OPTION_SWITCH ? "given" : text_string(&value));
        text_free(&value);
    }
    return setup;
}

static void print_value(const json_t *value, struct text *text) {
    if (json_is_string(value))
        text_add_shell_word(text, json_string_value(value));
    else if (!json_array_size(value))
        text_print(text, "none");
    JSON_EACH (word, value) {
        text_print(text, "%s", word_index ? " " : "");
        text_add_shell_word(text, json_is_string(word) ? json_string_value(word) : "");
    }
}

static bool check_same(const json_t *former, const json_t *now, const char *key, const char *what,
                       struct error *error) {
    if (json_agree_on(former, now, key))
        return true;
    struct text was = {0}, is = {0};
    print_value(json_object_get(former, key), &was);
    print_value(json_object_get(now, key), &is);
    error_format(error, "%s was %.400s, and is now %.400s. Give the same value, or start a new run with another --out",
                 what, text_string(&was), text_string(&is));
    text_free(&was);
    text_free(&is);
    return false;
}

static bool check_options(const json_t *former, const json_t *now, struct error *error) {
    for (const struct option_row *row = option_rows; row->name; row++) {
        char option[32];
        TEXT_SET(option, "--%s", row->name);
        if (row->flags & OPTION_RESUME_CHECKS && !check_same(former, now, row->name, option, error))
            return false;
    }
    return true;
}

static bool check_target_runtime(const json_t *former, const json_t *now, struct error *error) {
    const json_t *was = json_object_get(former, "runtime"), *is = json_object_get(now, "runtime");
    if (!json_object_get(was, "xxh128") || !json_object_get(is, "xxh128"))
        return true;
    if (!environment_has_same_runtime(former, now))
        return error_set(
            error, "it tested another build of the runtime: %s, which was at %.800s. Give that build with --runtime",
            json_get_text(was, "version"), json_get_text(was, "path"));
    return check_same(former, now, "device", "the GPU", error) &&
           check_same(former, now, "avoided", "what --known avoids", error);
}

bool setup_check(const json_t *former, const json_t *now, struct error *error) {
    bool same = check_same(former, now, "command", "the subcommand", error) &&
                check_same(former, now, "user_command", "the command after '--'", error) &&
                check_same(former, now, "env", "--env", error) && check_same(former, now, "wrap", "--wrap", error) &&
                check_options(json_object_get(former, "setup"), json_object_get(now, "setup"), error) &&
                check_target_runtime(former, now, error);
    if (!same)
        error_prefix(error, "cannot resume %s: ", json_get_text(former, "folder"));
    return same;
}

static bool is_set(const struct campaign_options *options, const char *name) {
    ARRAY_EACH (variable, options->variables)
        if (text_starts_with(*variable, name) && (*variable)[strlen(name)] == '=')
            return true;
    return getenv(name) != NULL;
}

/* Fails if a variable that hid GPUs from the run is now unset. Its value may differ, since a job scheduler gives a
 * requeued job whichever GPU is free. */
static bool check_visibility(const json_t *former, const struct campaign_options *options, struct error *error) {
    static const char *const names[] = {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES",
                                        "GPU_DEVICE_ORDINAL"};
    const json_t *variables = json_object_get(json_object_get(former, "environment"), "variables");
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (json_object_get(variables, names[i]) && !is_set(options, names[i]))
            return error_set(error,
                             "cannot resume %s: it ran with %s=%.200s, which is now unset, so it could move to a GPU "
                             "that was hidden. Set that again, or choose with --device",
                             json_get_text(former, "folder"), names[i], json_get_text(variables, names[i]));
    return true;
}

static bool inherit_time_left(struct options *options, const json_t *summary, struct error *error) {
    int64_t left =
        json_get_seconds(json_object_get(summary, "resume"), "planned_seconds") - json_get_seconds(summary, "seconds");
    options->campaign.time = ((uint64_t)left + SECOND - 1) / SECOND * SECOND;
    return left > 0 ||
           error_set(error, "%s has run for all of its time: give --time to run it for longer", options->campaign.out);
}

bool setup_inherit(struct options *options, const json_t *summary, struct error *error) {
    const json_t *setup = json_object_get(summary, "setup");
    if (!json_is_object(setup))
        return error_set(error,
                         "cannot resume %s: it is not from soak or fuzz, or is from a release that had no "
                         "--resume. Start a new run, and merge the two",
                         options->campaign.out);
    for (const struct option_row *row = option_rows; row->name; row++)
        if (row->commands & options->command && row->flags & OPTION_RESUME_INHERITS &&
            json_object_get(setup, row->name) &&
            !options_inherit(options, row->name, json_get_text(setup, row->name), error)) {
            error_prefix(error, "the run's --%s: ", row->name);
            return false;
        }
    return (options_given(options, "time") || inherit_time_left(options, summary, error)) &&
           (options_given(options, "device") || check_visibility(summary, &options->campaign, error));
}
