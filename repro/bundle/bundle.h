/* A bundle as a value, and its form as a .tar.gz with a manifest (docs/reference/bundles.md). Both ways work in memory
 * alone. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

/* Users keep bundles: a release reads every earlier format, and these names never change. */
enum { BUNDLE_FORMAT = 1, BUNDLE_MOST_ENTRIES = 1000 };
#define BUNDLE_MANIFEST "manifest.json"
#define BUNDLE_SUMMARY "summary.json"
#define BUNDLE_MOST_PACKED (64 * MIB)
#define BUNDLE_MOST_UNPACKED (128 * MIB)

struct bundle_member {
    char *name;
    struct text bytes;
};

/* All zeros is an empty one. It owns its members until bundle_free. */
struct bundle {
    ARRAY(struct bundle_member) members;
};

struct bundle_checksum {
    char text[33];
};

/* Returns the new member's bytes. The pointer is valid until the next member is added. */
struct text *bundle_add(struct bundle *bundle, const char *name);
/* Null if there is no such member. */
struct text *bundle_find(const struct bundle *bundle, const char *name);
struct bundle_checksum bundle_checksum(const struct text *bytes);
void bundle_free(struct bundle *bundle);

/* Adds the .tar.gz to `packed`: first the manifest and then the members, all inside `folder`. */
bool bundle_pack(const struct bundle *bundle, const char *folder, struct text *packed, struct error *error);

/* unpack.c: whether the bytes start as gzip or tar does. */
bool bundle_is_archive(const struct text *bytes);
/* Adds the members that the manifest lists. The error says why it is refused, and doesn't name the file. */
bool bundle_unpack(struct bundle *bundle, const struct text *packed, struct error *error);
