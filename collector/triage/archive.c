/* Zip, tar, xz, lzma, zstd and bzip2, through libarchive. A zip is read from the front and never by its index, so it
 * can come from a pipe or be cut off, and its members can't overlap. */
#include "collector/triage/bounds.h"
#include "collector/triage/formats.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <stdio.h>
#include <unistd.h>

struct member {
    struct stream stream;
    struct archive *archive;
    bool broke_archive;
    uint64_t length, resident_at_first;
};

static la_ssize_t give_bytes(struct archive *archive, void *stream, const void **buffer) {
    (void)archive;
    const char *bytes = NULL;
    size_t length = stream_take_packed(stream, &bytes);
    *buffer = bytes;
    return (la_ssize_t)length;
}

static void describe_damage(struct archive *archive, struct error *problem) {
    const char *cause = archive_error_string(archive);
    error_format(problem, "the archive is cut off or damaged (%s)", cause ? cause : "it ends too soon");
}

/* Returns 0 if there is no /proc. */
static uint64_t resident_bytes(void) {
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file)
        return 0;
    char *second = fgets(line, sizeof line, file) ? line : NULL;
    fclose(file);
    if (!second || !strtoull(line, &second, 10))
        return 0;
    return strtoull(second, NULL, 10) * (uint64_t)getpagesize();
}

/* libarchive takes no limit on a decompressor's window, but a window fills no faster than the output comes. */
static void watch_memory(struct member *member, size_t length) {
    uint64_t before = member->length / MIB;
    member->length += length;
    if (member->length / MIB == before)
        return;
    if (!before)
        member->resident_at_first = resident_bytes();
    else if (resident_bytes() > member->resident_at_first + MOST_UNPACKING_MEMORY)
        error_format(
            &member->stream.input->refusal,
            "unpacking it takes more memory than the limit of %s: unpack it into a pipe to 'hipshake triage -'",
            units_size(MOST_UNPACKING_MEMORY).text);
}

/* The holes of a sparse member are left out. A bad checksum comes with the last block, which is still good to read. */
static size_t fill(struct stream *stream, const char **bytes) {
    struct member *member = (struct member *)stream;
    const void *block = NULL;
    size_t length = 0;
    la_int64_t offset;
    int status = ARCHIVE_OK;
    while (status == ARCHIVE_OK && !length)
        status = archive_read_data_block(member->archive, &block, &length, &offset);
    member->broke_archive = status == ARCHIVE_FATAL;
    if (status < ARCHIVE_OK)
        describe_damage(member->archive, &stream->problem);
    if (status == ARCHIVE_EOF || status == ARCHIVE_FATAL || !block)
        return 0;
    if ((archive_format(member->archive) & ARCHIVE_FORMAT_BASE_MASK) != ARCHIVE_FORMAT_TAR) {
        input_count_unpacked(stream->input, length);
        watch_memory(member, length);
    }
    *bytes = block;
    return length;
}

static bool admits(struct stream *outer, struct archive_entry *entry, struct error *problem) {
    if (archive_entry_is_encrypted(entry))
        return error_set(problem, "it is encrypted: unpack it first");
    if (input_admits(outer->input, (uint64_t)archive_entry_size(entry), problem))
        return true;
    /* A decompression bomb repeats its nested archives thousands of times, so the whole input is refused at the
     * first. */
    if (outer->depth)
        outer->input->refusal = *problem;
    return false;
}

