/* Looks at four bytes at every second position. Each keyword is entered under two such pieces, one at an even offset
 * and one at an odd, so it is met wherever it starts. */
#include "collector/logs/keywords.h"

#include <assert.h>
#include <string.h>
#include <sys/param.h>

enum { PIECE = 4 };

static size_t slot_of(const char *bytes) {
    uint32_t piece;
    memcpy(&piece, bytes, PIECE);
    return (uint32_t)(piece * UINT64_C(0x9e3779b1)) / (UINT32_MAX / LOG_KEYWORD_SLOTS + 1);
}

void log_keywords_add(struct log_keywords *keywords, const char *word) {
    size_t number = keywords->count++, length = strlen(word);
    assert(keywords->pieces.count + 2 <= UINT16_MAX && length >= LOG_SHORTEST_KEYWORD);
    for (size_t i = 0; i < 2; i++) {
        /* The middle of a keyword tends to span two words, which is rarer than either. */
        size_t offset = (length - LOG_SHORTEST_KEYWORD) / 2 + i;
        uint16_t *slot = &keywords->slots[slot_of(word + offset)];
        *ARRAY_PUSH(keywords->pieces) =
            (struct log_piece){.word = word, .length = length, .offset = offset, .number = number, .next = *slot};
        *slot = (uint16_t)keywords->pieces.count;
    }
}

static inline void check_chain(struct log_hits *hits, size_t at, size_t from) {
    for (size_t link = hits->keywords->slots[slot_of(hits->bytes + at)]; link;) {
        const struct log_piece *piece = &hits->keywords->pieces.items[link - 1];
        size_t start = at - piece->offset;
        link = piece->next;
        if (piece->number < from || at < piece->offset || piece->length > hits->length - start ||
            hits->bytes[start] != *piece->word || memcmp(hits->bytes + start, piece->word, piece->length) != 0)
            continue;
        hits->lowest = MIN(hits->lowest, piece->number);
        hits->highest = MAX(hits->highest, piece->number);
        hits->first = MIN(hits->first, start);
    }
}

/* Notes the line's keywords whose numbers are at least `from`. */
static void scan(struct log_hits *hits, size_t from) {
    const uint16_t *slots = hits->keywords->slots;
    const char *bytes = hits->bytes;
    size_t at = 0, length = hits->length;
    /* Four pieces are tested with one branch. */
    for (; at + 6 + PIECE <= length; at += 8)
        if (slots[slot_of(bytes + at)] | slots[slot_of(bytes + at + 2)] | slots[slot_of(bytes + at + 4)] |
            slots[slot_of(bytes + at + 6)])
            for (size_t i = 0; i < 8; i += 2)
                check_chain(hits, at + i, from);
    for (; at + PIECE <= length; at += 2)
        check_chain(hits, at, from);
}

struct log_hits log_keywords_find(const struct log_keywords *keywords, const char *bytes, size_t length) {
    struct log_hits hits = {
        .keywords = keywords, .bytes = bytes, .length = length, .first = length, .lowest = LOG_NO_KEYWORD};
    scan(&hits, 0);
    return hits;
}

/* Few lines have two keywords, so such a line is scanned again for the next one, and no list is kept. */
bool log_hits_next(struct log_hits *hits, size_t *number) {
    *number = hits->lowest;
    hits->lowest = LOG_NO_KEYWORD;
    if (*number < hits->highest)
        scan(hits, *number + 1);
    return *number != LOG_NO_KEYWORD;
}
