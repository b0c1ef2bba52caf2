/* Recognises a stream by its first bytes, and reads it as an archive, a compressed file, or a log. */
#pragma once

#include "collector/triage/stream.h"

/* Gives the tally every log in the stream. If the stream can't be read to its end, the tally is told why. */
void content_read(struct stream *stream);
