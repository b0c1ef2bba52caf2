#include "stress/preload/shared_file.h"

#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define MEMORY_FILE "/memfd:"

static bool leads_to(const char *path, const char *name) {
    char target[64] = "";
    return path && readlink(path, target, sizeof target - 1) > 0 &&
           strncmp(target, MEMORY_FILE, strlen(MEMORY_FILE)) == 0 &&
           strncmp(target + strlen(MEMORY_FILE), name, strlen(name)) == 0;
}

void *shared_file_attach(const char *path, const char *name, size_t *size) {
    struct stat status;
    int descriptor = leads_to(path, name) ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return NULL;
    *size = fstat(descriptor, &status) == 0 ? (size_t)status.st_size : 0;
    void *memory = mmap(NULL, *size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    close(descriptor);
    return memory == MAP_FAILED ? NULL : memory;
}
