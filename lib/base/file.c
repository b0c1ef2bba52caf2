#include "lib/base/file.h"

#include "lib/base/clock.h"
#include "lib/base/encoding.h"
#include "lib/base/units.h"

#include <fcntl.h>
#include <fts.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_descriptor(int descriptor, const char *path, size_t limit, struct text *text, struct error *error) {
    char block[16384];
    for (size_t total = 0;;) {
        ssize_t length = read(descriptor, block, sizeof block);
        if (length == 0)
            return true;
        if (length < 0 && errno == EINTR)
            continue;
        if (length < 0)
            return error_set(error, "cannot read %s: %s", path, strerror(errno));
        total += (size_t)length;
        if (total > limit)
            return error_set(error, "%s is larger than the limit of %s", path, units_size(limit).text);
        text_add(text, block, (size_t)length);
    }
}

bool file_read(const char *path, size_t limit, struct text *text, struct error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return error_set(error, "cannot read %s: %s", path, strerror(errno));
    bool done = read_descriptor(descriptor, path, limit, text, error);
    close(descriptor);
    return done;
}

bool file_read_text(const char *path, size_t limit, struct text *text, struct error *error) {
    if (!file_read(path, limit, text, error))
        return false;
    if (encoding_decode(text, error))
        return true;
    error_prefix(error, "%s: ", path);
    return false;
}

bool file_write_all(int descriptor, const void *bytes, size_t length) {
    for (size_t done = 0; done < length;) {
        ssize_t written = write(descriptor, (const char *)bytes + done, length - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

static bool write_with_flags(const char *path, int flags, const void *bytes, size_t length) {
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
    if (descriptor < 0)
        return false;
    off_t before = flags & O_APPEND ? lseek(descriptor, 0, SEEK_END) : 0;
    if (file_write_all(descriptor, bytes, length))
        return close(descriptor) == 0;
    int failure = errno;
    (void)!ftruncate(descriptor, before);
    close(descriptor);
    errno = failure;
    return false;
}

static bool write_beside(const char *path, const void *bytes, size_t length, int (*place)(const char *, const char *),
                         struct error *error) {
    /* The time tells apart writers in different containers, whose ids can be equal. */
    char temporary[PATH_MAX];
    TEXT_SET(temporary, "%s.%d-%" PRIx64 ".part", path, gettid(), clock_now());
    if (write_with_flags(temporary, O_EXCL, bytes, length) && place(temporary, path) == 0)
        return true;
    int failure = errno;
    error_format(error, "cannot write %s: %s", path, strerror(failure));
    unlink(temporary);
    errno = failure;
    return false;
}

bool file_write(const char *path, const void *bytes, size_t length, struct error *error) {
    return write_beside(path, bytes, length, rename, error);
}

/* On a file system with no links, the file is empty for a moment. */
static int rename_to_new(const char *temporary, const char *path) {
    if (link(temporary, path) == 0)
        return unlink(temporary);
    return errno != EEXIST && write_with_flags(path, O_EXCL, "", 0) ? rename(temporary, path) : -1;
}

bool file_create(const char *path, const void *bytes, size_t length, struct error *error) {
    return write_beside(path, bytes, length, rename_to_new, error);
}

bool file_append(const char *path, const void *bytes, size_t length, struct error *error) {
    if (!write_with_flags(path, O_APPEND, bytes, length))
        return error_set(error, "cannot write %s: %s", path, strerror(errno));
    return true;
}

bool file_make_folder(const char *path, struct error *error) {
    char part[PATH_MAX];
    size_t length = strlen(path);
    if (length >= sizeof part)
        return error_set(error, "cannot make the folder %.60s...: %s", path, strerror(ENAMETOOLONG));
    for (size_t end = 1; end <= length; end++) {
        if (path[end] != '/' && path[end] != '\0')
            continue;
        TEXT_SET(part, "%.*s", (int)end, path);
        if (!file_exists(part) && mkdir(part, 0777) != 0 && errno != EEXIST)
            return error_set(error, "cannot make the folder %s: %s", part, strerror(errno));
    }
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return error_set(error, "'%s' is not a folder", path);
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

void file_remove_tree(const char *path) {
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static FTS *walk_tree(const char *path) {
    return fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
}

uint64_t file_tree_size(const char *path) {
    uint64_t size = 0;
    FTS *walk = walk_tree(path);
    for (const FTSENT *entry; walk && (entry = fts_read(walk));)
        if (entry->fts_info == FTS_F || entry->fts_info == FTS_D)
            size += (uint64_t)entry->fts_statp->st_blocks * 512;
    if (walk)
        fts_close(walk);
    return size;
}

static void sync_one(const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    fsync(descriptor);
    close(descriptor);
}

void file_sync(const char *path, bool with_contents) {
    FTS *walk = with_contents ? walk_tree(path) : NULL;
    for (const FTSENT *entry; walk && (entry = fts_read(walk));)
        if (entry->fts_info == FTS_F)
            sync_one(entry->fts_path);
    if (walk)
        fts_close(walk);
    sync_one(path);
}

bool file_exists(const char *path) {
    return access(path, F_OK) == 0;
}

bool file_cache_folder(char *path, size_t size) {
    static const char *const places[][2] = {
        {"HIPSHAKE_CACHE", ""}, {"XDG_CACHE_HOME", "/hipshake"}, {"HOME", "/.cache/hipshake"}};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        const char *base = getenv(places[i][0]);
        if (base && *base) {
            text_format(path, size, "%s%s", base, places[i][1]);
            return true;
        }
    }
    return false;
}

bool file_move_folder(const char *temporary, const char *path, struct error *error) {
    char parent[PATH_MAX];
    TEXT_SET(parent, "%.*s", (int)(strrchr(path, '/') - path), path);
    if (!file_make_folder(parent, error))
        return false;
    if (renameat2(AT_FDCWD, temporary, AT_FDCWD, path, RENAME_EXCHANGE) == 0)
        return true;
    /* There is nothing to replace, or the file system can't exchange. */
    file_remove_tree(path);
    return rename(temporary, path) == 0 || error_set(error, "cannot write %s: %s", path, strerror(errno));
}
