#include "collector/triage/walk.h"

#include "collector/run/folder.h"
#include "collector/triage/bounds.h"
#include "collector/triage/content.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <search.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct walk {
    struct triage_tally *tally;
    void *seen;            /* a tree of struct identity */
    ARRAY(char *) pending; /* the last is next */
    size_t entries;        /* found under the current path */
    char block[STREAM_BLOCK];
};

struct identity {
    uint64_t device, inode;
};

struct file {
    struct stream stream;
    int descriptor;
    bool is_pipe;
    uint64_t length;
    char *block;
};

static int compare_identities(const void *a, const void *b) {
    return memcmp(a, b, sizeof(struct identity));
}

static bool is_first_visit(struct walk *walk, const struct stat *status) {
    struct identity identity = {status->st_dev, status->st_ino};
    if (tfind(&identity, &walk->seen, compare_identities))
        return false;
    tsearch(memcpy(memory_new(1, sizeof identity), &identity, sizeof identity), &walk->seen, compare_identities);
    return true;
}

/* Whoever started us may have left stdin non-blocking. */
static bool can_try_again(const struct file *file) {
    return errno == EINTR ||
           (errno == EAGAIN && file->is_pipe && poll(&(struct pollfd){file->descriptor, POLLIN}, 1, -1) > 0);
}

static size_t fill(struct stream *stream, const char **bytes) {
    struct file *file = (struct file *)stream;
    ssize_t length;
    while ((length = read(file->descriptor, file->block, STREAM_BLOCK)) < 0 && can_try_again(file))
        ;
    if (length < 0) {
        error_format(&stream->problem, "cannot read it: %s", strerror(errno));
        return 0;
    }
    file->length += (uint64_t)length;
    if (file->length > LARGEST_INPUT)
        error_format(&stream->input->refusal, "it goes on past the limit of %s", units_size(LARGEST_INPUT).text);
    *bytes = file->block;
    return (size_t)length;
}

static void read_descriptor(struct walk *walk, int descriptor, const char *name, const struct stat *status) {
    bool is_plain = S_ISREG(status->st_mode);
    struct input input = {.tally = walk->tally, .read = content_read, .size = is_plain ? (uint64_t)status->st_size : 0};
    struct file file = {{.fill = fill, .input = &input, .name = name}, descriptor, !is_plain, 0, walk->block};
    if (input_admits(&input, input.size, &input.refusal))
        content_read(&file.stream);
    if (input_is_refused(&input))
        tally_unread(walk->tally, name, input.refusal.message);
}

static void name_failure(struct walk *walk, const char *path) {
    struct error problem;
    error_format(&problem, "cannot read it: %s", strerror(errno));
    tally_unread(walk->tally, path, problem.message);
}

/* Some files in /proc look plain, and block. */
static void read_file(struct walk *walk, const char *path, const struct stat *status) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | (S_ISREG(status->st_mode) ? O_NONBLOCK : 0));
    if (descriptor < 0) {
        name_failure(walk, path);
        return;
    }
    read_descriptor(walk, descriptor, path, status);
    close(descriptor);
}

static int by_name_backwards(const void *a, const void *b) {
    return strcmp(*(char *const *)b, *(char *const *)a);
}

static void list_folder(struct walk *walk, const char *path) {
    DIR *folder = opendir(path);
    if (!folder) {
        name_failure(walk, path);
        return;
    }
    size_t first = walk->pending.count;
    struct text child = {0};
    for (struct dirent *entry; errno = 0, walk->entries <= MOST_ENTRIES && (entry = readdir(folder));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        text_clear(&child);
        text_print(&child, "%s%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/", entry->d_name);
        *ARRAY_PUSH(walk->pending) = memory_copy_string(text_string(&child));
        walk->entries++;
    }
    if (errno)
        name_failure(walk, path);
    closedir(folder);
    text_free(&child);
    if (walk->pending.count > first)
        qsort(walk->pending.items + first, walk->pending.count - first, sizeof(char *), by_name_backwards);
}

/* A link to one of its own parent folders would lead outside what the user named, and then loop. */
static bool leads_upwards(const char *path) {
    char parent[PATH_MAX];
    char real_parent[PATH_MAX];
    char target[PATH_MAX];
    TEXT_SET(parent, "%.*s", (int)(strrchr(path, '/') + 1 - path), path);
    if (!realpath(parent, real_parent) || !realpath(path, target))
        return false;
    size_t length = strcmp(target, "/") == 0 ? 0 : strlen(target);
    return strncmp(real_parent, target, length) == 0 && real_parent[length] == '/';
}

static void visit(struct walk *walk, const char *path, bool was_named) {
    struct stat status;
    if (stat(path, &status) != 0) {
        name_failure(walk, path);
        return;
    }
    bool is_folder = S_ISDIR(status.st_mode);
    if (!is_folder && !S_ISREG(status.st_mode) && !(was_named && S_ISFIFO(status.st_mode))) {
        (was_named ? tally_unread : tally_skipped)(walk->tally, path, "it is a device, a socket or a pipe, not a file");
        return;
    }
    if ((is_folder && !was_named && leads_upwards(path)) || !is_first_visit(walk, &status))
        return;
    if (!is_folder)
        read_file(walk, path, &status);
    else if (folder_is_run(path))
        tally_skipped(walk->tally, path, "it is a run folder: give it to report, merge or diff");
    else
        list_folder(walk, path);
}

static void walk_path(struct walk *walk, const char *path) {
    walk->entries = 0;
    visit(walk, path, true);
    while (walk->pending.count) {
        char *next = walk->pending.items[--walk->pending.count];
        if (walk->entries <= MOST_ENTRIES)
            visit(walk, next, false);
        free(next);
    }
    if (walk->entries <= MOST_ENTRIES)
        return;
    struct error problem;
    error_format(&problem, "it holds more entries than the limit of %s: name the folders in it instead",
                 units_count(MOST_ENTRIES).text);
    tally_unread(walk->tally, path, problem.message);
}

static void read_standard_input(struct walk *walk) {
    struct stat status;
    if (fstat(STDIN_FILENO, &status) != 0)
        name_failure(walk, "-");
    else if (is_first_visit(walk, &status))
        read_descriptor(walk, STDIN_FILENO, "-", &status);
}

void walk_paths(struct triage_tally *tally, char *const *paths, size_t count, const char *passed_over) {
    struct walk *walk = memory_new(1, sizeof *walk);
    struct stat status;
    walk->tally = tally;
    if (passed_over && stat(passed_over, &status) == 0)
        is_first_visit(walk, &status);
    for (size_t i = 0; i < count; i++)
        if (strcmp(paths[i], "-") == 0)
            read_standard_input(walk);
        else
            walk_path(walk, paths[i]);
    tdestroy(walk->seen, free);
    ARRAY_FREE(walk->pending);
    free(walk);
}
