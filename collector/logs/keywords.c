/* Looks at four bytes at every second position. Each keyword is entered under two such pieces, one at an even offset
 * and one at an odd, so it is met wherever it starts. */
#include "collector/logs/keywords.h"

#include "lib/base/memory.h"

#include <assert.h>
#include <string.h>

enum { PIECE = 4 };

static size_t slot_of(const char *bytes) {
    uint32_t piece;
    memcpy(&piece, bytes, PIECE);
    return (uint32_t)(piece * UINT64_C(0x9e3779b1)) / (UINT32_MAX / LOG_KEYWORD_SLOTS + 1);
}

void log_keywords_add(struct log_keywords *keywords, const char *word) {
    size_t number = keywords->count++, length = strlen(word);
    assert(number < LOG_KEYWORDS && length >= LOG_SHORTEST_KEYWORD);
    keywords->words[number] = word;
    keywords->lengths[number] = length;
    for (size_t i = 0; i < 2; i++) {
        /* The middle of a keyword tends to span two words, which is rarer than either. */
        size_t offset = (length - LOG_SHORTEST_KEYWORD) / 2 + i, piece = 2 * number + i + 1;
        uint16_t *slot = &keywords->slots[slot_of(word + offset)];
        keywords->pieces[piece] = (struct log_piece){*slot, (uint8_t)number, (uint8_t)offset};
        *slot = (uint16_t)piece;
    }
}

static inline void check_chain(const struct log_keywords *keywords, const char *bytes, size_t length, size_t at,
                               struct log_hits *hits) {
    for (size_t i = keywords->slots[slot_of(bytes + at)]; i; i = keywords->pieces[i].next) {
        const struct log_piece *piece = &keywords->pieces[i];
        size_t start = at - piece->offset, size = keywords->lengths[piece->keyword];
        if (at < piece->offset || size > length - start || bytes[start] != *keywords->words[piece->keyword] ||
            memcmp(bytes + start, keywords->words[piece->keyword], size) != 0)
            continue;
        hits->bits[piece->keyword / 64] |= UINT64_C(1) << piece->keyword % 64;
        if (start < hits->first)
            hits->first = start;
    }
}

bool log_keywords_find(const struct log_keywords *keywords, const char *bytes, size_t length, struct log_hits *hits) {
    *hits = (struct log_hits){.first = length};
    const uint16_t *slots = keywords->slots;
    size_t at = 0;
    /* Four pieces to a branch. */
    for (; at + 6 + PIECE <= length; at += 8)
        if (slots[slot_of(bytes + at)] | slots[slot_of(bytes + at + 2)] | slots[slot_of(bytes + at + 4)] |
            slots[slot_of(bytes + at + 6)])
            for (size_t i = 0; i < 8; i += 2)
                check_chain(keywords, bytes, length, at + i, hits);
    for (; at + PIECE <= length; at += 2)
        check_chain(keywords, bytes, length, at, hits);
    return hits->first < length;
}

bool log_hits_next(struct log_hits *hits, size_t *number) {
    for (size_t i = 0; i < COUNT_OF(hits->bits); i++)
        if (hits->bits[i]) {
            *number = 64 * i + (size_t)__builtin_ctzll(hits->bits[i]);
            hits->bits[i] &= hits->bits[i] - 1;
            return true;
        }
    return false;
}
