#include "collector/merge/merge.h"

#include "collector/findings/hit.h"
#include "collector/findings/known_summary.h"
#include "collector/json.h"
#include "collector/merge/members.h"
#include "collector/report/run_file.h"
#include "collector/run/folder.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/units.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define LARGEST_TIMELINE (64 * MIB)
/* This file marks the folder as a merge before there is a summary to say so. Merges into one folder take turns by
 * locking it. */
#define MARK "runs/merge"

/* Returns the descriptor that holds the lock, or -1. */
static int open_merge(struct folder *folder, const char *out, struct error *error) {
    char path[PATH_MAX];
    TEXT_SET(folder->path, "%s", out ? out : "");
    TEXT_SET(path, "%s/" MARK, folder->path);
    if ((!out || !file_exists(path)) && !folder_claim(folder, out, error)) {
        clock_sleep(100 * MILLISECOND); /* another merge may have claimed it this very moment */
        if (!out || !file_exists(path))
            return -1;
    }
    TEXT_SET(path, "%s/runs", folder->path);
    if (!file_make_folder(path, error))
        return -1;
    TEXT_SET(path, "%s/" MARK, folder->path);
    int descriptor = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (descriptor < 0)
        error_format(error, "cannot write %s: %s", path, strerror(errno));
    else
        flock(descriptor, LOCK_EX);
    return descriptor;
}

/* Adds the other runs' lanes to a copy of the example's timeline. If that can't be read, the report will say so. */
static bool add_other_runs_to_timeline(const char *merged, json_t *finding, struct error *error) {
    char path[PATH_MAX];
    struct text text = {0};
    bool done = true;
    json_t *lanes = json_object_get(finding, "lanes"), *timeline = NULL;
    if (json_array_size(lanes) && run_file_read(merged, json_get_text(finding, "timeline"), RUN_FILE_WHOLE,
                                                LARGEST_TIMELINE, &text, &(struct error){0}))
        timeline = json_loadb(text_string(&text), text.length, 0, NULL);
    if (json_array_extend(json_object_get(timeline, "workers"), lanes) == 0) {
        text_clear(&text);
        json_print_line(timeline, &text);
        json_object_set_new(finding, "timeline",
                            json_sprintf("findings/%s/timeline.json", json_get_text(finding, "id")));
        TEXT_SET(path, "%s/findings/%s", merged, json_get_text(finding, "id"));
        done = file_make_folder(path, error);
        TEXT_SET(path, "%s/%s", merged, json_get_text(finding, "timeline"));
        done = done && file_write(path, text_string(&text), text.length, error);
    }
    json_object_del(finding, "lanes");
    json_decref(timeline);
    text_free(&text);
    return done;
}

static bool write_merge(const char *merged, json_t *summary, const struct text *lines, struct error *error) {
    char path[PATH_MAX];
    TEXT_SET(path, "%s/findings", merged);
    file_remove_tree(path);
    JSON_EACH (finding, json_object_get(summary, "findings"))
        if (!add_other_runs_to_timeline(merged, finding, error))
            return false;
    json_set_text(summary, "folder", merged);
    TEXT_SET(path, "%s/" HITS_FILE, merged);
    return file_write(path, text_string(lines), lines->length, error) && folder_write_summary(merged, summary, error);
}

/* The runs are compared before any is stored, so that a damaged one gets no further. */
static json_t *merge_into(const char *merged, struct members *members, const struct known *known, struct error *error) {
    struct text lines = {0};
    struct incident_group groups = {0};
    bool done = members_add_stored(members, merged, error);
    members_arrange(members);
    done = done && (members->list.count || error_set(error, "there is no run to merge")) &&
           members_compare(members, &lines, &groups, error);
    ARRAY_EACH (member, members->list)
        done = done && (member->is_stored || member_store(member, merged, error));
    json_t *summary = done ? members_combine(members) : NULL;
    incident_group_apply(&groups, summary);
    if (summary && known)
        known_judge_summary(known, summary);
    if (summary && !write_merge(merged, summary, &lines, error)) {
        json_decref(summary);
        summary = NULL;
    }
    incident_group_free(&groups);
    text_free(&lines);
    return summary;
}

/* Removes the merged folder, if no run was stored in it. A merge that waits for the lock then finds no folder, and says
 * so. */
static void give_back(const struct folder *folder) {
    char path[PATH_MAX];
    struct members stored = {0};
    if (members_add_stored(&stored, folder->path, &(struct error){0}) && !stored.list.count) {
        TEXT_SET(path, "%s/runs", folder->path);
        file_remove_tree(path);
        folder_give_back(folder);
    }
    members_free(&stored);
}

/* Only the earlier merge's format is checked, since all else in its summary is worked out anew. */
static bool check_earlier_merge(const char *out, struct error *error) {
    char path[PATH_MAX];
    TEXT_SET(path, "%s/summary.json", out);
    json_t *summary = folder_is_run(path) ? json_load_file(path, 0, NULL) : NULL;
    bool good = folder_check_format(summary, path, error);
    json_decref(summary);
    return good;
}

json_t *merge_runs(char *const *paths, size_t count, const char *out, const struct known *known, struct error *error) {
    struct members members = {0};
    struct folder folder = {0};
    bool good = !out || check_earlier_merge(out, error);
    for (size_t i = 0; good && i < count; i++)
        good = members_add(&members, paths[i], error);
    int lock = good ? open_merge(&folder, out, error) : -1;
    json_t *summary = lock >= 0 ? merge_into(folder.path, &members, known, error) : NULL;
    if (lock >= 0 && !summary)
        give_back(&folder);
    if (lock >= 0)
        close(lock);
    members_free(&members);
    return summary;
}
