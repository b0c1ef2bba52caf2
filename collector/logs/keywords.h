/* Finds which of many fixed strings a line holds. Nearly every line holds none, and this is all the work spent on it.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { LOG_KEYWORDS = 128, LOG_SHORTEST_KEYWORD = 5, LOG_KEYWORD_SLOTS = 1 << 16 };

/* All zeros is an empty set. It borrows the strings. */
struct log_keywords {
    uint16_t slots[LOG_KEYWORD_SLOTS]; /* by the hash of four bytes: a chain of `pieces`, from 1 */
    struct log_piece {
        uint16_t next;
        uint8_t keyword, offset;
    } pieces[2 * LOG_KEYWORDS + 1];
    const char *words[LOG_KEYWORDS];
    size_t lengths[LOG_KEYWORDS], count;
};

struct log_hits {
    uint64_t bits[LOG_KEYWORDS / 64];
    size_t first; /* where the first of them starts */
};

/* They are numbered in the order of adding. */
void log_keywords_add(struct log_keywords *keywords, const char *word);
bool log_keywords_find(const struct log_keywords *keywords, const char *bytes, size_t length, struct log_hits *hits);
/* Takes out the lowest number; false when none is left. */
bool log_hits_next(struct log_hits *hits, size_t *number);
