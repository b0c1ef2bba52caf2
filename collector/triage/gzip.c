/* Reads gzip with zlib. libarchive's gzip filter checks no CRC, so a damaged log would pass as clean. It also drops up
 * to 64 KiB before a cut, which are the lines that say why a job died. */
#define ZLIB_CONST
#include "collector/triage/formats.h"

#include <zlib.h>

enum { GZIP_ONLY = 16 + MAX_WBITS };

struct gzip {
    struct stream stream;
    struct stream *outer;
    z_stream zlib;
    bool between_parts; /* files that were joined with cat are one stream */
    unsigned char block[STREAM_BLOCK];
};

static bool has_input(struct gzip *gzip) {
    const char *bytes;
    if (!gzip->zlib.avail_in && (gzip->zlib.avail_in = (uInt)stream_take_packed(gzip->outer, &bytes)))
        gzip->zlib.next_in = (const unsigned char *)bytes;
    return gzip->zlib.avail_in;
}

/* Tapes and some uploads pad the end with zeros. */
static bool find_next_part(struct gzip *gzip) {
    for (; has_input(gzip); gzip->zlib.next_in++, gzip->zlib.avail_in--)
        if (*gzip->zlib.next_in)
            return inflateReset(&gzip->zlib) == Z_OK;
    return false;
}

static bool inflate_some(struct gzip *gzip) {
    if (gzip->between_parts && !find_next_part(gzip))
        return false;
    bool had_input = has_input(gzip);
    int status = inflate(&gzip->zlib, Z_NO_FLUSH);
    gzip->between_parts = status == Z_STREAM_END;
    if (status == Z_OK || status == Z_STREAM_END)
        return true;
    if (!had_input)
        return error_set(&gzip->stream.problem, "the gzip data is cut off");
    return error_set(&gzip->stream.problem, "the gzip data is damaged (%s)",
                     gzip->zlib.msg ? gzip->zlib.msg : zError(status));
}

static size_t fill(struct stream *stream, const char **bytes) {
    struct gzip *gzip = (struct gzip *)stream;
    gzip->zlib.next_out = gzip->block;
    gzip->zlib.avail_out = sizeof gzip->block;
    while (gzip->zlib.avail_out && inflate_some(gzip))
        ;
    size_t length = sizeof gzip->block - gzip->zlib.avail_out;
    input_count_unpacked(stream->input, length);
    *bytes = (const char *)gzip->block;
    return length;
}

void gzip_read(struct stream *stream) {
    struct gzip *gzip = memory_new(1, sizeof *gzip);
    stream_nest(&gzip->stream, stream, fill);
    gzip->outer = stream;
    int status = inflateInit2(&gzip->zlib, GZIP_ONLY);
    if (status == Z_OK)
        stream->input->read(&gzip->stream);
    else
        error_format(&stream->problem, "cannot start zlib: %s", zError(status));
    inflateEnd(&gzip->zlib);
    free(gzip);
}
