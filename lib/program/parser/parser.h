/* The parser's state, shared by its three steps: lines (lines.c), values (values.c) and names (names.c). */
#pragma once

#include "lib/program/program.h"

enum { MAX_WORD = 64 };

/* A name as it was written in a value. The term holds this reference's index until the name is looked up. */
struct reference {
    char text[MAX_WORD], field[MAX_WORD];
};

struct open_loop {
    uint32_t index;
    unsigned line;
};

struct parser {
    struct program *program;
    struct error *error;
    unsigned line;
    const char *at; /* the rest of the line */
    ARRAY(struct reference) references;
    ARRAY(struct open_loop) open_loops;
    bool section_is_implied; /* the current section has no `thread` line, and may yet get one */
};

/* Whether two words are the same but for case. */
static inline bool parser_is_word(const char *one, const char *other) {
    while (*one && (*one | ' ') == (*other | ' '))
        one++, other++;
    return !*one && !*other;
}

/* Skips spaces, then takes `character` if it is next. */
bool parser_take(struct parser *parser, char character);
bool parser_at_end(struct parser *parser);
/* Skips spaces, then takes a name if one is next. */
bool parser_take_word(struct parser *parser, char word[MAX_WORD]);
/* "expected WHAT, and found ...". Returns false. */
bool parser_expected(struct parser *parser, const char *what);
bool parser_read_argument(struct parser *parser, const struct parameter *parameter, struct argument *argument);
/* Once every line is read: binds each reference, and checks types, scopes and peers. Sets `line` on an error. */
bool parser_resolve_names(struct parser *parser);
