#include "supervisor/process/watchdog.h"

#include "lib/base/clock.h"

#include <sys/param.h>

/* After a GPU fault, how long a runtime gets to abort or return an error before it is taken to hang. */
#define GRACE_AFTER_FAULT (1 * SECOND)
#define GRACE_UNDER_SUBREAPER (10 * SECOND) /* for a traceback, or a debugger's stacks */
#define PATIENCE_WITH_PEERS (2 * SECOND)
#define LONGEST_GAP_IN_WATCH (2 * SECOND)

/* When the oldest thing that must end began: a call, the loading of the runtime, or the exit. */
static uint64_t busy_since(const struct child *child, uint64_t now) {
    const struct journal *journal = child->journal;
    uint32_t phase = journal->phase;
    uint64_t since = phase == PHASE_LOAD || phase == PHASE_EXIT ? journal->phase_began : now;
    for (unsigned i = 0; i < child->threads; i++) {
        const struct journal_entry *entry = journal_call_in_flight(&journal->threads[i]);
        if (entry && entry->began < since)
            since = entry->began;
    }
    /* A call may be the one that is held, or may wait for it. */
    return journal->schedule.stalls_in_progress ? now : MAX(since, journal->schedule.resumed_at);
}

/* When the worker last began or ended anything; `now` if it is in a call or a wait. */
static uint64_t idle_since(const struct child *child, uint64_t now) {
    uint64_t since = child->journal->phase_began;
    for (unsigned i = 0; i < child->threads; i++) {
        const struct journal_entry *entry = journal_last(&child->journal->threads[i]);
        uint64_t last = !entry ? 0 : entry->ended ? entry->ended : now;
        since = last > since ? last : since;
    }
    return since;
}

static bool is_overdue(const struct supervisor *supervisor, const struct child *child, uint64_t since, uint64_t now) {
    since = since > supervisor->watching_since ? since : supervisor->watching_since;
    since = since > child->switched_at ? since : child->switched_at;
    return since < now && now - since > supervisor->settings.hang_after + child->journal->launch.jitter;
}

/* A command shows its progress by what it prints, by the memory that it gets from the driver, and by its calls. One
 * that is busy when the time is up has not hung. */
static enum kill_reason judge_command(const struct supervisor *supervisor, const struct child *child, uint64_t now) {
    uint64_t heard = child->output.heard_at ? child->output.heard_at : child->started;
    heard = MAX(heard, MIN(child->journal->launch.allocated_at, now));
    if (is_overdue(supervisor, child, heard, now) && is_overdue(supervisor, child, recorded_progress(child), now) &&
        child->journal->report.exit_reason != EXIT_REASON_SIGNAL)
        return KILL_REASON_HANG;
    return supervisor->asked_to_stop && is_overdue(supervisor, child, supervisor->asked_to_stop, now)
               ? KILL_REASON_ABANDONED
               : KILL_REASON_NONE;
}

static enum kill_reason judge_time(const struct supervisor *supervisor, const struct child *child, uint64_t now) {
    uint64_t grace = child->wrapped.has_subreaper ? GRACE_UNDER_SUBREAPER : GRACE_AFTER_FAULT;
    if (child->output.failed_at && now > child->output.failed_at + grace)
        return KILL_REASON_HANG;
    if (child->has_stopped)
        return is_overdue(supervisor, child, 0, now) ? KILL_REASON_STOPPED : KILL_REASON_NONE;
    if (child->is_command)
        return judge_command(supervisor, child, now);
    if (child->journal->schedule.deadlock.count || is_overdue(supervisor, child, busy_since(child, now), now))
        return KILL_REASON_HANG;
    return is_overdue(supervisor, child, idle_since(child, now), now) ? KILL_REASON_STALL : KILL_REASON_NONE;
}

/* Whether all its unfinished threads wait for peers. Adds up their entries, to show any progress between looks. */
static bool only_waits(const struct child *child, uint64_t *entries) {
    bool waits = false;
    for (unsigned i = 0; i < child->threads; i++) {
        const struct journal_thread *thread = &child->journal->threads[i];
        const struct journal_entry *entry = journal_unfinished(thread);
        if (!thread->finished && (!entry || !entry->may_block || entry->op == OP_DELAY))
            return false;
        waits |= !thread->finished;
        *entries += thread->count;
    }
    return waits && !child->journal->kill_is_planned;
}

static bool is_deadlocked(const struct supervisor *supervisor, struct trial *trial, uint64_t now) {
    uint64_t entries = trial->workers;
    bool stalled = true;
    ARRAY_EACH (child, supervisor->children)
        stalled = stalled && ((*child)->trial != trial || only_waits(*child, &entries));
    if (!stalled || entries != trial->stalled_at_count || trial->stalled_since < supervisor->watching_since)
        trial->stalled_since = now;
    trial->stalled_at_count = entries;
    return now - trial->stalled_since > PATIENCE_WITH_PEERS;
}

void watchdog_look(struct supervisor *supervisor, uint64_t now) {
    /* If the supervisor itself stood still, as in a paused container, the workers may have too. */
    if (now - supervisor->last_look > LONGEST_GAP_IN_WATCH)
        supervisor->watching_since = now;
    supervisor->last_look = now;
    ARRAY_EACH (entry, supervisor->children) {
        struct child *child = *entry;
        if (child->evidence.kill_reason)
            continue;
        child->evidence.kill_reason = judge_time(supervisor, child, now);
        if (!child->evidence.kill_reason && !child->is_command && is_deadlocked(supervisor, child->trial, now))
            child->evidence.kill_reason = KILL_REASON_DEADLOCK;
    }
}
