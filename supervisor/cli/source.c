#include "supervisor/cli/source.h"

#include "collector/json.h"
#include "collector/report/run_file.h"
#include "collector/run/folder.h"
#include "collector/run/replay_flags.h"
#include "collector/triage/traced.h"
#include "lib/base/file.h"
#include "repro/bundle/bundle.h"
#include "supervisor/options/inherit.h"

#include <fnmatch.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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
    /* CI systems put their artifacts in zip files. */
    return !text_starts_with(text_string(&source->text), "PK\3\4") ||
           error_set(error, "%s is a zip file: unzip it, and give the program or bundle inside", file);
}

/* The file's name counts too, so that a bundle whose first bytes are damaged isn't read as a program. */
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

void source_name_options(const struct source *source, const char *reason) {
    json_t *header = replay_flags_read_header(text_string(&source->text));
    if (header)
        inherit_say_unused(source->name, json_get_text(header, "replay_flags"), reason);
    json_decref(header);
}

static const json_t *holder_of_flags(const struct source *source) {
    return *json_get_text(source->finding, "replay_flags") ? source->finding : source->summary;
}

static bool inherit_flags(struct options *options, const struct source *source, struct error *error) {
    return inherit_replay_flags(options, holder_of_flags(source), source->summary, error);
}

/* minimize records its options in the comments at the top of its output. emit-c reads those itself. */
static bool inherit_header(struct options *options, const struct source *source, struct error *error) {
    json_t *header = options->command == FOR_EMIT_C ? NULL : replay_flags_read_header(text_string(&source->text));
    bool good = !header || inherit_replay_flags(options, header, NULL, error);
    json_decref(header);
    return good;
}

