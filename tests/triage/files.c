#include "tests/triage/files.h"

#include "lib/base/random.h"

#include <archive_entry.h>
#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <sys/stat.h>
#include <unistd.h>

static struct error error;

struct archive *pack_begin(const char *path, int format, int filter, const char *options) {
    struct archive *archive = archive_write_new();
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    assert_int_equal(archive_write_set_format(archive, format), ARCHIVE_OK);
    assert_int_equal(archive_write_add_filter(archive, filter), ARCHIVE_OK);
    assert_int_equal(archive_write_set_options(archive, options), ARCHIVE_OK);
    archive_write_set_passphrase(archive, "word"); /* for an option that asks for encryption */
    assert_int_equal(archive_write_open_filename(archive, path), ARCHIVE_OK);
    return archive;
}

void pack_member(struct archive *archive, const char *name, int64_t size) {
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    if (size >= 0)
        archive_entry_set_size(entry, size);
    assert_int_equal(archive_write_header(archive, entry), ARCHIVE_OK);
    archive_entry_free(entry);
}

void pack_repeated(struct archive *archive, const char *bytes, size_t length, size_t times) {
    for (size_t i = 0; i < times; i++)
        assert_int_equal(archive_write_data(archive, bytes, length), length);
}

void pack_end(struct archive *archive) {
    assert_int_equal(archive_write_free(archive), ARCHIVE_OK);
}

void pack(const char *path, int format, int filter, ...) {
    struct archive *archive = pack_begin(path, format, filter, "");
    va_list files;
    va_start(files, filter);
    for (const char *file; (file = va_arg(files, const char *));) {
        struct text text = {0};
        assert_true(file_read(file, SIZE_MAX, &text, &error));
        pack_member(archive, file, (int64_t)text.length);
        pack_repeated(archive, text_string(&text), text.length, text.length > 0);
        text_free(&text);
    }
    va_end(files);
    pack_end(archive);
}

void squeeze(const char *path, int filter, const char *file) {
    pack(path, ARCHIVE_FORMAT_RAW, filter, file, NULL);
}

void append(const char *path, const void *bytes, size_t length) {
    assert_true(file_append(path, bytes, length, &error));
}

void append_file(const char *path, const char *other) {
    struct text text = {0};
    assert_true(file_read(other, SIZE_MAX, &text, &error));
    append(path, text_string(&text), text.length);
    text_free(&text);
}

void append_chatter(const char *path, unsigned lines) {
    struct random random = {lines};
    struct text text = {0};
    for (unsigned i = 0; i < lines; i++)
        text_print(&text, "step %llu passed\n", (unsigned long long)random_next(&random));
    append(path, text_string(&text), text.length);
    text_free(&text);
}

void make_folder(const char *path) {
    assert_true(file_make_folder(path, &error));
}

void cut(const char *path, long bytes) {
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(truncate(path, status.st_size - bytes), 0);
}

void flip_byte(const char *path, long from_end) {
    struct text text = {0};
    assert_true(file_read(path, SIZE_MAX, &text, &error));
    text.bytes[text.length - (size_t)from_end] ^= 0x55;
    assert_true(file_write(path, text.bytes, text.length, &error));
    text_free(&text);
}

int run_piped(const char *words, const char *file) {
    int ends[2];
    struct text text = {0};
    assert_true(file_read(file, 60 * KIB, &text, &error)); /* what a pipe holds */
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    assert_true(file_write_all(ends[1], text_string(&text), text.length));
    text_free(&text);
    close(ends[1]);
    assert_int_equal(dup2(ends[0], STDIN_FILENO), STDIN_FILENO);
    close(ends[0]);
    return command_run(words, NULL);
}

int triage(const char *words) {
    char line[500];
    TEXT_SET(line, "triage --out run %s", words);
    return command_run(line, NULL);
}

const char *sources_of(size_t index) {
    static struct text joined;
    const json_t *sources = json_object_get(finding_at(index), "sources");
    text_clear(&joined);
    for (size_t i = 0; i < json_array_size(sources); i++)
        text_print(&joined, "%s%s", i ? " " : "", json_string_value(json_array_get(sources, i)));
    return text_string(&joined);
}

long long count_of(size_t index) {
    return json_integer_value(json_object_get(finding_at(index), "count"));
}

size_t unread_count(void) {
    assert_non_null(result.summary);
    return json_array_size(json_object_get(result.summary, "unread"));
}

void assert_named(const char *path, const char *words, bool skipped) {
    char line[PATH_MAX];
    TEXT_SET(line, "hipshake: %s: ", path);
    assert_contains(text_string(&result.err), line);
    for (size_t i = 0; i < unread_count(); i++) {
        const json_t *file = json_array_get(json_object_get(result.summary, "unread"), i);
        if (strcmp(json_string_value(json_object_get(file, "path")), path) != 0)
            continue;
        assert_contains(json_string_value(json_object_get(file, "problem")), words);
        assert_int_equal(json_is_true(json_object_get(file, "skipped")), skipped);
        return;
    }
    fail_msg("the summary doesn't name %s", path);
}
