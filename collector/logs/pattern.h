/* Regular expressions over PCRE2. For one thread only. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { LOG_GROUPS = 12 };

/* Points into the text that was searched. A group that took no part is empty. */
struct log_span {
    const char *start;
    size_t length;
};

struct log_match {
    struct log_span groups[LOG_GROUPS];
};

/* `pattern` must be a literal: it is compiled once, and found again by its address. `match` may be null. */
bool log_find(const char *pattern, const char *text, struct log_match *match);

struct log_span log_span_of(const char *string);
bool log_span_is(struct log_span span, const char *string);
uint64_t log_span_number(struct log_span span, int base);
/* A pid or the like; 0 if it is too large to be one. */
int log_span_int(struct log_span span);
/* Copies the span. If it doesn't fit, it is cut between two UTF-8 characters. */
void log_span_copy(char *buffer, size_t size, struct log_span span);
#define LOG_COPY(buffer, span) log_span_copy(buffer, sizeof(buffer), span)
/* "SQC (data)" gives "sqc-data". Words that start with a digit are values, and are left out. */
void log_span_slug(char *buffer, size_t size, struct log_span span);
#define LOG_SLUG(buffer, span) log_span_slug(buffer, sizeof(buffer), span)
