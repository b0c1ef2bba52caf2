#include "collector/logs/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <ctype.h>
#include <limits.h>
#include <pcre2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CACHED = 509 }; /* a prime, well above the number of patterns */

static pcre2_code *compile(const char *pattern) {
    int error;
    PCRE2_SIZE offset;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, 0, &error, &offset, NULL);
    if (!code) {
        fprintf(stderr, "hipshake: PCRE2 error %d at offset %zu of the pattern %s\n", error, offset, pattern);
        abort();
    }
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE); /* where that is forbidden, matching is only slower */
    return code;
}

static const pcre2_code *compiled(const char *pattern) {
    static struct {
        const char *pattern;
        pcre2_code *code;
    } cache[CACHED];
    size_t slot = (uintptr_t)pattern % CACHED;
    while (cache[slot].pattern && cache[slot].pattern != pattern)
        slot = (slot + 1) % CACHED;
    if (!cache[slot].pattern) {
        cache[slot].pattern = pattern;
        cache[slot].code = compile(pattern);
    }
    return cache[slot].code;
}

bool log_find(const char *pattern, const char *text, struct log_match *match) {
    static pcre2_match_data *data;
    if (!data && !(data = pcre2_match_data_create(LOG_GROUPS, NULL)))
        abort();
    int count = pcre2_match(compiled(pattern), (PCRE2_SPTR)text, strlen(text), 0, 0, data, NULL);
    if (count <= 0)
        return false;
    const PCRE2_SIZE *ends = pcre2_get_ovector_pointer(data);
    for (size_t i = 0; match && i < LOG_GROUPS; i++) {
        bool took_part = i < (size_t)count && ends[2 * i] != PCRE2_UNSET;
        match->groups[i] =
            took_part ? (struct log_span){text + ends[2 * i], ends[2 * i + 1] - ends[2 * i]} : log_span_of("");
    }
    return true;
}

struct log_span log_span_of(const char *string) {
    return (struct log_span){string, strlen(string)};
}

bool log_span_is(struct log_span span, const char *string) {
    return strlen(string) == span.length && memcmp(span.start, string, span.length) == 0;
}

uint64_t log_span_number(struct log_span span, int base) {
    char digits[32];
    LOG_COPY(digits, span);
    return strtoull(digits, NULL, base);
}

int log_span_int(struct log_span span) {
    uint64_t number = log_span_number(span, 10);
    return number <= INT_MAX ? (int)number : 0;
}

void log_span_copy(char *buffer, size_t size, struct log_span span) {
    size_t length = span.length < size ? span.length : size - 1;
    while (length > 0 && length < span.length && (span.start[length] & 0xc0) == 0x80)
        length--;
    memmove(buffer, span.start, length);
    buffer[length] = '\0';
}

static bool is_in_word(char c) {
    return (unsigned char)c < 0x80 && isalnum((unsigned char)c);
}

void log_span_slug(char *buffer, size_t size, struct log_span span) {
    size_t length = 0;
    for (size_t at = 0, end; at < span.length; at = end + 1) {
        for (end = at; end < span.length && is_in_word(span.start[end]);)
            end++;
        if (end == at || isdigit((unsigned char)span.start[at]))
            continue;
        if (length + 1 + (end - at) >= size)
            break;
        if (length)
            buffer[length++] = '-';
        while (at < end)
            buffer[length++] = (char)tolower((unsigned char)span.start[at++]);
    }
    buffer[length] = '\0';
}
