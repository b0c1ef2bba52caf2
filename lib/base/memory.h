/* Heap allocation that never returns null, and growable arrays. The caller frees with free(). */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Zeroed. */
void *memory_new(size_t count, size_t size) __attribute__((returns_nonnull));
/* Not zeroed. `size` is a multiple of `alignment`. */
void *memory_new_aligned(size_t alignment, size_t size) __attribute__((returns_nonnull));
void *memory_resize(void *block, size_t size) __attribute__((returns_nonnull));
char *memory_copy_string(const char *string) __attribute__((returns_nonnull));

/* All zeros is an empty array. Growing one moves its items. */
#define ARRAY(type)                                                                                                    \
    struct {                                                                                                           \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                                          \
        size_t count, capacity;                                                                                        \
    }

/* Opens a zeroed slot at `index`, and returns the items' new place. */
void *memory_open_slot(void *items, size_t *count, size_t *capacity, size_t index, size_t size)
    __attribute__((returns_nonnull));
void memory_close_slots(void *items, size_t *count, size_t index, size_t slots, size_t size);

#define ARRAY_OPEN(array, index)                                                                                       \
    ((array).items = memory_open_slot((array).items, &(array).count, &(array).capacity, index, sizeof *(array).items))
/* Both yield a pointer to the new, zeroed item. */
#define ARRAY_INSERT(array, index) (ARRAY_OPEN(array, index), &(array).items[index])
#define ARRAY_PUSH(array) (ARRAY_OPEN(array, (array).count), &(array).items[(array).count - 1])
#define ARRAY_REMOVE(array, index, slots)                                                                              \
    memory_close_slots((array).items, &(array).count, index, slots, sizeof *(array).items)
#define ARRAY_FREE(array) (free((array).items), (array).items = NULL, (array).count = (array).capacity = 0)
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define ARRAY_EACH(item, array)                                                                                        \
    for (__typeof__(*(array).items) *item = (array).items; item && item < (array).items + (array).count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */
