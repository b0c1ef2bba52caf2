#include "collector/logs/log_event.h"

#include "lib/base/memory.h"

#include <string.h>

enum { NEAR_NULL = 0x10000, LONGEST_EXCERPT_LINE = 400 };

/* Whether a sentence quotes the message. A quoted message follows an opening quotation mark, or follows words where the
 * runtime would have begun the line. An application's own message is its whole line, so there a sentence must lead up
 * to the mark. */
static bool is_quoted(enum log_role role, const struct log_line *line, const char *message) {
    char before[LONGEST_EXCERPT_LINE];
    if (role == LOG_ROLE_STATUS)
        return log_find("^[-*> ]*[A-Z][a-z']*(?: [\\w',-]+)+:? (?:[\"`]|“)", line->body, NULL);
    if (message == line->body)
        return false;
    LOG_COPY(before, ((struct log_span){line->body, (size_t)(message - line->body)}));
    return log_find("(?:^|[ (])(?:[\"'`]|“|‘)$", before, NULL) ||
           (role == LOG_ROLE_RUNTIME && log_find("(?:^| )[A-Za-z']+,? [a-z]+:? $", before, NULL));
}

void log_event_start(struct log_event *event, enum log_role role, const struct log_line *line, const char *message) {
    *event = (struct log_event){.incident.line = line->number, .role = role, .origin = line->origin};
    event->is_quoted = is_quoted(role, line, message);
    LOG_COPY(event->incident.message, log_span_of(message + strspn(message, " ")));
    log_event_add_line(event, line);
}

void log_event_add_excerpt(struct log_event *event, const char *lines) {
    char *excerpt = event->incident.excerpt;
    size_t used = strlen(excerpt), room = sizeof event->incident.excerpt - used - 1;
    const char *end = memrchr(lines, '\n', strnlen(lines, room));
    if (end)
        log_span_copy(excerpt + used, room + 1, (struct log_span){lines, (size_t)(end + 1 - lines)});
}

void log_event_add_line(struct log_event *event, const struct log_line *line) {
    char start[LONGEST_EXCERPT_LINE], whole[LONGEST_EXCERPT_LINE + 1];
    LOG_COPY(start, log_span_of(line->text));
    TEXT_SET(whole, "%s\n", start);
    log_event_add_excerpt(event, whole);
    event->last_line = line->number;
}

void log_event_set_address(struct log_event *event, uint64_t address) {
    event->incident.has_address = true;
    event->incident.address = address;
}

void log_event_set_system(struct log_event *event, const struct log_line *line) {
    event->incident.from_system = true;
    event->incident.time = line->time;
}

void log_event_set_process(struct log_event *event, struct log_span name, struct log_span pid) {
    LOG_COPY(event->incident.process, name);
    event->incident.pid = event->origin.pid = log_span_int(pid);
}

void log_event_name(struct log_event *event, const char *family, const char *kind, const char *reason,
                    const char *site) {
    struct signature *signature = &event->incident.signature;
    char full[sizeof signature->fields[0]], symptom[2 * LOG_SYMPTOM];
    signature_set(signature, FIELD_KIND, kind);
    /* ROCr prints "HW Exception" when the driver reports a reset, whichever cause it gives. */
    event->incident.has_reset |= strcmp(kind, "gpu-hang") == 0 || strcmp(family, "rocr-exception") == 0;
    /* The address varies from hit to hit, but a null pointer is another bug than a stale one. */
    bool near_null = log_event_is_of_gpu(event) && event->incident.has_address && event->incident.address < NEAR_NULL;
    TEXT_SET(full, "%s%s", *reason ? reason : "unknown", near_null ? "-near-null" : "");
    signature_set(signature, FIELD_REASON, full);
    signature_set(signature, FIELD_SITE, site);
    TEXT_SET(symptom, "%s:%s%s%s", family, signature->fields[FIELD_REASON], *site ? ":" : "",
             signature->fields[FIELD_SITE]);
    LOG_COPY(event->incident.symptoms[0], log_span_of(symptom));
}

const char *log_signal_name(struct log_span words) {
    static const char *const names[][2] = {
        {"^(?:11|Seg)", "SIGSEGV"}, {"^(?:7|Bus)", "SIGBUS"}, {"^(?:4|Ill)", "SIGILL"}, {"^(?:8|Flo|Num)", "SIGFPE"}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (log_find(names[i][0], words.start, NULL))
            return names[i][1];
    return "SIGABRT";
}

const char *log_windows_exception_name(struct log_span words) {
    static const char *const names[][2] = {{"(?i)^(?:c0000005|access)", "access-violation"},
                                           {"(?i)^(?:c00000fd|stack)", "stack-overflow"},
                                           {"(?i)^(?:c0000006|page)", "in-page-error"},
                                           {"(?i)^(?:c0000094|int divide)", "divide-by-zero"},
                                           {"(?i)^c000001d", "illegal-instruction"},
                                           {"(?i)^c0000374", "heap-corruption"},
                                           {"(?i)^c0000409", "fail-fast"},
                                           {"(?i)^e06d7363", "uncaught-exception"},
                                           {"^80000003", "breakpoint"}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (log_find(names[i][0], words.start, NULL))
            return names[i][1];
    return "windows-exception";
}

bool log_event_is(const struct log_event *event, const char *kind) {
    return signature_has(&event->incident.signature, FIELD_KIND, kind);
}

bool log_event_is_of_gpu(const struct log_event *event) {
    return text_starts_with(event->incident.signature.fields[FIELD_KIND], "gpu-");
}
