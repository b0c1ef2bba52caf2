/* Reads a bundle, which may come from anyone. The checksums in its manifest show whether it is damaged. */
#include "collector/json.h"
#include "collector/report/facts.h"
#include "repro/bundle/bundle.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

enum { TAR_MAGIC_AT = 257, BLOCK = 65536 };

static bool is_gzip(const struct text *bytes) {
    return text_starts_with(text_string(bytes), "\x1f\x8b");
}

static bool is_tar(const struct text *bytes) {
    return bytes->length > TAR_MAGIC_AT && memchr(bytes->bytes, '\0', TAR_MAGIC_AT) &&
           text_starts_with(bytes->bytes + TAR_MAGIC_AT, "ustar");
}

bool bundle_is_archive(const struct text *bytes) {
    return is_gzip(bytes) || is_tar(bytes);
}

static bool refuse_size(struct error *error) {
    return error_set(error, "it unpacks to more than the limit of %s", units_size(BUNDLE_MOST_UNPACKED).text);
}

static bool refuse_tar(struct archive *archive, struct error *error) {
    return error_set(error, "it is damaged or cut short (%s): copy it again",
                     archive_error_string(archive) ?: "unreadable");
}

static bool leads_outside(const char *path) {
    char inner[1024];
    size_t length = strlen(path);
    TEXT_SET(inner, "%.*s", (int)(length - (length && path[length - 1] == '/')), path);
    return length >= sizeof inner || strchr(path, '\\') || !facts_is_inner_path(inner);
}

/* hipshake extracts nothing to disk. But a user who has seen a bundle replay may then unpack it with tar, so unsafe
 * entries are refused. */
static bool check_entry(struct archive_entry *entry, const char *path, struct error *error) {
    const char *target = archive_entry_symlink(entry) ?: archive_entry_hardlink(entry);
    if (leads_outside(path))
        return error_set(error, "the path '%.200s' leads outside it", path);
    if (target)
        return error_set(error, "'%.200s' is a link to '%.200s', and a bundle holds only plain files", path, target);
    if (archive_entry_filetype(entry) != AE_IFREG && archive_entry_filetype(entry) != AE_IFDIR)
        return error_set(error, "'%.200s' is not a plain file", path);
    return true;
}

static bool read_data(struct archive *archive, struct text *bytes, struct error *error) {
    char block[BLOCK];
    la_ssize_t length;
    while ((length = archive_read_data(archive, block, sizeof block)) > 0 && bytes->length <= BUNDLE_MOST_UNPACKED)
        text_add(bytes, block, (size_t)length);
    return length == 0 || refuse_tar(archive, error);
}

/* `room` is needed because a sparse file is larger than the bytes that it takes in the tar. */
static bool read_entry(struct archive *archive, struct archive_entry *entry, struct bundle *files, uint64_t *room,
                       struct error *error) {
    const char *path = archive_entry_pathname(entry) ?: "";
    uint64_t size = (uint64_t)archive_entry_size(entry);
    if (!check_entry(entry, path, error))
        return false;
    if (size > *room)
        return refuse_size(error);
    *room -= size;
    if (bundle_find(files, path))
        return error_set(error, "it holds '%.200s' twice", path);
    return archive_entry_filetype(entry) == AE_IFDIR || read_data(archive, bundle_add(files, path), error);
}

static bool read_entries(struct archive *archive, struct bundle *files, struct error *error) {
    uint64_t room = BUNDLE_MOST_UNPACKED;
    for (unsigned count = 0; count <= BUNDLE_MOST_ENTRIES; count++) {
        struct archive_entry *entry;
        int status = archive_read_next_header(archive, &entry);
        if (status == ARCHIVE_EOF)
            return true;
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return refuse_tar(archive, error);
        if (!read_entry(archive, entry, files, &room, error))
            return false;
    }
    return error_set(error, "it holds more than the limit of %s files", units_count(BUNDLE_MOST_ENTRIES).text);
}

