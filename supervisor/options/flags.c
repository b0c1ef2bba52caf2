#include "supervisor/options/flags.h"

#include "collector/json.h"
#include "collector/run/environment.h"
#include "collector/run/secrets.h"
#include "lib/ipc/hip_variables.h"

#include <string.h>
#include <unistd.h>

static void add_flag(struct text *flags, const char *name, const char *value) {
    if (!value)
        return;
    text_print(flags, "%s%s ", flags->length ? " " : "", name);
    text_add_shell_word(flags, value);
}

static bool sets(const struct campaign_options *options, size_t first, const char *variable) {
    for (size_t i = first; i < options->variables.count; i++)
        if (strncmp(options->variables.items[i], variable, strcspn(variable, "=") + 1) == 0)
            return true;
    return false;
}

/* A path, or a choice of GPUs, means nothing in another shell or on another machine. */
static void add_shell_variables(const struct campaign_options *options, struct text *flags) {
    for (char **variable = environ; *variable; variable++)
        if (environment_is_the_runtimes(*variable) && !text_starts_with(*variable, "HIPSHAKE_") &&
            text_starts_with(*variable, "CUDA_") == (options->backend == BACKEND_CUDA) && !strchr(*variable, '/') &&
            !environment_picks_a_gpu(*variable) && !sets(options, 0, *variable))
            add_flag(flags, "--env", *variable);
}

/* `--env NAME` takes the value from the shell of the rerun, and is refused where that has none. */
static void add_variables(const struct campaign_options *options, struct text *flags) {
    for (size_t i = 0; i < options->variables.count; i++) {
        const char *variable = options->variables.items[i];
        struct text name = {0};
        if (sets(options, i + 1, variable))
            continue;
        text_add(&name, variable, strcspn(variable, "="));
        add_flag(flags, "--env", secrets_may_record(variable) ? variable : text_string(&name));
        add_flag(flags, "--record-env", secrets_is_allowed(variable) ? text_string(&name) : NULL);
        text_free(&name);
    }
    add_shell_variables(options, flags);
}

/* The caller frees it. */
static struct text without_secrets(const char *words) {
    struct text text = {0};
    text_print(&text, "%s", words ?: "");
    secrets_remove(&text);
    return text;
}

void flags_print(const struct campaign_options *options, const char *library, struct text *flags) {
    uint64_t usual_patience = options->wrap ? WRAPPED_HANG_AFTER : DEFAULT_HANG_AFTER;
    add_flag(flags, "--backend", backend_name(options->backend));
    add_flag(flags, "--runtime", options->runtime ? library : NULL);
    add_flag(flags, "--device", options->device);
    add_flag(flags, "--soft", options->soft);
    add_flag(flags, "--inject", options->inject);
    add_flag(flags, "--vram", options->vram);
    add_flag(flags, "--va-cap", options->va_cap ? units_exact_size(options->va_cap).text : NULL);
    add_flag(flags, "--hang-after",
             options->hang_after == usual_patience ? NULL : units_exact_duration(options->hang_after).text);
    add_flag(flags, "--heap", options->heap ? heap_mode_name(options->heap) : NULL);
    add_flag(flags, "--jitter", options->jitter ? units_exact_duration(options->jitter).text : NULL);
    add_flag(flags, "--start",
             options->start == START_COLD || options->start == START_WARM ? start_kind_name(options->start) : NULL);
    add_variables(options, flags);
    struct text wrap = without_secrets(options->wrap);
    add_flag(flags, "--wrap", options->wrap ? text_string(&wrap) : NULL);
    text_free(&wrap);
    if (options->backend != BACKEND_SOFT && options->class == CLASS_UNDEFINED)
        text_print(flags, " --allow-undefined");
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

/* All that a process gets from hipshake, and would not have alone. */
static void note_own_settings(const struct campaign_options *options, const struct worker_config *config,
                              json_t *environment) {
    json_t *settings = json_array();
    bool is_soft = options->backend == BACKEND_SOFT;
    bool has_root = *config->root.folder;
    if (options->backend != BACKEND_CUDA &&
        !json_object_get(json_object_get(environment, "variables"), HIP_SKIP_ABORT_VARIABLE))
        json_include_text(settings, HIP_SKIP_ABORT_VARIABLE "=0");
    if (options->backend != BACKEND_CUDA && !options->command)
        json_include_text(settings, COMGR_CACHE_FOLDER_VARIABLE);
    if (options->backend != BACKEND_CUDA && (!options->command || options->start))
        json_include_text(settings, COMGR_CACHE_VARIABLE "=0 for a cold start");
    json_include_text(settings, "RLIMIT_CORE=0");
    json_include_text(settings, "TMPDIR");
    if (options->command) {
        json_include_text(settings, "LD_PRELOAD");
        json_include_text(settings, "ASAN_OPTIONS");
    }
    if (options->command ? is_soft || options->runtime : has_root) {
        json_include_text(settings, "LD_AUDIT");
        json_include_text(settings, "VALGRIND_OPTS");
    }
    if (config->has_executable_stack && (!options->command || is_soft || options->runtime))
        json_include_text(settings, "GLIBC_TUNABLES");
    if (options->command || is_soft || has_root)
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

/* The program's name stays, since findings are named and tied by it. */
static void note_command_word(const char *word, bool is_program, json_t *summary) {
    struct text clean = without_secrets(word);
    const char *kept = is_program ? word : text_string(&clean);
    append_word(json_need_array(summary, "user_command"), kept, strlen(kept));
    text_free(&clean);
}

void flags_note(const struct campaign_options *options, json_t *summary) {
    ARRAY_EACH (variable, options->variables)
        note_variable(*variable, summary);
    if (options->shard.count)
        note_shard(options, json_need_object(summary, "shard"));
    json_set_text(summary, "devices", options->device);
    struct text wrap = without_secrets(options->wrap);
    json_set_text(summary, "wrap", text_string(&wrap));
    text_free(&wrap);
    json_set_text(summary, "start", start_kind_name(options->start));
    json_set_text(summary, "jitter", options->jitter ? units_exact_duration(options->jitter).text : NULL);
    for (char **word = options->command; word && *word; word++)
        note_command_word(*word, word == options->command, summary);
    if (options->command)
        json_set_count(summary, "neighbours", options->neighbours);
}
