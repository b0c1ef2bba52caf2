#include "collector/triage/content.h"

#include "collector/triage/bounds.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

size_t content_mark_length(const char *head) {
    return text_starts_with(head, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
}

bool content_has_key(const char *text, const char *quoted) {
    for (const char *at = text; (at = strstr(at, quoted));) {
        at += strlen(quoted);
        if (at[strspn(at, " ")] == ':')
            return true;
    }
    return false;
}

/* With its keys sorted, a summary's findings come before its `hipshake`, and may fill the head. */
static bool is_summary(const char *head) {
    head += content_mark_length(head);
    return head[strspn(head, " \t\r\n")] == '{' && content_has_key(head, "\"format\"") &&
           (content_has_key(head, "\"hipshake\"") ||
            (content_has_key(head, "\"findings\"") && content_has_key(head, "\"signature\"")));
}

static void read_summary(struct stream *stream) {
    struct triage_tally *tally = stream->input->tally;
    if (!tally->summary || strcmp(stream->name, tally->summary_name) != 0) {
        tally_skipped(tally, stream->name, "it is the summary of a run: give it to report or diff");
        return;
    }
    const char *bytes;
    size_t skip = content_mark_length(stream->head);
    for (size_t length; (length = stream_take(stream, &bytes)); skip = 0) {
        text_add(tally->summary, bytes + skip, length - skip);
        if (tally->summary->length > 2 * STRETCH)
            error_format(&stream->input->refusal, "a summary can have up to %s", units_size(2 * STRETCH).text);
    }
}

/* One byte repeated, but packed with little effort, stays under the limit on expansion. */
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
    size_t skip = content_mark_length(stream->head);
    tally_begin_log(tally, stream->name);
    for (size_t length; (length = stream_take(stream, &bytes)); skip = 0) {
        tally_feed(tally, bytes + skip, length - skip);
        if (stream->input->unpacked)
            watch_line_length(stream->input, bytes, length, &unbroken);
    }
    tally_end_log(tally);
}

static void skip_program(struct stream *stream) {
    tally_skipped(stream->input->tally, stream->name, "it is an ELF file, not a log");
}

static void refuse_format(struct stream *stream) {
    error_format(&stream->problem, "archives of this kind aren't read: unpack it first");
}

static void refuse_journal(struct stream *stream) {
    error_format(&stream->problem, "it is a binary journal: pipe 'journalctl --file' to 'hipshake triage -'");
}

/* Some formats have no magic, or one that varies. They are known by their name, if their bytes are not text. */
static bool is_packed_by_name(const struct stream *stream) {
    static const char *const endings[] = {".br", ".brotli", ".lzma", ".lzma86", ".deflate", ".zz", ".zlib", ".snappy"};
    const char *extension = strrchr(stream->name, '.');
    bool is_named = false;
    size_t controls = 0;
    for (size_t i = 0; extension && i < COUNT_OF(endings); i++)
        is_named |= strcmp(extension, endings[i]) == 0;
    for (size_t i = 0; is_named && i < stream->head_length; i++)
        controls += (unsigned char)stream->head[i] < ' ' && !strspn(stream->head + i, "\a\b\t\n\r\x1b");
    return controls > stream->head_length / 50;
}

/* bzip2's magic is printable, so a log could begin with it; but a zero byte soon follows only in the real thing. */
static void read_bzip2(struct stream *stream) {
    bool is_real = text_starts_with(stream->head, "BZh") && strlen(stream->head) < stream->head_length;
    (is_real ? archive_unpack_bzip2 : read_log)(stream);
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
    {0, MAGIC("\177ELF"), skip_program},
    {0, MAGIC("7z\xbc\xaf\x27\x1c"), refuse_format},
    {0, MAGIC("Rar!\x1a\x07"), refuse_format},
    {0, MAGIC("\x04\x22\x4d\x18"), refuse_format}, /* lz4 */
    {0, MAGIC("\x02\x21\x4c\x18"), refuse_format}, /* lz4's older form */
    {0, MAGIC("\x1f\x9d"), refuse_format},         /* compress */
    {0, MAGIC("\x78\x01"), refuse_format},         /* zlib, at three levels */
    {0, MAGIC("\x78\x9c"), refuse_format},
    {0, MAGIC("\x78\xda"), refuse_format},
    {0, MAGIC("LZIP\1"), refuse_format},
    {0, MAGIC("LRZI\0"), refuse_format},
    {0, MAGIC("\x89LZO"), refuse_format},
    {0, MAGIC("MSCF\0"), refuse_format},
    {0, MAGIC("\xff\6\0\0sNaPpY"), refuse_format},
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

void content_read(struct stream *stream) {
    size_t length = stream_peek(stream);
    const struct format *format = format_of(stream->head, length);
    const char *encoding = utf16_encoding(stream->head, length);
    const char *text = stream->head + content_mark_length(stream->head);
    if (stream->depth > MOST_LAYERS)
        error_format(&stream->input->refusal, "it is nested deeper than the limit of %d layers", MOST_LAYERS);
    else if (format)
        format->read(stream);
    else if (encoding)
        utf16_read(stream, encoding);
    else if (is_summary(stream->head))
        read_summary(stream);
    else if (is_packed_by_name(stream))
        refuse_format(stream);
    else if (junit_begins_so(text))
        junit_read(stream);
    else if (records_begin_so(text))
        records_read(stream);
    else if (length || !*stream->problem.message)
        read_log(stream);
    if (*stream->problem.message && !input_is_refused(stream->input))
        tally_unread(stream->input->tally, stream->name, stream->problem.message);
}
