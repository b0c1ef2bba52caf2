/* Decides whether a voice tells of an incident that is already open. docs/reference/logs.md has the rules in words. */
#pragma once

#include "collector/logs/log_event.h"

enum { LOG_WRITERS = 64 };

/* An incident that more voices may join. */
struct log_open_incident {
    struct log_event lead; /* the voice that names it, with what the others added */
    bool from_process;     /* one of its voices is not the operating system's */
    bool ended;            /* the process is known to be gone */
    bool recovered;        /* the GPU's reset is over */
    /* Hashes of the runtime's fatal lines: of the symptom with its stream and GPU, and of the whole message. */
    size_t writer_count;
    struct log_writer {
        uint64_t source, message;
    } writers[LOG_WRITERS];
};

/* For each voice that starts or joins the incident. */
void log_note_writer(struct log_open_incident *open, const struct log_event *event);
bool log_belongs(const struct log_open_incident *open, const struct log_event *event);
/* For a voice that belongs: whether it names the incident better. */
bool log_takes_lead(const struct log_open_incident *open, const struct log_event *event);
bool log_same_page(const struct log_event *one, const struct log_event *other);
