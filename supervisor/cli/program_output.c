#include "supervisor/cli/program_output.h"

#include "supervisor/cli/source.h"

#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool holds_program(const char *path) {
    struct source old;
    bool holds = source_read_file(&old, path, &(struct error){""});
    source_free(&old);
    return holds;
}

bool program_output_check(const char *output, const char *input, struct error *error) {
    char folder[PATH_MAX];
    struct stat old, source;
    TEXT_SET(folder, "%s", output);
    if (access(dirname(folder), W_OK | X_OK) != 0 || (lstat(output, &old) != 0 && errno != ENOENT))
        return error_set(error, "cannot write %s: %s", output, strerror(errno));
    if (lstat(output, &old) != 0)
        return output[strlen(output) - 1] != '/' || error_set(error, "-o takes a file, and %s is a folder", output);
    if (!S_ISREG(old.st_mode))
        return error_set(error, "%s is not a plain file: give -o another name", output);
    if (input && stat(strcmp(input, "-") == 0 ? "/dev/stdin" : input, &source) == 0 && source.st_dev == old.st_dev &&
        source.st_ino == old.st_ino)
        return error_set(error, "%s is the input: give -o another name", output);
    return !old.st_size || holds_program(output) ||
           error_set(error, "%s holds something other than a program: remove it, or give -o another name", output);
}
