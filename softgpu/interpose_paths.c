/* The libc calls by which the thunk and libdrm look for the cards. They get softgpu's files, and never the machine's
 * own, so a real card is left alone. */
#include "softgpu/devices.h"
#include "softgpu/interpose.h"
#include "softgpu/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */

enum { MAX_LISTINGS = 16 };

/* The path among softgpu's files, or null if the path is not one of them. */
static const char *our_path(const char *given) {
    static const char *const prefixes[] = {"/dev/kfd",           "/dev/dri",          "/dev/accel",
                                           "/sys/class/kfd",     "/sys/class/drm",    "/sys/devices/virtual/kfd",
                                           "/sys/module/amdgpu", "/sys/dev/char/226:"};
    const char *volatile path = given; /* libc's headers say that it is never null, but libc answers EFAULT */
    const char *name = path ? strrchr(path, '/') : NULL;
    if (!name)
        return NULL;
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(path, prefixes[i], strlen(prefixes[i])) == 0)
            return path;
    return devices_are_open && strcmp(name, SYSFS_NAMES_FILE) == 0 ? name : NULL;
}

static int fail_with(int error) {
    errno = error;
    return -1;
}

static int open_ours(const char *path, bool writes) {
    const struct sysfs_file *file = sysfs_find(path);
    if (!file)
        return fail_with(ENOENT);
    if (file->device != DEVICES_NONE)
        return devices_open(file->device);
    if (writes)
        return fail_with(EACCES);
    int descriptor = memfd_create("sysfs-of-softgpu", MFD_CLOEXEC);
    if (descriptor < 0 || pwrite(descriptor, text_string(&file->text), file->text.length, 0) >= 0)
        return descriptor;
    close(descriptor);
    return -1;
}

int open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    const char *ours = our_path(path);
    if (ours && strcmp(ours, "/dev/kfd") == 0)
        interpose_kfd_opener = __builtin_return_address(0);
    return ours ? open_ours(ours, (flags & O_ACCMODE) != O_RDONLY) : INTERPOSE_NEXT(open)(path, flags, mode);
}
INTERPOSE_ALSO(open, open64);
INTERPOSE_ALSO(open, __open_2);
INTERPOSE_ALSO(open, __open64_2);

FILE *fopen(const char *path, const char *mode) {
    const char *ours = our_path(path);
    if (!ours)
        return INTERPOSE_NEXT(fopen)(path, mode);
    int descriptor = open_ours(ours, *mode != 'r');
    return descriptor < 0 ? NULL : fdopen(descriptor, mode);
}
INTERPOSE_ALSO(fopen, fopen64);

static int stat_ours(const char *path, struct stat *status) {
    const struct sysfs_file *file = sysfs_find(path);
    *status = (struct stat){.st_mode = S_IFDIR | ACCESSPERMS, .st_nlink = 1};
    if (file)
        status->st_mode = (file->device == DEVICES_NONE ? S_IFREG : S_IFCHR) | DEFFILEMODE;
    return file || sysfs_list(path, 0, &(struct dirent){0}) ? 0 : fail_with(ENOENT);
}

int stat(const char *path, struct stat *status) {
    const char *ours = our_path(path);
    return ours ? stat_ours(ours, status) : INTERPOSE_NEXT(stat)(path, status);
}
INTERPOSE_ALSO(stat, stat64);

/* What a library calls that was built for a glibc before 2.33. */
int __xstat(int version, const char *path, struct stat *status) {
    (void)version;
    return stat(path, status);
}
INTERPOSE_ALSO(__xstat, __xstat64);

int access(const char *path, int mode) {
    const char *ours = our_path(path);
    return ours ? stat_ours(ours, &(struct stat){0}) : INTERPOSE_NEXT(access)(path, mode);
}

/* An open folder of ours. The caller has a real stream, of /proc, so that libc's other functions can take it. */
static struct listing {
    DIR *_Atomic stream; /* null while the slot is free */
    char path[sizeof((struct sysfs_file *)NULL)->path];
    size_t next;
    struct dirent entry;
} listings[MAX_LISTINGS];

static struct listing *find_listing(const DIR *stream) {
    for (size_t i = 0; i < MAX_LISTINGS; i++)
        if (listings[i].stream == stream)
            return &listings[i];
    return NULL;
}

DIR *opendir(const char *path) {
    if (!our_path(path))
        return INTERPOSE_NEXT(opendir)(path);
    errno = ENOENT;
    DIR *stream = sysfs_list(path, 0, &(struct dirent){0}) ? INTERPOSE_NEXT(opendir)("/proc") : NULL;
    for (size_t i = 0; stream && i < MAX_LISTINGS; i++)
        if (atomic_compare_exchange_strong(&listings[i].stream, &(DIR *){NULL}, stream)) {
            TEXT_SET(listings[i].path, "%s", path);
            listings[i].next = 0;
            return stream;
        }
    if (stream) {
        closedir(stream);
        errno = EMFILE;
    }
    return NULL;
}

struct dirent *readdir(DIR *stream) {
    struct listing *listing = find_listing(stream);
    if (!listing)
        return INTERPOSE_NEXT(readdir)(stream);
    return sysfs_list(listing->path, listing->next++, &listing->entry) ? &listing->entry : NULL;
}
INTERPOSE_ALSO(readdir, readdir64);

int closedir(DIR *stream) {
    struct listing *listing = find_listing(stream);
    if (listing)
        listing->stream = NULL;
    return INTERPOSE_NEXT(closedir)(stream);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
