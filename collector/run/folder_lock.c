/* Keeps a second run out of a folder. A POSIX lock works over NFS, isn't inherited by a fork, and goes with its
 * process. */
#include "collector/run/folder.h"
#include "lib/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { QUIET_SECONDS = 120 };

/* Where the file system has no locks, a live run shows by its summary, which it keeps writing. */
static bool check_quiet(const struct folder *folder, struct error *error) {
    char path[PATH_MAX];
    struct stat status;
    TEXT_SET(path, "%s/summary.json", folder->path);
    return stat(path, &status) != 0 || time(NULL) - status.st_mtime > QUIET_SECONDS ||
           error_set(error, "%s may be in use, and its file system has no locks to tell: try again in %d seconds",
                     folder->path, QUIET_SECONDS);
}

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
