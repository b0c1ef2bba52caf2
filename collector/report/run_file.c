#include "collector/report/run_file.h"

#include "collector/report/facts.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The type is checked first, since to open a device or a pipe can block or have an effect. */
static int open_entry(int folder, const char *name, mode_t type, struct error *error) {
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && (status.st_mode & S_IFMT) != type) {
        error_format(error, "it is not a plain file inside the run folder");
        return -1;
    }
    int descriptor = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        error_format(error, "%s", strerror(errno));
    return descriptor;
}

/* Opens one part of the path at a time, so that no link on the way is followed. */
static int open_inside(const char *folder, const char *path, struct error *error) {
    int descriptor = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        error_format(error, "%s", *folder ? strerror(errno) : "there is no run folder");
    char *names = memory_copy_string(path);
    for (char *rest = names; rest && descriptor >= 0;) {
        const char *name = strsep(&rest, "/");
        int parent = descriptor;
        descriptor = open_entry(parent, name, rest ? S_IFDIR : S_IFREG, error);
        close(parent);
    }
    free(names);
    return descriptor;
}

static void add_cut(const char *bytes, size_t length, enum run_file_part part, struct text *text) {
    if (part == RUN_FILE_HEAD) {
        const char *end = memrchr(bytes, '\n', length);
        text_add(text, bytes, end ? (size_t)(end - bytes) : length);
        text_print(text, "\n...\n");
        return;
    }
    const char *end = length ? memchr(bytes, '\n', length - 1) : NULL;
    size_t skipped = end ? (size_t)(end + 1 - bytes) : 0;
    text_print(text, "...\n");
    text_add(text, bytes + skipped, length - skipped);
}

static bool read_part(int descriptor, enum run_file_part part, size_t limit, struct text *text, struct error *error) {
    off_t size = lseek(descriptor, 0, SEEK_END);
    if (size < 0)
        return error_set(error, "%s", strerror(errno));
    bool cut = (size_t)size > limit;
    if (cut && part == RUN_FILE_WHOLE)
        return error_set(error, "it is larger than the limit of %s", units_size(limit).text);
    size_t wanted = cut ? limit : (size_t)size;
    char *bytes = memory_new(wanted + 1, 1);
    ssize_t length = pread(descriptor, bytes, wanted, part == RUN_FILE_TAIL ? size - (off_t)wanted : 0);
    if (length < 0)
        error_format(error, "%s", strerror(errno));
    else if (cut)
        add_cut(bytes, (size_t)length, part, text);
    else
        text_add(text, bytes, (size_t)length);
    free(bytes);
    return length >= 0;
}

bool run_file_read(const char *folder, const char *path, enum run_file_part part, size_t limit, struct text *text,
                   struct error *error) {
    if (!facts_is_inner_path(path))
        return error_set(error, "its path leads out of the run folder");
    int descriptor = open_inside(folder, path, error);
    if (descriptor < 0)
        return false;
    bool done = read_part(descriptor, part, limit, text, error);
    close(descriptor);
    return done;
}
