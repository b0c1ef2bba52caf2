#include "stress/runtime_files.h"

#include "lib/base/memory.h"
#include "stress/oracles/imports.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

static struct litter *noted;

/* HIP wants only the file's name, to make one in /dev/shm of it. */
static int make_temporary(char *path) {
    int descriptor = mkstemp(path);
    if (descriptor >= 0)
        unlink(path);
    return descriptor;
}

/* Only the process that makes a name notes it. */
static int open_shared(const char *name, int flags, mode_t mode) {
    int descriptor = flags & O_CREAT ? shm_open(name, flags | O_EXCL, mode) : -1;
    if (descriptor < 0)
        return shm_open(name, flags, mode);
    litter_note(noted, name);
    return descriptor;
}

void runtime_files_watch(const char *library, struct litter *litter) {
    const struct redirection redirections[] = {
        {"mkstemp", make_temporary}, {"mkstemp64", make_temporary}, {"shm_open", open_shared}};
    if (!noted)
        imports_redirect(library, redirections, COUNT_OF(redirections));
    noted = litter;
}
