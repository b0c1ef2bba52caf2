#include "collector/logs/correlate.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

enum {
    BURST_SECONDS = 10,
    RESET_SECONDS = 60,
    BURST_LINES = 20, /* where there is no time to go by */
    NEXT_LINES = 3,
    PAGE_BITS = 12,
};
static const uint64_t SAME_ADDRESS_SPACE = UINT64_C(4) << 30;

/* Returns the seconds since the incident's latest event, on the most direct clock that both have, or NAN. */
static double seconds_after(const struct log_event *lead, const struct log_event *event) {
    for (int clock = LOG_CLOCKS - 1; clock >= 0; clock--) {
        bool stamps_printing =
            clock == LOG_CLOCK_WRAPPER && (lead->incident.from_system || event->incident.from_system);
        if (lead->origin.seconds[clock] > 0 && event->origin.seconds[clock] > 0 && !stamps_printing)
            return event->origin.seconds[clock] - lead->origin.seconds[clock];
    }
    return NAN;
}

static bool is_apart(const struct log_event *lead, const struct log_event *event, double seconds) {
    return fabs(seconds_after(lead, event)) > seconds;
}

static bool is_close(const struct log_event *lead, const struct log_event *event) {
    return fabs(seconds_after(lead, event)) <= BURST_SECONDS;
}

static bool is_within(const struct log_event *lead, const struct log_event *event, uint64_t lines) {
    return event->incident.line <= lead->last_line + lines;
}

static bool agree(int one, int other) {
    return !one || !other || one == other;
}

static bool same_pid(const struct log_event *lead, const struct log_event *event) {
    return lead->origin.pid && lead->origin.pid == event->origin.pid;
}

static bool same_kind(const struct log_event *lead, const struct log_event *event) {
    return log_event_is(lead, event->incident.signature.fields[FIELD_KIND]);
}

static bool has_symptom(const struct log_event *lead, const struct log_event *event) {
    for (size_t i = 0; i < LOG_SYMPTOMS; i++)
        if (strcmp(lead->incident.symptoms[i], event->incident.symptoms[0]) == 0)
            return true;
    return false;
}

bool log_same_page(const struct log_event *one, const struct log_event *other) {
    return one->incident.has_address && other->incident.has_address &&
           one->incident.address >> PAGE_BITS == other->incident.address >> PAGE_BITS;
}

/* A status says little: a queue's error of any kind can come back as a launch failure. */
static bool kinds_fit(const struct log_event *one, const struct log_event *other) {
    return same_kind(one, other) || signature_has(&one->incident.signature, FIELD_REASON, "launch-failure") ||
           signature_has(&other->incident.signature, FIELD_REASON, "launch-failure");
}

static bool driver_goes_on(const struct log_open_incident *open, const struct log_event *event) {
    const struct log_event *lead = &open->lead;
    bool other_device =
        *lead->incident.pci && *event->incident.pci && strcmp(lead->incident.pci, event->incident.pci) != 0;
    if (other_device || is_apart(lead, event, RESET_SECONDS))
        return false;
    if (event->role == LOG_ROLE_FOLLOWER ||
        (event->may_follow_reset && (open->recovered || log_event_is(lead, "gpu-hang"))))
        return true;
    if (open->recovered || !agree(lead->incident.pid, event->incident.pid))
        return false;
    if (log_event_is(event, "gpu-hang") || (event->role == LOG_ROLE_TRAP && log_event_is(lead, "gpu-hang")))
        return true;
    if (log_event_is(lead, "gpu-hang"))
        return seconds_after(lead, event) < 0; /* the newest line is first, and this is the cause */
    return !is_apart(lead, event, BURST_SECONDS) && agree(lead->pasid, event->pasid);
}

/* One event is the driver's and the other a process's. In a container their pids differ, and their addresses may differ
 * a little. */
static bool driver_and_process_agree(const struct log_event *lead, const struct log_event *event) {
    if (is_apart(lead, event, RESET_SECONDS))
        return false;
    if (!kinds_fit(lead, event))
        return log_event_is(event, "gpu-hang") && (is_close(lead, event) || same_pid(lead, event));
    if (log_same_page(lead, event) || same_pid(lead, event))
        return true;
    if (!lead->incident.has_address || !event->incident.has_address)
        return agree(lead->origin.pid, event->origin.pid);
    uint64_t one = lead->incident.address, other = event->incident.address;
    return is_close(lead, event) || (one > other ? one - other : other - one) < SAME_ADDRESS_SPACE;
}

static bool is_next_rank(const struct log_event *lead, const struct log_event *event) {
    return has_symptom(lead, event) && !is_apart(lead, event, BURST_SECONDS) &&
           (is_close(lead, event) || is_within(lead, event, BURST_LINES));
}

static bool is_fatal_line(const struct log_event *event) {
    return !event->incident.from_system && !event->is_quoted &&
           (event->role == LOG_ROLE_RUNTIME || event->role == LOG_ROLE_HINT);
}

static uint64_t hash_of(const char *string, uint64_t seed) {
    return XXH64(string, strlen(string), seed);
}

static struct log_writer writer_of(const struct log_event *event) {
    return (struct log_writer){
        hash_of(event->incident.symptoms[0], hash_of(event->origin.stream, (uint64_t)event->node)),
        hash_of(event->incident.message, 0)};
}

void log_note_writer(struct log_open_incident *open, const struct log_event *event) {
    if (is_fatal_line(event) && open->writer_count < LOG_WRITERS)
        open->writers[open->writer_count++] = writer_of(event);
}

/* A process prints a fatal line only once, so a different one from the same stream and GPU is another failure. The
 * exception is a reset, which ends all the processes of a GPU at once, and whose lines have no address. */
