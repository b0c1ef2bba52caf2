#include "collector/logs/correlator.h"

#include "collector/logs/context.h"

#include <string.h>

/* With no site, only the call tells two crashes apart. An exception is not thrown inside a call. */
static void name_by_call(struct log_event *lead) {
    struct signature *signature = &lead->incident.signature;
    if (log_event_is(lead, "crash") && !*signature->fields[FIELD_SITE] &&
        !text_starts_with(signature->fields[FIELD_REASON], "uncaught-"))
        signature_set(signature, FIELD_OP, lead->incident.call);
}

static void deliver(struct log_correlator *correlator, size_t index) {
    struct log_open_incident *open = &correlator->open[index];
    name_by_call(&open->lead);
    correlator->listener.incident(correlator->listener.context, &open->lead.incident);
    memmove(open, open + 1, (--correlator->count - index) * sizeof *open);
}

/* Symptoms are matched across logs, so one that any incident could have is kept only while there is no more specific
 * one. */
static bool is_specific(const struct log_event *event) {
    return event->role > LOG_ROLE_VERDICT && event->role != LOG_ROLE_HINT && !event->is_abort &&
           !event->may_follow_reset;
}

static void add_symptom(struct log_incident *incident, const char *symptom) {
    for (size_t i = 0; i < LOG_SYMPTOMS && *symptom && strcmp(incident->symptoms[i], symptom) != 0; i++)
        if (!*incident->symptoms[i]) {
            TEXT_SET(incident->symptoms[i], "%s", symptom);
            return;
        }
}

#define FILL(field)                                                                                                    \
    if (!*incident->field)                                                                                             \
    TEXT_SET(incident->field, "%s", other->field)

static void fill_in(struct log_incident *incident, const struct log_incident *other) {
    FILL(call);
    FILL(kernel);
    FILL(process);
    FILL(pci);
    log_context_fill(&incident->context, &other->context);
    FILL(signature.fields[FIELD_INJECTED]);
    if (!incident->writer.line)
        incident->writer = other->writer;
    if (!incident->writer.pid)
        incident->writer.pid = other->writer.pid;
    if (!incident->pid)
        incident->pid = other->pid;
    if (!incident->from_system && other->from_system)
        incident->time = other->time;
    incident->from_system |= other->from_system;
    incident->has_reset |= other->has_reset;
    if (other->line < incident->line)
        incident->line = other->line;
}

static void absorb(struct log_event *lead, const struct log_event *other) {
    struct signature *signature = &lead->incident.signature;
    fill_in(&lead->incident, &other->incident);
    if (!lead->incident.has_address && other->incident.has_address && !other->may_follow_reset)
        log_event_set_address(lead, other->incident.address);
    for (size_t i = is_specific(other) ? 0 : 1; i < LOG_SYMPTOMS; i++)
        add_symptom(&lead->incident, other->incident.symptoms[i]);
    /* The heap's complaint is the same for many bugs, and the stack tells them apart. */
    if (lead->role == LOG_ROLE_ABORT_MESSAGE && other->role == LOG_ROLE_STACK && !*signature->fields[FIELD_SITE])
        signature_set(signature, FIELD_SITE, other->incident.signature.fields[FIELD_SITE]);
    if (!lead->origin.pid)
        lead->origin.pid = other->origin.pid;
    if (!lead->pasid)
        lead->pasid = other->pasid;
    if (other->last_line > lead->last_line)
        lead->last_line = other->last_line;
    for (size_t clock = 0; clock < LOG_CLOCKS; clock++)
        if (other->origin.seconds[clock] > lead->origin.seconds[clock])
            lead->origin.seconds[clock] = other->origin.seconds[clock];
}

static void join(struct log_open_incident *open, const struct log_event *event) {
    log_event_add_excerpt(&open->lead, event->incident.excerpt);
    if (log_takes_lead(open, event)) {
        struct log_event former = open->lead;
        open->lead = *event;
        TEXT_SET(open->lead.incident.excerpt, "%s", former.incident.excerpt);
        absorb(&open->lead, &former);
    } else {
        absorb(&open->lead, event);
    }
    log_note_writer(open, event);
    open->from_process |= !event->incident.from_system;
}

/* Returns the newest incident that the event belongs to, unless an older one has the same address. */
static struct log_open_incident *find_open(struct log_correlator *correlator, const struct log_event *event) {
    struct log_open_incident *found = NULL;
    for (struct log_open_incident *open = correlator->open; open < correlator->open + correlator->count; open++)
        if (log_belongs(open, event) &&
            (!found || !log_same_page(&found->lead, event) || log_same_page(&open->lead, event)))
            found = open;
    return found;
}

bool log_correlator_would_join(struct log_correlator *correlator, const struct log_event *event) {
    return find_open(correlator, event);
}

struct log_event *log_correlator_lead_for(struct log_correlator *correlator, const struct log_event *event) {
    struct log_open_incident *open = find_open(correlator, event);
    return open ? &open->lead : NULL;
}

void log_correlator_add(struct log_correlator *correlator, const struct log_event *event) {
    struct log_open_incident *open = find_open(correlator, event);
    if (open) {
        join(open, event);
    } else if (event->role != LOG_ROLE_FOLLOWER) {
        if (correlator->count == LOG_OPEN_INCIDENTS)
            deliver(correlator, 0);
        correlator->open[correlator->count++] =
            (struct log_open_incident){.lead = *event, .from_process = !event->incident.from_system};
        log_note_writer(&correlator->open[correlator->count - 1], event);
    }
}

struct log_event *log_correlator_latest(struct log_correlator *correlator, const struct log_line *line) {
    for (size_t i = correlator->count; i-- > 0;) {
        struct log_open_incident *open = &correlator->open[i];
        if (open->from_process && !open->ended && log_event_is_of_gpu(&open->lead) &&
            log_may_share_stream(&open->lead.origin, &line->origin))
            return &open->lead;
    }
    return NULL;
}

void log_correlator_end_processes(struct log_correlator *correlator, const struct log_origin *origin) {
    for (size_t i = 0; i < correlator->count; i++)
        correlator->open[i].ended |=
            correlator->open[i].lead.comes_first || log_may_share_stream(&correlator->open[i].lead.origin, origin);
}

void log_correlator_await_output(struct log_correlator *correlator, uint64_t line) {
    for (struct log_open_incident *open = correlator->open; open < correlator->open + correlator->count; open++)
        if (open->lead.comes_first && !open->ended)
            open->lead.last_line = open->lead.incident.writer.output_until = line;
}

void log_correlator_end_reset(struct log_correlator *correlator, const char *pci) {
    for (size_t i = 0; i < correlator->count; i++) {
        const struct log_incident *incident = &correlator->open[i].lead.incident;
        correlator->open[i].recovered |=
            incident->from_system && (!*pci || !*incident->pci || strcmp(incident->pci, pci) == 0);
    }
}

void log_correlator_age(struct log_correlator *correlator, uint64_t line) {
    for (size_t i = 0; i < correlator->count;)
        if (line > correlator->open[i].lead.last_line + LOG_NEAR_LINES)
            deliver(correlator, i);
        else
            i++;
}

void log_correlator_flush(struct log_correlator *correlator) {
    while (correlator->count)
        deliver(correlator, 0);
}
