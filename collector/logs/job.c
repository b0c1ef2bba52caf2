/* What shells, launchers and CI systems say when a process ends, and the marks of an injected fault. */
#include "collector/logs/parser.h"

#include "softgpu/settings.h"

static void end_processes(struct log_parser *parser, const struct log_origin *origin, uint64_t line) {
    log_stacks_finish(parser, origin);
    log_correlator_end_processes(&parser->correlator, origin);
    parser->injected_at = parser->kernel_named_at = 0;
    log_parser_end_trace(parser, origin, line);
    parser->context = (struct log_context){0};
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
    end_processes(parser, &origin, hit->line->number);
    parser->explained_deaths = 0;
}

/* Group 2 is the signal, in words or by number. Group 3 is an exception of Windows instead. */
static void start_verdict(struct log_parser *parser, struct log_event *event, const struct log_hit *hit,
                          struct log_origin origin) {
    log_stacks_finish(parser, &origin);
    log_event_start(event, LOG_ROLE_VERDICT, hit->line, hit->line->body);
    event->origin = origin;
    bool is_windows = hit->groups[3].length > 0;
    log_event_name(event, "verdict", "crash",
                   is_windows ? log_windows_exception_name(hit->groups[3]) : log_signal_name(hit->groups[2]), "");
}

/* With --output-on-failure, ctest prints its verdict before the test's output. */
static void read_test_verdict(struct log_parser *parser, const struct log_hit *hit) {
    struct log_event event;
    start_verdict(parser, &event, hit, origin_of(hit));
    event.comes_first = true;
    struct log_match name;
    if (log_find("Test +#\\d+: (\\S+)", hit->line->body, &name))
        LOG_COPY(event.incident.context.test, name.groups[1]);
    bool joins = log_correlator_would_join(&parser->correlator, &event);
    if (!joins)
        read_end(parser, hit);
    log_parser_emit(parser, &event);
    if (joins)
        read_end(parser, hit);
}

/* The shell's report of a signal starts an incident only if no earlier line explains it, however far above. */
static void read_shell_verdict(struct log_parser *parser, const struct log_hit *hit) {
    struct log_event event;
    start_verdict(parser, &event, hit, hit->line->origin);
    if (hit->groups[1].length)
        event.origin.pid = log_span_int(hit->groups[1]);
    if (!parser->explained_deaths || log_correlator_would_join(&parser->correlator, &event))
        log_parser_emit(parser, &event);
    parser->explained_deaths -= parser->explained_deaths > 0;
    end_processes(parser, &event.origin, hit->line->number);
}

/* The line is about one rank, or comes from a process that is still dying, so more lines may follow. */
static void read_remark_on_signal(struct log_parser *parser, const struct log_hit *hit) {
    struct log_event event;
    start_verdict(parser, &event, hit, hit->line->origin);
    event.repeats = true;
    if (!parser->explained_deaths || log_correlator_would_join(&parser->correlator, &event))
        log_parser_emit(parser, &event);
}

static void read_injection(struct log_parser *parser, const struct log_hit *hit) {
    parser->injected_at = hit->line->number;
}

/* Our own reports quote the runtime's line under the signature of its finding. */
static void read_own_signature(struct log_parser *parser, const struct log_hit *hit) {
    parser->injected_at = hit->groups[1].length ? hit->line->number : 0;
}

#define SIGNAL_WORDS "(Segmentation fault|Aborted|Bus error|Illegal instruction|Floating.point exception)"
#define SIGNAL_NUMBER "(4|6|7|8|11)\\b"
#define SHELL(words)                                                                                                   \
    words, "(?:^|: +(\\d+) |\\] )(" words ")(?: *\\(core dumped\\)|(?(1)(?: *$|  +\\S|\\./)|(?<!\\] Aborted) *$))",    \
        read_shell_verdict

const struct log_rule log_job_rules[] = {
    {"gpu-fault: ", "gpu-fault: (injected )?", read_own_signature},
    {"gpu-hang: ", "gpu-hang: (injected )?", read_own_signature},
    {"***Exception:",
     "Test +#(\\d+): .*?(?|\\*\\*\\*Exception: (SegFault|Illegal|Numerical|Bus error)|(aborted)\\*\\*\\*)",
     read_test_verdict},
    {"srun: error", "srun: error: \\S+ tasks? ()[\\d,-]+: " SIGNAL_WORDS, read_remark_on_signal},
    {"Fatal Python error", "Fatal Python error: ()" SIGNAL_WORDS, read_remark_on_signal},
    /* Python also prints exceptions that are then handled, such as that of a DLL that is not found. */
    {"Windows fatal",
     "Windows fatal exception: ()()(?:code 0x)?(access violation|stack overflow|page error|int "
     "divide|c0000(?:01d|374|409))",
     read_remark_on_signal},
    {"exited on signal", "noticed that process rank .* exited on signal ()" SIGNAL_NUMBER, read_remark_on_signal},
    {"Caught signal", "\\] Caught signal ()" SIGNAL_NUMBER, read_remark_on_signal},
    {"THE EXIT STRING", "TERMINATED WITH THE EXIT STRING: ()" SIGNAL_WORDS, read_remark_on_signal},
    {"received by PID", "traceback : Signal ()" SIGNAL_NUMBER, read_remark_on_signal},
    {SHELL("Segmentation fault")},
    {SHELL("Aborted")},
    {SHELL("Bus error")},
    {SHELL("Illegal instruction")},
    {SHELL("Floating point exception")},
    {"Test #", "\\d+/\\d+ Test +#(\\d+): ", read_end, NULL, NULL, LOG_NEEDS_PROCESS},
    {"  Start ", "^ +Start +(\\d+): \\S", read_end, NULL, NULL, LOG_NEEDS_PROCESS},
    {"completed with exit", "Process completed with exit code", read_end, NULL, NULL, LOG_NEEDS_PROCESS},
    {"[Inferior ", "\\[Inferior \\d+ \\(process \\d+\\) (?:exited|killed)", read_end, NULL, NULL, LOG_NEEDS_PROCESS},
    {"Starting program: ", "Starting program: ", read_end, NULL, NULL, LOG_NEEDS_PROCESS},
    {SOFTGPU_INJECTED_LINE, SOFTGPU_INJECTED_LINE "\\S+ at ", read_injection},
    {0},
};
