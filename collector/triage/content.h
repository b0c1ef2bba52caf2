/* Knows a stream by its first bytes, and reads it as what it is. */
#pragma once

#include "collector/triage/stream.h"

/* Gives the tally every log in the stream, and the stream's problem if it has one. */
void content_read(struct stream *stream);

/* The layers. Each calls content_read on what it finds inside, and sets the stream's problem if it can't. */
void gzip_read(struct stream *stream);
void utf16_read(struct stream *stream, const char *encoding);
void archive_unpack_zip(struct stream *stream);
void archive_unpack_tar(struct stream *stream);
void archive_unpack_xz(struct stream *stream);
void archive_unpack_zstd(struct stream *stream);
void archive_unpack_bzip2(struct stream *stream);
void archive_unpack_lzma(struct stream *stream);

/* The formats that wrap a log's text. Each gives that text to the tally, and sets the stream's problem if it can't. */
bool records_begin_so(const char *head);
void records_read(struct stream *stream);
bool junit_begins_so(const char *head);
void junit_read(struct stream *stream);

/* The length of the UTF-8 byte-order mark that the text begins with, or 0. */
size_t content_mark_length(const char *head);
/* Whether the quoted word is in the text, and has a colon after it. */
bool content_has_key(const char *text, const char *quoted);

/* "UTF-16LE" or "UTF-16BE" if text that begins so is in it; else null. */
const char *utf16_encoding(const char *head, size_t length);
