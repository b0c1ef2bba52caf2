#include "collector/triage/stream.h"

#include "collector/triage/bounds.h"

#include <string.h>

void stream_nest(struct stream *inner, const struct stream *outer, size_t (*fill)(struct stream *, const char **)) {
    *inner = (struct stream){.fill = fill, .input = outer->input, .name = outer->name, .depth = outer->depth + 1};
}

static size_t take_after_head(struct stream *stream, size_t most, const char **bytes) {
    if (input_is_refused(stream->input))
        return 0;
    if (!stream->piece_left && !stream->ended) {
        stream->piece_left = stream->fill(stream, &stream->piece);
        stream->ended = !stream->piece_left || *stream->problem.message;
    }
    size_t length = stream->piece_left < most ? stream->piece_left : most;
    if (!length)
        return 0;
    *bytes = stream->piece;
    stream->piece += length;
    stream->piece_left -= length;
    return length;
}

size_t stream_peek(struct stream *stream) {
    const char *bytes;
    size_t length;
    while (stream->head_length < STREAM_HEAD &&
           (length = take_after_head(stream, STREAM_HEAD - stream->head_length, &bytes))) {
        memcpy(stream->head + stream->head_length, bytes, length);
        stream->head_length += length;
    }
    return stream->head_length;
}

void stream_skip(struct stream *stream, size_t length) {
    stream->head_length -= length;
    memmove(stream->head, stream->head + length, stream->head_length + 1);
}

static size_t take(struct stream *stream, size_t most, const char **bytes) {
    if (stream->head_taken || !stream->head_length)
        return take_after_head(stream, most, bytes);
    stream->head_taken = true;
    *bytes = stream->head;
    return stream->head_length;
}

size_t stream_take(struct stream *stream, const char **bytes) {
    return take(stream, SIZE_MAX, bytes);
}

size_t stream_take_packed(struct stream *stream, const char **bytes) {
    size_t length = take(stream, STREAM_HEAD, bytes);
    stream->input->packed += stream->depth ? 0 : length;
    return length;
}

void stream_drain(struct stream *stream) {
    const char *bytes;
    while (stream_take(stream, &bytes))
        ;
}

bool input_is_refused(const struct input *input) {
    return *input->refusal.message;
}

void input_count_unpacked(struct input *input, size_t length) {
    input->unpacked += length;
    if (input->unpacked - input->unpacked_at < STRETCH)
        return;
    if (input->unpacked > LARGEST_INPUT)
        error_format(&input->refusal, "it unpacks to more than the limit of %s", units_size(LARGEST_INPUT).text);
    else if ((input->packed - input->packed_at) * MOST_EXPANSION < STRETCH)
        error_format(&input->refusal, "it expands more than the limit of %d times: if it is a log, unpack it first",
                     MOST_EXPANSION);
    input->packed_at = input->packed;
    input->unpacked_at = input->unpacked;
}

bool input_admits(const struct input *input, uint64_t size, struct error *error) {
    if (size > LARGEST_INPUT)
        return error_set(error, "its size, %s, is over the limit of %s", units_size(size).text,
                         units_size(LARGEST_INPUT).text);
    if (input->size && size > STRETCH && size / MOST_EXPANSION > input->size)
        return error_set(error,
                         "it would expand to %s, more than the limit of %d times: if it is a log, unpack it first",
                         units_size(size).text, MOST_EXPANSION);
    return true;
}
