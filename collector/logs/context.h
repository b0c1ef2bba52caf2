/* Reads what a log says of the process that is running: its release of HIP, and its test. */
#pragma once

#include "collector/logs/log.h"

#define LOG_VERSION_KEYWORD "HIP Version: "
#define LOG_TEST_KEYWORD "[ RUN      ] "

/* Takes a line that has either keyword, as it is in the log. Such lines are common, so it uses no pattern. */
void log_context_read(struct log_context *context, const char *bytes, size_t length);
/* Takes the name of a call that a trace shows. */
void log_context_note_call(struct log_context *context, const char *call);
/* Copies what `context` lacks. */
void log_context_fill(struct log_context *context, const struct log_context *other);
