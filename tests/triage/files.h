/* Makes logs and archives in the scratch folder, and looks at what triage says of them. */
#pragma once

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/units.h"
#include "tests/cli/command.h"
#include "tests/test.h"

#include <archive.h>

#define FAULT_WITH(reason)                                                                                             \
    "Memory access fault by GPU node-2 (Agent handle: 0x5500aa00) on address 0x7f1122334000. Reason: " reason "."
#define NOT_PRESENT_LINE FAULT_WITH("Page not present or supervisor privilege")
#define NOT_PRESENT NOT_PRESENT_LINE "\n"
#define READ_ONLY FAULT_WITH("Write access to a read-only page") "\n"
#define IN_STREAM_CREATE                                                                                               \
    ":3:hip_stream.cpp           :271 : 1000000001 us: [pid:77 tid: 0x7f00aa] \x1b[32m hipStreamCreateWithFlags ( "    \
    "0x1000, 1 ) \x1b[0m\n"

/* The arguments end with a null. Each is a file that becomes a member of the same name. */
void pack(const char *path, int format, int filter, ...);
/* Compresses one file. */
void squeeze(const char *path, int filter, const char *file);
/* For an archive that is written piece by piece. `options` are libarchive's. */
struct archive *pack_begin(const char *path, int format, int filter, const char *options);
/* A negative size is not declared. */
void pack_member(struct archive *archive, const char *name, int64_t size);
void pack_repeated(struct archive *archive, const char *bytes, size_t length, size_t times);
void pack_end(struct archive *archive);

void append(const char *path, const void *bytes, size_t length);
void append_file(const char *path, const char *other);
/* Lines that say nothing, and don't compress well. */
void append_chatter(const char *path, unsigned lines);
void make_folder(const char *path);
/* Takes this many bytes off the end. */
void cut(const char *path, long bytes);
void flip_byte(const char *path, long from_end);

/* Runs the command with the file's bytes coming through a pipe on stdin. */
int run_piped(const char *words, const char *file);
/* Runs triage on these words, with the summary in `result`. */
int triage(const char *words);
/* The finding's sources, joined by spaces, until the next call. */
const char *sources_of(size_t index);
long long count_of(size_t index);
/* Checks that the summary and stderr both name the path, with a problem that has these words. */
void assert_named(const char *path, const char *words, bool skipped);
size_t unread_count(void);
