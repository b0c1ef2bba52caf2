/* The names in /dev/shm that a trial's runtimes have made for IPC. HIP leaves some of them behind, and a worker that is
 * killed leaves all, so they are removed when the trial ends. It is plain data, for shared memory. */
#pragma once

#include <stdatomic.h>

enum { LITTER_NAMES = 256, LITTER_NAME_SIZE = 64 };

struct litter {
    _Atomic unsigned count;
    char names[LITTER_NAMES][LITTER_NAME_SIZE];
};

/* A name takes the place of the oldest one, which is removed at once. */
void litter_note(struct litter *litter, const char *name);
void litter_remove(struct litter *litter);
