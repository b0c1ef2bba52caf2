#include "repro/bundle/bundle.h"
#include "tests/test.h"

#include <archive.h>
#include <archive_entry.h>

/* For a member that holds "hello\n". */
#define MANIFEST(format, name)                                                                                         \
    "{\"format\": " #format ", \"members\": [{\"name\": \"" name "\", \"size\": 6, "                                   \
    "\"xxh128\": \"6bba86c7e069f56d5a10b435f1c8e49c\"}]}"

struct entry {
    const char *path, *content;
    unsigned type;      /* 0 for a plain file */
    const char *target; /* of a link */
};

static struct text packed;
static struct bundle bundle;
static struct error error;

static int tear_down(void **state) {
    (void)state;
    text_free(&packed);
    bundle_free(&bundle);
    return 0;
}

static bool unpack(size_t length) {
    struct text part = {0};
    text_add(&part, packed.bytes, length);
    bundle_free(&bundle);
    bool good = bundle_unpack(&bundle, &part, &error);
    text_free(&part);
    return good;
}

static void pack(const char *content) {
    struct bundle made = {0};
    text_print(bundle_add(&made, "a.txt"), "%s", content);
    text_clear(&packed);
    assert_true(bundle_pack(&made, "folder", &packed, &error));
    bundle_free(&made);
}

static la_ssize_t take_block(struct archive *archive, void *unused, const void *bytes, size_t length) {
    (void)archive, (void)unused;
    text_add(&packed, bytes, length);
    return (la_ssize_t)length;
}

static void write_entry(struct archive *archive, const struct entry *entry) {
    struct archive_entry *header = archive_entry_new();
    archive_entry_set_pathname(header, entry->path);
    archive_entry_set_mode(header, (entry->type ?: AE_IFREG) | 0644);
    archive_entry_set_size(header, (la_int64_t)strlen(entry->content));
    (entry->type == AE_IFLNK ? archive_entry_set_symlink : archive_entry_set_hardlink)(header, entry->target);
    assert_int_equal(archive_write_header(archive, header), ARCHIVE_OK);
    archive_write_data(archive, entry->content, strlen(entry->content));
    archive_entry_free(header);
}

/* A plain tar, as another program would write it. */
static bool unpack_entries(const struct entry *entries, size_t count) {
    struct archive *archive = archive_write_new();
    text_clear(&packed);
    archive_write_set_format_pax(archive);
    archive_write_open(archive, NULL, NULL, take_block, NULL);
    for (size_t i = 0; i < count && entries[i].path; i++)
        write_entry(archive, &entries[i]);
    archive_write_free(archive);
    return unpack(packed.length);
}

TEST(a_truncated_bundle_is_refused_at_every_length) {
    pack("hello\n");
    assert_true(unpack(packed.length));
    assert_string_equal(bundle_find(&bundle, "a.txt")->bytes, "hello\n");
    for (size_t length = 0; length < packed.length; length++) {
        assert_false(unpack(length));
        assert_contains(error.message, length < 2 ? "not a bundle" : "cut short");
    }
}

/* gzip's header and trailer, and tar's padding, have bytes that no member depends on. */
TEST(a_changed_byte_is_refused_or_changes_nothing) {
    size_t refused = 0;
    pack("hello\n");
    for (size_t i = 0; i < packed.length; i++) {
        packed.bytes[i] ^= 0x11;
        if (unpack(packed.length))
            assert_string_equal(bundle_find(&bundle, "a.txt")->bytes, "hello\n");
        else
            refused++;
        packed.bytes[i] ^= 0x11;
    }
    assert_true(refused > packed.length / 2);
}

TEST(a_bundles_headers_name_no_owner) {
    struct archive_entry *entry;
    struct archive *archive = archive_read_new();
    unsigned count = 0;
    pack("hello\n");
    archive_read_support_filter_gzip(archive);
    archive_read_support_format_tar(archive);
    archive_read_open_memory(archive, packed.bytes, packed.length);
    for (; archive_read_next_header(archive, &entry) == ARCHIVE_OK; count++) {
        assert_string_equal(archive_entry_uname(entry) ?: "", "");
        assert_string_equal(archive_entry_gname(entry) ?: "", "");
        assert_int_equal(archive_entry_uid(entry) | archive_entry_gid(entry), 0);
    }
    assert_int_equal(count, 2);
    archive_read_free(archive);
}