/* Returns whether more members can follow. */
static bool read_member(struct stream *outer, struct archive *archive, struct archive_entry *entry) {
    const char *path = archive_entry_pathname(entry);
    struct member *member = memory_new(1, sizeof *member);
    struct text name = {0};
    text_print(&name, "%s", outer->name);
    if (archive_format(archive) != ARCHIVE_FORMAT_RAW)
        text_print(&name, ":%.*s", LONGEST_MEMBER_NAME, path ? path : "?");
    stream_nest(&member->stream, outer, fill);
    member->stream.name = text_string(&name);
    member->archive = archive;
    if (admits(outer, entry, &member->stream.problem)) {
        outer->input->read(&member->stream);
        /* libarchive would unpack a member of no declared size to skip it, and our limits would not apply to that. */
        if (!archive_entry_size_is_set(entry) && archive_format(archive) != ARCHIVE_FORMAT_RAW)
            stream_drain(&member->stream);
    } else if (!input_is_refused(outer->input)) {
        tally_unread(outer->input->tally, member->stream.name, member->stream.problem.message);
    }
    bool more = !member->broke_archive && archive_format(archive) != ARCHIVE_FORMAT_RAW;
    if (member->broke_archive && archive_format(archive) != ARCHIVE_FORMAT_RAW && !*outer->problem.message)
        describe_damage(archive, &outer->problem);
    text_free(&name);
    free(member);
    return more;
}

/* libarchive gives names in the locale's encoding, and none where that is ASCII and the name isn't. */
static int next_entry(struct archive *archive, struct archive_entry **entry) {
    static locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t usual = uselocale(utf8);
    int status = archive_read_next_header(archive, entry);
    uselocale(usual);
    return status;
}

static bool read_entry(struct stream *stream, struct archive *archive) {
    struct archive_entry *entry;
    int status = next_entry(archive, &entry);
    if (status == ARCHIVE_EOF)
        return false;
    if (++stream->input->members > MOST_ENTRIES)
        return error_set(&stream->input->refusal, "it has more members than the limit of %s: unpack it first",
                         units_count(MOST_ENTRIES).text);
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
        if (!*stream->problem.message)
            describe_damage(archive, &stream->problem);
        return status != ARCHIVE_FATAL;
    }
    bool is_file = archive_entry_filetype(entry) == AE_IFREG && !archive_entry_hardlink(entry);
    return !is_file || read_member(stream, archive, entry);
}

/* `status` is that of asking for the format. A warning means that libarchive would run another program for it. */
static void unpack(struct stream *stream, struct archive *archive, int status) {
    if (status != ARCHIVE_OK)
        error_format(&stream->problem, "this system's libarchive can't read its format: unpack it first");
    else if (archive_read_open(archive, stream, NULL, give_bytes, NULL) != ARCHIVE_OK || archive_errno(archive))
        describe_damage(archive, &stream->problem);
    else
        while (!input_is_refused(stream->input) && read_entry(stream, archive))
            ;
    archive_read_free(archive);
}

void archive_unpack_zip(struct stream *stream) {
    struct archive *archive = archive_read_new();
    unpack(stream, archive, archive_read_support_format_zip_streamable(archive));
}

/* Reading past the end mark also brings a compressor around it to its checksum. */
void archive_unpack_tar(struct stream *stream) {
    struct archive *archive = archive_read_new();
    archive_read_support_format_tar(archive);
    unpack(stream, archive, archive_read_set_format_option(archive, "tar", "read_concatenated_archives", "1"));
}

/* Naming the filter keeps libarchive to this one layer. Data that is damaged at its first byte opens as an empty
 * archive, with an error set. */
static void decompress(struct stream *stream, int (*support)(struct archive *), int filter) {
    struct archive *archive = archive_read_new();
    archive_read_support_format_raw(archive);
    archive_read_support_format_empty(archive);
    int status = support(archive);
    unpack(stream, archive, status == ARCHIVE_OK ? archive_read_append_filter(archive, filter) : status);
}

void archive_unpack_xz(struct stream *stream) {
    decompress(stream, archive_read_support_filter_xz, ARCHIVE_FILTER_XZ);
}

void archive_unpack_zstd(struct stream *stream) {
    decompress(stream, archive_read_support_filter_zstd, ARCHIVE_FILTER_ZSTD);
}

void archive_unpack_bzip2(struct stream *stream) {
    decompress(stream, archive_read_support_filter_bzip2, ARCHIVE_FILTER_BZIP2);
}

void archive_unpack_lzma(struct stream *stream) {
    decompress(stream, archive_read_support_filter_lzma, ARCHIVE_FILTER_LZMA);
}
