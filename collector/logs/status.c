/* A failure on the GPU as an application reports it: by the text or the name of the status that HIP or CUDA gave it. */
#include "collector/logs/parser.h"

static void read_status(struct log_parser *parser, const struct log_hit *hit) {
    struct log_event event;
    /* These words are short enough for comments, lists, diagnostics and the names of tests. */
    if (log_find("^ +# |^ *(?://|/\\*) |^ *['\"].*['\"],?$|\\.\\w+:\\d+:\\d+: (?:fatal error|error|warning|note): |"
                 " (?:PASSED|SKIPPED|XFAIL)\\b|^\\[ +(?:RUN|OK) +\\]",
                 hit->line->body, NULL))
        return;
    log_event_start(&event, LOG_ROLE_STATUS, hit->line, hit->line->body);
    log_event_name(&event, "api-error", hit->rule->kind, hit->rule->reason, "");
    log_parser_emit(parser, &event);
}

/* ggml follows its error with a line that says where it was, and then with the statement that failed. */
static void read_location(struct log_parser *parser, const struct log_hit *hit) {
    struct log_event *lead = log_correlator_latest(&parser->correlator, hit->line);
    if (!lead)
        return;
    log_event_add_line(lead, hit->line);
    parser->statement_due_at = hit->line->number + 1;
}

bool log_status_continue(struct log_parser *parser, const struct log_line *line) {
    struct log_match match;
    struct log_event *lead =
        line->number == parser->statement_due_at ? log_correlator_latest(&parser->correlator, line) : NULL;
    if (!lead || !log_find("(?:^ *|  )(hip[A-Z]\\w*)\\(", line->body, &match))
        return false;
    log_event_add_line(lead, line);
    if (!*lead->incident.call)
        LOG_COPY(lead->incident.call, match.groups[1]);
    return true;
}

/* A status's text or name also appears in lists and advice, so these patterns need a word such as "error" before it. */
#define TEXT(text) text, "(?i:error|fail|assert|exception).*" text, read_status
#define NAME(name, pattern)                                                                                            \
    name, "(?:\\b(?i:error|failed|failure)\\b|Error[:(]|Returned ).*\\b" pattern "\\b", read_status
#define RUNTIME_NAME(name) NAME("Error" name, "(?:hip|cuda)Error" name)
#define DRIVER_NAME(name) NAME("CUDA_ERROR_" name, "CUDA_ERROR_" name)

/* The reasons are those of stress/oracles/status.c. */
const struct log_rule log_status_rules[] = {
    {TEXT("an illegal memory access was encountered"), "gpu-fault", "illegal-address"},
    {TEXT("the launch timed out and was terminated"), "gpu-hang", "launch-timeout"},
    {TEXT("unspecified launch failure"), "gpu-exception", "launch-failure"},
    {TEXT("device-side assert triggered"), "gpu-exception", "assert"},
    {TEXT("uncorrectable ECC error encountered"), "gpu-exception", "ecc"},
    {TEXT("an illegal instruction was encountered"), "gpu-exception", "illegal-instruction"},
    {"misaligned address", "(?:CUDA|HIP|ROCm) error: misaligned address", read_status, "gpu-exception",
     "misaligned-address"},
    {RUNTIME_NAME("IllegalAddress"), "gpu-fault", "illegal-address"},
    {NAME("ErrorLaunchTime", "(?:hip|cuda)ErrorLaunchTime[Oo]ut"), "gpu-hang", "launch-timeout"},
    {RUNTIME_NAME("LaunchFailure"), "gpu-exception", "launch-failure"},
    {RUNTIME_NAME("Assert"), "gpu-exception", "assert"},
    {RUNTIME_NAME("ECCNotCorrectable"), "gpu-exception", "ecc"},
    {DRIVER_NAME("ILLEGAL_ADDRESS"), "gpu-fault", "illegal-address"},
    {DRIVER_NAME("LAUNCH_TIMEOUT"), "gpu-hang", "launch-timeout"},
    {DRIVER_NAME("LAUNCH_FAILED"), "gpu-exception", "launch-failure"},
    {"current device: ", "current device: -?\\d+, in function ", read_location, NULL, NULL, LOG_NEEDS_INCIDENT},
    {0},
};
