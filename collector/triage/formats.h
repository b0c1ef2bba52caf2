/* The readers of the formats that content.c recognises. Each borrows the stream, and sets its `problem` on a failure.
 */
#pragma once

#include "collector/triage/stream.h"

/* These unpack a container, and call the input's `read` on each stream that they find inside it. */
void gzip_read(struct stream *stream);
void archive_unpack_zip(struct stream *stream);
void archive_unpack_tar(struct stream *stream);
void archive_unpack_xz(struct stream *stream);
void archive_unpack_zstd(struct stream *stream);
void archive_unpack_bzip2(struct stream *stream);
void archive_unpack_lzma(struct stream *stream);

/* These take a log's text out of the JSON or XML that wraps it, and give it to the tally. */
bool records_match(const char *head);
void records_read(struct stream *stream);
bool junit_matches(const char *head);
void junit_read(struct stream *stream);

/* Whether the JSON text has this key, which is given with its quotes. The text may be only the start of a file. */
bool records_has_key(const char *text, const char *quoted);
