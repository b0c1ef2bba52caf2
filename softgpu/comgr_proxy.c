/* The start-up cache: amd_comgr_do_action, with its results kept on disk. See comgr_loader.h for how it is reached.
 *
 * A request and its result are both written as a series of fields, each a length and then that many bytes. An entry is
 * named by the hash of the request, and holds the result followed by a checksum of both. */
#include "lib/base/memory.h"
#include "lib/base/units.h"
#include "softgpu/comgr.h"
#include "softgpu/comgr_loader.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

#define MAX_ENTRY_SIZE (256 * MIB)

enum {
    LAST_KIND = COMGR_MAJOR == 2 ? COMGR_2_LAST_KIND : COMGR_3_LAST_KIND,
    UNBUNDLE = COMGR_MAJOR == 2 ? COMGR_2_ACTION_UNBUNDLE : COMGR_3_ACTION_UNBUNDLE,
};

/* comgr's status for success is 0, so `!call(...)` reads "the call worked". */

static void add_field(struct text *fields, const void *bytes, uint64_t size) {
    text_add(fields, (const char *)&size, sizeof size);
    text_add(fields, bytes, size);
}

static void add_number(struct text *fields, uint64_t number) {
    add_field(fields, &number, sizeof number);
}

/* comgr's getters are called twice: for the size, then for the bytes. Its objects are all one handle. */
static bool add_fetched(struct text *fields, amd_comgr_status_t (*get)(amd_comgr_data_t, size_t *, char *),
                        amd_comgr_data_t object) {
    size_t size = 0;
    if (get(object, &size, NULL))
        return false;
    char *bytes = memory_new(size, 1);
    bool fetched = !get(object, &size, bytes);
    add_field(fields, bytes, size);
    free(bytes);
    return fetched;
}

static bool add_option(struct text *fields, amd_comgr_action_info_t info, size_t index) {
    size_t size = 0;
    if (amd_comgr_action_info_get_option_list_item(info, index, &size, NULL))
        return false;
    char *option = memory_new(size, 1);
    bool fetched = !amd_comgr_action_info_get_option_list_item(info, index, &size, option);
    add_field(fields, option, size);
    free(option);
    return fetched;
}

static bool add_item(struct text *fields, amd_comgr_data_set_t set, amd_comgr_data_kind_t kind, size_t index) {
    amd_comgr_data_t data;
    if (amd_comgr_action_data_get_data(set, kind, index, &data))
        return false;
    add_number(fields, kind);
    bool added = add_fetched(fields, amd_comgr_get_data_name, data) && add_fetched(fields, amd_comgr_get_data, data);
    amd_comgr_release_data(data);
    return added;
}

/* Logs are left out: one action's output is the next one's input, and they differ from run to run. */
static bool add_set(struct text *fields, amd_comgr_data_set_t set) {
    for (amd_comgr_data_kind_t kind = COMGR_DATA_KIND_SOURCE; kind <= LAST_KIND; kind++) {
        size_t count = 0;
        if (kind == COMGR_DATA_KIND_LOG || kind == COMGR_DATA_KIND_DIAGNOSTIC ||
            amd_comgr_action_data_count(set, kind, &count))
            continue;
        for (size_t i = 0; i < count; i++)
            if (!add_item(fields, set, kind, i))
                return false;
    }
    return true;
}

static bool add_compiler(struct text *fields) {
    Dl_info library;
    struct stat status;
    if (!dladdr((void *)amd_comgr_create_data, &library) || stat(library.dli_fname, &status) != 0)
        return false;
    add_field(fields, library.dli_fname, strlen(library.dli_fname));
    add_number(fields, (uint64_t)status.st_size);
    add_number(fields, (uint64_t)status.st_mtim.tv_sec);
    add_number(fields, (uint64_t)status.st_mtim.tv_nsec);
    return true;
}

static bool add_settings(struct text *fields, amd_comgr_action_info_t info) {
    amd_comgr_language_t language = 0;
    size_t options = 0;
    if (amd_comgr_action_info_get_language(info, &language) ||
        amd_comgr_action_info_get_option_list_count(info, &options))
        return false;
    add_number(fields, language);
    add_number(fields, options);
    for (size_t i = 0; i < options; i++)
        if (!add_option(fields, info, i))
            return false;
    return add_fetched(fields, amd_comgr_action_info_get_isa_name, info);
}

struct entry {
    char folder[PATH_MAX], path[PATH_MAX];
    XXH128_hash_t key;
};

