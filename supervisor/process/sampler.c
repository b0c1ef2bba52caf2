#include "supervisor/process/sampler.h"

#include "supervisor/process/supervisor.h"

#include <signal.h>
#include <sys/wait.h>

enum { MOST_RECENT = 128 };

static void read_map(struct child *child) {
    pid_t pid = child->kept.is_kept ? kept_process(child) : child->pid;
    if (!child->has_died && pid)
        map_read(&child->sighting.map, pid);
}

/* A worker notes its own map when its program ends. */
static const struct map *latest_map(const struct child *child, const struct journal *journal) {
    bool noted = journal->map.count && (!child->sighting.moment || !child->sighting.map.count);
    return noted ? &journal->map : &child->sighting.map;
}

void witness_sample(struct supervisor *supervisor) {
    ARRAY_EACH (child, supervisor->children) {
        if ((*child)->kept.is_kept)
            (*child)->sighting.samples.pid = kept_pid(*child);
        footprint_sample_calls(&(*child)->sighting.samples, (*child)->journal, (*child)->threads);
        if ((*child)->journal->kill_is_planned)
            read_map(*child);
    }
}

static bool died_as_planned(const struct child *child) {
    int status = child->evidence.wait_status;
    return WIFEXITED(status) ? WEXITSTATUS(status) == 0 : WTERMSIG(status) == SIGKILL;
}

static bool has_failed(const struct child *child) {
    enum journal_ending ending = __atomic_load_n(&child->journal->report.ending, __ATOMIC_ACQUIRE);
    const struct launch *launch = &child->journal->launch;
    bool is_own = !child->is_command || launch->crashed_pid == launch->pid;
    return child->output.failed_at || (is_own && ending != ENDING_NONE && ending != ENDING_CUT_SHORT) ||
           child->evidence.intervention == INTERVENTION_HANG || (child->has_died && !died_as_planned(child));
}

/* The worker's own stamp is exact, but the runtime may have told of a fault long before the worker knew. */
static uint64_t moment_of_failure(const struct child *child) {
    uint64_t moment = child->output.failed_at ? child->output.failed_at : clock_now();
    uint64_t reported = child->journal->report.time;
    return reported > child->started && reported < moment ? reported : moment;
}

static void note_scene(struct supervisor *supervisor, struct child *child) {
    struct sighting *sighting = &child->sighting;
    output_read(&child->output);
    sighting->moment = moment_of_failure(child);
    read_map(child);
    ARRAY_EACH (each, supervisor->children) {
        struct child *other = *each;
        if (other == child)
            continue;
        struct footprint *footprint = ARRAY_PUSH(sighting->neighbours);
        *footprint = footprint_with_calls(&other->sighting.samples, other->journal, other->threads);
        footprint->ended = other->has_died ? other->switched_at : 0;
        if (!child->output.facts.failure.has_address)
            continue;
        read_map(other);
        footprint_add_memory(footprint, other->journal,
                             other->has_died ? latest_map(other, other->journal) : &other->sighting.map);
    }
}

void witness_look(struct supervisor *supervisor) {
    ARRAY_EACH (each, supervisor->children) {
        struct child *child = *each;
        if (child->has_died || child->evidence.intervention || child->journal->report.ending)
            output_read_relay(&child->output, &child->journal->relay);
        if (!child->sighting.moment && has_failed(child))
            note_scene(supervisor, child);
    }
}

static bool is_neighbour(const struct sighting *sighting, uint64_t worker) {
    ARRAY_EACH (neighbour, sighting->neighbours)
        if (neighbour->worker == worker)
            return true;
    return false;
}

void witness_testify(struct supervisor *supervisor, struct child *child) {
    struct sighting *sighting = &child->sighting;
    struct evidence *evidence = &child->evidence;
    evidence->moment = sighting->moment ? sighting->moment : evidence->time;
    sighting->own = footprint_with_calls(&sighting->samples, evidence->journal, child->threads);
    sighting->own.ended =
        child->has_died && child->switched_at > evidence->moment ? child->switched_at : evidence->moment;
    footprint_add_memory(&sighting->own, evidence->journal, latest_map(child, evidence->journal));
    ARRAY_EACH (neighbour, sighting->neighbours)
        if (footprint_was_near(neighbour, evidence->moment))
            *ARRAY_PUSH(sighting->company.workers) = neighbour;
    ARRAY_EACH (recent, supervisor->recent)
        if (footprint_was_near(recent, evidence->moment) && !is_neighbour(sighting, recent->worker))
            *ARRAY_PUSH(sighting->company.workers) = recent;
    evidence->footprint = &sighting->own;
    evidence->company = &sighting->company;
}

void witness_release(struct supervisor *supervisor, struct child *child) {
    struct sighting *sighting = &child->sighting;
    while (supervisor->recent.count == MOST_RECENT ||
           (supervisor->recent.count && supervisor->recent.items[0].ended + 2 * FOOTPRINT_RECENT < clock_now())) {
        footprint_free(&supervisor->recent.items[0]);
        ARRAY_REMOVE(supervisor->recent, 0, 1);
    }
    *ARRAY_PUSH(supervisor->recent) = sighting->own;
    footprint_free(&sighting->samples);
    ARRAY_EACH (neighbour, sighting->neighbours)
        footprint_free(neighbour);
    ARRAY_FREE(sighting->neighbours);
    ARRAY_FREE(sighting->company.workers);
}

void witness_close(struct supervisor *supervisor) {
    ARRAY_EACH (recent, supervisor->recent)
        footprint_free(recent);
    ARRAY_FREE(supervisor->recent);
}
