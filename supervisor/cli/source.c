#include "supervisor/cli/source.h"

#include "collector/json.h"
#include "collector/report/run_file.h"
#include "collector/run/environment.h"
#include "collector/run/folder.h"
#include "collector/run/replay_flags.h"
#include "lib/base/file.h"
#include "repro/bundle/bundle.h"
#include "supervisor/cli/option_table.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

bool source_is_finding(const struct options *options) {
    return options->operand_count == 2 && folder_is_run(options->operands[0]);
}

static bool parse(struct source *source, struct error *error) {
    return program_parse(&source->program, source->name, text_string(&source->text), source->text.length, error);
}

static bool read_bytes(struct source *source, const char *file, struct error *error) {
    TEXT_SET(source->name, "%s", file);
    if (!file_read_text(strcmp(file, "-") == 0 ? "/dev/stdin" : file, PROGRAM_MAX_BYTES, &source->text, error))
        return false;
    /* CI systems hand out their artifacts so. */
    return !text_starts_with(text_string(&source->text), "PK\3\4") ||
           error_set(error, "%s is a zip file: unzip it, and give the program or bundle inside", file);
}

/* The name counts too, so that one whose start is damaged isn't taken for a program. */
static bool is_bundle(const struct source *source) {
    const char *name = basename(source->name);
    return bundle_is_archive(&source->text) || fnmatch("*.tar.gz", name, 0) == 0 || fnmatch("*.tgz", name, 0) == 0;
}

bool source_read_file(struct source *source, const char *file, struct error *error) {
    *source = (struct source){0};
    if (!read_bytes(source, file, error))
        return false;
    if (is_bundle(source))
        return error_set(error, "%s is an archive, not a program: a bundle can only be the one operand", file);
    return parse(source, error);
}

bool source_is_in_file(const char *file) {
    struct source source = {0};
    struct error error;
    struct stat status;
    bool is =
        stat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_size && read_bytes(&source, file, &error) &&
        (is_bundle(&source) || text_starts_with(text_string(&source.text), "hipshake ") || parse(&source, &error));
    source_free(&source);
    return is;
}

/* Some name a file to write or a library to load, and a bare name is enough for that. */
static bool names_a_file(const char *variable) {
    static const char *const words[] = {"FILE", "PATH", "LIB", "_DIR=", "DUMP", "OPTIONS", "/"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strstr(variable, words[i]))
            return true;
    const char *value = variable + strcspn(variable, "=");
    return strchr(value, '.') && value[strspn(value, "=0123456789.")];
}

/* The run may be anyone's, so it never chooses code to run: no wrapper, library or path in a variable. Nor does it
 * pick a GPU, which would override what a scheduler has set. */
static bool is_harmless(const char *name, const char *value) {
    static const char *const names[] = {"backend",    "soft", "inject", "vram", "va-cap",
                                        "hang-after", "heap", "jitter", "start"};
    static const char *const variables[] = {"HIP_", "HSA_", "AMD_", "GPU_", "ROC_", "CUDA_"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(names[i], name) == 0)
            return true;
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (strcmp(name, "env") == 0 && text_starts_with(value, variables[i]))
            return strchr(value, '=') && !names_a_file(value) && !environment_picks_a_gpu(value);
    return false;
}

/* The first `own` variables are the user's. */
static bool sets_variable(const struct options *options, size_t own, const char *variable) {
    size_t length = strcspn(variable, "=");
    for (size_t i = 0; i < own; i++)
        if (strncmp(options->campaign.variables.items[i], variable, length) == 0 &&
            options->campaign.variables.items[i][length] == '=')
            return true;
    return false;
}

/* --device counts among the GPUs that are visible, but a bundle's is of another machine. */
static bool is_the_runs_device(const struct source *source, const char *name) {
    return strcmp(name, "device") == 0 && json_object_get(source->summary, "folder") &&
           !json_object_get(source->summary, "bundle");
}

static bool inherit(struct options *options, const struct source *source, size_t own_variables, const char *name,
                    const char *value, struct error *error) {
    const struct option_row *row = option_find(options->command, name);
    if (strcmp(name, "record-env") == 0)
        return true;
    if (strcmp(name, "env") == 0 ? sets_variable(options, own_variables, value) : options_given(options, name))
        return true;
    if (is_harmless(name, value) || is_the_runs_device(source, name))
        return !row || row->take(options, *ARRAY_PUSH(options->inherited) = memory_copy_string(value), error);
    struct text line = {0};
    text_print(&line, "The run also had --");
    text_add_printable(&line, name, strlen(name));
    text_print(&line, " ");
    text_add_printable(&line, value, strlen(value));
    if (options->command != FOR_EMIT_C)
        fprintf(stderr, "%s, which is used only if you give it.\n", text_string(&line));
    text_free(&line);
    return true;
}

static void say_unused(const char *file, const char *flags, const char *reason) {
    struct text line = {0};
    struct text printable = {0};
    text_print(&line, "%s failed with %s. These options are not taken, because %s.", file, flags, reason);
    text_add_printable(&printable, text_string(&line), line.length);
    fprintf(stderr, "%s\n", text_string(&printable));
    text_free(&line);
    text_free(&printable);
}

void source_name_options(const struct source *source, const char *reason) {
    json_t *header = replay_flags_read_header(text_string(&source->text));
    if (header)
        say_unused(source->name, json_get_text(header, "replay_flags"), reason);
    json_decref(header);
}

