/* An error is a sentence for the user: what failed, with which value, and what to do next. */
#pragma once

#include <stdbool.h>

struct error {
    char message[1024];
};

void error_format(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Sets the message and yields false, for `return error_set(...)`. */
#define error_set(error, ...) (error_format(error, __VA_ARGS__), false)

/* Puts context, such as a file and line, before the message. */
void error_prefix(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
