#include "lib/base/text.h"

#include "lib/base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void make_room(struct text *text, size_t length) {
    if (text->bytes && text->length + length < text->capacity)
        return;
    text->capacity = 2 * (text->length + length) + 64;
    text->bytes = memory_resize(text->bytes, text->capacity);
}

void text_add(struct text *text, const char *bytes, size_t length) {
    make_room(text, length);
    memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
    text->bytes[text->length] = '\0';
}

void text_print(struct text *text, const char *format, ...) {
    size_t length = 128;
    for (bool fits = false; !fits;) {
        make_room(text, length);
        size_t room = text->capacity - text->length;
        va_list arguments;
        va_start(arguments, format);
        int needed = vsnprintf(text->bytes + text->length, room, format, arguments);
        va_end(arguments);
        length = needed > 0 ? (size_t)needed : 0;
        fits = length < room;
    }
    text->length += length;
}

/* The length of the printable character that starts here, or 0. */
static size_t printable_length(const unsigned char *bytes, size_t available) {
    static const unsigned smallest[] = {0, 0, 0xa0, 0x800, 0x10000};
    if (bytes[0] < 0x80)
        return (bytes[0] >= ' ' && bytes[0] != 0x7f) || bytes[0] == '\n' || bytes[0] == '\t';
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || length > available)
        return 0;
    unsigned code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= smallest[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

void text_add_printable(struct text *text, const char *bytes, size_t length) {
    for (size_t at = 0; at < length;) {
        size_t taken = printable_length((const unsigned char *)bytes + at, length - at);
        text_add(text, taken ? bytes + at : "?", taken ? taken : 1);
        at += taken ? taken : 1;
    }
}

void text_add_shell_word(struct text *text, const char *word) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=%,./:@";
    const char *quote = *word && !word[strspn(word, plain)] ? "" : "'";
    text_print(text, "%s", quote);
    for (const char *at = word; *at; at++)
        text_add(text, *at == '\'' ? "'\\''" : at, *at == '\'' ? 4 : 1);
    text_print(text, "%s", quote);
}

const char *text_read_shell_word(const char *at, struct text *word) {
    char quote = '\0';
    text_clear(word);
    for (at += strspn(at, " "); *at && (quote || *at != ' '); at++) {
        if (!quote && text_starts_with(at, "\\'"))
            text_add(word, ++at, 1);
        else if (quote ? *at == quote : *at == '\'' || *at == '"')
            quote = (char)(quote ? '\0' : *at);
        else
            text_add(word, at, 1);
    }
    return at + strspn(at, " ");
}

const char *text_string(const struct text *text) {
    return text->bytes ? text->bytes : "";
}

void text_truncate(struct text *text, size_t length) {
    text->length = length;
    if (text->bytes)
        text->bytes[length] = '\0';
}

void text_clear(struct text *text) {
    text_truncate(text, 0);
}

void text_free(struct text *text) {
    free(text->bytes);
    *text = (struct text){0};
}

void text_format(char *buffer, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(buffer, size, format, arguments);
    va_end(arguments);
}

bool text_starts_with(const char *string, const char *prefix) {
    return strncmp(string, prefix, strlen(prefix)) == 0;
}
