/* Copies a run into a merge. A run may come from anyone, so links and devices are left behind. */
#include "collector/attribution/history.h"
#include "collector/coverage/record.h"
#include "collector/findings/hit.h"
#include "collector/json.h"
#include "collector/merge/members.h"
#include "lib/base/file.h"

#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool copy_file(const char *from, const char *to, struct error *error) {
    char block[1 << 16];
    int source = open(from, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    int target = source < 0 ? -1 : open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    ssize_t length = -1;
    while (target >= 0 && (length = read(source, block, sizeof block)) > 0 &&
           file_write_all(target, block, (size_t)length))
        ;
    bool done = length == 0 || error_set(error, "cannot copy %s to %s: %s", from, to, strerror(errno));
    if (source >= 0)
        close(source);
    if (target >= 0 && close(target) != 0 && done)
        done = error_set(error, "cannot write %s: %s", to, strerror(errno));
    return done;
}

static bool copy_part(const char *folder, const char *part, const char *temporary, struct error *error) {
    char from[PATH_MAX], to[PATH_MAX];
    TEXT_SET(from, "%s/%s", folder, part);
    FTS *walk = file_exists(from) ? fts_open((char *[]){from, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL) : NULL;
    bool done = walk || !file_exists(from) || error_set(error, "cannot read %s: %s", from, strerror(errno));
    for (const FTSENT *entry; walk && done && (entry = fts_read(walk));) {
        TEXT_SET(to, "%s/%s%s", temporary, part, entry->fts_path + strlen(from));
        if (entry->fts_info == FTS_D && entry->fts_level > 1)
            fts_set(walk, (FTSENT *)entry, FTS_SKIP);
        else if (entry->fts_info == FTS_D)
            done = file_make_folder(to, error);
        else if (entry->fts_info == FTS_F)
            done = copy_file(entry->fts_path, to, error);
        else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS)
            done = error_set(error, "cannot read %s: %s", entry->fts_path, strerror(entry->fts_errno));
    }
    if (walk)
        fts_close(walk);
    return done;
}

/* The summary is copied first. Every file that it names then exists already, even in a run that is still going. */
static const char *const parts[] = {"summary.json",   "summary.txt", HITS_OLD_FILE, HITS_FILE,
                                    HISTORY_OLD_FILE, HISTORY_FILE,  "findings",    "examples",
                                    "errors",         "unconfirmed", COVERAGE_FILE};

bool member_can_be_stored(const char *folder, struct error *error) {
    char path[PATH_MAX];
    struct stat status;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        TEXT_SET(path, "%s/%s", folder, parts[i]);
        if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
            return error_set(error, "%s is a link or a special file: merge a plain copy of the run (cp -rL)", path);
    }
    return true;
}

bool member_store(struct member *member, const char *merged, struct error *error) {
    char temporary[PATH_MAX], path[PATH_MAX];
    const char *folder = json_get_text(member->summary, "folder");
    TEXT_SET(temporary, "%s/runs/draft", merged);
    TEXT_SET(path, "%s/runs/%s", merged, json_get_text(member->summary, "id"));
    file_remove_tree(temporary);
    bool done = file_make_folder(temporary, error);
    for (size_t i = 0; done && i < COUNT_OF(parts); i++)
        done = copy_part(folder, parts[i], temporary, error);
    done = done && file_move_folder(temporary, path, error);
    file_remove_tree(temporary);
    if (done)
        json_set_text(member->summary, "folder", path);
    return done;
}
