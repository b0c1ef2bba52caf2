/* Uncaught C++ exceptions. Many bugs throw one type, so the HIP status in the exception's text is a part of its name.
 */
#include "collector/logs/parser.h"

#include "lib/base/memory.h"

#include <string.h>

enum { TEXT_LINES = 8 }; /* the lines of other ranks may come between an exception's type and its text */

/* What hipGetErrorString gives. The statuses of a failure on the GPU are in status.c. */
static const struct {
    const char *text, *name;
} statuses[] = {
    {"invalid argument", "hipErrorInvalidValue"},
    {"out of memory", "hipErrorOutOfMemory"},
    {"initialization error", "hipErrorNotInitialized"},
    {"driver shutting down", "hipErrorDeinitialized"},
    {"invalid configuration argument", "hipErrorInvalidConfiguration"},
    {"invalid device pointer", "hipErrorInvalidDevicePointer"},
    {"invalid device function", "hipErrorInvalidDeviceFunction"},
    {"invalid device ordinal", "hipErrorInvalidDevice"},
    {"invalid device context", "hipErrorInvalidContext"},
    {"invalid resource handle", "hipErrorInvalidHandle"},
    {"no ROCm-capable device is detected", "hipErrorNoDevice"},
    {"device kernel image is invalid", "hipErrorInvalidImage"},
    {"no kernel image is available", "hipErrorNoBinaryForGpu"},
    {"shared object initialization failed", "hipErrorSharedObjectInitFailed"},
    {"named symbol not found", "hipErrorNotFound"},
    {"device not ready", "hipErrorNotReady"},
    {"context is destroyed", "hipErrorContextIsDestroyed"},
    {"too many resources requested", "hipErrorLaunchOutOfResources"},
    {"the operation cannot be performed in the present state", "hipErrorIllegalState"},
    {"operation not supported", "hipErrorNotSupported"},
    {"operation not permitted when stream is capturing", "hipErrorStreamCaptureUnsupported"},
    {"operation failed due to a previous error during capture", "hipErrorStreamCaptureInvalidated"},
    {"operation would result in a merge", "hipErrorStreamCaptureMerge"},
    {"capture was not ended in the same stream", "hipErrorStreamCaptureUnmatched"},
    {"capturing stream has unjoined work", "hipErrorStreamCaptureUnjoined"},
    {"dependency created on uncaptured work", "hipErrorStreamCaptureIsolation"},
    {"operation would make the legacy stream depend", "hipErrorStreamCaptureImplicit"},
    {"operation not permitted on an event last recorded", "hipErrorCapturedEvent"},
    {"attempt to terminate a thread-local capture", "hipErrorStreamCaptureWrongThread"},
    {"unknown error", "hipErrorUnknown"},
};

/* A status that the table lacks is named by the words of its text. The name is empty if the text has no status. */
static void read_status(char *name, size_t size, const char *text) {
    struct log_match match;
    *name = '\0';
    if (log_find("\\b(?:hip|cuda)Error[A-Z]\\w*", text, &match)) {
        log_span_copy(name, size, match.groups[0]);
        return;
    }
    if (!log_find("\\b(?:HIP|Hip|ROCm|CUDA) (?:[Ee]rror: *|failure:? '?|(?=out of memory))([A-Za-z][A-Za-z -]*)", text,
                  &match))
        return;
    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        if (text_starts_with(match.groups[1].start, statuses[i].text)) {
            text_format(name, size, "%s", statuses[i].name);
            return;
        }
    char words[64];
    LOG_SLUG(words, match.groups[1]);
    text_format(name, size, "hipError:%s", words);
}

/* The exception's type alone stays as a second symptom, so that the next rank's first line can still join the
 * incident. */
static bool name_by_text(struct log_incident *incident, const char *text) {
    char name[80], symptom[LOG_SYMPTOM];
    if (log_find("Watchdog caught collective operation timeout", text, NULL)) {
        TEXT_SET(name, "collective-timeout");
        signature_set(&incident->signature, FIELD_KIND, "hang");
    } else {
        read_status(name, sizeof name, text);
    }
    if (!*name)
        return false;
    signature_set(&incident->signature, FIELD_RULE, name);
    TEXT_SET(symptom, "%.110s:%s", incident->symptoms[0], name);
    memmove(incident->symptoms + 1, incident->symptoms, (LOG_SYMPTOMS - 1) * sizeof *incident->symptoms);
    TEXT_SET(incident->symptoms[0], "%s", symptom);
    LOG_COPY(incident->message, log_span_of(text));
    return true;
}

static void read_terminate(struct log_parser *parser, const struct log_hit *hit) {
    struct log_event event;
    char type[64], reason[80];
    log_stacks_finish(parser, &hit->line->origin);
    log_event_start(&event, LOG_ROLE_ABORT_MESSAGE, hit->line, hit->groups[0].start);
    event.repeats = true;
    LOG_SLUG(type, hit->groups[1]);
    event.is_abort = !log_find("^std-(?:bad-|out-of-range|length-error|logic-error|invalid-argument)", type, NULL);
    TEXT_SET(reason, "%s%s", *type ? "uncaught-" : "terminate", type);
    log_event_name(&event, "abort", "crash", reason, "");
    parser->thrown = event;
    name_by_text(&event.incident, hit->groups[0].start); /* libc++ has the text on this line */
    log_parser_emit(parser, &event);
}

/* If the incident has its name from another rank's text, this text may be that of another incident. */
static void read_text(struct log_parser *parser, const struct log_hit *hit) {
    struct log_event event = parser->thrown;
    if (!event.last_line || hit->line->number > event.last_line + TEXT_LINES)
        return;
    struct log_event *lead = log_correlator_lead_for(&parser->correlator, &event);
    if (!lead || lead->role != LOG_ROLE_ABORT_MESSAGE)
        return;
    if (!*lead->incident.signature.fields[FIELD_RULE]) {
        name_by_text(&lead->incident, hit->groups[0].start);
        log_event_add_line(lead, hit->line);
    } else if (name_by_text(&event.incident, hit->groups[0].start)) {
        log_event_add_line(&event, hit->line);
        log_correlator_add(&parser->correlator, &event);
    }
}

const struct log_rule log_exception_rules[] = {
    {"uncaught exception of", "libc\\+\\+abi: terminating .*uncaught exception of type ([\\w:]*\\w)", read_terminate},
    {"terminate called", "terminate called (?:after throwing an instance of '(.+)'|without an active exception)",
     read_terminate},
    {"what(): ", "what\\(\\): ", read_text, NULL, NULL, LOG_NEEDS_INCIDENT},
    {0},
};
