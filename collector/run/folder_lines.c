/* A run folder's files of JSON lines. */
#include "collector/json.h"
#include "collector/run/folder.h"
#include "lib/base/file.h"
#include "lib/base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool make_room(const char *path, struct line_files files, uint64_t size, uint64_t limit, struct error *error) {
    char file[PATH_MAX], old_file[PATH_MAX];
    struct stat status;
    TEXT_SET(file, "%s/%s", path, files.current);
    TEXT_SET(old_file, "%s/%s", path, files.old);
    return stat(file, &status) != 0 || (uint64_t)status.st_size + size <= limit || rename(file, old_file) == 0 ||
           error_set(error, "cannot write %s: %s", old_file, strerror(errno));
}

bool folder_append_line(const char *path, struct line_files files, uint64_t limit, const json_t *line,
                        struct error *error) {
    char file[PATH_MAX];
    struct text text = {0};
    TEXT_SET(file, "%s/%s", path, files.current);
    json_print_line(line, &text);
    bool done =
        make_room(path, files, text.length, limit, error) && file_append(file, text_string(&text), text.length, error);
    text_free(&text);
    return done;
}

bool folder_mend_lines(const char *path, struct line_files files, struct error *error) {
    char file[PATH_MAX];
    TEXT_SET(file, "%s/%s", path, files.current);
    int descriptor = open(file, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0)
        return errno == ENOENT || error_set(error, "cannot write %s: %s", file, strerror(errno));
    off_t end = lseek(descriptor, 0, SEEK_END);
    char last = '\0';
    while (end > 0 && pread(descriptor, &last, 1, end - 1) == 1 && last != '\n')
        end--;
    bool done = ftruncate(descriptor, end) == 0 || error_set(error, "cannot write %s: %s", file, strerror(errno));
    close(descriptor);
    return done;
}

static bool read_stream(FILE *stream, const char *file, line_taker *take, void *context, struct error *error) {
    char *bytes = NULL;
    size_t capacity = 0;
    bool good = true;
    ssize_t length;
    for (size_t number = 1; good && (length = getline(&bytes, &capacity, stream)) > 0; number++) {
        json_t *line = json_loadb(bytes, (size_t)length, 0, NULL);
        good = folder_check_format(line, file, error);
        if (good && json_is_object(line))
            take(context, line);
        else if (good && bytes[length - 1] == '\n')
            good = error_set(error, "%s:%zu: this line is damaged", file, number);
        json_decref(line);
    }
    free(bytes);
    return good && (!ferror(stream) || error_set(error, "cannot read %s: %s", file, strerror(errno)));
}

static bool read_file(const char *path, const char *name, line_taker *take, void *context, struct error *error) {
    char file[PATH_MAX];
    TEXT_SET(file, "%s/%s", path, name);
    FILE *stream = fopen(file, "re");
    if (!stream)
        return errno == ENOENT || error_set(error, "cannot read %s: %s", file, strerror(errno));
    bool done = read_stream(stream, file, take, context, error);
    fclose(stream);
    return done;
}

bool folder_read_lines(const char *path, struct line_files files, line_taker *take, void *context,
                       struct error *error) {
    return read_file(path, files.old, take, context, error) && read_file(path, files.current, take, context, error);
}