static bool asks_for_another_backend(const struct options *options, const char *backend) {
    if (options->backend_given)
        return strcmp(backend, backend_name(options->campaign.backend)) != 0;
    return (options->campaign.soft || options->campaign.inject) && *backend && strcmp(backend, "soft") != 0;
}

/* `holder` has the `replay_flags` and the `backend`. */
static bool inherit_from(const json_t *holder, struct options *options, const struct source *source,
                         struct error *error) {
    const char *flags = json_get_text(holder, "replay_flags");
    struct text name = {0};
    struct text value = {0};
    size_t own_variables = options->campaign.variables.count;
    bool good = true;
    if (asks_for_another_backend(options, json_get_text(holder, "backend"))) {
        if (*flags && options->command != FOR_EMIT_C)
            say_unused("The program", flags, "you chose another backend");
        return true;
    }
    JSON_EACH (left_out, json_object_get(json_object_get(source->summary, "bundle"), "variables_left_out"))
        if (json_is_string(left_out) && !strchr(json_string_value(left_out), '='))
            inherit(options, source, own_variables, "env", json_string_value(left_out), error);
    while (good && *(flags = text_read_shell_word(flags, &name)))
        if (text_starts_with(text_string(&name), "--") && !text_starts_with(flags, "--")) {
            flags = text_read_shell_word(flags, &value);
            good = inherit(options, source, own_variables, name.bytes + 2, text_string(&value), error);
        }
    if (!good)
        error_prefix(error, "the run's %s: ", text_string(&name));
    text_free(&name);
    text_free(&value);
    return good;
}

static bool inherit_flags(struct options *options, const struct source *source, struct error *error) {
    const json_t *holder = *json_get_text(source->finding, "replay_flags") ? source->finding : source->summary;
    return inherit_from(holder, options, source, error);
}

/* minimize records its options in the comments at the top of its output. emit-c reads those itself. */
static bool inherit_header(struct options *options, const struct source *source, struct error *error) {
    json_t *header = options->command == FOR_EMIT_C ? NULL : replay_flags_read_header(text_string(&source->text));
    bool good = !header || inherit_from(header, options, source, error);
    json_decref(header);
    return good;
}

static bool read_finding(struct source *source, const char *run, const char *id, struct error *error) {
    source->summary = folder_read_summary(run, error);
    if (!source->summary)
        return false;
    source->finding = folder_finding(source->summary, id);
    if (!source->finding)
        return error_set(error, "%s has no finding '%s': see 'hipshake report %s'", run, id, run);
    const char *folder = json_get_text(source->summary, "folder");
    const char *path = json_get_text(source->finding, "program");
    if (!*path)
        return true;
    TEXT_SET(source->name, "%s/%s", folder, path);
    if (run_file_read(folder, path, RUN_FILE_WHOLE, PROGRAM_MAX_BYTES, &source->text, error))
        return parse(source, error);
    error_prefix(error, "%s: ", source->name);
    return false;
}

/* A `folder` in it would have other code read files of this machine. */
static bool take_bundled_finding(struct source *source, const struct bundle *bundle, struct error *error) {
    const struct text *summary = bundle_find(bundle, BUNDLE_SUMMARY);
    source->summary = summary ? json_loadb(text_string(summary), summary->length, 0, NULL) : NULL;
    if (!folder_check_summary(source->summary, "its " BUNDLE_SUMMARY, error))
        return false;
    json_object_del(source->summary, "folder");
    source->finding = json_array_get(json_object_get(source->summary, "findings"), 0);
    if (!source->finding)
        return error_set(error, "its " BUNDLE_SUMMARY " has no finding");
    const char *name = json_get_text(source->finding, "program");
    const struct text *program = bundle_find(bundle, name);
    text_clear(&source->text);
    if (program)
        text_add(&source->text, text_string(program), program->length);
    return program || !*name || error_set(error, "it is damaged: %.200s is missing", name);
}

static bool read_bundle(struct source *source, struct error *error) {
    struct bundle bundle = {0};
    bool good = bundle_unpack(&bundle, &source->text, error) && take_bundled_finding(source, &bundle, error);
    bundle_free(&bundle);
    if (!good)
        error_prefix(error, "%s is refused: ", source->name);
    return good && (!source_has_program(source) || parse(source, error));
}

bool source_has_program(const struct source *source) {
    return !source->finding || *json_get_text(source->finding, "program");
}

static bool check_program(const struct source *source, struct error *error) {
    return source_has_program(source) ||
           error_set(error, "finding %s has no program: %s", json_get_text(source->finding, "id"),
                     json_object_get(source->finding, "evidence_left_out")
                         ? "there was no room for its files, in --disk or on the disk"
                         : "it comes from a log, or from a command of yours");
}

bool source_read_finding(struct source *source, struct options *options, struct error *error) {
    *source = (struct source){0};
    return read_finding(source, options->operands[0], options->operands[1], error) &&
           (!source_has_program(source) || inherit_flags(options, source, error));
}

bool source_read(struct source *source, struct options *options, struct error *error) {
    *source = (struct source){0};
    if (options->operand_count == 2)
        return source_read_finding(source, options, error) && check_program(source, error);
    if (options->operand_count != 1 || folder_is_run(options->operands[0]))
        return error_set(error, "give one program or bundle, or a run folder and a finding's id");
    if (!read_bytes(source, options->operands[0], error))
        return false;
    if (!is_bundle(source))
        return parse(source, error) && inherit_header(options, source, error);
    return read_bundle(source, error) && check_program(source, error) && inherit_flags(options, source, error);
}

void source_free(struct source *source) {
    text_free(&source->text);
    program_free(&source->program);
    json_decref(source->summary);
}
