/* UTF-16, as PowerShell's > writes it, decoded to UTF-8. */
#include "collector/triage/content.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

#define REPLACEMENT "\xef\xbf\xbd"

enum { SAMPLE = 2048, MOST_CARRIED = 3 };

struct utf16 {
    struct stream stream;
    struct stream *outer;
    iconv_t converter;
    size_t carried; /* the start of a character whose end is in the next piece */
    char in[MOST_CARRIED + STREAM_HEAD];
    char out[2 * STREAM_HEAD]; /* two bytes give at most three */
};

/* `low` is the place in each pair where an ASCII character would stand. */
static size_t count_ascii(const char *head, size_t length, size_t low) {
    size_t count = 0;
    for (size_t at = 0; at + 1 < length; at += 2) {
        char character = head[at + low];
        count += !head[at + 1 - low] && ((character >= ' ' && character <= '~') || character == '\n');
    }
    return count;
}

/* Junk can begin like a byte-order mark, so even that needs some ASCII after it. */
const char *utf16_encoding(const char *head, size_t length) {
    static const struct { const char *name, *mark; } orders[] = {{"UTF-16LE", "\xff\xfe"}, {"UTF-16BE", "\xfe\xff"}};
    size_t sample = length < SAMPLE ? length : SAMPLE;
    for (size_t low = 0; low < COUNT_OF(orders); low++) {
        bool has_mark = text_starts_with(head, orders[low].mark);
        if (count_ascii(head, sample, low) > sample / 2 / (has_mark ? 50 : 3))
            return orders[low].name;
    }
    return NULL;
}

/* Returns the length in `out`. Half of a surrogate pair becomes U+FFFD. */
static size_t convert(struct utf16 *utf16, size_t length) {
    char *in = utf16->in;
    char *out = utf16->out;
    size_t room = sizeof utf16->out;
    while (iconv(utf16->converter, &in, &length, &out, &room) == (size_t)-1 && errno == EILSEQ) {
        out = mempcpy(out, REPLACEMENT, strlen(REPLACEMENT));
        room -= strlen(REPLACEMENT);
        in += 2;
        length -= 2;
    }
    memmove(utf16->in, in, length);
    utf16->carried = length;
    return (size_t)(out - utf16->out);
}

static size_t fill(struct stream *stream, const char **bytes) {
    struct utf16 *utf16 = (struct utf16 *)stream;
    const char *piece;
    size_t decoded = 0;
    for (size_t length; !decoded && (length = stream_take_packed(utf16->outer, &piece));) {
        memcpy(utf16->in + utf16->carried, piece, length);
        decoded = convert(utf16, utf16->carried + length);
    }
    *bytes = utf16->out;
    return decoded;
}

void utf16_read(struct stream *stream, const char *encoding) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if (converter == (iconv_t)-1) {
        error_format(&stream->problem, "it is in %s, which this system's iconv lacks: convert it to UTF-8", encoding);
        return;
    }
    struct utf16 *utf16 = memory_new(1, sizeof *utf16);
    stream_nest(&utf16->stream, stream, fill);
    utf16->outer = stream;
    utf16->converter = converter;
    content_read(&utf16->stream);
    iconv_close(converter);
    free(utf16);
}
