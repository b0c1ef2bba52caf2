/* Folders in TMPDIR that don't outlive their maker. Each has a process that holds a lock on it, and removes it when the
 * maker dies. If that process is killed too, the lock is free, and a later hipshake removes the folder. */
#include "lib/base/clock.h"
#include "lib/base/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PREFIX_SIZE = 32, REMOVALS = 20 };

static const char *temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

/* Machines that share TMPDIR may not see each other's locks, so each has names of its own. */
static void name_prefix(char prefix[PREFIX_SIZE]) {
    char host[HOST_NAME_MAX + 1] = "";
    uint32_t hash = 0;
    gethostname(host, sizeof host - 1);
    for (const char *at = host; *at; at++)
        hash = hash * 31 + (unsigned char)*at;
    text_format(prefix, PREFIX_SIZE, "hipshake-scratch-%08" PRIx32 "-", hash);
}

static int open_folder(const char *path) {
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static void remove_if_stale(const char *path) {
    struct stat status;
    int folder = open_folder(path);
    if (folder < 0)
        return;
    if (fstat(folder, &status) == 0 && status.st_uid == geteuid() && flock(folder, LOCK_EX | LOCK_NB) == 0)
        file_remove_tree(path);
    close(folder);
}

void file_remove_stale_scratch(void) {
    char prefix[PREFIX_SIZE];
    char path[PATH_MAX];
    name_prefix(prefix);
    DIR *folder = opendir(temporary_folder());
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (!text_starts_with(entry->d_name, prefix))
            continue;
        TEXT_SET(path, "%s/%s", temporary_folder(), entry->d_name);
        remove_if_stale(path);
    }
    if (folder)
        closedir(folder);
}

void file_close_descriptors(void) {
    DIR *folder = opendir("/proc/self/fd");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (descriptor > STDERR_FILENO && descriptor != dirfd(folder))
            close(descriptor);
    }
    if (folder)
        closedir(folder);
}

/* In a session of its own, so that it outlives a kill of the maker's process group. The maker's workers die with the
 * maker, but may still add a file meanwhile. */
static _Noreturn void remove_after(pid_t maker, const char *path, int lock) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, "hipshake-tmpdir");
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        dup2(lock, descriptor);
    file_close_descriptors();
    while (getppid() == maker && file_exists(path))
        sigtimedwait(&all, NULL, &(struct timespec){.tv_sec = 1});
    for (unsigned tries = 0; tries < REMOVALS && file_exists(path); tries++) {
        clock_sleep(tries * (10 * MILLISECOND));
        file_remove_tree(path);
    }
    _exit(0);
}

/* Returns the descriptor, or -1. Until it is locked, another hipshake may take the folder for a stale one. */
static int make_locked_folder(char *path, size_t size) {
    char prefix[PREFIX_SIZE];
    name_prefix(prefix);
    for (;;) {
        text_format(path, size, "%s/%sXXXXXX", temporary_folder(), prefix);
        if (!mkdtemp(path))
            return -1;
        int lock = open_folder(path);
        if (lock >= 0)
            flock(lock, LOCK_EX);
        if (file_exists(path))
            return lock;
        if (lock >= 0)
            close(lock);
    }
}

bool file_make_scratch(char *path, size_t size, struct error *error) {
    int lock = make_locked_folder(path, size);
    pid_t maker = getpid();
    pid_t remover = lock < 0 ? -1 : fork();
    if (remover == 0)
        remove_after(maker, path, lock);
    if (remover < 0) {
        error_format(error, "cannot make a folder in TMPDIR: %s", strerror(errno));
        rmdir(path);
    }
    if (lock >= 0)
        close(lock);
    return remover > 0;
}