static bool untar(const struct text *tar, struct bundle *files, struct error *error) {
    if (!bundle_is_archive(tar))
        return error_set(error, "it is not a bundle, since it is neither a .tar.gz nor a .tar");
    struct archive *archive = archive_read_new();
    archive_read_support_filter_gzip(archive);
    archive_read_support_format_tar(archive);
    bool done = archive_read_open_memory(archive, tar->bytes, tar->length) == ARCHIVE_OK
                    ? read_entries(archive, files, error)
                    : refuse_tar(archive, error);
    archive_read_free(archive);
    return done;
}

/* A user who packs the files again may put them in any folder, or in none. */
static const struct bundle_member *find_manifest(const struct bundle *files, struct error *error) {
    const struct bundle_member *manifest = NULL;
    unsigned count = 0;
    ARRAY_EACH (file, files->members)
        if (strcmp(basename(file->name), BUNDLE_MANIFEST) == 0 && !count++)
            manifest = file;
    if (count != 1)
        error_format(error, "it is not a bundle, since it has %s " BUNDLE_MANIFEST, count ? "more than one" : "no");
    return count == 1 ? manifest : NULL;
}

static bool check_manifest(const json_t *manifest, struct error *error) {
    uint64_t format = json_get_count(manifest, "format");
    if (format > BUNDLE_FORMAT)
        return error_set(error, "it has format %s, and this hipshake reads up to %d: use a later release",
                         units_count(format).text, BUNDLE_FORMAT);
    size_t count = json_array_size(json_object_get(manifest, "members"));
    return (format && count && count <= BUNDLE_MOST_ENTRIES) ||
           error_set(error, "its " BUNDLE_MANIFEST " is damaged: it lacks 'format' or 'members'");
}

static bool move_member(struct bundle *bundle, struct bundle *files, const char *manifest_path, const json_t *listed,
                        struct error *error) {
    char path[2048];
    const char *name = json_get_text(listed, "name");
    if (leads_outside(name))
        return error_set(error, "its manifest names '%.200s', which leads outside it", name);
    TEXT_SET(path, "%.*s%s", (int)(strlen(manifest_path) - strlen(BUNDLE_MANIFEST)), manifest_path, name);
    struct text *bytes = bundle_find(files, path);
    if (!bytes)
        return error_set(error, "it is damaged: %.200s is missing", name);
    if (bytes->length != json_get_count(listed, "size") ||
        !json_has_text(listed, "xxh128", bundle_checksum(bytes).text))
        return error_set(error, "it is damaged or was edited: %.200s doesn't match its checksum", name);
    *bundle_add(bundle, name) = *bytes;
    *bytes = (struct text){0};
    return true;
}

static bool move_members(struct bundle *bundle, struct bundle *files, struct error *error) {
    const struct bundle_member *file = find_manifest(files, error);
    if (!file)
        return false;
    if (file->bytes.length > MIB)
        return error_set(error, "its " BUNDLE_MANIFEST " is larger than the limit of %s", units_size(MIB).text);
    json_error_t problem;
    json_t *manifest = json_loadb(text_string(&file->bytes), file->bytes.length, 0, &problem);
    bool good = manifest
                    ? check_manifest(manifest, error)
                    : error_set(error, "its " BUNDLE_MANIFEST " is damaged at line %d: %s", problem.line, problem.text);
    JSON_EACH (listed, json_object_get(manifest, "members"))
        good = good && move_member(bundle, files, file->name, listed, error);
    json_decref(manifest);
    return good;
}

bool bundle_unpack(struct bundle *bundle, const struct text *packed, struct error *error) {
    struct bundle files = {0};
    if (packed->length > BUNDLE_MOST_PACKED)
        return error_set(error, "it is larger than the limit of %s", units_size(BUNDLE_MOST_PACKED).text);
    bool good = untar(packed, &files, error) && move_members(bundle, &files, error);
    bundle_free(&files);
    return good;
}
