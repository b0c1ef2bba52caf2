#include "lib/ipc/map.h"

#include "lib/base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* "7f00-7f80 rw-p 00000000 00:00 0    /a/name" */
static struct map_extent parse_extent(char *line) {
    struct map_extent extent = {strtoull(line, &line, 16)};
    extent.size = strtoull(line + (*line == '-'), &line, 16) - extent.address;
    const char *name = strrchr(line, '/') ? strrchr(line, '/') + 1 : strchrnul(line, '[');
    TEXT_SET(extent.name, "%.*s", (int)strcspn(name, "\n"), name);
    return extent;
}

/* Returns the new count. */
static uint32_t add_extent(struct map *map, uint32_t count, struct map_extent extent) {
    struct map_extent *last = count ? &map->extents[count - 1] : NULL;
    if (last && last->address + last->size == extent.address && strcmp(last->name, extent.name) == 0)
        last->size += extent.size;
    else if (count < MAP_EXTENTS)
        map->extents[count++] = extent;
    return count;
}

bool map_proc_has_our_numbers(void) {
    char self[16] = "";
    return readlink("/proc/self", self, sizeof self - 1) > 0 && strtol(self, NULL, 10) == getpid();
}

bool map_read(struct map *map, int pid) {
    char path[32] = "/proc/self/maps";
    if (pid)
        TEXT_SET(path, "/proc/%d/maps", pid);
    FILE *stream = !pid || map_proc_has_our_numbers() ? fopen(path, "re") : NULL;
    if (!stream)
        return false;
    uint32_t count = 0;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, stream) > 0;)
        count = add_extent(map, count, parse_extent(line));
    free(line);
    fclose(stream);
    map->count = count ? count : map->count;
    return count > 0;
}
