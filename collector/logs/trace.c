#include "collector/logs/trace.h"

#include "lib/base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* The writer is "[pid:12 tid: 0x7f]", "12 : [tid:0x7f]" or nothing. Returns what follows it. */
static const char *skip_writer(const char *at) {
    const char *end = *at == '[' || isdigit((unsigned char)*at) ? strchr(at, ']') : NULL;
    return end ? end + 1 : at;
}

static void read_writer(const char *at, const char *end, struct log_call *call) {
    while (at < end && !isdigit((unsigned char)*at))
        at++;
    for (; at < end && isdigit((unsigned char)*at) && call->pid < 100000000; at++)
        call->pid = 10 * call->pid + (*at - '0');
    call->tid = at < end ? XXH3_64bits(at, (size_t)(end - at)) : 0; /* only to tell threads apart */
}

static const char *skip_spaces(const char *at) {
    while (*at == ' ')
        at++;
    return at;
}

/* A log that was copied from a page may have lost the escape character of the colour. */
static const char *skip_colour(const char *at) {
    const char *code = *at == 'h' ? NULL : memchr(at, '[', strnlen(at, 3));
    if (code && code[1] == '[')
        code++;
    return code && text_starts_with(code, "[32m") ? skip_spaces(code + strlen("[32m")) : at;
}

static void forget_thread(struct log_trace *trace, const struct log_call *call) {
    for (size_t i = 0; i < trace->count; i++)
        if (trace->calls[i].pid == call->pid && trace->calls[i].tid == call->tid) {
            trace->calls[i] = trace->calls[--trace->count];
            return;
        }
}

static void remember(struct log_trace *trace, const struct log_call *call) {
    size_t slot = trace->count < LOG_TRACED_THREADS ? trace->count++ : 0;
    if (slot == 0)
        for (size_t i = 1; i < trace->count; i++)
            if (trace->calls[i].line < trace->calls[slot].line)
                slot = i;
    trace->calls[slot] = *call;
}

void log_trace_read(struct log_trace *trace, const char *bytes, size_t length, uint64_t line,
                    struct log_trace_message *message) {
    char *start = message->start;
    message->is_call = message->enters = false;
    message->text = "";
    struct log_call call = {.line = line};
    bool starts_so =
        length >= strlen(LOG_TRACE_KEYWORD) && memcmp(bytes, LOG_TRACE_KEYWORD, strlen(LOG_TRACE_KEYWORD)) == 0;
    const char *at = starts_so ? bytes : memmem(bytes, length, LOG_TRACE_KEYWORD, strlen(LOG_TRACE_KEYWORD));
    if (!at)
        return;
    at += strlen(LOG_TRACE_KEYWORD);
    length -= (size_t)(at - bytes);
    length = length < sizeof message->start ? length : sizeof message->start - 1;
    memcpy(start, at, length);
    start[length] = '\0';

    const char *writer = skip_spaces(start);
    const char *writer_end = skip_writer(writer);
    const char *name = message->text = skip_colour(skip_spaces(writer_end));
    const char *stem = name[0] == '_' && name[1] == '_' ? name + 2 : name;
    if (stem[0] != 'h' || stem[1] != 'i' || stem[2] != 'p')
        return;
    size_t size = 0;
    while ((unsigned char)name[size] < 0x80 && (isalnum((unsigned char)name[size]) || name[size] == '_'))
        size++;
    bool enters = text_starts_with(name + size, " (");
    if (size >= sizeof call.name || (!enters && !text_starts_with(name + size, ": Returned")))
        return;
    memcpy(call.name, name, size);
    start[name - start + (ptrdiff_t)size] = '\0';
    message->is_call = true;
    message->enters = enters;
    read_writer(writer, writer_end, &call);
    forget_thread(trace, &call);
    if (enters && strcmp(call.name, "hipGetLastError") != 0) /* which logs no exit */
        remember(trace, &call);
}

const char *log_trace_in_flight(const struct log_trace *trace, int pid) {
    const struct log_call *latest = NULL;
    for (const struct log_call *call = trace->calls; call < trace->calls + trace->count; call++) {
        if (pid && call->pid && call->pid != pid)
            continue;
        if (!pid && latest && latest->pid != call->pid)
            return "";
        if (!latest || call->line > latest->line)
            latest = call;
    }
    return latest ? latest->name : "";
}