TEST(a_bundle_may_be_packed_again_by_another_program) {
    static const struct entry entries[] = {{"./", "", AE_IFDIR},
                                           {"./x/", "", AE_IFDIR},
                                           {"./x/a.txt", "hello\n"},
                                           {"./x/._manifest.json", "from macOS"},
                                           {"./x/manifest.json", MANIFEST(1, "a.txt")}};
    assert_true(unpack_entries(entries, COUNT_OF(entries)));
    assert_int_equal(bundle.members.count, 1);
    assert_string_equal(bundle_find(&bundle, "a.txt")->bytes, "hello\n");
}

TEST(a_malformed_bundle_is_refused_with_the_reason) {
    static const struct entry good = {"manifest.json", MANIFEST(1, "a")}, file = {"a", "hello\n"};
    const struct {
        const char *reason;
        struct entry entries[3];
    } cases[] = {
        {"'../b' leads outside", {good, file, {"../b", ""}}},
        {"'x/../../b' leads outside", {good, file, {"x/../../b", ""}}},
        {"'/b' leads outside", {good, file, {"/b", ""}}},
        {"'..\\b' leads outside", {good, file, {"..\\b", ""}}},
        {"'../' leads outside", {good, file, {"../", "", AE_IFDIR}}},
        {"names '../a', which leads outside", {{"x/manifest.json", MANIFEST(1, "../a")}, file}},
        {"'b' is a link to '../c'", {good, file, {"b", "", AE_IFLNK, "../c"}}},
        {"'b' is a link to '../c'", {good, file, {"b", "", 0, "../c"}}},
        {"'b' is not a plain file", {good, file, {"b", "", AE_IFIFO}}},
        {"holds 'a' twice", {good, file, file}},
        {"a is missing", {good}},
        {"a doesn't match its checksum", {good, {"a", "jello\n"}}},
        {"has no manifest.json", {file}},
        {"more than one manifest.json", {good, file, {"x/manifest.json", "{}"}}},
        {"damaged at line 1", {{"manifest.json", "{"}}},
        {"lacks 'format'", {{"manifest.json", "[]"}}},
        {"has format 2, and this hipshake reads up to 1", {{"manifest.json", "{\"format\": 2}"}}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(unpack_entries(cases[i].entries, COUNT_OF(cases[i].entries)));
        assert_contains(error.message, cases[i].reason);
    }
}

/* A plain tar that declares a file of this size, and ends before its content. */
static void pack_header_only(uint64_t size) {
    struct archive *archive = archive_write_new();
    struct archive_entry *header = archive_entry_new();
    text_clear(&packed);
    archive_write_set_format_ustar(archive);
    archive_write_set_bytes_per_block(archive, 0);
    archive_write_open(archive, NULL, NULL, take_block, NULL);
    archive_entry_set_pathname(header, "large");
    archive_entry_set_mode(header, AE_IFREG | 0644);
    archive_entry_set_size(header, (la_int64_t)size);
    assert_int_equal(archive_write_header(archive, header), ARCHIVE_OK);
    archive_write_fail(archive);
    archive_write_close(archive);
    archive_entry_free(header);
    archive_write_free(archive);
}

TEST(too_many_files_or_bytes_are_refused) {
    static struct entry folders[BUNDLE_MOST_ENTRIES + 1];
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        folders[i] = (struct entry){"x/", "", AE_IFDIR};
    assert_false(unpack_entries(folders, COUNT_OF(folders)));
    assert_contains(error.message, "limit of 1,000 files");
    pack_header_only(BUNDLE_MOST_UNPACKED + 1);
    assert_false(unpack(packed.length));
    assert_contains(error.message, "more than the limit of 128 MiB");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_truncated_bundle_is_refused_at_every_length),
        cmocka_unit_test(a_changed_byte_is_refused_or_changes_nothing),
        cmocka_unit_test(a_bundles_headers_name_no_owner),
        cmocka_unit_test(a_bundle_may_be_packed_again_by_another_program),
        cmocka_unit_test(a_malformed_bundle_is_refused_with_the_reason),
        cmocka_unit_test(too_many_files_or_bytes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, tear_down);
}
