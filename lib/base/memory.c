#include "lib/base/memory.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Exit status 3 is "could not test". An abort would look like a crash of the runtime under test. */
static void *must(void *block) {
    if (block)
        return block;
    fputs("hipshake: out of host memory\n", stderr);
    _exit(3);
}

void *memory_new(size_t count, size_t size) {
    return must(calloc(count ? count : 1, size ? size : 1));
}

void *memory_new_aligned(size_t alignment, size_t size) {
    return must(aligned_alloc(alignment, size));
}

void *memory_resize(void *block, size_t size) {
    return must(realloc(block, size ? size : 1));
}

char *memory_copy_string(const char *string) {
    return must(strdup(string));
}

void *memory_open_slot(void *items, size_t *count, size_t *capacity, size_t index, size_t size) {
    if (*count == *capacity) {
        /* Most arrays stay empty or get one item. The others soon have dozens. */
        *capacity = !*capacity ? 1 : *capacity * (*capacity < 64 && size <= 256 ? 8 : 2);
        items = memory_resize(items, *capacity * size);
    }
    char *slot = (char *)items + index * size;
    if (index < *count)
        memmove(slot + size, slot, (*count - index) * size);
    memset(slot, 0, size);
    ++*count;
    return items;
}

void memory_close_slots(void *items, size_t *count, size_t index, size_t slots, size_t size) {
    if (!slots)
        return;
    char *slot = (char *)items + index * size;
    memmove(slot, slot + slots * size, (*count - index - slots) * size);
    *count -= slots;
}
