#include "collector/triage/content.h"

#include "collector/triage/bounds.h"
#include "collector/triage/formats.h"
#include "lib/base/encoding.h"

#include <string.h>
#include <sys/param.h>

/* A file is text if these first bytes are. Later junk, between the lines of a log, does no harm. */
enum { TEXT_SAMPLE = 256 };

/* With its keys sorted, a summary's findings come before its `hipshake`, and may fill the head. */
static bool is_summary(const char *head) {
    return head[strspn(head, " \t\r\n")] == '{' && records_has_key(head, "\"format\"") &&
           (records_has_key(head, "\"hipshake\"") ||
            (records_has_key(head, "\"findings\"") && records_has_key(head, "\"signature\"")));
}

static void read_summary(struct stream *stream) {
    struct triage_tally *tally = stream->input->tally;
    if (!tally->summary || strcmp(stream->name, tally->summary_name) != 0) {
        tally_skipped(tally, stream->name, "it is the summary of a run: give it to report or diff");
        return;
    }
    const char *bytes;
    for (size_t length; (length = stream_take(stream, &bytes));) {
        text_add(tally->summary, bytes, length);
        if (tally->summary->length > 2 * STRETCH)
            error_format(&stream->input->refusal, "a summary can have up to %s", units_size(2 * STRETCH).text);
    }
}

/* A decompression bomb of one repeated byte can stay under the limit on expansion, so the length of a line is limited
 * too. */
static void watch_line_length(struct input *input, const char *bytes, size_t length, uint64_t *unbroken) {
    *unbroken = memchr(bytes, '\n', length) ? 0 : *unbroken + length;
    if (*unbroken > STRETCH)
        error_format(&input->refusal, "it unpacks to a line over the limit of %s: if it is a log, unpack it first",
                     units_size(STRETCH).text);
}

static void read_log(struct stream *stream) {
    struct triage_tally *tally = stream->input->tally;
    const char *bytes;
    uint64_t unbroken = 0;
    tally_begin_log(tally, stream->name);
    for (size_t length; (length = stream_take(stream, &bytes));) {
        tally_feed(tally, bytes, length);
        if (stream->input->unpacked)
            watch_line_length(stream->input, bytes, length, &unbroken);
    }
    tally_end_log(tally);
}

static void skip_program(struct stream *stream) {
    tally_skipped(stream->input->tally, stream->name, "it is an ELF file, not a log");
}

static void refuse_journal(struct stream *stream) {
    error_format(&stream->problem, "it is a binary journal: pipe 'journalctl --file' to 'hipshake triage -'");
}

/* bzip2's magic is printable, so a log could begin with it; but a zero byte soon follows only in the real thing. */
static void read_bzip2(struct stream *stream) {
    bool is_real = text_starts_with(stream->head, "BZh") && strlen(stream->head) < stream->head_length;
    if (is_real)
        archive_unpack_bzip2(stream);
    else
        read_log(stream);
}

#define MAGIC(bytes) bytes, sizeof(bytes) - 1

/* libarchive's own guesses take some plain text for an archive, so it gets only what starts as one of these. */
static const struct format {
    size_t offset;
    const char *magic;
    size_t length;
    void (*read)(struct stream *);
} formats[] = {
    {0, MAGIC("\x1f\x8b\x08"), gzip_read},
    {0, MAGIC("PK\3\4"), archive_unpack_zip},
    {0, MAGIC("PK\5\6"), archive_unpack_zip}, /* with no member */
    {0, MAGIC("\3757zXZ\0"), archive_unpack_xz},
    {0, MAGIC("\x5d\0\0"), archive_unpack_lzma},
    {0, MAGIC("\x28\xb5\x2f\xfd"), archive_unpack_zstd},
    {0, MAGIC("\x50\x2a\x4d\x18"), archive_unpack_zstd}, /* from pzstd */
    {4, MAGIC("1AY&SY"), read_bzip2},
    {4, MAGIC("\x17rE8P\x90"), read_bzip2}, /* with no content */
    {0, MAGIC("\177ELF"), skip_program},
    {0, MAGIC("LPKSHHRH"), refuse_journal},
    {257, MAGIC("ustar\0"), archive_unpack_tar},
    {257, MAGIC("ustar  \0"), archive_unpack_tar},
};

static const struct format *format_of(const char *head, size_t length) {
    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++)
        if (length >= format->offset + format->length &&
            memcmp(head + format->offset, format->magic, format->length) == 0)
            return format;
    return NULL;
}

struct decoder {
    struct stream stream;
    struct stream *outer;
    const char *encoding;
    struct text pending, utf8;
};

static size_t fill_decoded(struct stream *stream, const char **bytes) {
    struct decoder *decoder = (struct decoder *)stream;
    const char *piece = "";
    text_clear(&decoder->utf8);
    for (size_t length = 1; length && !decoder->utf8.length;) {
        length = stream_take(decoder->outer, &piece);
        text_add(&decoder->pending, piece, length);
        if (!encoding_convert(decoder->encoding, &decoder->pending, !length, &decoder->utf8, &stream->problem))
            break;
    }
    *bytes = text_string(&decoder->utf8);
    return decoder->utf8.length;
}

static void read_text(struct stream *stream) {
    const char *binary = encoding_find_binary(stream->head, MIN(stream->head_length, TEXT_SAMPLE));
    if (binary && !*stream->problem.message)
        error_format(&stream->problem,
                     "it is not text (byte %td is 0x%02x), nor an archive that triage reads: unpack it first, or save "
                     "it as UTF-8",
                     binary - stream->head + 1, *binary);
    if (binary || (!stream->head_length && *stream->problem.message))
        return;
    if (is_summary(stream->head))
        read_summary(stream);
    else if (junit_matches(stream->head))
        junit_read(stream);
    else if (records_match(stream->head))
        records_read(stream);
    else
        read_log(stream);
}

static void read_decoded(struct stream *stream, const char *encoding) {
    struct decoder *decoder = memory_new(1, sizeof *decoder);
    stream_nest(&decoder->stream, stream, fill_decoded);
    decoder->outer = stream;
    decoder->encoding = encoding;
    stream_peek(&decoder->stream);
    read_text(&decoder->stream);
    if (!*stream->problem.message)
        stream->problem = decoder->stream.problem;
    text_free(&decoder->pending);
    text_free(&decoder->utf8);
    free(decoder);
}

static void read_by_mark(struct stream *stream) {
    struct encoding encoding = encoding_of(stream->head, stream->head_length);
    stream_skip(stream, encoding.mark_length);
    if (encoding.name)
        read_decoded(stream, encoding.name);
    else
        read_text(stream);
}

void content_read(struct stream *stream) {
    const struct format *format = format_of(stream->head, stream_peek(stream));
    if (stream->depth > MOST_LAYERS)
        error_format(&stream->input->refusal, "it is nested deeper than the limit of %d layers", MOST_LAYERS);
    else if (format)
        format->read(stream);
    else
        read_by_mark(stream);
    if (*stream->problem.message && !input_is_refused(stream->input))
        tally_unread(stream->input->tally, stream->name, stream->problem.message);
}