static bool is_next_failure(const struct log_open_incident *open, const struct log_event *event) {
    if (!is_fatal_line(event) || (!event->incident.has_address && is_within(&open->lead, event, 1)))
        return false;
    struct log_writer writer = writer_of(event);
    bool has_written = false;
    for (size_t i = 0; i < open->writer_count; i++) {
        if (open->writers[i].message == writer.message)
            return false;
        has_written |= open->writers[i].source == writer.source;
    }
    return has_written;
}

static bool gpu_event_belongs(const struct log_open_incident *open, const struct log_event *event) {
    const struct log_event *lead = &open->lead;
    if (event->incident.from_system && lead->incident.from_system)
        return driver_goes_on(open, event);
    if (event->incident.from_system || !open->from_process)
        return event->role != LOG_ROLE_FOLLOWER && driver_and_process_agree(lead, event);
    if (open->ended || is_next_failure(open, event))
        return false;
    if (event->role == LOG_ROLE_RUNTIME && lead->role == LOG_ROLE_RUNTIME)
        return is_next_rank(lead, event) ||
               (lead->incident.from_system && log_event_is(event, "gpu-hang") && !is_apart(lead, event, RESET_SECONDS));
    return kinds_fit(lead, event) && (event->is_abort || !is_apart(lead, event, RESET_SECONDS));
}

static bool verdict_belongs(const struct log_open_incident *open, const struct log_event *event) {
    const struct log_event *lead = &open->lead;
    bool is_other_death =
        lead->role == LOG_ROLE_VERDICT && !event->repeats && !lead->repeats &&
        (!agree(lead->origin.pid, event->origin.pid) || strcmp(lead->incident.message, event->incident.message) == 0);
    if (is_other_death || (!event->repeats && !log_may_share_stream(&lead->origin, &event->origin)))
        return false;
    return !open->ended || event->repeats || (!event->comes_first && is_within(lead, event, NEXT_LINES));
}

/* There is no limit on the time between a crash's lines, since a core dump can take minutes. */
static bool crash_event_belongs(const struct log_open_incident *open, const struct log_event *event) {
    const struct log_event *lead = &open->lead;
    bool may_be_same = log_may_share_stream(&lead->origin, &event->origin);
    if (event->role == LOG_ROLE_TRAP || !open->from_process)
        return same_pid(lead, event) && !is_apart(lead, event, RESET_SECONDS) &&
               (event->is_abort || !log_event_is_of_gpu(lead));
    if (event->role == LOG_ROLE_VERDICT)
        return verdict_belongs(open, event);
    if (open->ended)
        return false;
    if (event->repeats && is_next_rank(lead, event))
        return true;
    /* The lead is a crash handler's first line, or comes from a rank that was killed before it had printed its
     * stack. */
    if (lead->role == LOG_ROLE_VERDICT && lead->repeats && event->role == LOG_ROLE_STACK)
        return signature_has(&lead->incident.signature, FIELD_REASON, event->incident.signature.fields[FIELD_REASON]) &&
               is_within(lead, event, (uint64_t)2 * BURST_LINES);
    if (!event->is_abort)
        return false;
    if (log_event_is_of_gpu(lead))
        return may_be_same || event->repeats;
    bool was_announced = lead->role == LOG_ROLE_ABORT_MESSAGE || lead->role == LOG_ROLE_SANITIZER;
    return was_announced && event->role == LOG_ROLE_STACK && may_be_same && agree(lead->origin.pid, event->origin.pid);
}

/* A quotation may leave out the address, and with it a part of the reason. */
static bool quotes(const struct log_event *quotation, const struct log_event *other) {
    if (!quotation->is_quoted)
        return false;
    if (quotation->incident.has_address)
        return log_same_page(quotation, other);
    return has_symptom(other, quotation) ||
           (quotation->role == LOG_ROLE_RUNTIME && other->role == LOG_ROLE_RUNTIME && same_kind(other, quotation));
}

bool log_belongs(const struct log_open_incident *open, const struct log_event *event) {
    const struct log_event *lead = &open->lead;
    if (quotes(event, lead) || quotes(lead, event))
        return true;
    /* The kernel reports a stuck task again and again. */
    if (lead->is_in_driver || event->is_in_driver)
        return same_pid(lead, event) && has_symptom(lead, event);
    /* A failed copy ends no process. Only the line of its caller joins it. */
    if (log_event_is(lead, "wrong-status") || log_event_is(event, "wrong-status"))
        return same_kind(lead, event) && event->role < lead->role && is_within(lead, event, BURST_LINES);
    if (lead->comes_first && !event->incident.from_system)
        return !open->ended && !event->comes_first && !*event->origin.stream;
    if (!log_event_is_of_gpu(event))
        return crash_event_belongs(open, event);
    if (log_event_is_of_gpu(lead))
        return gpu_event_belongs(open, event);
    /* The lead is an uncaught exception, and this event is its text, which has the GPU's error. */
    return lead->is_abort && !open->ended && event->role == LOG_ROLE_STATUS && is_within(lead, event, NEXT_LINES) &&
           log_may_share_stream(&lead->origin, &event->origin);
}

bool log_takes_lead(const struct log_open_incident *open, const struct log_event *event) {
    const struct log_event *lead = &open->lead;
    if (event->may_follow_reset)
        return false;
    if (lead->is_quoted && !event->is_quoted && event->role == lead->role)
        return true;
    /* What came before a hang is its cause. */
    if (log_event_is_of_gpu(lead) && lead->role > LOG_ROLE_STATUS && event->role > LOG_ROLE_STATUS &&
        log_event_is(lead, "gpu-hang") != log_event_is(event, "gpu-hang"))
        return log_event_is(lead, "gpu-hang");
    return event->role > lead->role;
}
