#include "lib/locate/host_libraries.h"

#include "lib/base/file.h"
#include "lib/base/units.h"
#include "lib/locate/elf_file.h"

#include <stdlib.h>
#include <string.h>

void host_libraries_read(struct host_libraries *libraries) {
    *libraries = (struct host_libraries){0};
    file_read("/etc/ld.so.cache", 64 * MIB, &libraries->cache, &(struct error){""});
}

/* Every format of the loader's cache ends in a table of the libraries' paths. */
bool host_libraries_find(const struct host_libraries *libraries, const char *name, char path[PATH_MAX]) {
    const struct text *cache = &libraries->cache;
    for (size_t at = 0; at < cache->length; at += strlen(cache->bytes + at) + 1) {
        const char *entry = cache->bytes + at;
        if (*entry == '/' && strcmp(basename(entry), name) == 0 && elf_file_is_64_bit(entry) && realpath(entry, path))
            return true;
    }
    return false;
}
