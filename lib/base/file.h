/* Whole files and folders. A reader never sees half of a write. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/text.h"

#include <stdint.h>

/* Adds the file's bytes to `text`. A file over `limit` bytes is refused. */
bool file_read(const char *path, size_t limit, struct text *text, struct error *error);
/* Reads a file into an empty `text`, and decodes it by its byte-order mark (encoding.h). */
bool file_read_text(const char *path, size_t limit, struct text *text, struct error *error);
/* Replaces the file, by writing beside it and renaming. */
bool file_write(const char *path, const void *bytes, size_t length, struct error *error);
/* Likewise, but it fails with errno EEXIST if there is one. */
bool file_create(const char *path, const void *bytes, size_t length, struct error *error);
/* All of it or, as on a full disk, none. There must be no other writer. */
bool file_append(const char *path, const void *bytes, size_t length, struct error *error);
/* Writes it all to a descriptor, or fails with errno set. */
bool file_write_all(int descriptor, const void *bytes, size_t length);
/* Makes the folder and its missing parents. */
bool file_make_folder(const char *path, struct error *error);
/* Makes a new, empty folder in TMPDIR, which the caller removes. A child process does that if the caller dies first. */
bool file_make_scratch(char *path, size_t size, struct error *error);
/* Removes those whose child process was killed too. */
void file_remove_stale_scratch(void);
/* All but the standard three, for a child that does no exec. */
void file_close_descriptors(void);
/* Puts the folder `temporary` at `path`, which has a parent, in place of any there. That one may be left at
 * `temporary`. */
bool file_move_folder(const char *temporary, const char *path, struct error *error);
/* Removes a folder and all that it holds, without following links. */
void file_remove_tree(const char *path);
/* What a file, or a folder and all that it holds, takes of the disk. */
uint64_t file_tree_size(const char *path);
/* Waits until it would outlast a crash of the machine, as far as the file system can promise. */
void file_sync(const char *path, bool with_contents);
bool file_exists(const char *path);
/* Where hipshake keeps runtimes and compiled code: $HIPSHAKE_CACHE, else hipshake/ in $XDG_CACHE_HOME or ~/.cache.
 * False if none of those is set. The folder may not exist yet. */
bool file_cache_folder(char *path, size_t size);
