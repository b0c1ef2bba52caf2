#include "supervisor/options/inherit.h"

#include "collector/json.h"
#include "collector/run/environment.h"
#include "collector/run/replay_flags.h"

#include <string.h>

struct inheritance {
    struct options *options;
    bool is_from_local_run; /* and not from a bundle or a file, which may come from another machine */
    size_t user_variables;  /* how many of the variables, from the first, are the user's own */
};

/* Some variables name a file to write or a library to load, and a name with no slash is enough for that. */
static bool names_a_file(const char *variable) {
    static const char *const words[] = {"FILE", "PATH", "LIB", "_DIR=", "DUMP", "OPTIONS", "/"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strstr(variable, words[i]))
            return true;
    const char *value = variable + strcspn(variable, "=");
    return strchr(value, '.') && value[strspn(value, "=0123456789.")];
}

/* A variable that picks a GPU would override the choice of a job scheduler. */
static bool is_harmless_variable(const char *variable) {
    static const char *const prefixes[] = {"HIP_", "HSA_", "AMD_", "GPU_", "ROC_", "CUDA_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(variable, prefixes[i]))
            return strchr(variable, '=') && !names_a_file(variable) && !environment_picks_a_gpu(variable);
    return false;
}

static bool may_inherit(const struct inheritance *inheritance, const struct option_row *row, const char *value) {
    if (!row || !(row->flags & OPTION_INHERITED))
        return false;
    if (strcmp(row->name, "env") == 0)
        return is_harmless_variable(value);
    /* A GPU's number means nothing on another machine. */
    return strcmp(row->name, "device") != 0 || inheritance->is_from_local_run;
}

static bool is_overridden(const struct inheritance *inheritance, const char *name, const char *value) {
    const struct options *options = inheritance->options;
    if (strcmp(name, "env") != 0)
        return option_find(options->command, name) && options_given(options, name);
    size_t length = strcspn(value, "=");
    for (size_t i = 0; i < inheritance->user_variables; i++) {
        const char *variable = options->campaign.variables.items[i];
        if (strncmp(variable, value, length) == 0 && variable[length] == '=')
            return true;
    }
    return false;
}

/* Prints the line with its control characters replaced, and frees it. */
static void say(struct text *line) {
    struct text printable = {0};
    text_add_printable(&printable, text_string(line), line->length);
    fprintf(stderr, "%s\n", text_string(&printable));
    text_free(&printable);
    text_free(line);
}

void inherit_say_unused(const char *program, const char *flags, const char *reason) {
    struct text line = {0};
    text_print(&line, "%s failed with %s. These options are not used, because %s.", program, flags, reason);
    say(&line);
}

/* `value` is null if the stored option has none. */
static bool inherit_one(const struct inheritance *inheritance, const char *name, const char *value,
                        struct error *error) {
    struct options *options = inheritance->options;
    const struct option_row *recorded = option_find(FOR_REPLAY, name), *row = option_find(options->command, name);
    bool is_switch = recorded && recorded->type == OPTION_SWITCH;
    if ((!value && !is_switch) || strcmp(name, "record-env") == 0 || is_overridden(inheritance, name, value ?: ""))
        return true;
    if (may_inherit(inheritance, recorded, value ?: ""))
        return !row || options_inherit_more(options, row, value ?: "", error);
    if (value && options->command != FOR_EMIT_C) {
        struct text line = {0};
        text_print(&line, "The run also had --%s %s, which is used only if you give it.", name, value);
        say(&line);
    }
    return true;
}

static bool asks_for_another_backend(const struct options *options, const char *backend) {
    if (options_is_set(options, "backend"))
        return strcmp(backend, backend_name(options->campaign.backend)) != 0;
    return (options->campaign.soft || options->campaign.inject) && *backend &&
           strcmp(backend, backend_name(BACKEND_SOFT)) != 0;
}

bool inherit_replay_flags(struct options *options, const json_t *holder, const json_t *summary, struct error *error) {
    const char *line = json_get_text(holder, "replay_flags");
    if (asks_for_another_backend(options, json_get_text(holder, "backend"))) {
        if (*line && options->command != FOR_EMIT_C)
            inherit_say_unused("The program", line, "you chose another backend");
        return true;
    }
    const json_t *bundle = json_object_get(summary, "bundle");
    struct inheritance inheritance = {.options = options,
                                      .is_from_local_run = json_object_get(summary, "folder") && !bundle,
                                      .user_variables = options->campaign.variables.count};
    /* A bundle has only the names of these variables, so each is mentioned and none is set. */
    JSON_EACH (left_out, json_object_get(bundle, "variables_left_out"))
        if (json_is_string(left_out) && !strchr(json_string_value(left_out), '='))
            inherit_one(&inheritance, "env", json_string_value(left_out), error);
    struct replay_flags flags = replay_flags_split(line);
    bool good = true;
    ARRAY_EACH (flag, flags.list)
        if (text_starts_with(flag->name, "--") && !inherit_one(&inheritance, flag->name + 2, flag->value, error)) {
            error_prefix(error, "the run's %s: ", flag->name);
            good = false;
            break;
        }
    replay_flags_free(&flags);
    return good;
}
