#include "collector/findings/log_facts.h"

#include "lib/base/memory.h"
#include "lib/base/text.h"
#include "softgpu/settings.h"

#include <stdio.h>
#include <string.h>

const char *log_injected_at(const struct log_facts *facts, const char *kind) {
    for (size_t i = 0; i < LOG_INJECTION_KINDS; i++)
        if (strcmp(facts->injections[i].kind, kind) == 0)
            return facts->injections[i].point;
    return NULL;
}

static void read_injection(struct log_facts *facts, const char *message) {
    struct log_injection injection;
    if (sscanf(message, SOFTGPU_INJECTED_LINE "%15s at %23s", injection.kind, injection.point) != 2)
        return;
    for (size_t i = 0; i < LOG_INJECTION_KINDS && !log_injected_at(facts, injection.kind); i++)
        if (!*facts->injections[i].kind)
            facts->injections[i] = injection;
}

static bool is_gpu_failure(const struct log_facts *facts, const struct log_incident *incident) {
    return text_starts_with(incident->signature.fields[FIELD_KIND], "gpu-") &&
           !(facts->is_foreign && text_starts_with(incident->symptoms[0], LOG_STATUS_FAMILY));
}

static bool note_failure(struct log_facts *facts, const struct log_incident *incident) {
    if (!incident || !is_gpu_failure(facts, incident))
        return false;
    facts->has_reset |= incident->has_reset;
    if (facts->is_settled)
        return false;
    facts->failure = *incident;
    return facts->gpu_failed = true;
}

/* A sanitizer also reports the signals of a death test, and those are left to the exit status. */
bool log_is_of_sanitizer(const struct log_incident *incident) {
    static const char *const signals[] = {"segv", "abrt", "deadly-signal", "SIGSEGV", "SIGABRT"};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (signature_has(&incident->signature, FIELD_REASON, signals[i]))
            return false;
    for (size_t i = 0; i < LOG_SYMPTOMS; i++)
        if (text_starts_with(incident->symptoms[i], "sanitizer:") || text_starts_with(incident->symptoms[i], "ubsan:"))
            return true;
    return false;
}

bool log_is_alike(const struct log_incident *one, const struct log_incident *other) {
    return strcmp(signature_id(&one->signature).text, signature_id(&other->signature).text) == 0 &&
           strcmp(one->call, other->call) == 0 && strcmp(one->context.test, other->context.test) == 0;
}

static void keep_if_distinct(struct log_facts *facts, const struct log_incident *incident) {
    for (size_t i = 0; i < facts->distinct_count; i++)
        if (log_is_alike(&facts->distinct[i], incident))
            return;
    facts->distinct_count += facts->distinct_count < LOG_DISTINCT;
    facts->distinct[facts->distinct_count - 1] = *incident;
}

static void take_incident(void *context, const struct log_incident *incident) {
    struct log_facts *facts = context;
    if (facts->is_foreign)
        keep_if_distinct(facts, incident);
    facts->is_settled |= note_failure(facts, incident);
    if (is_gpu_failure(facts, incident))
        return;
    facts->other = *incident;
    facts->has_other = true;
    if (!facts->has_sanitizer_report && log_is_of_sanitizer(incident)) {
        facts->sanitizer_report = *incident;
        facts->has_sanitizer_report = true;
    }
}

/* glibc starts every failed assertion's message with the program's name, even if the assertion is the runtime's. So the
 * backtrace decides whose it is, and this function doesn't. */
static bool is_harness_error(const struct log_facts *facts, const char *line) {
    /* In a worker, only our own code is built with sanitizers. The first two are softgpu's. */
    static const char *const harness_errors[] = {
        SOFTGPU_UNSUPPORTED_LINE,  SOFTGPU_ERROR_LINE,     "hipshake: ",       "hipshake-worker: ",
        "ERROR: AddressSanitizer", "ERROR: LeakSanitizer", ": runtime error: "};
    size_t ours = facts->is_foreign ? 2 : COUNT_OF(harness_errors);
    for (size_t i = 0; i < ours; i++)
        if (strstr(line, harness_errors[i]))
            return !strstr(line, ": Assertion `");
    return false;
}

void log_read_line(struct log_facts *facts, const char *line) {
    const char *message = strstr(line, SOFTGPU_INJECTED_LINE);
    if (message)
        read_injection(facts, message);
    if (!*facts->harness_error && is_harness_error(facts, line))
        TEXT_SET(facts->harness_error, "%s", line);
    if (!facts->reader)
        facts->reader = log_reader_new((struct log_listener){take_incident, NULL, facts});
    log_reader_feed(facts->reader, line, strlen(line));
    log_reader_feed(facts->reader, "\n", 1);
    note_failure(facts, log_reader_pending(facts->reader));
}

void log_facts_finish(struct log_facts *facts) {
    if (facts->reader)
        log_reader_flush(facts->reader);
    log_reader_free(facts->reader);
    facts->reader = NULL;
}
