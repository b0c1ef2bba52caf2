/* Finds which of many fixed strings a line holds. Nearly every line holds none, and this is all the work spent on it.
 */
#pragma once

#include "lib/base/memory.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { LOG_SHORTEST_KEYWORD = 5, LOG_KEYWORD_SLOTS = 1 << 16 };

/* Four bytes of a keyword, at `offset` in it. Pieces are linked by their index plus 1, so that 0 ends a chain. */
struct log_piece {
    const char *word;
    size_t length, offset, number;
    uint16_t next;
};

/* All zeros is an empty set. It borrows the strings, and lasts as long as the process. */
struct log_keywords {
    uint16_t slots[LOG_KEYWORD_SLOTS]; /* for each hash of four bytes, the first piece of its chain */
    ARRAY(struct log_piece) pieces;
    size_t count;
};

/* The keywords in one line. It borrows the set and the line. */
struct log_hits {
    const struct log_keywords *keywords;
    const char *bytes;
    size_t length;
    size_t first;   /* where the first keyword starts, or `length` if there is none */
    size_t lowest;  /* the lowest number that has not been taken out, or LOG_NO_KEYWORD */
    size_t highest; /* the highest number */
};

#define LOG_NO_KEYWORD SIZE_MAX

/* Keywords are numbered from 0, in the order in which they are added. */
void log_keywords_add(struct log_keywords *keywords, const char *word);
struct log_hits log_keywords_find(const struct log_keywords *keywords, const char *bytes, size_t length);
/* Takes out the lowest number. Returns false when none is left. */
bool log_hits_next(struct log_hits *hits, size_t *number);
