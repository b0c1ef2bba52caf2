/* A process's memory map, in a form that fits in its journal. It shows what the runtime has mapped for itself. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MAP_EXTENTS = 384 };

/* Adjacent mappings of one name are one extent. */
struct map_extent {
    uint64_t address, size;
    char name[32]; /* a file's last component, or "[heap]"; empty for anonymous memory */
};

struct map {
    uint32_t count;
    struct map_extent extents[MAP_EXTENTS]; /* in order; any beyond these are left out */
};

/* Under another PID namespace's /proc, a child's pid names some other process. */
bool map_proc_has_our_numbers(void);
/* `pid` is a child's, or 0 for this process. On failure the map stays as it was. */
bool map_read(struct map *map, int pid);
