#include "supervisor/options/setup.h"

#include "collector/json.h"
#include "collector/run/environment.h"

#include <inttypes.h>
#include <string.h>

/* A run may be anyone's, so it never chooses code to run, or a place to write to. */
static const struct {
    const char *name;
    bool is_inherited, may_change;
} rows[] = {
    {"backend", true},    {"soft", true},       {"inject", true},       {"profile", true},      {"class", true},
    {"workers", true},    {"neighbours", true}, {"threads", true},      {"seed", true},         {"shard", true},
    {"heap", true},       {"vram", true},       {"hang-after", true},   {"target", true},       {"corpus"},
    {"start", true},      {"no-breakpoints"},   {"device", true, true}, {"engine", true, true}, {"jobs", true, true},
    {"disk", true, true},
};

static void set_number(json_t *setup, const char *name, uint64_t number) {
    json_object_set_new(setup, name, json_sprintf("%" PRIu64, number));
}

static void describe_soak(const struct campaign_options *options, json_t *setup) {
    json_set_text(setup, "inject", options->inject);
    json_set_text(setup, "start", start_kind_name(options->start));
    json_set_text(setup, "profile", profile_name(options->profile));
    set_number(setup, "workers", options->workers);
    set_number(setup, "neighbours", options->neighbours);
    set_number(setup, "threads", options->threads);
}

static void describe_fuzzing(const struct fuzz_options *fuzz, json_t *setup) {
    json_set_text(setup, "engine", engine_name(fuzz->engine));
    json_set_text(setup, "target", fuzz->target->name);
    json_set_text(setup, "corpus", fuzz->corpus);
    json_set_text(setup, "no-breakpoints", fuzz->no_breakpoints ? "given" : NULL);
    set_number(setup, "jobs", fuzz->jobs);
}

json_t *setup_describe(const struct campaign_options *options, const struct fuzz_options *fuzz) {
    json_t *setup = json_object();
    json_set_text(setup, "backend", backend_name(options->backend));
    json_set_text(setup, "soft", options->soft);
    json_set_text(setup, "device", options->device);
    json_set_text(setup, "class", call_class_name(options->class));
    json_set_text(setup, "heap", heap_mode_name(options->heap));
    json_set_text(setup, "vram", options->vram);
    json_set_text(setup, "hang-after", units_exact_duration(options->hang_after).text);
    json_set_text(setup, "disk", units_exact_size(options->disk).text);
    set_number(setup, "seed", options->seed);
    if (options->shard.count)
        json_object_set_new(setup, "shard",
                            json_sprintf("%" PRIu64 "/%" PRIu64, options->shard.index, options->shard.count));
    if (fuzz)
        describe_fuzzing(fuzz, setup);
    else
        describe_soak(options, setup);
    return setup;
}

bool setup_is_inherited(const char *name) {
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (strcmp(rows[i].name, name) == 0)
            return rows[i].is_inherited;
    return false;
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
    error_format(error, "%s was %.400s, and is now %.400s. Give the same, or another --out", what, text_string(&was),
                 text_string(&is));
    text_free(&was);
    text_free(&is);
    return false;
}

static bool check_options(const json_t *former, const json_t *now, struct error *error) {
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        char option[32];
        TEXT_SET(option, "--%s", rows[i].name);
        if (!rows[i].may_change && !check_same(former, now, rows[i].name, option, error))
            return false;
    }
    return true;
}

static bool check_target_runtime(const json_t *former, const json_t *now, struct error *error) {
    const json_t *was = json_object_get(former, "runtime"), *is = json_object_get(now, "runtime");
    if (!json_object_get(was, "xxh128") || !json_object_get(is, "xxh128"))
        return true;
    if (!environment_has_same_runtime(former, now))
        return error_set(error, "it tested another build of the runtime: %s, then at %.800s. Name that with --runtime",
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

/* Another value will do: a scheduler gives a requeued job whichever GPU is free. */
bool setup_check_visibility(const json_t *former, const struct campaign_options *options, struct error *error) {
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
