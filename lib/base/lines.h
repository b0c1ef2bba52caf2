/* The lines of a text file that a person wrote, whatever editor saved it.
 * A byte-order mark, UTF-16, CRLF or CR, tabs, no-break spaces, blank lines and # comments all read as the clean form.
 */
#pragma once

#include "lib/base/error.h"
#include "lib/base/text.h"

struct lines {
    struct text text; /* a cleaned copy, owned */
    size_t next;
    unsigned number; /* of the line last returned, from 1 */
};

/* Fails on a file that isn't text, with `number` at the bad line. Call lines_close either way. */
bool lines_open(struct lines *lines, const char *bytes, size_t length, struct error *error);
/* The next line that holds something, trimmed, or null at the end. The caller may change its bytes. */
char *lines_next(struct lines *lines);
void lines_close(struct lines *lines);
