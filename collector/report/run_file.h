/* Reads a file that a summary names. The folder may be anyone's artifact, so only a plain file inside it is read. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/text.h"

enum run_file_part { RUN_FILE_WHOLE, RUN_FILE_HEAD, RUN_FILE_TAIL };

/* Adds at most `limit` bytes. A longer file is refused if it is wanted whole. Otherwise it is cut at a line's end, and
 * a line "..." marks the cut. The error doesn't name the file. */
bool run_file_read(const char *folder, const char *path, enum run_file_part part, size_t limit, struct text *text,
                   struct error *error);
