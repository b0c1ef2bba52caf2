#include "repro/bundle/bundle.h"

#include "collector/json.h"

#include <archive.h>
#include <archive_entry.h>
#include <inttypes.h>
#include <string.h>
#include <time.h>
#include <xxhash.h>

struct text *bundle_add(struct bundle *bundle, const char *name) {
    struct bundle_member *member = ARRAY_PUSH(bundle->members);
    member->name = memory_copy_string(name);
    return &member->bytes;
}

struct text *bundle_find(const struct bundle *bundle, const char *name) {
    ARRAY_EACH (member, bundle->members)
        if (strcmp(member->name, name) == 0)
            return &member->bytes;
    return NULL;
}

struct bundle_checksum bundle_checksum(const struct text *bytes) {
    struct bundle_checksum checksum;
    XXH128_hash_t hash = XXH3_128bits(text_string(bytes), bytes->length);
    TEXT_SET(checksum.text, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
    return checksum;
}

void bundle_free(struct bundle *bundle) {
    ARRAY_EACH (member, bundle->members) {
        free(member->name);
        text_free(&member->bytes);
    }
    ARRAY_FREE(bundle->members);
}

static void print_manifest(const struct bundle *bundle, struct text *text) {
    json_t *manifest = json_pack("{siss}", "format", BUNDLE_FORMAT, "hipshake", HIPSHAKE_VERSION);
    json_t *members = json_need_array(manifest, "members");
    ARRAY_EACH (member, bundle->members)
        json_array_append_new(members,
                              json_pack("{sssIss}", "name", member->name, "size", (json_int_t)member->bytes.length,
                                        "xxh128", bundle_checksum(&member->bytes).text));
    json_print(manifest, text);
    json_decref(manifest);
}

static la_ssize_t take_block(struct archive *archive, void *packed, const void *bytes, size_t length) {
    (void)archive;
    text_add(packed, bytes, length);
    return (la_ssize_t)length;
}

/* A new entry has no owner's name, and 0 for its numbers. */
static bool write_entry(struct archive *archive, const char *folder, const char *name, const struct text *bytes) {
    char path[256];
    TEXT_SET(path, "%s/%s", folder, name);
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, path);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_mtime(entry, time(NULL), 0);
    archive_entry_set_size(entry, (la_int64_t)bytes->length);
    bool done = archive_write_header(archive, entry) == ARCHIVE_OK &&
                archive_write_data(archive, text_string(bytes), bytes->length) == (la_ssize_t)bytes->length;
    archive_entry_free(entry);
    return done;
}

static bool write_all(struct archive *archive, const struct bundle *bundle, const char *folder, struct text *packed) {
    struct text manifest = {0};
    print_manifest(bundle, &manifest);
    bool done = archive_write_set_format_ustar(archive) == ARCHIVE_OK &&
                archive_write_add_filter_gzip(archive) == ARCHIVE_OK &&
                archive_write_set_bytes_in_last_block(archive, 1) == ARCHIVE_OK &&
                archive_write_open(archive, packed, NULL, take_block, NULL) == ARCHIVE_OK &&
                write_entry(archive, folder, BUNDLE_MANIFEST, &manifest);
    text_free(&manifest);
    ARRAY_EACH (member, bundle->members)
        done = done && write_entry(archive, folder, member->name, &member->bytes);
    return done && archive_write_close(archive) == ARCHIVE_OK;
}

bool bundle_pack(const struct bundle *bundle, const char *folder, struct text *packed, struct error *error) {
    struct archive *archive = archive_write_new();
    bool done = write_all(archive, bundle, folder, packed) ||
                error_set(error, "cannot pack the bundle: %s", archive_error_string(archive) ?: "libarchive failed");
    bool fits = done && (uint64_t)archive_filter_bytes(archive, 0) <= BUNDLE_MOST_UNPACKED &&
                packed->length <= BUNDLE_MOST_PACKED;
    archive_write_free(archive);
    return done && (fits || error_set(error, "the bundle would be too large to read back: minimize the program, and "
                                             "give it with --program"));
}
