/* What shells, launchers and CI systems say when a process ends, and the marks of an injected fault. */
#include "collector/log/parser.h"

#include "softgpu/settings.h"

static void end_processes(struct log_parser *parser, const struct log_origin *origin) {
    log_stacks_finish(parser, origin);
    log_joiner_end_processes(&parser->joiner, origin);
    parser->injected_at = parser->kernel_named_at = 0;
    parser->trace.count = 0;
}

/* ctest's own lines name the test, whose output has that label. */
static struct log_origin origin_of(const struct log_hit *hit) {
    struct log_origin origin = hit->line->origin;
    if (hit->groups[1].length)
        LOG_COPY(origin.stream, hit->groups[1]);
    return origin;
}

static void read_end(struct log_parser *parser, const struct log_hit *hit) {
    struct log_origin origin = origin_of(hit);
    end_processes(parser, &origin);
}

/* With --output-on-failure, ctest prints its verdict before the test's output. */
static void read_segfault(struct log_parser *parser, const struct log_hit *hit) {
    struct log_voice voice;
    log_voice_start(&voice, LOG_ROLE_VERDICT, hit->line, hit->line->body);
    voice.origin = origin_of(hit);
    voice.comes_first = hit->groups[1].length > 0;
    log_voice_name(&voice, "verdict", "crash", "SIGSEGV", "");
    log_stacks_finish(parser, &voice.origin);
    log_parser_tell(parser, &voice);
    const struct log_voice *newest = &parser->joiner.open[parser->joiner.count - 1].lead;
    if (!newest->comes_first || newest->told.line != hit->line->number)
        end_processes(parser, &voice.origin);
}

static void read_injection(struct log_parser *parser, const struct log_hit *hit) {
    parser->injected_at = hit->line->number;
}

/* Our own reports quote the runtime's line under the headline of its finding. */
static void read_headline(struct log_parser *parser, const struct log_hit *hit) {
    parser->injected_at = hit->groups[1].length ? hit->line->number : 0;
}

const struct log_rule log_job_rules[] = {
    {"gpu-fault: ", "gpu-fault: (injected )?", read_headline, NULL, NULL},
    {"gpu-hang: ", "gpu-hang: (injected )?", read_headline, NULL, NULL},
    {"Exception: SegFault", "Test +#(\\d+): .*\\*\\*\\*Exception: SegFault", read_segfault, NULL, NULL},
    {"Segmentation fault", "(?:^|: +\\d+ |task \\d+: |\\] )Segmentation fault(?: +\\(core dumped\\)| *$|  +\\S)",
     read_segfault, NULL, NULL},
    {"Test #", "\\d+/\\d+ Test +#(\\d+): ", read_end, NULL, NULL, LOG_NEEDS_PROCESS},
    {"  Start ", "^ +Start +(\\d+): \\S", read_end, NULL, NULL, LOG_NEEDS_PROCESS},
    {"Aborted", "(?:^|: +\\d+ )Aborted(?: +\\(core dumped\\)| *$|  +\\S)", read_end, NULL, NULL, LOG_NEEDS_PROCESS},
    {"completed with exit", "Process completed with exit code", read_end, NULL, NULL, LOG_NEEDS_PROCESS},
    {"[Inferior ", "\\[Inferior \\d+ \\(process \\d+\\) (?:exited|killed)", read_end, NULL, NULL, LOG_NEEDS_PROCESS},
    {"Starting program: ", "Starting program: ", read_end, NULL, NULL, LOG_NEEDS_PROCESS},
    {SOFTGPU_INJECTED_LINE, SOFTGPU_INJECTED_LINE "\\S+ at ", read_injection, NULL, NULL},
    {0},
};
