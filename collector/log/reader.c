/* Splits the stream into lines, and joins the lines that tell of one incident. */
#include "collector/log/log.h"

#include "base/clock.h"
#include "base/memory.h"
#include "collector/log_facts.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST_LINE = 8192, NEAR_LINES = 200 };

struct log_reader {
    struct log_listener listener;
    struct text line;
    uint64_t number, last;
    bool open, injected;
    struct log_incident incident;
};

struct log_reader *log_reader_new(struct log_listener listener) {
    struct log_reader *reader = memory_new(1, sizeof *reader);
    reader->listener = listener;
    return reader;
}

static void close_incident(struct log_reader *reader) {
    if (reader->open)
        reader->listener.incident(reader->listener.context, &reader->incident);
    reader->open = false;
}

static void open_incident(struct log_reader *reader, const char *kind, const char *reason, const char *family,
                          const char *message) {
    struct log_incident *incident = &reader->incident;
    close_incident(reader);
    *incident = (struct log_incident){.line = reader->number};
    signature_set(&incident->signature, FIELD_KIND, kind);
    signature_set(&incident->signature, FIELD_REASON, reason);
    signature_set(&incident->signature, FIELD_INJECTED, reader->injected ? "true" : "");
    TEXT_SET(incident->symptoms[0], "%s:%s", family, reason);
    TEXT_SET(incident->message, "%s", message);
    TEXT_SET(incident->excerpt, "%s\n", text_string(&reader->line));
    reader->open = true;
}

static uint64_t number_after(const char *line, const char *words, int base) {
    const char *at = strstr(line, words);
    return at ? strtoull(at + strlen(words), NULL, base) : 0;
}

static void read_page_fault(struct log_reader *reader, const char *line, const char *message) {
    struct log_incident *incident = &reader->incident;
    if (reader->open && incident->from_system && (uint64_t)incident->pid == number_after(line, " pid ", 10))
        return;
    open_incident(reader, "gpu-fault", number_after(line, "ring:", 10) & 32 ? "tcp-write" : "tcp-read", "amdgpu-fault",
                  message);
    const char *device = strstr(line, "amdgpu 0");
    incident->from_system = true;
    TEXT_SET(incident->pci, "%.10s", device ? device + strlen("amdgpu ") : "");
    incident->time.has_uptime = *line == '[' || strchr(line, ';');
    if (*line == '[')
        incident->time.uptime = (uint64_t)(strtod(line + 1, NULL) * SECOND);
    else if (strchr(line, ','))
        incident->time.uptime = number_after(strchr(line, ',') + 1, ",", 10) * MICROSECOND;
}

static void read_line(struct log_reader *reader, const char *line) {
    struct log_facts facts = {0};
    struct log_incident *incident = &reader->incident;
    const char *message = strstr(line, "page fault (src_id");
    if (++reader->number > reader->last + NEAR_LINES)
        close_incident(reader);
    log_read_line(&facts, line);
    reader->injected |= *facts.injections[0].harm != '\0';
    if (facts.kind || message)
        reader->last = reader->number;
    if (message)
        read_page_fault(reader, line, message);
    if (facts.kind && !reader->open) {
        *strchr(facts.symptom, ':') = '\0';
        open_incident(reader, facts.kind, facts.reason, facts.symptom, facts.line);
        incident->has_address = facts.has_address;
        incident->address = facts.address;
    }
    if (reader->open && incident->from_system && !incident->pid)
        incident->pid = (int)number_after(line, " pid ", 10);
    if (reader->open && !incident->has_address && strstr(line, "in page starting at address ")) {
        incident->has_address = true;
        incident->address = number_after(line, "at address ", 16);
    }
    if (reader->listener.notice && strstr(line, "Runlist is getting oversubscribed"))
        reader->listener.notice(reader->listener.context, "oversubscribed");
}

static void end_line(struct log_reader *reader) {
    struct text raw = reader->line;
    reader->line = (struct text){0};
    text_add_printable(&reader->line, text_string(&raw), raw.length);
    read_line(reader, text_string(&reader->line));
    text_clear(&reader->line);
    text_free(&raw);
}

void log_reader_feed(struct log_reader *reader, const char *bytes, size_t length) {
    for (size_t i = 0; i < length; i++)
        if (bytes[i] == '\n')
            end_line(reader);
        else if (bytes[i] != '\r' && reader->line.length < LONGEST_LINE)
            text_add(&reader->line, bytes + i, 1);
}

const struct log_incident *log_reader_pending(struct log_reader *reader) {
    return reader->open ? &reader->incident : NULL;
}

void log_reader_flush(struct log_reader *reader) {
    if (reader->line.length)
        end_line(reader);
    close_incident(reader);
}

void log_reader_free(struct log_reader *reader) {
    if (reader)
        text_free(&reader->line);
    free(reader);
}
