#include "lib/ipc/shared_memory.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void *map(int descriptor, size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void *shared_memory_create(const char *name, size_t size, int *descriptor, struct error *error) {
    *descriptor = memfd_create(name, MFD_CLOEXEC);
    void *memory = *descriptor >= 0 && ftruncate(*descriptor, (off_t)size) == 0 ? map(*descriptor, size) : NULL;
    if (memory)
        return memory;
    error_format(error, "cannot make shared memory for the %s: %s", name, strerror(errno));
    if (*descriptor >= 0)
        close(*descriptor);
    return NULL;
}

void *shared_memory_attach(int descriptor, size_t *size, struct error *error) {
    struct stat status;
    void *memory = fstat(descriptor, &status) == 0 ? map(descriptor, (size_t)status.st_size) : NULL;
    if (memory)
        *size = (size_t)status.st_size;
    else
        error_format(error, "cannot map descriptor %d: %s", descriptor, strerror(errno));
    close(descriptor);
    return memory;
}
