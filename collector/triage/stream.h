/* The bytes of a file, of a member of an archive, or of what either decodes to. Each layer is a stream that pulls from
 * the one around it, so nothing is held whole or written to disk. */
#pragma once

#include "collector/triage/tally.h"
#include "lib/base/error.h"

enum { STREAM_HEAD = 16384, STREAM_BLOCK = 131072 };

struct stream;

/* One file, with all the streams inside it. It borrows the tally. */
struct input {
    struct triage_tally *tally;
    void (*read)(struct stream *);   /* what an unpacker calls for each stream that it finds */
    uint64_t size;                   /* 0 where it isn't known */
    uint64_t packed, unpacked;       /* taken from the file by a decoder, and given out by all decompressors */
    uint64_t packed_at, unpacked_at; /* the same, where this stretch began */
    unsigned members;
    struct error refusal; /* once it is set, every stream has ended */
};

struct stream {
    /* Points at the next piece, which is valid until the next call. Returns 0 at the end; sets `problem` on a failure,
     * and isn't called again after either. */
    size_t (*fill)(struct stream *stream, const char **bytes);
    struct input *input;
    const char *name; /* borrowed */
    unsigned depth;   /* 0 for the file itself */
    struct error problem;

    /* The rest starts as zeros, and is stream.c's. */
    bool ended, head_taken;
    const char *piece;
    size_t piece_left, head_length;
    char head[STREAM_HEAD + 1];
};

/* Sets up a stream for what is inside `outer`. */
void stream_nest(struct stream *inner, const struct stream *outer, size_t (*fill)(struct stream *, const char **));
/* Fills `head` and returns its length, which is short only if the stream is. Call it once, before taking anything. */
size_t stream_peek(struct stream *stream);
/* Drops the first bytes of `head`. Call it before taking anything. */
void stream_skip(struct stream *stream, size_t length);
/* Points at the next piece, which is valid until the next call; 0 at the end. */
size_t stream_take(struct stream *stream, const char **bytes);
/* The same for a decoder. Its pieces are no longer than the head, so that its expansion can be measured. */
size_t stream_take_packed(struct stream *stream, const char **bytes);
void stream_drain(struct stream *stream);

bool input_is_refused(const struct input *input);
/* Counts what a decompressor gave out, and refuses the input if that is too much. */
void input_count_unpacked(struct input *input, size_t length);
/* Whether something of this declared size can be within the limits. */
bool input_admits(const struct input *input, uint64_t size, struct error *error);
