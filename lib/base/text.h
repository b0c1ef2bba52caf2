/* A growable string. All zeros is an empty one. It owns its bytes until text_free. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct text {
    char *bytes; /* null while empty: read it through text_string */
    size_t length, capacity;
};

void text_add(struct text *text, const char *bytes, size_t length);
void text_print(struct text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Adds text from outside, made safe for a terminal and for JSON: control characters and bad UTF-8 become '?'. */
void text_add_printable(struct text *text, const char *bytes, size_t length);
/* Adds one word of a shell command, quoted if it needs to be. */
void text_add_shell_word(struct text *text, const char *word);
/* Undoes that, into an emptied `word`, and returns where the next word starts. Double quotes group too. Any other
 * syntax is taken as plain characters. */
const char *text_read_shell_word(const char *at, struct text *word);
const char *text_string(const struct text *text) __attribute__((returns_nonnull));
/* `length` is at most the present length. */
void text_truncate(struct text *text, size_t length);
void text_clear(struct text *text);
void text_free(struct text *text);

/* snprintf into a fixed buffer, where cutting the text short is acceptable. */
void text_format(char *buffer, size_t size, const char *format, ...) __attribute__((format(printf, 3, 4)));
#define TEXT_SET(buffer, ...) text_format(buffer, sizeof(buffer), __VA_ARGS__)

bool text_starts_with(const char *string, const char *prefix);
