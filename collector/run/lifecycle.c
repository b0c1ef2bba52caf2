/* Opens a run in its folder, writes its summary as it goes, and closes it. */
#include "collector/attribution/history.h"
#include "collector/findings/hit.h"
#include "collector/findings/known_summary.h"
#include "collector/json.h"
#include "collector/run/disk.h"
#include "collector/run/environment.h"
#include "collector/run/resume.h"
#include "collector/run/run.h"
#include "collector/run/summary.h"
#include "lib/base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool run_open(struct run *run, const char *folder, struct error *error) {
    environment_set_id(run->notes);
    json_t *summary = summary_of_run(run);
    bool done = folder_claim_with(&run->folder, folder, summary, error) && folder_lock(&run->folder, true, error);
    json_decref(summary);
    return done;
}

/* The summary is read before the lock is taken, so that a folder without a run gets no lock file. It is read again
 * afterwards, since a run may have just written it and ended. */
bool run_reopen(struct run *run, const char *folder, struct error *error) {
    TEXT_SET(run->folder.path, "%s", folder);
    run->former = folder_read_summary(folder, error);
    if (!run->former || !folder_lock(&run->folder, false, error))
        return false;
    json_t *summary = folder_read_summary(folder, error);
    if (!summary)
        return false;
    json_decref(run->former);
    run->former = summary;
    json_set_text(run->notes, "id", json_get_text(summary, "id"));
    return folder_is_run_id(json_get_text(summary, "id")) ||
           error_set(error, "the summary in %s is damaged: its run has no id", folder);
}

static void remove_temporary_files(const char *path) {
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (fnmatch("summary.*.part", entry->d_name, 0) == 0 || fnmatch(COVERAGE_FILE "*.part", entry->d_name, 0) == 0)
            unlinkat(dirfd(folder), entry->d_name, 0);
    if (folder)
        closedir(folder);
}

bool run_make_scratch(struct run *run, struct error *error) {
    char path[PATH_MAX];
    TEXT_SET(path, "%s/tmp-%s", run->folder.path, json_get_text(run->notes, "id"));
    if (run->former) {
        file_remove_tree(path);
        remove_temporary_files(run->folder.path);
    }
    if (mkdir(path, 0700) == 0 && realpath(path, run->scratch))
        return true;
    *run->scratch = '\0';
    return error_set(error, "cannot make a folder in %s: %s", run->folder.path, strerror(errno));
}

static void name_reserve(const struct run *run, char path[PATH_MAX]) {
    text_format(path, PATH_MAX, "%s/reserve", run->scratch);
}

void run_reserve_room(const struct run *run) {
    char path[PATH_MAX];
    name_reserve(run, path);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (descriptor < 0)
        return;
    if (posix_fallocate(descriptor, 0, DISK_RESERVE) != 0)
        unlink(path);
    close(descriptor);
}

/* With --corpus, a campaign has no corpus in its run folder, unless it is minimising the given one. */
static bool makes_corpus(const struct run *run) {
    const json_t *setup = json_object_get(run->notes, "setup");
    return !json_object_get(setup, "corpus") || json_has_text(setup, "engine", "minimize");
}

/* It adds up the run's own parts, since the folder may hold files of the user's too. */
bool run_check_disk(const struct run *run, struct error *error) {
    static const char *const parts[] = {"summary.json", "summary.txt", COVERAGE_FILE,   HITS_FILE,
                                        HITS_OLD_FILE,  HISTORY_FILE,  HISTORY_OLD_FILE};
    uint64_t scratch = file_tree_size(run->scratch), size = scratch + run->evidence_bytes;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        size += run_size_of(run, parts[i]);
    if (strcmp(run->setting.command, "fuzz") == 0)
        size += run_size_of(run, "unconfirmed") + (makes_corpus(run) ? run_size_of(run, "corpus") : 0);
    return size <= run->disk ||
           error_set(error,
                     "the run folder takes %s, of which %s is in the workers' TMPDIR, and --disk is %s: raise that",
                     units_size(size).text, units_size(scratch).text, units_size(run->disk).text);
}

static void release(struct run *run) {
    if (*run->scratch)
        file_remove_tree(run->scratch);
    *run->scratch = '\0';
    ARRAY_EACH (finding, run->findings) {
        json_decref(finding->example_hit);
        json_decref(finding->symptoms);
        json_decref(finding->circumstances);
        json_decref(finding->owners);
        json_decref(finding->start_kinds);
    }
    ARRAY_FREE(run->findings);
    coverage_free(&run->coverage);
    test_rates_free(&run->tests);
    json_decref(run->notes);
    json_decref(run->former);
    incident_group_free(&run->groups);
    kernel_log_free(&run->kernel_log);
}

void run_close(struct run *run) {
    release(run);
    folder_unlock(&run->folder);
}

void run_abandon(struct run *run) {
    bool is_ours = run->folder.has_lock && !run->former;
    release(run);
    folder_unlock(&run->folder);
    if (is_ours)
        folder_give_back(&run->folder);
}

bool run_write_summary(const struct run *run, bool with_text, struct error *error) {
    json_t *summary = summary_of_run(run);
    kernel_log_list(&run->kernel_log, summary);
    resume_add_logged_findings(run, summary);
    /* A run that can be resumed must not lose a finding, so only such a run syncs the summary to disk at every hit. */
    bool done = with_text
                    ? folder_write_summary(run->folder.path, summary, error)
                    : folder_write_json(run->folder.path, summary, json_object_get(run->notes, "setup") != NULL, error);
    json_decref(summary);
    return done;
}

bool run_write_coverage(struct run *run, struct error *error) {
    return (!run->starts && !run->coverage.curve) ||
           coverage_write(&run->coverage, run->folder.path, run->setting.runtime_path, error);
}

json_t *run_conclude(struct run *run) {
    struct error error;
    char reserve[PATH_MAX];
    name_reserve(run, reserve);
    unlink(reserve);
    run->complete = true;
    incident_group_settle(&run->groups);
    json_t *summary = summary_of_run(run);
    struct kernel_known known = {run->known, run->setting.vendor, run->setting.version};
    if (!kernel_log_attribute(&run->kernel_log, summary, known, &error))
        json_set_text(json_object_get(summary, "kernel_log"), "problem", error.message);
    resume_add_logged_findings(run, summary);
    known_list_unmatched(run->known, summary);
    return summary;
}
