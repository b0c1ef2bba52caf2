#include "supervisor/process/sampler.h"

#include "supervisor/process/supervisor.h"

#include <signal.h>
#include <sys/wait.h>

enum { MOST_RECENT = 128 };

static void read_map(struct child *child) {
    pid_t pid = child->wrapped.has_subreaper ? wrapped_child_process(child) : child->pid;
    if (!child->has_died && pid)
        map_read(&child->observed.map, pid);
}

/* A worker notes its own map when its program ends. */
static const struct map *latest_map(const struct child *child, const struct journal *journal) {
    bool noted = journal->map.count && (!child->observed.moment || !child->observed.map.count);
    return noted ? &journal->map : &child->observed.map;
}

void sampler_sample(struct supervisor *supervisor) {
    ARRAY_EACH (child, supervisor->children) {
        if ((*child)->wrapped.has_subreaper)
            (*child)->observed.samples.pid = wrapped_child_pid(*child);
        recorded_update_calls(*child);
        worker_snapshot_sample_calls(&(*child)->observed.samples, (*child)->journal, (*child)->threads);
        if ((*child)->journal->kill_is_planned)
            read_map(*child);
    }
}

static bool died_as_planned(const struct child *child) {
    int status = child->evidence.wait_status;
    return WIFEXITED(status) ? WEXITSTATUS(status) == 0 : WTERMSIG(status) == SIGKILL;
}

static bool has_failed(const struct child *child) {
    enum exit_reason exit_reason = __atomic_load_n(&child->journal->report.exit_reason, __ATOMIC_ACQUIRE);
    const struct launch *launch = &child->journal->launch;
    bool is_own = !child->is_command || launch->crashed_pid == launch->pid;
    return child->output.failed_at ||
           (is_own && exit_reason != EXIT_REASON_NONE && exit_reason != EXIT_REASON_CUT_SHORT) ||
           child->evidence.kill_reason == KILL_REASON_HANG || (child->has_died && !died_as_planned(child));
}

/* The worker's own stamp is exact, but the runtime may have told of a fault long before the worker knew. */
static uint64_t moment_of_failure(const struct child *child) {
    uint64_t moment = child->output.failed_at ? child->output.failed_at : clock_now();
    uint64_t reported = child->journal->report.time;
    return reported > child->started && reported < moment ? reported : moment;
}

static void note_running_trial(struct supervisor *supervisor, struct child *child) {
    struct worker_samples *observed = &child->observed;
    output_read(&child->output);
    observed->moment = moment_of_failure(child);
    read_map(child);
    ARRAY_EACH (each, supervisor->children) {
        struct child *other = *each;
        if (other == child)
            continue;
        recorded_update_calls(other);
        struct worker_snapshot *snapshot = ARRAY_PUSH(observed->neighbour_snapshots);
        *snapshot = worker_snapshot_with_calls(&other->observed.samples, other->journal, other->threads);
        snapshot->ended = other->has_died ? other->switched_at : 0;
        if (!child->output.facts.failure.has_address)
            continue;
        read_map(other);
        recorded_update_ranges(other);
        worker_snapshot_add_memory(snapshot, other->journal,
                                   other->has_died ? latest_map(other, other->journal) : &other->observed.map);
    }
}

void sampler_note_neighbours(struct supervisor *supervisor) {
    ARRAY_EACH (each, supervisor->children) {
        struct child *child = *each;
        if (child->has_died || child->evidence.kill_reason || child->journal->report.exit_reason)
            output_read_relay(&child->output, &child->journal->relay);
        if (!child->observed.moment && has_failed(child))
            note_running_trial(supervisor, child);
    }
}

static bool is_neighbour(const struct worker_samples *observed, uint64_t worker) {
    ARRAY_EACH (neighbour, observed->neighbour_snapshots)
        if (neighbour->worker == worker)
            return true;
    return false;
}

void sampler_complete_evidence(struct supervisor *supervisor, struct child *child) {
    struct worker_samples *observed = &child->observed;
    struct evidence *evidence = &child->evidence;
    evidence->moment = observed->moment ? observed->moment : evidence->time;
    observed->own = worker_snapshot_with_calls(&observed->samples, evidence->journal, child->threads);
    observed->own.ended =
        child->has_died && child->switched_at > evidence->moment ? child->switched_at : evidence->moment;
    worker_snapshot_add_memory(&observed->own, evidence->journal, latest_map(child, evidence->journal));
    ARRAY_EACH (neighbour, observed->neighbour_snapshots)
        if (worker_snapshot_was_near(neighbour, evidence->moment))
            *ARRAY_PUSH(observed->neighbours.workers) = neighbour;
    ARRAY_EACH (recent, supervisor->recent)
        if (worker_snapshot_was_near(recent, evidence->moment) && !is_neighbour(observed, recent->worker))
            *ARRAY_PUSH(observed->neighbours.workers) = recent;
    evidence->snapshot = &observed->own;
    evidence->neighbours = &observed->neighbours;
}

void sampler_release(struct supervisor *supervisor, struct child *child) {
    struct worker_samples *observed = &child->observed;
    while (supervisor->recent.count == MOST_RECENT ||
           (supervisor->recent.count && supervisor->recent.items[0].ended + 2 * WORKER_SNAPSHOT_RECENT < clock_now())) {
        worker_snapshot_free(&supervisor->recent.items[0]);
        ARRAY_REMOVE(supervisor->recent, 0, 1);
    }
    *ARRAY_PUSH(supervisor->recent) = observed->own;
    worker_snapshot_free(&observed->samples);
    ARRAY_EACH (neighbour, observed->neighbour_snapshots)
        worker_snapshot_free(neighbour);
    ARRAY_FREE(observed->neighbour_snapshots);
    ARRAY_FREE(observed->neighbours.workers);
}

void sampler_close(struct supervisor *supervisor) {
    ARRAY_EACH (recent, supervisor->recent)
        worker_snapshot_free(recent);
    ARRAY_FREE(supervisor->recent);
}
