#include "softgpu/backing.h"

#include "base/file.h"
#include "base/units.h"
#include "softgpu/machine.h"
#include "softgpu/report.h"
#include "softgpu/threads.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* Together these tell an exported file from any other descriptor. */
enum { EXPORT_SEALS = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL, EXPORT_MODE = S_ISVTX | S_IRUSR | S_IWUSR };

/* Clearing a used block costs far less than faulting in a new one, so some are kept: 4 KiB to 4 MiB, by powers of 2. */
enum { CLASSES = 11, SPARES_PER_CLASS = 4 };

static struct spares {
    unsigned char *blocks[SPARES_PER_CLASS];
    unsigned count;
} spares[CLASSES];

/* CLASSES if the size is too large for any. */
static unsigned class_of(uint64_t size) {
    unsigned size_class = 0;
    while (size_class < CLASSES && MACHINE_PAGE << size_class < size)
        size_class++;
    return size_class;
}

static uint64_t block_size(uint64_t size) {
    return class_of(size) < CLASSES ? MACHINE_PAGE << class_of(size) : size;
}

static unsigned char *take_block(uint64_t size) {
    unsigned size_class = class_of(size);
    if (size_class < CLASSES && spares[size_class].count)
        return memset(spares[size_class].blocks[--spares[size_class].count], 0, size);
    void *block =
        mmap(NULL, block_size(size), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (block == MAP_FAILED)
        report_error("cannot get %s of host memory to stand for GPU memory: %s", units_size(size).text,
                     strerror(errno));
    return block;
}

static void give_block_back(unsigned char *block, uint64_t size) {
    unsigned size_class = class_of(size);
    threads_lock(LOCK_MEMORY);
    bool keep = size_class < CLASSES && spares[size_class].count < SPARES_PER_CLASS;
    if (keep)
        spares[size_class].blocks[spares[size_class].count++] = block;
    threads_unlock(LOCK_MEMORY);
    if (!keep)
        munmap(block, block_size(size));
}

unsigned char *backing_bytes(struct backing *backing) {
    if (!backing->bytes)
        backing->bytes = take_block(backing->size);
    return backing->bytes;
}

/* Each shared backing keeps a descriptor open, which the real runtime doesn't. */
static void allow_many_descriptors(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < limit.rlim_max) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

/* Takes over the descriptor, whatever happens. */
static bool move_to_file(struct backing *backing, int file) {
    void *bytes = mmap(NULL, backing->size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (bytes == MAP_FAILED) {
        close(file);
        return false;
    }
    if (backing->bytes)
        munmap(backing->bytes, block_size(backing->size));
    backing->kind = BACKING_SHARED;
    backing->bytes = bytes;
    backing->file = file;
    return true;
}

static bool share(struct backing *backing) {
    allow_many_descriptors();
    int file = memfd_create("softgpu-memory", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (file < 0)
        return false;
    if (ftruncate(file, (off_t)backing->size) == 0 && fchmod(file, EXPORT_MODE) == 0 &&
        fcntl(file, F_ADD_SEALS, EXPORT_SEALS) == 0 &&
        (!backing->bytes || file_write_all(file, backing->bytes, backing->size)))
        return move_to_file(backing, file);
    close(file);
    return false;
}

int backing_export(struct backing *backing) {
    if (backing->kind != BACKING_SHARED && !share(backing))
        return -1;
    return fcntl(backing->file, F_DUPFD_CLOEXEC, 0);
}

hsa_status_t backing_import(struct backing *backing, int descriptor) {
    struct stat status;
    int seals = fcntl(descriptor, F_GET_SEALS);
    if (seals < 0 || (seals & EXPORT_SEALS) != EXPORT_SEALS || fstat(descriptor, &status) != 0 ||
        (status.st_mode & ALLPERMS) != EXPORT_MODE)
        return HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS;
    allow_many_descriptors();
    backing->size = (uint64_t)status.st_size;
    int file = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    return file >= 0 && move_to_file(backing, file) ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR_OUT_OF_RESOURCES;
}

void backing_close(struct backing *backing) {
    if (backing->users) {
        threads_close_gate();
        threads_leave_gate();
    }
    if (backing->kind == BACKING_SHARED) {
        munmap(backing->bytes, backing->size);
        close(backing->file);
    } else if (backing->kind == BACKING_PRIVATE && backing->bytes) {
        give_block_back(backing->bytes, backing->size);
    }
}
