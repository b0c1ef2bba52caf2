/* The files in /sys and /dev by which the thunk and libdrm find the cards. They exist only in this process's memory.
 * Call these without the lock. */
#pragma once

#include "lib/base/text.h"

#include <dirent.h>

struct sysfs_file {
    char path[96];
    struct text text;
    unsigned device; /* the one that it stands for, or DEVICES_NONE */
};

/* Null if there is no such file. It lasts as long as the process. */
const struct sysfs_file *sysfs_find(const char *path);
/* The folder's entry with that index, if it has so many. Whatever has an entry is a folder. */
bool sysfs_list(const char *folder, size_t index, struct dirent *entry);

/* libdrm takes a card's name from this file, wherever it is installed. Ours says that the card is no real one. */
#define SYSFS_NAMES_FILE "/amdgpu.ids"
