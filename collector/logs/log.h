/* Reads any log as a stream, and reports each incident in it once, however many lines and programs mention it. Pure: no
 * file, process or clock. Memory is bounded, whatever the input. */
#pragma once

#include "collector/findings/signature.h"

#include <stdint.h>

enum { LOG_SYMPTOMS = 4, LOG_SYMPTOM = 200 };

/* What the prefixes of a kernel line say of its time. A line can have both stamps, or neither. */
struct log_time {
    bool has_uptime, has_date;
    uint64_t uptime; /* nanoseconds since boot */
    int year;        /* 0 where the stamp has none, as in journalctl's default form */
    int month, day;  /* from 1 */
    int hour, minute, second;
    uint32_t nanosecond;
    bool has_zone;
    int zone; /* seconds east of UTC */
};

/* What the lines above an incident say of its process. */
struct log_context {
    int version;    /* HIP's major * 100 + minor */
    char phase[8];  /* "startup" or "run", from a trace */
    char test[128]; /* the last that began */
};

/* What tells which traced process had an incident. */
struct log_writer_mark {
    uint64_t line;         /* of the event, or 0 if only the operating system reported it */
    uint64_t output_until; /* the last line of a trace that follows a verdict of ctest's, or 0 */
    uint64_t stream;
    int pid;
};

/* An empty string, or a zero, is something that the log didn't say. Every string is printable UTF-8. */
struct log_incident {
    struct signature signature;
    /* "rocr-fault:page-not-present": one for each log event, from its lines alone. The first goes with the
     * signature. */
    char symptoms[LOG_SYMPTOMS][LOG_SYMPTOM];
    char message[400];  /* the line that names it, without its prefixes */
    char excerpt[4096]; /* the lines that reported it */
    uint64_t line;      /* of the first of them, from 1 */
    bool has_address;
    uint64_t address;
    bool has_reset;   /* some event reported a hang or a reset of the GPU, even if the signature is a fault's */
    char call[64];    /* the HIP call in flight */
    char kernel[160]; /* the GPU kernel */
    struct log_context context;
    struct log_writer_mark writer;

    /* These come from the operating system's own lines, if it reported the incident. */
    bool from_system;
    int pid;
    char process[32];
    char pci[16]; /* "0000:28:00", in lower case and without the function */
    struct log_time time;
};

struct log_backlog;

/* Both functions borrow their argument for the call only. `notice` may be null: it gets the name, such as
 * "oversubscribed", of each line that shows pressure but is no incident. */
struct log_listener {
    void (*incident)(void *context, const struct log_incident *incident);
    void (*notice)(void *context, const char *name);
    void *context;
    struct log_backlog *backlog; /* gets the lines of a trace; or null */
};

struct log_reader;

struct log_reader *log_reader_new(struct log_listener listener);
/* Any bytes, in pieces of any size: where the pieces end makes no difference. UTF-16 must be decoded first. */
void log_reader_feed(struct log_reader *reader, const char *bytes, size_t length);
/* An incident is held back while more of its events may follow. This returns the earliest one held, as it stands after
 * the last whole message, or null. It is valid until the next call. */
const struct log_incident *log_reader_pending(struct log_reader *reader);
/* For the end of the log, or a long silence in it: ends an unfinished line, and gives out all that is held back.
 * Feeding may go on. */
void log_reader_flush(struct log_reader *reader);
/* Flushes, and forgets what is known of the process that wrote the log so far. */
void log_reader_end_process(struct log_reader *reader);
void log_reader_free(struct log_reader *reader);

/* The symptom of a program that was given this status by HIP or CUDA, as a framework's error line would have it.
 * `reason` is the signature's: "illegal-address". */
#define LOG_STATUS_FAMILY "api-error:"
#define LOG_STATUS_SYMPTOM LOG_STATUS_FAMILY "%s"
