/* What ROCr, rocclr and the ROCm debug agent print when the GPU fails. */
#include "collector/logs/parser.h"

#include <string.h>

struct meaning {
    const char *pattern, *kind, *reason;
};

/* In each, the first that matches wins. A wrapped line may have lost a space, or gained one. */
static const struct meaning fault_reasons[] = {
    {"Page *not *present", "gpu-fault", "page-not-present"},
    {"read-only", "gpu-fault", "read-only-page"},
    {"marked *NX", "gpu-fault", "no-execute-page"},
    {"Host *access *only", "gpu-fault", "host-access-only"},
    {"ECC *failure", "gpu-exception", "ecc"},
    {"hang *recovery", "gpu-hang", "hang-recovery"},
    {"Reason: *(?:Unknown|[^.]*\\.)", "gpu-fault", "unknown"},
    {0},
};

static const struct meaning exception_reasons[] = {
    {"GPU *Hang", "gpu-hang", "hw-exception"},
    {"reason *: *ECC", "gpu-exception", "ecc"},
    {"reason *: *\\w{4}", "gpu-exception", "hw-exception"},
    {0},
};

static const struct meaning critical_reasons[] = {
    {"Memory *in *use", "gpu-fault", "memory-in-use"},
    {"Reason: *[^.]*\\.", "gpu-fault", "memory-critical"},
    {0},
};

#define STATUS(name, code) "HSA_STATUS_ERROR_" name "\\b|(?:[Cc]ode|status): *0x" code "\\b"
static const struct meaning queue_reasons[] = {
    {STATUS("MEMORY_APERTURE_VIOLATION", "29"), "gpu-fault", "aperture-violation"},
    {STATUS("MEMORY_FAULT", "2b"), "gpu-fault", "memory-fault"},
    {STATUS("ILLEGAL_INSTRUCTION", "2a"), "gpu-exception", "illegal-instruction"},
    {STATUS("OUT_OF_REGISTERS", "2d"), "gpu-exception", "out-of-registers"},
    {STATUS("EXCEPTION", "1016"), "gpu-exception", "wave-exception"},
    {STATUS("OUT_OF_RESOURCES", "1008"), "gpu-exception", "out-of-resources"},
    {STATUS("(?:INVALID|INCOMPATIBLE)_\\w+", "10(?:0[139df]|10)"), "gpu-exception", "bad-packet"},
    {"HSA_STATUS_\\w+:|(?:[Cc]ode|status): *0x[\\da-f]+", "gpu-exception", "queue-error"},
    {0},
};

static const struct meaning *meanings_of(const char *family) {
    if (strcmp(family, "rocr-fault") == 0)
        return fault_reasons;
    if (strcmp(family, "rocr-exception") == 0)
        return exception_reasons;
    return strcmp(family, "rocr-critical") == 0 ? critical_reasons : queue_reasons;
}

static void read_address(struct log_event *event, const char *message) {
    struct log_match match;
    if (log_find("(?:on *address|faulting addr:) *(?:\\(nil\\)|0x([\\da-f]+)(?=[^\\da-f]))", message, &match))
        log_event_set_address(event, log_span_number(match.groups[1], 16));
}

/* A rule's `reason` is its family here. */
static bool emit_if_whole(struct log_parser *parser, const struct log_rule *rule, struct log_event *event,
                          const char *message) {
    const struct meaning *meaning = meanings_of(rule->reason);
    while (meaning->pattern && !log_find(meaning->pattern, message, NULL))
        meaning++;
    if (!meaning->pattern)
        return false;
    LOG_COPY(event->incident.message, log_span_of(message));
    read_address(event, message);
    log_event_name(event, rule->reason, meaning->kind, meaning->reason, "");
    if (strcmp(meaning->reason, "memory-fault") == 0) /* ROCr's own line may follow, with the reason */
        event->role = LOG_ROLE_HINT;
    log_parser_emit(parser, event);
    return true;
}

void log_runtime_finish(struct log_parser *parser) {
    if (!parser->cut_rule)
        return;
    read_address(&parser->cut, parser->cut.incident.message);
    log_event_name(&parser->cut, parser->cut_rule->reason, parser->cut_rule->kind, "cut-off", "");
    parser->cut.role = LOG_ROLE_HINT;
    parser->cut_rule = NULL;
    log_parser_emit(parser, &parser->cut);
}

bool log_runtime_continue(struct log_parser *parser, const struct log_line *line) {
    char message[2 * sizeof parser->cut.incident.message], rest[sizeof parser->cut.incident.message];
    if (!parser->cut_rule)
        return false;
    struct log_event event = parser->cut;
    LOG_COPY(rest, log_span_of(line->body + strspn(line->body, " ")));
    TEXT_SET(message, "%s%s", event.incident.message, rest);
    log_event_add_line(&event, line);
    bool starts_anew = log_find(parser->cut_rule->pattern, line->body, NULL);
    bool whole = !starts_anew && emit_if_whole(parser, parser->cut_rule, &event, message);
    if (whole)
        parser->cut_rule = NULL;
    log_runtime_finish(parser);
    return whole;
}

/* A message that was cut off ends its line. One that a sentence mentions is followed by other words or by punctuation.
 */
