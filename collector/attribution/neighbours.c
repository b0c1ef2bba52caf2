#include "collector/attribution/neighbours.h"

#include "collector/findings/title.h"
#include "collector/json.h"
#include "collector/run/folder.h"
#include "lib/base/units.h"
#include "lib/program/operation.h"

#define JUST_ENDED (1 * SECOND)

enum { MOST_ENDED = 4, CALLS_BEFORE = 288, CALLS_AFTER = 32 };

static bool is_in_neighbours(const struct worker_snapshot *worker, const struct neighbours *neighbours, uint64_t time) {
    if (worker_snapshot_was_alive(worker, time))
        return true;
    if (worker->began > time || time - worker->ended > JUST_ENDED)
        return false;
    size_t ended_later = 0;
    ARRAY_EACH (other, neighbours->workers)
        ended_later += (*other)->ended > worker->ended && (*other)->ended < time;
    return ended_later < MOST_ENDED;
}

json_t *neighbours_identify(json_t *json, const struct worker_snapshot *worker) {
    json_set_text(json, "run", worker->run);
    json_set_count(json, "worker", worker->worker);
    json_set_count(json, "process", worker->process);
    json_set_count(json, "pid", (uint64_t)worker->pid);
    return json;
}

static bool is_in_flight(const struct worker_snapshot_call *call, uint64_t time) {
    return call->began <= time && (!call->ended || call->ended >= time);
}

/* A command may make a call that is no operation. */
static const char *name_of(const struct worker_snapshot_call *call) {
    return call->op ? operation_get(call->op)->name : "other";
}

static bool is_control(const struct worker_snapshot_call *call) {
    return call->op && operation_get(call->op)->family == FAMILY_CONTROL;
}

/* Returns the runtime call that had been in flight the longest. If there is none, it returns a control statement in
 * flight, or else the last call before that time. */
static const struct worker_snapshot_call *call_at(const struct worker_snapshot *worker, uint64_t time) {
    const struct worker_snapshot_call *in_flight = NULL;
    const struct worker_snapshot_call *last = NULL;
    ARRAY_EACH (call, worker->calls) {
        if (is_in_flight(call, time) && (!in_flight || (is_control(in_flight) && !is_control(call))))
            in_flight = call;
        if (call->began <= time && (!last || call->ended > last->ended))
            last = call;
    }
    return in_flight ? in_flight : last;
}

static void describe(json_t *other, const struct worker_snapshot *worker, uint64_t time, enum vendor vendor) {
    bool alive = worker_snapshot_was_alive(worker, time);
    const struct worker_snapshot_call *call = call_at(worker, alive ? time : worker->ended);
    const char *op = call ? title_name_stored_call(name_of(call), vendor) : NULL;
    char doing[120];
    if (!alive)
        TEXT_SET(doing, "had ended %s earlier%s%s", units_duration(time - worker->ended).text,
                 call && !call->ended ? ", in " : "", call && !call->ended ? op : "");
    else if (!call)
        TEXT_SET(doing, "%s", time < worker->exact_since ? "alive, with no call on record" : "before its first call");
    else if (is_in_flight(call, time))
        TEXT_SET(doing, "in %s for %s", op, units_duration(time - call->began).text);
    else if (time < worker->exact_since)
        TEXT_SET(doing, "last seen in %s, %s earlier", op, units_duration(time - call->ended).text);
    else
        TEXT_SET(doing, "in no call, %s after %s", units_duration(time - call->ended).text, op);
    json_set_text(other, "op", alive && call && is_in_flight(call, time) ? name_of(call) : NULL);
    json_set_text(other, "doing", doing);
    if (!alive)
        json_set_flag(other, "ended", true);
}

void neighbours_add_others(json_t *others, const struct neighbours *neighbours, uint64_t time, enum vendor vendor) {
    ARRAY_EACH (worker, neighbours->workers) {
        if (!is_in_neighbours(*worker, neighbours, time))
            continue;
        json_t *other = neighbours_identify(json_object(), *worker);
        describe(other, *worker, time, vendor);
        json_array_append_new(others, other);
    }
}

static void set_time(json_t *object, const char *key, uint64_t time, uint64_t origin) {
    if (time)
        json_object_set_new(object, key, json_integer((int64_t)(time - origin) / (int64_t)MICROSECOND));
}

static json_t *lane_of(const struct worker_snapshot *worker, uint64_t time) {
    size_t before = 0;
    ARRAY_EACH (call, worker->calls)
        before += call->began <= time;
    json_t *lane = neighbours_identify(json_object(), worker);
    set_time(lane, "began_us", worker->began, time);
    set_time(lane, "ended_us", worker->ended, time);
    if (worker->exact_since || before > CALLS_BEFORE)
        json_set_flag(lane, "sampled", true);
    json_t *calls = json_need_array(lane, "calls");
    for (size_t i = 0; i < worker->calls.count && i < before + CALLS_AFTER; i++) {
        const struct worker_snapshot_call *call = &worker->calls.items[i];
        if (i + CALLS_BEFORE < before && !is_in_flight(call, time))
            continue;
        json_t *json = json_object();
        json_set_text(json, "op", name_of(call));
        json_set_count(json, "thread", call->thread);
        set_time(json, "began_us", call->began, time);
        set_time(json, "ended_us", call->ended ? call->ended : worker->ended < time ? worker->ended : 0, time);
        json_array_append_new(calls, json);
    }
    return lane;
}

void neighbours_add_lanes(json_t *lanes, const struct neighbours *neighbours, uint64_t time) {
    ARRAY_EACH (worker, neighbours->workers)
        if (is_in_neighbours(*worker, neighbours, time))
            json_array_append_new(lanes, lane_of(*worker, time));
}

json_t *neighbours_timeline(const struct worker_snapshot *failed, const struct neighbours *neighbours, uint64_t time) {
    json_t *timeline = json_object();
    json_t *lane = lane_of(failed, time);
    json_set_flag(lane, "failed", true);
    json_set_count(timeline, "format", FOLDER_FORMAT);
    json_array_append_new(json_need_array(timeline, "workers"), lane);
    neighbours_add_lanes(json_need_array(timeline, "workers"), neighbours, time);
    return timeline;
}
