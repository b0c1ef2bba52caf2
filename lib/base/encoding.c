#include "lib/base/encoding.h"

#include "lib/base/memory.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

struct encoding encoding_of(const char *bytes, size_t length) {
    static const struct {
        const char *mark, *name;
    } marks[] = {{"\xef\xbb\xbf", NULL}, {"\xff\xfe", "UTF-16LE"}, {"\xfe\xff", "UTF-16BE"}};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        size_t size = strlen(marks[i].mark);
        if (length >= size && memcmp(bytes, marks[i].mark, size) == 0)
            return (struct encoding){.name = marks[i].name, .mark_length = size};
    }
    return (struct encoding){0};
}

bool encoding_convert(const char *name, struct text *pending, bool is_last, struct text *utf8, struct error *error) {
    if (!pending->length)
        return true;
    iconv_t converter = iconv_open("UTF-8", name);
    if (converter == (iconv_t)-1)
        return error_set(error, "it is in %s, which this system's iconv cannot read: save it as UTF-8", name);
    size_t room = 2 * pending->length; /* two bytes of UTF-16 give at most three of UTF-8 */
    char *converted = memory_new(room, 1), *out = converted, *in = pending->bytes;
    bool good = iconv(converter, &in, &pending->length, &out, &room) != (size_t)-1 || (errno == EINVAL && !is_last);
    iconv_close(converter);
    memmove(pending->bytes, in, pending->length + 1);
    text_add(utf8, converted, (size_t)(out - converted));
    free(converted);
    return good || error_set(error, "it begins as %s text, but has a character that is cut off or invalid", name);
}

bool encoding_decode(struct text *text, struct error *error) {
    struct encoding encoding = encoding_of(text_string(text), text->length);
    if (!encoding.mark_length)
        return true;
    struct text pending = {0}, utf8 = {0};
    text_add(encoding.name ? &pending : &utf8, text->bytes + encoding.mark_length, text->length - encoding.mark_length);
    bool good = encoding_convert(encoding.name, &pending, true, &utf8, error);
    text_free(&pending);
    text_free(text);
    *text = utf8;
    return good;
}

const char *encoding_find_binary(const char *bytes, size_t length) {
    /* Besides white space: readline's prompt marks, ^C and ^D, a terminal's bell, backspace, shifts and escape, DOS's
     * end of file, and the separator of JSON records. */
    static const char allowed[] = "\t\n\v\f\r\x01\x02\x03\x04\a\b\x0e\x0f\x1b\x1a\x1e";
    for (const char *at = bytes; at < bytes + length; at++)
        if ((unsigned char)*at < ' ' && !memchr(allowed, *at, sizeof allowed - 1))
            return at;
    return NULL;
}
