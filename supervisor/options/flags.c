#include "supervisor/options/flags.h"

#include "collector/json.h"
#include "collector/run/environment.h"
#include "collector/run/replay_flags.h"
#include "collector/run/secrets.h"
#include "lib/ipc/hip_variables.h"
#include "supervisor/options/options.h"

#include <string.h>
#include <unistd.h>

/* Whether one of the --env options, from number `first` on, sets the same variable. */
static bool sets(const struct campaign_options *options, size_t first, const char *variable) {
    for (size_t i = first; i < options->variables.count; i++)
        if (strncmp(options->variables.items[i], variable, strcspn(variable, "=") + 1) == 0)
            return true;
    return false;
}

/* The runtime's variables in our own environment are recorded too. Paths and choices of GPUs are left out, since they
 * mean nothing in another shell or on another machine. */
static void add_shell_variables(const struct campaign_options *options, struct text *flags) {
    for (char **variable = environ; *variable; variable++)
        if (environment_is_the_runtimes(*variable) && !text_starts_with(*variable, "HIPSHAKE_") &&
            text_starts_with(*variable, "CUDA_") == backend_get(options->backend)->is_cuda && !strchr(*variable, '/') &&
            !environment_picks_a_gpu(*variable) && !sets(options, 0, *variable))
            replay_flags_add(flags, "--env", *variable);
}

/* A variable that may be a secret is recorded as `--env NAME`, which takes its value from the shell of the rerun. */
static void add_variables(const struct campaign_options *options, struct text *flags) {
    for (size_t i = 0; i < options->variables.count; i++) {
        const char *variable = options->variables.items[i];
        struct text name = {0};
        if (sets(options, i + 1, variable))
            continue;
        text_add(&name, variable, strcspn(variable, "="));
        replay_flags_add(flags, "--env", secrets_may_record(variable) ? variable : text_string(&name));
        if (secrets_is_allowed(variable))
            replay_flags_add(flags, "--record-env", text_string(&name));
        text_free(&name);
    }
    add_shell_variables(options, flags);
}

static void add_unless_default(const struct option_row *row, const struct options *options,
                               const struct options *defaults, struct text *flags) {
    struct text value = {0}, usual = {0};
    char name[32];
    TEXT_SET(name, "--%s", row->name);
    bool has_default = options_print_value(defaults, row, &usual);
    if (options_print_value(options, row, &value) &&
        (!has_default || strcmp(text_string(&value), text_string(&usual)) != 0))
        replay_flags_add(flags, name, row->type == OPTION_SWITCH ? NULL : text_string(&value));
    text_free(&value);
    text_free(&usual);
}

void flags_print(const struct campaign_options *options, const char *library, struct text *flags) {
    struct options defaults, recorded = {.campaign = *options};
    options_init(&defaults, FOR_REPLAY);
    if (options->wrap)
        defaults.campaign.hang_after = WRAPPED_HANG_AFTER;
    if (options->runtime)
        recorded.campaign.runtime = library;
    /* With mixed starts, each finding records how its own process started. */
    if (options->start == START_MIXED)
        recorded.campaign.start = START_UNKNOWN;
    /* A worker's finding has its schedule in its program. */
    recorded.campaign.chaos = options->chaos && options->command;
    recorded.allow_undefined = backend_get(options->backend)->is_hardware && options->class == CLASS_UNDEFINED;

    /* The default backend depends on the machine, so the line always starts with the one that was used. */
    replay_flags_add(flags, "--backend", backend_name(options->backend));
    defaults.campaign.backend = options->backend;
    for (const struct option_row *row = option_rows; row->name; row++)
        if (strcmp(row->name, "env") == 0)
            add_variables(options, flags);
        else if (row->flags & OPTION_RECORDED)
            add_unless_default(row, &recorded, &defaults, flags);
    options_free(&defaults);
}

