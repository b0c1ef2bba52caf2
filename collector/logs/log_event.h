/* A log event is one report of an incident: by the runtime, the kernel, a framework, a debugger or the shell. */
#pragma once

#include "collector/logs/pattern.h"
#include "collector/logs/prefix.h"

/* Of an incident's events, the one whose role is latest in this list gives the signature. The runtime outranks the
 * kernel because its line is nearly always there, so a bug has one id with or without the kernel's log. */
enum log_role {
    LOG_ROLE_FOLLOWER, /* adds to an incident of the kernel's, and starts none */
    LOG_ROLE_VERDICT,  /* "Segmentation fault" and no more */
    LOG_ROLE_TRAP,     /* the kernel's line on a host crash, or on a shader's error */
    LOG_ROLE_STACK,
    LOG_ROLE_SANITIZER,
    LOG_ROLE_ABORT_MESSAGE, /* what a process prints before it aborts */
    LOG_ROLE_STATUS,        /* an error that HIP or CUDA returned */
    LOG_ROLE_HINT,          /* shows that the GPU failed, but not how */
    LOG_ROLE_DEBUGGER,
    LOG_ROLE_DRIVER,
    LOG_ROLE_RUNTIME,
};

struct log_event {
    struct log_incident incident;
    enum log_role role;
    struct log_origin origin;
    uint64_t last_line;
    int pasid;
    int node;              /* ROCr's number for the GPU, where its message has one */
    bool is_abort;         /* it may only be the abort that ends an earlier failure */
    bool repeats;          /* each rank of a job may print it */
    bool comes_first;      /* the output of the process may follow it */
    bool goes_on;          /* the process keeps running after it */
    bool may_follow_reset; /* a reset can cause it */
    bool is_quoted;        /* a sentence quotes it, so it may repeat an earlier incident */
    bool is_in_driver;     /* the kernel itself crashed or is stuck */
};

/* `message` points into the line. */
void log_event_start(struct log_event *event, enum log_role role, const struct log_line *line, const char *message);
void log_event_add_line(struct log_event *event, const struct log_line *line);
/* Adds whole lines while there is room. */
void log_event_add_excerpt(struct log_event *event, const char *lines);
void log_event_set_address(struct log_event *event, uint64_t address);
/* Marks an event that the operating system reported. */
void log_event_set_system(struct log_event *event, const struct log_line *line);
void log_event_set_process(struct log_event *event, struct log_span name, struct log_span pid);
/* Sets the signature and the symptom. The address, if any, must be set first. */
void log_event_name(struct log_event *event, const char *family, const char *kind, const char *reason,
                    const char *site);
/* "SIGSEGV" for "11", "Segmentation fault" or "SegFault"; likewise the other signals of a crash. */
const char *log_signal_name(struct log_span words);
/* "access-violation" for "C0000005" or "access violation". */
const char *log_windows_exception_name(struct log_span words);
bool log_event_is(const struct log_event *event, const char *kind);
bool log_event_is_of_gpu(const struct log_event *event);
