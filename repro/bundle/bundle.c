#include "repro/bundle/bundle.h"

#include <inttypes.h>
#include <string.h>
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
