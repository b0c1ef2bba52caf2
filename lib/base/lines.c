#include "lib/base/lines.h"

#include <string.h>

/* Only ASCII has meaning in our formats, so other UTF-16 characters become '?'. */
static void narrow_utf16(const unsigned char *bytes, size_t length, struct text *narrow) {
    bool little_endian = bytes[0] == 0xff;
    for (size_t at = 2; at + 1 < length; at += 2) {
        unsigned code = (unsigned)bytes[at + little_endian] << 8 | bytes[at + !little_endian];
        char character = (char)(code < 0x80 ? code : code == 0xa0 ? ' ' : '?');
        text_add(narrow, &character, 1);
    }
}

static bool has_at(const char *bytes, size_t length, size_t at, const char *sequence) {
    size_t size = strlen(sequence);
    return length - at >= size && memcmp(bytes + at, sequence, size) == 0;
}

static bool clean(struct lines *lines, const char *bytes, size_t length, struct error *error) {
    static const char *const swaps[][2] = {
        {"\r\n", "\n"}, {"\r", "\n"}, {"\t", " "}, {"\xc2\xa0", " "}, {"\xef\xbb\xbf", ""}, {"\x1a", ""},
    };
    text_add(&lines->text, bytes, length);
    size_t kept = 0;
    unsigned number = 1;
    for (size_t at = 0; at < length; at++) {
        char character = bytes[at];
        if (character == '\0') {
            lines->number = number;
            return error_set(error, "this is not a text file: it holds a zero byte");
        }
        bool plain = (character >= ' ' && character < 0x7f) || character == '\n';
        for (size_t i = 0; !plain && i < sizeof swaps / sizeof *swaps; i++)
            if (has_at(bytes, length, at, swaps[i][0])) {
                character = swaps[i][1][0];
                at += strlen(swaps[i][0]) - 1;
                break;
            }
        number += character == '\n';
        if (character)
            lines->text.bytes[kept++] = character;
    }
    lines->text.bytes[lines->text.length = kept] = '\0';
    return true;
}

bool lines_open(struct lines *lines, const char *bytes, size_t length, struct error *error) {
    *lines = (struct lines){0};
    if (!has_at(bytes, length, 0, "\xff\xfe") && !has_at(bytes, length, 0, "\xfe\xff"))
        return clean(lines, bytes, length, error);
    struct text narrow = {0};
    narrow_utf16((const unsigned char *)bytes, length, &narrow);
    bool done = clean(lines, text_string(&narrow), narrow.length, error);
    text_free(&narrow);
    return done;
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
