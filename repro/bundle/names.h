/* The names of users and hosts that a bundle must not give away, and the ordinary words that they may collide with.
 * Case never matters. */
#pragma once

#include "lib/base/memory.h"

#include <jansson.h>
#include <stdbool.h>

enum { NAMES_LONGEST = 255 };

enum name_kind { NAME_NONE, NAME_USER, NAME_HOST };

/* It owns all that it holds, until names_free. */
struct names {
    json_t *kinds, *ordinary;
    size_t longest; /* of those in `kinds` */
    ARRAY(char *) homes;
};

void names_init(struct names *names);
void names_free(struct names *names);

/* A host's first label counts as a name too. */
void names_add(struct names *names, enum name_kind kind, const char *name, size_t length);
void names_add_home(struct names *names, const char *home);
/* This host, and the users whom this process or the file at `path` belongs to, with their homes. */
void names_add_local(struct names *names, const char *path);
/* Makes each word of the text an ordinary one. */
void names_add_words(struct names *names, const char *text);

enum name_kind names_kind(const struct names *names, const char *name, size_t length);
/* Whether the name, standing alone in a log, more likely means something else. */
bool names_is_ordinary(const struct names *names, const char *name, size_t length);
/* Letters, digits, and all that is not ASCII. */
bool names_is_word_character(char character);
/* Returns the length of the name that starts at `at`, which may have dots and dashes inside it. */
size_t names_length_at(const char *at);
/* Returns the static text that replaces a name of this kind, such as "<user>". */
const char *names_placeholder(enum name_kind kind);