static void append_word(json_t *array, const char *word, size_t length) {
    struct text printable = {0};
    text_add_printable(&printable, word, length);
    json_array_append_new(array, json_string(text_string(&printable)));
    text_free(&printable);
}

static void note_variable(const char *variable, json_t *summary) {
    size_t length = secrets_may_record(variable) ? strlen(variable) : strcspn(variable, "=");
    append_word(json_need_array(summary, "env"), variable, length);
}

/* Names each variable and limit that hipshake sets in a tested process. */
static void note_own_settings(const struct campaign_options *options, const struct worker_config *config,
                              json_t *environment) {
    json_t *settings = json_array();
    const struct backend_info *backend = backend_get(options->backend);
    bool has_root = *config->root.folder;
    if (!backend->is_cuda && !json_object_get(json_object_get(environment, "variables"), HIP_SKIP_ABORT_VARIABLE))
        json_include_text(settings, HIP_SKIP_ABORT_VARIABLE "=0");
    if (backend->has_cold_starts && !options->command)
        json_include_text(settings, COMGR_CACHE_FOLDER_VARIABLE);
    if (backend->has_cold_starts && (!options->command || options->start))
        json_include_text(settings, COMGR_CACHE_VARIABLE "=0 for a cold start");
    json_include_text(settings, "RLIMIT_CORE=0");
    json_include_text(settings, "TMPDIR");
    if (options->command) {
        json_include_text(settings, "LD_PRELOAD");
        json_include_text(settings, "ASAN_OPTIONS");
        json_include_text(settings, "CTEST_OUTPUT_ON_FAILURE");
        json_include_text(settings, "PYTEST_ADDOPTS");
    }
    bool records = !options->no_record && !backend->is_cuda;
    if (options->command ? backend->needs_preloading || options->runtime || records : has_root) {
        json_include_text(settings, "LD_AUDIT");
        json_include_text(settings, "VALGRIND_OPTS");
    }
    if (config->has_executable_stack && (!options->command || backend->needs_preloading || options->runtime))
        json_include_text(settings, "GLIBC_TUNABLES");
    if (options->command || backend->needs_preloading || has_root)
        json_include_text(settings, "HIPSHAKE_*");
    json_object_set_new(environment, "set_by_hipshake", settings);
}

void flags_note_variables(const struct campaign_options *options, const struct worker_config *config, json_t *summary) {
    ARRAY_EACH (variable, options->variables)
        json_object_update_new(json_need_object(json_need_object(summary, "environment"), "variables"),
                               environment_variables((char *const[]){(char *)*variable, NULL}));
    note_own_settings(options, config, json_need_object(summary, "environment"));
}

static void note_shard(const struct campaign_options *options, json_t *shard) {
    json_set_count(shard, "index", options->shard.index);
    json_set_count(shard, "count", options->shard.count);
    if (options->shard.shares_seed)
        json_set_count(shard, "seed", options->seed);
}

/* The program's name is kept whole, since the signatures of its findings contain it. */
static void note_command_word(const char *word, bool is_program, json_t *summary) {
    struct text clean = {0};
    text_print(&clean, "%s", word);
    if (!is_program)
        secrets_remove(&clean);
    append_word(json_need_array(summary, "user_command"), text_string(&clean), clean.length);
    text_free(&clean);
}

void flags_note(const struct campaign_options *options, json_t *summary) {
    ARRAY_EACH (variable, options->variables)
        note_variable(*variable, summary);
    if (options->shard.count)
        note_shard(options, json_need_object(summary, "shard"));
    const struct options recorded = {.campaign = *options};
    for (const struct option_row *row = option_rows; row->name; row++) {
        struct text value = {0};
        if (row->summary_key && options_print_value(&recorded, row, &value))
            json_set_text(summary, row->summary_key, text_string(&value));
        text_free(&value);
    }
    for (char **word = options->command; word && *word; word++)
        note_command_word(*word, word == options->command, summary);
    if (options->command)
        json_set_count(summary, "neighbours", options->neighbours);
}