static bool read_program_of_finding(struct source *source, struct error *error) {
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

static bool read_finding(struct source *source, const char *run, const char *id, struct error *error) {
    json_t *finding;
    source->summary = folder_read_summary(run, error);
    if (!source->summary || !folder_find_by_prefix(source->summary, id, &finding, error))
        return false;
    source->finding = finding;
    if (!finding)
        return error_set(error, "%s has no finding '%s': see 'hipshake report %s'", run, id, run);
    return read_program_of_finding(source, error);
}

/* The summary loses any `folder`, with which a bundle could make other code read this machine's files. */
static bool take_bundled_finding(struct source *source, const struct bundle *bundle, struct error *error) {
    const struct text *summary = bundle_find(bundle, BUNDLE_SUMMARY);
    source->summary = summary ? json_loadb(text_string(summary), summary->length, 0, NULL) : NULL;
    if (!folder_accept_summary(source->summary, "its " BUNDLE_SUMMARY, error))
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

static const char *why_no_program(const json_t *finding) {
    if (json_object_get(finding, "evidence_left_out"))
        return json_object_get(finding, "trace") ? "there was no room for its files: triage fewer logs at once"
                                                 : "there was no room for its files, in --disk or on the disk";
    if (json_get_flag(json_object_get(finding, "trace"), "mixed"))
        return "it comes from a log's trace, and " TRACED_MIXED;
    if (json_object_get(finding, "trace"))
        return "its program was not kept: run triage with --out";
    return "it comes from a log, or from a command of yours, and its calls were not traced. A log needs "
           "AMD_LOG_LEVEL=4";
}

static bool check_program(const struct source *source, struct error *error) {
    return source_has_program(source) ||
           error_set(error, "finding %s has no program: %s", json_get_text(source->finding, "id"),
                     why_no_program(source->finding));
}

bool source_read_finding(struct source *source, struct options *options, struct error *error) {
    *source = (struct source){0};
    return read_finding(source, options->operands[0], options->operands[1], error) &&
           (!source_has_program(source) || inherit_flags(options, source, error));
}

/* A start of an id that the run doesn't have is left as it is, since the program may give other findings now. */
static bool complete_finding_option(const struct source *source, struct options *options, struct error *error) {
    json_t *finding = NULL;
    if (options->finding && !folder_find_by_prefix(source->summary, options->finding, &finding, error))
        return false;
    if (finding)
        options->finding = json_get_text(finding, "id");
    return true;
}

bool source_read(struct source *source, struct options *options, struct error *error) {
    *source = (struct source){0};
    if (options->operand_count == 2)
        return source_read_finding(source, options, error) && check_program(source, error) &&
               complete_finding_option(source, options, error);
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

static int by_name(const FTSENT **one, const FTSENT **other) {
    return strverscmp((*one)->fts_name, (*other)->fts_name);
}

static bool add_entry(struct sources *sources, FTS *tree, FTSENT *entry, struct error *error) {
    if (entry->fts_level && *entry->fts_name == '.')
        return fts_set(tree, entry, FTS_SKIP) == 0;
    bool is_named_so = fnmatch("*.prog", entry->fts_name, 0) == 0;
    if (entry->fts_errno || (entry->fts_info == FTS_SLNONE && is_named_so))
        return error_set(error, "cannot read %s: %s", entry->fts_path, strerror(entry->fts_errno ?: ENOENT));
    /* Its programs would lose their options, the backend among them. */
    if (entry->fts_info == FTS_D && entry->fts_level && folder_is_run(entry->fts_path))
        return error_set(error, "%s is a run folder, and not a folder of programs: give it alone", entry->fts_path);
    if (entry->fts_info != FTS_F)
        return true;
    if (is_named_so || access(entry->fts_path, R_OK) != 0 || source_is_in_file(entry->fts_path))
        return source_read_file(ARRAY_PUSH(sources->list), entry->fts_path, error);
    sources->passed_over++;
    return true;
}

bool sources_add_path(struct sources *sources, char *path, struct error *error) {
    if (!source_is_folder(path))
        return source_read_file(ARRAY_PUSH(sources->list), path, error);
    size_t before = sources->list.count;
    FTS *tree = fts_open((char *[]){path, NULL}, FTS_LOGICAL, by_name);
    if (!tree)
        return error_set(error, "cannot read %s: %s", path, strerror(errno));
    bool good = true;
    for (FTSENT *entry; good && (entry = fts_read(tree));)
        good = add_entry(sources, tree, entry, error);
    fts_close(tree);
    if (good && sources->passed_over)
        fprintf(stderr, "Passed over %zu file%s with no program.\n", sources->passed_over,
                sources->passed_over == 1 ? "" : "s");
    sources->passed_over = 0;
    return good && (sources->list.count > before || error_set(error, "there is no program in %s", path));
}

bool source_is_folder(const char *path) {
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* One replay has one set of options: the run's, or in a merge of unlike runs those of the first finding. */
static bool inherit_common_flags(const struct sources *sources, struct options *options, struct error *error) {
    const json_t *common = NULL;
    ARRAY_EACH (source, sources->list) {
        if (!source_has_program(source))
            continue;
        const json_t *own = holder_of_flags(source);
        if (!common)
            common = *json_get_text(source->summary, "replay_flags") ? source->summary : own;
        if (!options_given(options, "backend") && *json_get_text(own, "backend") &&
            !json_agree_on(own, common, "backend"))
            return error_set(error, "the findings of %s are from several backends: choose one with --backend",
                             options->operands[0]);
        if (*json_get_text(own, "replay_flags") && !json_agree_on(own, common, "replay_flags"))
            inherit_say_unused(source->name, json_get_text(own, "replay_flags"),
                               "several findings are replayed together: replay it alone");
    }
    if (!common)
        return error_set(error, "%s has no finding%s", options->operands[0],
                         sources->list.count ? " with a program" : "");
    return inherit_replay_flags(options, common, sources->list.items->summary, error);
}

bool sources_read_run(struct sources *sources, struct options *options, struct error *error) {
    json_t *summary = folder_read_summary(options->operands[0], error);
    bool good = summary != NULL;
    JSON_EACH (finding, json_object_get(summary, "findings")) {
        struct source *source = ARRAY_PUSH(sources->list);
        source->summary = json_incref(summary);
        source->finding = finding;
        good = good && read_program_of_finding(source, error);
    }
    json_decref(summary);
    return good && inherit_common_flags(sources, options, error);
}

void sources_free(struct sources *sources) {
    ARRAY_EACH (source, sources->list)
        source_free(source);
    ARRAY_FREE(sources->list);
}
