#include "lib/base/restart.h"

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/units.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

bool restart_program(struct error *error) {
    char program[PATH_MAX];
    struct text line = {0};
    ARRAY(char *) words = {0};
    if (file_read("/proc/self/cmdline", 16 * MIB, &line, error) && realpath("/proc/self/exe", program)) {
        for (size_t at = 0; at < line.length; at += strlen(line.bytes + at) + 1)
            *ARRAY_PUSH(words) = line.bytes + at;
        *ARRAY_PUSH(words) = NULL;
        execv(program, words.items);
    }
    error_format(error, "cannot start this program again: %s", strerror(errno));
    ARRAY_FREE(words);
    text_free(&line);
    return false;
}
