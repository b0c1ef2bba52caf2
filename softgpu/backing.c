#include "softgpu/backing.h"

#include "lib/base/file.h"
#include "lib/base/units.h"
#include "softgpu/card.h"
#include "softgpu/report.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* Together these tell one of our files from any other descriptor. */
enum { FILE_SEALS = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL, FILE_MODE = S_ISVTX | S_IRUSR | S_IWUSR };

/* Clearing a used block costs far less than faulting in a new one, so some are kept: 4 KiB to 4 MiB, by powers of 2. */
enum { CLASSES = 11, SPARES_PER_CLASS = 4 };

/* Beyond so many files, softgpu raises the limit on descriptors. ROCr's own buffers need fewer. */
enum { FILES_WITHIN_LIMIT = 64 };

static struct spares {
    unsigned char *blocks[SPARES_PER_CLASS];
    unsigned count;
} spares[CLASSES];

static unsigned open_files;

/* CLASSES if the size is too large for any. */
static unsigned class_of(uint64_t size) {
    unsigned size_class = 0;
    while (size_class < CLASSES && CARD_PAGE << size_class < size)
        size_class++;
    return size_class;
}

static uint64_t block_size(uint64_t size) {
    return class_of(size) < CLASSES ? CARD_PAGE << class_of(size) : size;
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
    if (size_class < CLASSES && spares[size_class].count < SPARES_PER_CLASS)
        spares[size_class].blocks[spares[size_class].count++] = block;
    else
        munmap(block, block_size(size));
}

unsigned char *backing_bytes(struct backing *backing) {
    if (!backing->bytes)
        backing->bytes = take_block(backing->size);
    return backing->bytes;
}

/* Each file keeps a descriptor open, which the real driver doesn't. */
static void allow_many_descriptors(void) {
    struct rlimit limit;
    if (open_files >= FILES_WITHIN_LIMIT && getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < limit.rlim_max) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

/* Takes over the descriptor, whatever happens. */
static bool map_file(struct backing *backing, int file) {
    void *bytes = mmap(NULL, backing->size + CARD_PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (bytes == MAP_FAILED) {
        close(file);
        return false;
    }
    if (backing->bytes)
        give_block_back(backing->bytes, backing->size);
    *backing = (struct backing){BACKING_FILE, bytes, backing->size, file};
    open_files++;
    return true;
}

bool backing_move_to_file(struct backing *backing) {
    if (backing->kind == BACKING_FILE)
        return true;
    allow_many_descriptors();
    int file = memfd_create("softgpu-memory", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (file < 0)
        return false;
    if (ftruncate(file, (off_t)(backing->size + CARD_PAGE)) == 0 && fchmod(file, FILE_MODE) == 0 &&
        fcntl(file, F_ADD_SEALS, FILE_SEALS) == 0 &&
        (!backing->bytes || file_write_all(file, backing->bytes, backing->size)))
        return map_file(backing, file);
    close(file);
    return false;
}

bool backing_open(struct backing *backing, int descriptor) {
    struct stat status;
    int seals = fcntl(descriptor, F_GET_SEALS);
    if (fstat(descriptor, &status) != 0)
        return false;
    if (seals < 0 || (seals & FILE_SEALS) != FILE_SEALS || (status.st_mode & ALLPERMS) != FILE_MODE) {
        errno = EINVAL;
        return false;
    }
    allow_many_descriptors();
    *backing = (struct backing){.size = (uint64_t)status.st_size - CARD_PAGE};
    int file = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    return file >= 0 && map_file(backing, file);
}

void *backing_trailer(const struct backing *backing) {
    return backing->bytes + backing->size;
}

void backing_close(struct backing *backing) {
    if (backing->kind == BACKING_FILE) {
        munmap(backing->bytes, backing->size + CARD_PAGE);
        close(backing->file);
        open_files--;
    } else if (backing->kind == BACKING_PRIVATE && backing->bytes) {
        give_block_back(backing->bytes, backing->size);
    }
}
