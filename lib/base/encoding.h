/* Turns bytes into UTF-8 text, for logs and for the files that people write. Only a byte-order mark chooses the
 * encoding: bytes that have none are taken as they are. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/text.h"

struct encoding {
    const char *name;   /* as iconv knows it; null if the bytes need no conversion */
    size_t mark_length; /* the bytes that the byte-order mark takes, which the caller skips */
};

struct encoding encoding_of(const char *bytes, size_t length);
/* Converts `pending` and adds the result to `utf8`. The start of an unfinished character stays in `pending`, and is an
 * error if `is_last`. On an error, `utf8` has the text up to the bad character. The caller owns both texts. */
bool encoding_convert(const char *name, struct text *pending, bool is_last, struct text *utf8, struct error *error);
/* Replaces a whole file's bytes with their UTF-8 text, without the mark. On an error, that ends at the bad character.
 */
bool encoding_decode(struct text *text, struct error *error);
/* Returns the first control character that neither an editor nor a terminal program writes, such as a zero byte. If
 * there is none, the bytes are text, and the result is null. */
const char *encoding_find_binary(const char *bytes, size_t length);