static bool is_in_sentence(const struct log_event *event, const struct log_hit *hit) {
    const char *rest = hit->groups[0].start + hit->groups[0].length;
    return (event->is_quoted && !strstr(rest, "(Agent")) ||
           log_find("^\\.|^(?: \\(Agent handle: [^)]*\\))?+(?: on address \\(?\\w+\\)?)?+"
                    "(?:[\"'`,;!?]|”|’| ?(?:\\.\\.\\.|…)| (?!on a|reason)[a-z]+[ ,.]+\\S| (?!on|re)[a-z]{2}|\\. "
                    "(?!Reason)\\w+ )",
                    rest, NULL);
}

static void read_fatal_line(struct log_parser *parser, const struct log_hit *hit) {
    log_event_start(&parser->cut, LOG_ROLE_RUNTIME, hit->line, hit->groups[0].start);
    parser->cut.node = log_span_int(hit->groups[1]);
    if (!emit_if_whole(parser, hit->rule, &parser->cut, hit->groups[0].start) && !is_in_sentence(&parser->cut, hit))
        parser->cut_rule = hit->rule;
}

static void read_failed_copy(struct log_parser *parser, const struct log_hit *hit) {
    struct log_event event;
    bool is_of_caller = hit->groups[1].length > 0;
    log_event_start(&event, is_of_caller ? LOG_ROLE_VERDICT : LOG_ROLE_STATUS, hit->line, hit->groups[0].start);
    event.goes_on = true;
    log_event_name(&event, "rocclr-error", "wrong-status", "copy-failed", "");
    log_parser_emit(parser, &event);
}

static void read_fault_error(struct log_parser *parser, const struct log_hit *hit) {
    struct log_event event;
    struct log_match match;
    log_event_start(&event, LOG_ROLE_HINT, hit->line, hit->groups[0].start);
    read_address(&event, hit->line->body);
    if (log_find("kernel: (?!\"?<unknown>)(.+)\\]", hit->line->body, &match))
        LOG_COPY(event.incident.kernel, match.groups[1]);
    log_event_name(&event, "rocclr-fault", hit->rule->kind, hit->rule->reason, "");
    log_parser_emit(parser, &event);
}

static void read_wave(struct log_parser *parser, const struct log_hit *hit) {
    struct log_event event;
    char reason[48];
    log_event_start(&event, LOG_ROLE_DEBUGGER, hit->line, hit->groups[0].start);
    LOG_SLUG(reason, hit->groups[1]);
    bool is_fault = strstr(reason, "memory") || strstr(reason, "aperture") || strstr(reason, "address");
    log_event_name(&event, "wave", is_fault ? "gpu-fault" : "gpu-exception", reason, "");
    log_parser_emit(parser, &event);
}

static void read_context(struct log_parser *parser, const struct log_hit *hit) {
    struct log_event *lead = log_correlator_latest(&parser->correlator, hit->line);
    if (lead)
        log_event_add_line(lead, hit->line);
}

/* The kernel's name can come before the failure's line or after it. */
static void read_kernel_name(struct log_parser *parser, const struct log_hit *hit) {
    struct log_event *lead = log_correlator_latest(&parser->correlator, hit->line);
    LOG_COPY(parser->kernel, hit->groups[1]);
    parser->kernel_named_at = hit->line->number;
    if (lead && !*lead->incident.kernel)
        LOG_COPY(lead->incident.kernel, hit->groups[1]);
    read_context(parser, hit);
}

const struct log_rule log_runtime_rules[] = {
    {"access fault by GPU", "Memory access fault by GPU node-(\\d+)", read_fatal_line, "gpu-fault", "rocr-fault"},
    {"HW Exception by", "HW Exception by GPU node-(\\d+)", read_fatal_line, "gpu-exception", "rocr-exception"},
    {"critical error by agent", "Memory critical error by agent node-(\\d+)", read_fatal_line, "gpu-fault",
     "rocr-critical"},
    {"inactivated due", "Queue at 0x[\\da-f]+ inactivated due to async error:", read_fatal_line, "gpu-exception",
     "queue-abort"},
    {"borting with", "(?:Device::callbackQueue|Callback: Queue (?:0x)+[\\da-f]+) +[Aa]borting with (?:error|status)",
     read_fatal_line, "gpu-exception", "queue-abort"},
    {"Memory Fault Error", "(?:^|(?<= us: )|(?<=\\] ))Memory Fault Error(?: *$| \\[)", read_fault_error, "gpu-fault",
     "memory-fault"},
    {"(stopped, reason", "wave_\\d+: pc=0x[\\da-f]+.* \\(stopped, reason: (\\w+)", read_wave},
    {"Kernel Name: ", "^ *Kernel Name: (\\S+)", read_kernel_name},
    {"Disassembly for function", "Disassembly for function (.+):", read_kernel_name},
    {"failed with code", "(?:HSA|Hsa) copy (?:of data |from \\w+ to \\w+ )?failed with code \\d+ *$", read_failed_copy},
    {"submitCopyMemory", "(submitCopyMemory(?:P2P)?) failed!", read_failed_copy},
    {"GPU core", "GPU core ?dump", read_context, NULL, NULL, LOG_NEEDS_INCIDENT},
    {0},
};
