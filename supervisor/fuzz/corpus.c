#include "supervisor/fuzz/corpus.h"

#include "lib/base/clock.h"
#include "lib/base/memory.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

struct entry {
    uint64_t time, size;
    char *name;
};

struct listing {
    ARRAY(struct entry) entries;
    uint64_t size;
};

size_t corpus_count(const char *path) {
    size_t count = 0;
    DIR *folder = opendir(path);
    for (const struct dirent *file; folder && (file = readdir(folder));)
        count += *file->d_name != '.';
    if (folder)
        closedir(folder);
    return count;
}

static void list(DIR *folder, struct listing *listing) {
    struct stat status;
    for (const struct dirent *file; (file = readdir(folder));) {
        if (fstatat(dirfd(folder), file->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode))
            continue;
        struct entry *entry = ARRAY_PUSH(listing->entries);
        *entry = (struct entry){(uint64_t)status.st_mtim.tv_sec * SECOND + (uint64_t)status.st_mtim.tv_nsec,
                                (uint64_t)status.st_blocks * 512, memory_copy_string(file->d_name)};
        listing->size += entry->size;
    }
}

static int by_age(const void *left, const void *right) {
    const struct entry *one = left, *other = right;
    return (one->time > other->time) - (one->time < other->time);
}

size_t corpus_trim(const char *path, uint64_t limit) {
    struct listing listing = {0};
    size_t removed = 0;
    DIR *folder = opendir(path);
    if (!folder)
        return 0;
    list(folder, &listing);
    bool is_over = listing.entries.count && listing.size > limit;
    if (is_over)
        qsort(listing.entries.items, listing.entries.count, sizeof *listing.entries.items, by_age);
    ARRAY_EACH (entry, listing.entries) {
        if (is_over && listing.size > limit / 4 * 3 && unlinkat(dirfd(folder), entry->name, 0) == 0) {
            listing.size -= entry->size;
            removed++;
        }
        free(entry->name);
    }
    ARRAY_FREE(listing.entries);
    closedir(folder);
    return removed;
}
