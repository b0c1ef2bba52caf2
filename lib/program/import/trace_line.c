#include "lib/program/import/trace_line.h"

#include "lib/base/text.h"

#include <ctype.h>
#include <string.h>

#define AFTER_TIME " us: "
#define RETURNED ": Returned "
#define DURATION ": duration: "

/* A colour's escape character may have been lost, or replaced with "?" or "^[". */
static const char *skip_blanks_and_colours(const char *at) {
    for (;;) {
        at += strspn(at, " ");
        const char *code = at + (text_starts_with(at, "^[") ? 2 : *at == '\033' || *at == '?');
        size_t digits = *code == '[' ? strspn(code + 1, "0123456789;") : 0;
        if (!digits || code[1 + digits] != 'm')
            return at;
        at = code + digits + 2;
    }
}

/* The line starts as ":3:hip_memory.cpp". */
static const char *find_level(const char *text, const char *end) {
    for (const char *at = text; (at = memchr(at, ':', (size_t)(end - at))); at++)
        if (isdigit((unsigned char)at[1]) && at[2] == ':' && !isdigit((unsigned char)at[3]))
            return at;
    return NULL;
}

/* The writer is "[pid:12 tid: 0x7f]", "12 : [tid:0x7f]", or absent. Returns what follows it. */
static const char *read_writer(const char *at, struct trace_line *line) {
    const char *end = text_starts_with(at, "[pid:") || isdigit((unsigned char)*at) ? strchr(at, ']') : NULL;
    const char *thread = end ? memmem(at, (size_t)(end - at), "tid:", 4) : NULL;
    if (!thread)
        return at;
    line->pid = (int)(strtoull(at + strcspn(at, "0123456789"), NULL, 10) & INT32_MAX);
    line->thread = strtoull(thread + 4, NULL, 16);
    return end + 1;
}

static void read_function(struct trace_line *line) {
    size_t length = 0;
    if (!text_starts_with(line->message, "hip"))
        return;
    while (isalnum((unsigned char)line->message[length]) || line->message[length] == '_')
        length++;
    const char *rest = line->message + length;
    bool returns = text_starts_with(rest, RETURNED);
    if (!returns && !text_starts_with(rest, " ("))
        return;
    memcpy(line->function, line->message, length < OBSERVED_NAME ? length : OBSERVED_NAME - 1);
    line->kind = returns ? TRACE_RETURN : TRACE_ENTRY;
    line->rest = rest + strlen(returns ? RETURNED : " (");
}

/* HIP 6.3 prints a "d" after its times. */
bool trace_line_parse(const char *text, struct trace_line *line) {
    const char *at = strstr(text, AFTER_TIME);
    if (!at)
        return false;
    const char *level = find_level(text, at), *digits = at - (at > text && at[-1] == 'd');
    while (digits > text && isdigit((unsigned char)digits[-1]))
        digits--;
    *line = (struct trace_line){level ?: digits, .level = level ? (unsigned)(level[1] - '0') : 0,
                                .microsecond = strtoull(digits, NULL, 10)};
    at += strlen(AFTER_TIME);
    line->message = skip_blanks_and_colours(read_writer(at + strspn(at, " "), line));
    read_function(line);
    return level || line->kind != TRACE_REMARK;
}

uint64_t trace_line_began(const struct trace_line *line) {
    const char *duration = strstr(line->rest, DURATION);
    return duration ? line->microsecond - strtoull(duration + strlen(DURATION), NULL, 10) : 0;
}