static bool name_entry(struct entry *entry, amd_comgr_action_kind_t action, amd_comgr_action_info_t info,
                       amd_comgr_data_set_t inputs) {
    struct text request = {0};
    add_number(&request, action);
    bool named = comgr_cache_folder(entry->folder) && add_compiler(&request) && add_settings(&request, info) &&
                 add_set(&request, inputs);
    if (named) {
        entry->key = XXH3_128bits(request.bytes, request.length);
        TEXT_SET(entry->path, "%s/%016" PRIx64 "%016" PRIx64, entry->folder, (uint64_t)entry->key.high64,
                 (uint64_t)entry->key.low64);
    }
    text_free(&request);
    return named;
}

static uint64_t checksum(const struct entry *entry, const struct text *result) {
    return XXH3_64bits_withSeed(result->bytes, result->length, entry->key.low64);
}

/* False if the entry is missing or damaged. */
static bool read_entry(const struct entry *entry, struct text *result) {
    struct error ignored;
    uint64_t stored;
    if (!file_read(entry->path, MAX_ENTRY_SIZE, result, &ignored) || result->length < sizeof stored)
        return false;
    result->length -= sizeof stored;
    memcpy(&stored, result->bytes + result->length, sizeof stored);
    return stored == checksum(entry, result);
}

static void write_entry(const struct entry *entry, amd_comgr_data_set_t outputs) {
    struct text result = {0};
    struct error ignored;
    if (add_set(&result, outputs) && file_make_folder(entry->folder, &ignored)) {
        uint64_t sum = checksum(entry, &result);
        text_add(&result, (const char *)&sum, sizeof sum);
        file_write(entry->path, result.bytes, result.length, &ignored);
    }
    text_free(&result);
}

/* The lengths need no check, since the entry's checksum was right. */
static const char *next_field(const char **cursor, uint64_t *size) {
    memcpy(size, *cursor, sizeof *size);
    const char *bytes = *cursor + sizeof *size;
    *cursor = bytes + *size;
    return bytes;
}

static bool replay_item(const char **cursor, amd_comgr_data_set_t outputs) {
    uint64_t size;
    uint64_t kind;
    memcpy(&kind, next_field(cursor, &size), sizeof kind);
    const char *name = next_field(cursor, &size);
    const char *bytes = next_field(cursor, &size);
    amd_comgr_data_t data;
    if (amd_comgr_create_data((amd_comgr_data_kind_t)kind, &data))
        return false;
    bool added = (!size || !amd_comgr_set_data(data, size, bytes)) && !amd_comgr_set_data_name(data, name) &&
                 !amd_comgr_data_set_add(outputs, data);
    amd_comgr_release_data(data);
    return added;
}

static amd_comgr_status_t replay(const struct text *result, amd_comgr_data_set_t outputs) {
    for (const char *cursor = result->bytes; cursor < result->bytes + result->length;)
        if (!replay_item(&cursor, outputs))
            return COMGR_STATUS_ERROR;
    return COMGR_STATUS_SUCCESS;
}

static bool is_empty(amd_comgr_data_set_t set) {
    struct text fields = {0};
    bool empty = add_set(&fields, set) && !fields.length;
    text_free(&fields);
    return empty;
}

/* The variable that turns off comgr 3's own cache asks for a cold start, on any release. */
static bool is_turned_off(void) {
    const char *value = getenv("AMD_COMGR_CACHE");
    return value && strcmp(value, "0") == 0;
}

amd_comgr_status_t amd_comgr_do_action(amd_comgr_action_kind_t action, amd_comgr_action_info_t info,
                                       amd_comgr_data_set_t inputs, amd_comgr_data_set_t outputs) {
    struct entry entry;
    struct text result = {0};
    /* Unbundling, and any later action, has settings that the key doesn't cover. */
    bool cacheable =
        action < UNBUNDLE && !is_turned_off() && is_empty(outputs) && name_entry(&entry, action, info, inputs);
    amd_comgr_status_t status;
    if (cacheable && read_entry(&entry, &result)) {
        status = replay(&result, outputs);
    } else {
        __typeof__(amd_comgr_do_action) *compile = dlsym(RTLD_NEXT, __func__);
        status = compile ? compile(action, info, inputs, outputs) : COMGR_STATUS_ERROR;
        if (cacheable && status == COMGR_STATUS_SUCCESS)
            write_entry(&entry, outputs);
    }
    text_free(&result);
    return status;
}
