#include "collector/coverage/united.h"

#include "collector/json.h"
#include "collector/run/environment.h"
#include "collector/run/folder.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

void united_remark(struct united *united, const char *format, ...) {
    char remark[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(remark, sizeof remark, format, arguments);
    va_end(arguments);
    united->remarks = united->remarks ?: json_array();
    json_include_text(united->remarks, remark);
}

static const char *version_of(const json_t *summary) {
    return json_get_text(json_object_get(summary, "runtime"), "version");
}

static void add_counts(struct united *united, const json_t *summary) {
    const json_t *fuzz = json_object_get(summary, "fuzz");
    for (enum operation_id op = OP_NONE + 1; op < OP_COUNT; op++)
        united->calls[op] += json_get_count(json_object_get(summary, "calls_by_op"), operation_get(op)->name);
    for (enum fuzz_library library = 0; library < FUZZ_LIBRARIES; library++) {
        const struct coverage_library *keys = &coverage_libraries[library];
        united->most_blocks[library] = MAX(united->most_blocks[library], json_get_count(fuzz, keys->key));
        united->blocks_in_all[library] = json_get_count(fuzz, keys->in_all_key) ?: united->blocks_in_all[library];
    }
}

static bool add_run(struct united *united, json_t *summary, const char *name, struct error *error) {
    if (!*version_of(summary)) {
        united_remark(united, "%s is left out, because it ran nothing on a runtime.", name);
        return true;
    }
    if (united->first && !environment_has_same_runtime(united->first, summary))
        return error_set(
            error, "%s is from another build of the runtime (%s) than %s (%s): ask for the coverage of each", name,
            version_of(summary), json_get_text(json_array_get(united->runs, 0), "folder"), version_of(united->first));
    const char *folder = json_get_text(summary, "folder");
    bool has_record = coverage_is_in(folder);
    if (has_record && !coverage_read(&united->coverage, folder, error))
        return false;
    if (!has_record)
        united_remark(united,
                      "%s has no " COVERAGE_FILE ", as with a run of an earlier release. So it tells its operations%s, "
                      "but not its functions or rules.",
                      name, json_object_get(summary, "fuzz") ? " and how many blocks it reached" : "");
    if (!json_get_flag(summary, "complete"))
        united_remark(united, "%s has not ended, so its last calls are missing.", name);
    if (json_object_get(summary, "user_command"))
        united_remark(united, "%s ran a command of yours, whose calls are not counted.", name);
    united->has_rules |= has_record;
    united->first = united->first ?: json_incref(summary);
    add_counts(united, summary);
    json_t *run = json_object();
    json_set_text(run, "folder", name);
    json_set_text(run, "command", json_get_text(summary, "command"));
    json_set_seconds(run, "seconds", json_get_seconds(summary, "seconds"));
    if (has_record && united->coverage.curve)
        json_object_set(run, "curve", united->coverage.curve);
    united->runs = united->runs ?: json_array();
    json_array_append_new(united->runs, run);
    return true;
}

static bool add_member(struct united *united, const json_t *merge, const char *id, struct error *error) {
    char path[PATH_MAX];
    if (!folder_is_run_id(id))
        return error_set(error, "the merge in %s is damaged: one of its runs has no id",
                         json_get_text(merge, "folder"));
    TEXT_SET(path, "%s/runs/%s", json_get_text(merge, "folder"), id);
    json_t *summary = folder_read_summary(path, error);
    bool good = summary && add_run(united, summary, path, error);
    json_decref(summary);
    return good;
}

bool united_add(struct united *united, const char *path, const char *name, struct error *error) {
    json_t *summary = folder_read_summary(path, error);
    bool good = summary && (json_has_text(summary, "command", "merge") || add_run(united, summary, name, error));
    JSON_EACH (run, json_object_get(summary, "runs"))
        good = good && add_member(united, summary, json_get_text(run, "id"), error);
    json_decref(summary);
    return good;
}

static bool is_file_of(const json_t *stored, const char *path) {
    json_t *found = json_object();
    environment_set_hash(found, path);
    bool is = json_object_size(found) && json_agree_on(stored, found, "xxh128");
    json_decref(found);
    return is;
}

/* With --runtime, ROCr is looked for beside HIP. */
struct symbols *united_open_library(const struct united *united, enum fuzz_library library, struct error *error) {
    const json_t *stored = json_object_get(united->first, "runtime");
    if (library == FUZZ_ROCR)
        stored = json_object_get(stored, "rocr");
    const char *path = json_get_text(stored, "path"), *given = united->runtime ?: "";
    char beside[PATH_MAX];
    TEXT_SET(beside, "%.*s%s", (int)(basename(given) - given), given, basename(path));
    const char *const places[] = {given, beside, path};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (is_file_of(stored, places[i]))
            return symbols_open(places[i], error);
    error_format(error, "the build of %s that the run had is not at %.700s. Say where it is with --runtime",
                 coverage_libraries[library].name, path);
    return NULL;
}

void united_free(struct united *united) {
    json_decref(united->first);
    json_decref(united->runs);
    json_decref(united->remarks);
    coverage_free(&united->coverage);
}
