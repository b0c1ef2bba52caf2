/* Reads an application's memory through pointers that may be wrong. The recorder must not crash on one: if anything
 * does, it must be HIP. Both return false for memory that can't be read. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* It makes a system call. */
bool peek(void *to, uint64_t from, size_t size);

enum { PEEK_PAGE = 4096 };

/* The page of the word that this thread read last, or 0. */
extern _Thread_local uint64_t peek_last_page;

/* Whether the word can be read. If so, its page becomes the last. */
bool peek_other_page(uint64_t from);

/* For a word that HIP has just read itself. It makes no system call for a page that this thread has read lately. */
static inline bool peek_again(uint64_t *word, uint64_t from) {
    if (__builtin_expect(from - peek_last_page > PEEK_PAGE - sizeof *word || !peek_last_page, 0) &&
        !peek_other_page(from))
        return false;
    memcpy(word, (const void *)from, sizeof *word);
    return true;
}
