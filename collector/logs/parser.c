/* Completes each event that a family of rules has read, from what the earlier lines of the log said. */
#include "collector/logs/parser.h"

#include "collector/logs/backlog.h"
#include "collector/logs/context.h"

enum { KERNEL_NAME_LINES = 20 };

static bool is_recent(uint64_t mark, const struct log_event *event, uint64_t lines) {
    return mark && mark <= event->incident.line && event->incident.line <= mark + lines;
}

void log_parser_emit(struct log_parser *parser, struct log_event *event) {
    struct log_incident *incident = &event->incident;
    if (!incident->from_system) {
        parser->explained_deaths += event->role != LOG_ROLE_VERDICT && !event->goes_on;
        incident->writer = (struct log_writer_mark){incident->line, .stream = log_backlog_stream(&event->origin),
                                                    .pid = event->origin.pid};
        if (!*incident->call)
            TEXT_SET(incident->call, "%s", log_trace_in_flight(&parser->trace, event->origin.pid));
        log_context_fill(&incident->context, &parser->context);
        if (!*incident->kernel && log_event_is_of_gpu(event) &&
            is_recent(parser->kernel_named_at, event, KERNEL_NAME_LINES))
            TEXT_SET(incident->kernel, "%s", parser->kernel);
        if (is_recent(parser->injected_at, event, LOG_NEAR_LINES))
            signature_set(&incident->signature, FIELD_INJECTED, "true");
    }
    log_correlator_add(&parser->correlator, event);
}

void log_parser_end_trace(struct log_parser *parser, const struct log_origin *origin, uint64_t line) {
    parser->trace.count = 0;
    if (parser->has_traced)
        log_backlog_end_processes(parser->correlator.listener.backlog, origin, line);
}
