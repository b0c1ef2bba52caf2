/* What a triage takes, and what it keeps. docs/reference/logs.md states those that a user can meet. */
#pragma once

#include "lib/base/units.h"

/* Of one file, and of all that is unpacked from it. */
#define LARGEST_INPUT (256 * GIB)
/* Expansion is measured over each stretch of this many unpacked bytes, so that ordinary data at the start can't hide a
 * decompression bomb after it. */
#define STRETCH (128 * MIB)
/* For a decompressor's window, which the archive chooses. */
#define MOST_UNPACKING_MEMORY (40 * MIB)
/* For the names in all findings' `sources`. */
#define MOST_SOURCE_BYTES (4 * MIB)
/* For all findings' programs and traces. */
#define MOST_TRACED_BYTES (64 * MIB)
/* Of one JSON record, or one XML tag. */
#define LONGEST_RECORD (4 * MIB)

enum {
    MOST_EXPANSION = 800, /* deflate reaches about 500 on one short line repeated, and 1,030 on one byte */
    MOST_LAYERS = 8,
    MOST_XML_DEPTH = 1000,
    MOST_ENTRIES = 100000, /* under one folder, or in one archive */
    LONGEST_MEMBER_NAME = 300,
    MOST_FINDINGS = 1000,
    MOST_SYMPTOMS = 16, /* of one finding */
    MOST_UNREAD = 1000,
    MOST_REPEATS = 20000,
};
