/* Decides whether a log event belongs to an incident that is already open. docs/reference/logs.md has the rules in
 * words. */
#pragma once

#include "collector/logs/log_event.h"

enum { LOG_WRITERS = 64 };

/* An incident that more events may join. */
struct log_open_incident {
    struct log_event lead; /* the event that gives the signature, with what the others added */
    bool from_process;     /* one of its events comes from a process, and not from the kernel */
    bool ended;            /* the process is known to be gone */
    bool recovered;        /* the GPU's reset is over */
    /* Hashes of the runtime's fatal lines: of the symptom with its stream and GPU, and of the whole message. */
    size_t writer_count;
    struct log_writer {
        uint64_t source, message;
    } writers[LOG_WRITERS];
};

/* Call it for each event that starts or joins the incident. */
void log_note_writer(struct log_open_incident *open, const struct log_event *event);
bool log_belongs(const struct log_open_incident *open, const struct log_event *event);
/* Whether an event that belongs to the incident should replace its lead, and give the signature. */
bool log_takes_lead(const struct log_open_incident *open, const struct log_event *event);
bool log_same_page(const struct log_event *one, const struct log_event *other);
