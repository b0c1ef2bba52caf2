#include "lib/base/lines.h"

#include "lib/base/encoding.h"
#include "lib/base/memory.h"

#include <string.h>

/* Changes the text in place: every line ends with a line feed, and all white space is plain spaces. */
static void clean(struct text *text) {
    static const char *const swaps[][2] = {
        {"\r\n", "\n"}, {"\r", "\n"}, {"\t", " "}, {"\xc2\xa0", " "}, {"\xef\xbb\xbf", ""}, {"\x1a", ""},
    };
    size_t kept = 0;
    for (size_t at = 0; at < text->length; at++) {
        char character = text->bytes[at];
        bool plain = (character >= ' ' && character < 0x7f) || character == '\n';
        for (size_t i = 0; !plain && i < COUNT_OF(swaps); i++)
            if (text_starts_with(text->bytes + at, swaps[i][0])) {
                character = swaps[i][1][0];
                at += strlen(swaps[i][0]) - 1;
                break;
            }
        if (character)
            text->bytes[kept++] = character;
    }
    text_truncate(text, kept);
}

bool lines_open(struct lines *lines, const char *bytes, size_t length, struct error *error) {
    *lines = (struct lines){0};
    struct text *text = &lines->text;
    text_add(text, bytes, length);
    bool good = encoding_decode(text, error);
    const char *binary = encoding_find_binary(text_string(text), text->length);
    if (binary) {
        good = error_set(error, "this is not a text file: it holds the byte 0x%02x. Save it as UTF-8", *binary);
        text_truncate(text, (size_t)(binary - text->bytes));
    }
    clean(text);
    if (good)
        return true;
    lines->number = 1;
    for (size_t at = 0; at < text->length; at++)
        lines->number += text->bytes[at] == '\n';
    return false;
}

char *lines_next(struct lines *lines) {
    while (lines->next < lines->text.length) {
        char *line = lines->text.bytes + lines->next;
        size_t length = (size_t)(strchrnul(line, '\n') - line);
        const char *comment = memchr(line, '#', length);
        lines->next += length + 1;
        lines->number++;
        length = comment ? (size_t)(comment - line) : length;
        while (length && line[length - 1] == ' ')
            length--;
        line[length] = '\0';
        if (length)
            return line + strspn(line, " ");
    }
    return NULL;
}

void lines_close(struct lines *lines) {
    text_free(&lines->text);
}
