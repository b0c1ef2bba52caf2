#include "lib/ipc/litter.h"

#include "lib/base/text.h"

#include <sys/mman.h>

static void remove_name(char *name) {
    name[LITTER_NAME_SIZE - 1] = '\0';
    if (*name)
        shm_unlink(name);
    *name = '\0';
}

void litter_note(struct litter *litter, const char *name) {
    char *slot = litter->names[litter->count++ % LITTER_NAMES];
    remove_name(slot);
    text_format(slot, LITTER_NAME_SIZE, "%s", name);
}

void litter_remove(struct litter *litter) {
    for (unsigned i = 0; i < litter->count && i < LITTER_NAMES; i++)
        remove_name(litter->names[i]);
    litter->count = 0;
}
