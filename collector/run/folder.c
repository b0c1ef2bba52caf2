#include "collector/run/folder.h"

#include "collector/attribution/worker_snapshot.h"
#include "collector/findings/title.h"
#include "collector/json.h"
#include "collector/report/report.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define LARGEST_SUMMARY (256 * MIB)

/* The run that creates summary.json owns the folder, so two runs can't both take it. */
static bool claim(struct folder *folder, const struct text *summary, bool *taken, struct error *error) {
    static const char *const parts[] = {"findings",        "errors",        "runs",       "examples",
                                        "incidents.jsonl", "workers.jsonl", "summary.txt"};
    char path[PATH_MAX];
    folder->made = !file_exists(folder->path);
    *taken = false;
    if (!file_make_folder(folder->path, error))
        return false;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        TEXT_SET(path, "%s/%s", folder->path, parts[i]);
        *taken |= file_exists(path);
    }
    TEXT_SET(path, "%s/summary.json", folder->path);
    if (!*taken && file_create(path, text_string(summary), summary->length, error))
        return true;
    *taken |= errno == EEXIST;
    if (*taken)
        return error_set(error, "%s already holds a run: give --out another folder", folder->path);
    if (folder->made)
        rmdir(folder->path);
    return false;
}

static bool claim_new(struct folder *folder, const struct text *summary, struct error *error) {
    char stamp[32];
    struct tm now;
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime_r(&(time_t){time(NULL)}, &now));
    TEXT_SET(folder->path, "hipshake-runs/%s", stamp);
    bool taken;
    for (unsigned number = 2; !claim(folder, summary, &taken, error); number++) {
        if (!taken)
            return false;
        TEXT_SET(folder->path, "hipshake-runs/%s-%u", stamp, number);
    }
    return true;
}

/* A summary holds its folder's path, and JSON holds only UTF-8. */
static bool check_path(const char *path, struct error *error) {
    json_t *holder = json_object();
    json_set_text(holder, "path", path);
    bool good = json_has_text(holder, "path", path);
    json_decref(holder);
    return good || error_set(error, "the path %s is not printable UTF-8: give a run folder another name", path);
}

static bool claim_given(struct folder *folder, const char *path, const struct text *summary, struct error *error) {
    bool taken;
    if (strlen(path) > sizeof folder->path - 256)
        return error_set(error, "the path for --out is too long");
    TEXT_SET(folder->path, "%s", path);
    return check_path(path, error) && claim(folder, summary, &taken, error);
}

bool folder_claim_with(struct folder *folder, const char *path, const json_t *summary, struct error *error) {
    struct text text = {0};
    if (summary)
        json_print(summary, &text);
    bool done = path ? claim_given(folder, path, &text, error) : claim_new(folder, &text, error);
    text_free(&text);
    return done;
}

bool folder_claim(struct folder *folder, const char *path, struct error *error) {
    return folder_claim_with(folder, path, NULL, error);
}

void folder_give_back(const struct folder *folder) {
    char path[PATH_MAX];
    TEXT_SET(path, "%s/" FOLDER_LOCK_FILE, folder->path);
    unlink(path);
    TEXT_SET(path, "%s/summary.json", folder->path);
    unlink(path);
    if (folder->made && rmdir(folder->path) == 0 && text_starts_with(folder->path, "hipshake-runs/"))
        rmdir("hipshake-runs");
}

static bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static void find_summary(const char *path, char file[PATH_MAX]) {
    text_format(file, PATH_MAX, "%s%s", path, is_folder(path) ? "/summary.json" : "");
}

bool folder_has_summary(const char *path) {
    char file[PATH_MAX];
    TEXT_SET(file, "%s/summary.json", path);
    return file_exists(file);
}

