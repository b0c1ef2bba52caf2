#include "supervisor/fuzz/corpus.h"

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/program/mutator/seeds.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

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

static bool write_seeds(const char *path, const struct seeds *seeds, size_t *added, struct error *error) {
    char file[PATH_MAX];
    ARRAY_EACH (seed, seeds->list) {
        TEXT_SET(file, "%s/seed-%016" PRIx64, path, (uint64_t)XXH3_64bits(seed->bytes, seed->length));
        if (file_exists(file))
            continue;
        if (!file_write(file, seed->bytes, seed->length, error))
            return false;
        ++*added;
    }
    return true;
}

/* The mutator's own programs have huge sizes on purpose. Unlike recorded and imported ones, they have no comment. */
static struct seeds cut_file(const char *path, const char *name, unsigned threads) {
    char file[PATH_MAX];
    struct text text = {0};
    struct program program = {0};
    struct seeds seeds = {0};
    struct error ignored;
    TEXT_SET(file, "%s/%s", path, name);
    if (file_read_text(file, PROGRAM_MAX_BYTES, &text, &ignored) &&
        program_parse(&program, name, text_string(&text), text.length, &ignored) &&
        (!seeds_is_short(&program) || (strchr(text_string(&text), '#') && seeds_is_large(&program))))
        seeds = seeds_cut(&program, threads);
    program_free(&program);
    text_free(&text);
    return seeds;
}

bool corpus_add_seeds(const char *path, unsigned threads, size_t *added, struct error *error) {
    struct listing listing = {0};
    bool done = true;
    DIR *folder = opendir(path);
    if (!folder)
        return error_set(error, "cannot read %s: %s", path, strerror(errno));
    list(folder, &listing);
    closedir(folder);
    ARRAY_EACH (entry, listing.entries) {
        struct seeds seeds = cut_file(path, entry->name, threads);
        done = done && write_seeds(path, &seeds, added, error);
        seeds_free(&seeds);
        free(entry->name);
    }
    ARRAY_FREE(listing.entries);
    return done;
}
