#include "collector/logs/correlator.h"

#include "collector/logs/context.h"

#include <string.h>

/* With no site, only the call tells two crashes apart. An exception is not thrown inside a call. */
static void name_by_call(struct log_log_event *lead) {
    struct signature *signature = &lead->told.signature;
    if (log_log_event_is(lead, "crash") && !*signature->fields[FIELD_SITE] &&
        !text_starts_with(signature->fields[FIELD_REASON], "uncaught-"))
        signature_set(signature, FIELD_OP, lead->told.call);
}

static void give_out(struct log_correlator *correlator, size_t index) {
    struct log_chorus *chorus = &correlator->open[index];
    name_by_call(&chorus->lead);
    correlator->listener.incident(correlator->listener.context, &chorus->lead.told);
    memmove(chorus, chorus + 1, (--correlator->count - index) * sizeof *chorus);
}

/* Symptoms are matched across logs, so one that any incident could have is kept only while there is no better. */
static bool is_telling(const struct log_log_event *event) {
    return event->role > LOG_ROLE_VERDICT && event->role != LOG_ROLE_HINT && !event->is_abort && !event->is_aftermath;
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
    if (!incident->pid)
        incident->pid = other->pid;
    if (!incident->from_system && other->from_system)
        incident->time = other->time;
    incident->from_system |= other->from_system;
    incident->has_reset |= other->has_reset;
    if (other->line < incident->line)
        incident->line = other->line;
}

static void absorb(struct log_log_event *lead, const struct log_log_event *other) {
    struct signature *signature = &lead->told.signature;
    fill_in(&lead->told, &other->told);
    if (!lead->told.has_address && other->told.has_address && !other->is_aftermath)
        log_log_event_set_address(lead, other->told.address);
    for (size_t i = is_telling(other) ? 0 : 1; i < LOG_SYMPTOMS; i++)
        add_symptom(&lead->told, other->told.symptoms[i]);
    /* The heap's complaint is the same for many bugs, and the stack tells them apart. */
    if (lead->role == LOG_ROLE_LAST_WORDS && other->role == LOG_ROLE_STACK && !*signature->fields[FIELD_SITE])
        signature_set(signature, FIELD_SITE, other->told.signature.fields[FIELD_SITE]);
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

static void join(struct log_chorus *chorus, const struct log_log_event *event) {
    log_log_event_add_excerpt(&chorus->lead, event->told.excerpt);
    if (log_takes_lead(chorus, event)) {
        struct log_log_event former = chorus->lead;
        chorus->lead = *event;
        TEXT_SET(chorus->lead.told.excerpt, "%s", former.told.excerpt);
        absorb(&chorus->lead, &former);
    } else {
        absorb(&chorus->lead, event);
    }
    log_note_writer(chorus, event);
    chorus->from_process |= !event->told.from_system;
}

/* The newest that it belongs to, unless an older one has the same address. */
static struct log_chorus *find_chorus(struct log_correlator *correlator, const struct log_log_event *event) {
    struct log_chorus *found = NULL;
    for (struct log_chorus *chorus = correlator->open; chorus < correlator->open + correlator->count; chorus++)
        if (log_belongs(chorus, event) &&
            (!found || !log_same_page(&found->lead, event) || log_same_page(&chorus->lead, event)))
            found = chorus;
    return found;
}

bool log_correlator_would_join(struct log_correlator *correlator, const struct log_log_event *event) {
    return find_chorus(correlator, event);
}

struct log_log_event *log_correlator_lead_for(struct log_correlator *correlator, const struct log_log_event *event) {
    struct log_chorus *chorus = find_chorus(correlator, event);
    return chorus ? &chorus->lead : NULL;
}

void log_correlator_add(struct log_correlator *correlator, const struct log_log_event *event) {
    struct log_chorus *chorus = find_chorus(correlator, event);
    if (chorus) {
        join(chorus, event);
    } else if (event->role != LOG_ROLE_FOLLOWER) {
        if (correlator->count == LOG_OPEN_INCIDENTS)
            give_out(correlator, 0);
        correlator->open[correlator->count++] =
            (struct log_chorus){.lead = *event, .from_process = !event->told.from_system};
        log_note_writer(&correlator->open[correlator->count - 1], event);
    }
}

struct log_log_event *log_correlator_latest(struct log_correlator *correlator, const struct log_line *line) {
    for (size_t i = correlator->count; i-- > 0;) {
        struct log_chorus *chorus = &correlator->open[i];
        if (chorus->from_process && !chorus->ended && log_log_event_is_of_gpu(&chorus->lead) &&
            log_may_share_stream(&chorus->lead.origin, &line->origin))
            return &chorus->lead;
    }
    return NULL;
}

void log_correlator_end_processes(struct log_correlator *correlator, const struct log_origin *origin) {
    for (size_t i = 0; i < correlator->count; i++)
        correlator->open[i].ended |=
            correlator->open[i].lead.comes_first || log_may_share_stream(&correlator->open[i].lead.origin, origin);
}

void log_correlator_end_reset(struct log_correlator *correlator, const char *pci) {
    for (size_t i = 0; i < correlator->count; i++) {
        const struct log_incident *incident = &correlator->open[i].lead.told;
        correlator->open[i].recovered |=
            incident->from_system && (!*pci || !*incident->pci || strcmp(incident->pci, pci) == 0);
    }
}

void log_correlator_age(struct log_correlator *correlator, uint64_t line) {
    for (size_t i = 0; i < correlator->count;)
        if (line > correlator->open[i].lead.last_line + LOG_NEAR_LINES)
            give_out(correlator, i);
        else
            i++;
}

void log_correlator_flush(struct log_correlator *correlator) {
    while (correlator->count)
        give_out(correlator, 0);
}