/* Only a plain file is looked into: reading from a pipe would use it up. */
bool folder_is_run(const char *path) {
    char file[PATH_MAX];
    char head[128] = "";
    struct stat status;
    find_summary(path, file);
    int descriptor = stat(file, &status) == 0 && S_ISREG(status.st_mode) ? open(file, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return false;
    bool has_head = read(descriptor, head, sizeof head - 1) > 0;
    close(descriptor);
    return has_head && *head == '{' && strstr(head, "\"format\":") && strstr(head, "\"hipshake\":");
}

static bool is_hex(const char *text, size_t length) {
    return strlen(text) == length && strspn(text, "0123456789abcdef") == length;
}

bool folder_is_run_id(const char *text) {
    return is_hex(text, RUN_ID_LENGTH);
}

bool folder_check_format(const json_t *json, const char *file, struct error *error) {
    uint64_t format = json_get_count(json, "format");
    return format <= FOLDER_FORMAT ||
           error_set(error, "%s has format %s, and this hipshake reads up to %d: use a later release", file,
                     units_count(format).text, FOLDER_FORMAT);
}

bool folder_accept_summary(json_t *summary, const char *file, struct error *error) {
    if (!folder_check_format(summary, file, error))
        return false;
    if (!json_get_count(summary, "format") || !json_is_array(json_object_get(summary, "findings")))
        return error_set(error, "%s is not the summary of a run: it has no 'format' or no 'findings'", file);
    JSON_EACH (finding, json_object_get(summary, "findings"))
        if (!is_hex(json_get_text(finding, "id"), SIGNATURE_ID_LENGTH))
            return error_set(error, "%s is damaged: finding %zu has no id", file, finding_index + 1);
    title_add_to_summary(summary);
    return true;
}

static json_t *parse_summary(const char *file, struct error *error) {
    struct text text = {0};
    json_error_t problem;
    if (!file_read_text(file, LARGEST_SUMMARY, &text, error)) {
        text_free(&text);
        return NULL;
    }
    json_t *summary = json_loadb(text_string(&text), text.length, 0, &problem);
    if (!summary && !text.length)
        error_format(error, "%s is empty: its run has not begun, or was killed before it did", file);
    else if (!summary)
        error_format(error, "%s:%d: this is not the summary of a run: %s", file, problem.line, problem.text);
    text_free(&text);
    return summary;
}

json_t *folder_read_summary(const char *path, struct error *error) {
    char file[PATH_MAX];
    find_summary(path, file);
    if (is_folder(path) && !file_exists(file)) {
        error_format(error, "%s is not a run folder: it has no summary.json", path);
        return NULL;
    }
    json_t *summary = check_path(path, error) ? parse_summary(file, error) : NULL;
    if (!summary || !folder_accept_summary(summary, file, error)) {
        json_decref(summary);
        return NULL;
    }
    char *slash = strrchr(file, '/');
    while (slash && slash > file && *slash == '/')
        *slash-- = '\0';
    json_set_text(summary, "folder", slash ? file : ".");
    return summary;
}

/* As file_write, but a crash of the machine leaves the old file or the new, and never an empty one. */
static bool write_synced(const char *path, const struct text *text, struct error *error) {
    char temporary[PATH_MAX];
    TEXT_SET(temporary, "%s.%d-%" PRIx64 ".part", path, getpid(), clock_now());
    int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return error_set(error, "cannot write %s: %s", path, strerror(errno));
    bool written =
        file_write_all(descriptor, text_string(text), text->length) && (fsync(descriptor) == 0 || errno == EINVAL);
    int failure = errno;
    if (close(descriptor) == 0 && written && rename(temporary, path) == 0)
        return true;
    error_format(error, "cannot write %s: %s", path, strerror(written ? errno : failure));
    unlink(temporary);
    return false;
}

static bool write_report(const char *path, const char *name, const json_t *summary, enum report_format format,
                         bool synced, struct error *error) {
    char file[PATH_MAX];
    struct text text = {0};
    TEXT_SET(file, "%s/%s", path, name);
    report_print(summary, format, &text);
    bool done = synced ? write_synced(file, &text, error) : file_write(file, text_string(&text), text.length, error);
    text_free(&text);
    return done;
}

bool folder_write_json(const char *path, const json_t *summary, bool synced, struct error *error) {
    return write_report(path, "summary.json", summary, REPORT_JSON, synced, error);
}

bool folder_write_summary(const char *path, const json_t *summary, struct error *error) {
    return folder_write_json(path, summary, true, error) &&
           write_report(path, "summary.txt", summary, REPORT_TEXT, false, error);
}

size_t folder_new_findings(const json_t *summary) {
    size_t count = 0;
    JSON_EACH (finding, json_object_get(summary, "findings"))
        count += !json_get_flag(finding, "known");
    return count;
}

json_t *folder_finding(const json_t *summary, const char *id) {
    JSON_EACH (finding, json_object_get(summary, "findings"))
        if (json_has_text(finding, "id", id))
            return finding;
    return NULL;
}

bool folder_find_by_prefix(const json_t *summary, const char *prefix, json_t **finding, struct error *error) {
    enum { MOST_LISTED = 60 }; /* as many as an error has room for */
    struct text ids = {0};
    size_t count = 0;
    *finding = folder_finding(summary, prefix);
    if (*finding || !*prefix)
        return true;
    JSON_EACH (each, json_object_get(summary, "findings")) {
        if (!text_starts_with(json_get_text(each, "id"), prefix))
            continue;
        *finding = count ? NULL : each;
        if (++count <= MOST_LISTED)
            text_print(&ids, " %s", json_get_text(each, "id"));
    }
    if (count > 1)
        error_format(error, "the ids of %zu findings start with '%s', so give more digits:%s%s", count, prefix,
                     text_string(&ids), count > MOST_LISTED ? " ..." : "");
    text_free(&ids);
    return count <= 1;
}

enum { QUIET_SECONDS = 120 };

/* Where the file system has no locks, a run counts as live if it has written its summary recently. */
static bool check_quiet(const struct folder *folder, struct error *error) {
    char path[PATH_MAX];
    struct stat status;
    TEXT_SET(path, "%s/summary.json", folder->path);
    return stat(path, &status) != 0 || time(NULL) - status.st_mtime > QUIET_SECONDS ||
           error_set(error, "%s may be in use, and its file system has no locks to tell: try again in %d seconds",
                     folder->path, QUIET_SECONDS);
}

/* A POSIX lock works over NFS, isn't inherited by a fork, and is released when its process ends. */
bool folder_lock(struct folder *folder, bool is_new, struct error *error) {
    char path[PATH_MAX];
    TEXT_SET(path, "%s/" FOLDER_LOCK_FILE, folder->path);
    folder->lock = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    folder->has_lock = folder->lock >= 0;
    if (!folder->has_lock)
        return error_set(error, "cannot write %s: %s", path, strerror(errno));
    if (fcntl(folder->lock, F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0)
        return true;
    bool is_free =
        errno == EAGAIN || errno == EACCES
            ? error_set(error, "%s is in use by a run that is still going: stop that one first", folder->path)
            : is_new || check_quiet(folder, error);
    if (!is_free)
        folder_unlock(folder);
    return is_free;
}

void folder_unlock(struct folder *folder) {
    if (folder->has_lock)
        close(folder->lock);
    folder->has_lock = false;
}
