#include "collector/attribution/incident_group.h"

#include "collector/json.h"
#include "lib/base/clock.h"

/* How far apart the hits of one event can be. Workers notice a hang at different times, but a fault at once. */
#define HANG_WINDOW (2 * SECOND)
#define FAULT_WINDOW (100 * MILLISECOND)
/* How late a hit can arrive. The supervisor takes failed workers one at a time, and may wait for each to die. */
#define LONGEST_DELAY (30 * SECOND)

/* A hang, a reset or bad memory affects the whole device, whichever worker reports it. */
static bool is_device_wide(const json_t *line) {
    return json_has_text(line, "kind", "gpu-hang") ||
           (json_has_text(line, "kind", "gpu-exception") && json_has_text(line, "reason", "ecc"));
}

static bool has_own_cause(const json_t *line) {
    const json_t *owner = json_object_get(line, "owner");
    return json_has_text(owner, "class", "freed") || json_has_text(owner, "class", "reserved") ||
           json_has_text(owner, "class", "past-end");
}

/* Whether the hit's cause could have hit other workers too. An injection that isn't device-wide affects one process. */
static bool can_be_shared(const json_t *line) {
    return is_device_wide(line) ||
           (!json_get_flag(line, "injected") && !has_own_cause(line) &&
            (json_has_text(line, "kind", "hang") || text_starts_with(json_get_text(line, "kind"), "gpu-")));
}

static uint64_t window_of(const json_t *line) {
    return is_device_wide(line) || json_has_text(line, "kind", "hang") ? HANG_WINDOW : FAULT_WINDOW;
}

/* Whether the worker of `hit` was alive at the hit `line`. A neighbour that names no run is in the same run as
 * `line`. */
static bool was_alive_beside(const json_t *line, const json_t *hit) {
    JSON_EACH (other, json_object_get(line, "others"))
        if (!json_get_flag(other, "ended") && json_get_count(other, "worker") == json_get_count(hit, "worker") &&
            json_has_text(hit, "run", json_get_text(json_object_get(other, "run") ? other : line, "run")))
            return true;
    return false;
}

static size_t count_alive(const json_t *line) {
    size_t count = 0;
    JSON_EACH (other, json_object_get(line, "others"))
        count += !json_get_flag(other, "ended");
    return count;
}

static bool follows(const struct incident_group_hit *first, const struct incident_group_hit *hit) {
    uint64_t gap = hit->elapsed - first->elapsed;
    return (gap <= window_of(first->line) || gap <= window_of(hit->line)) && was_alive_beside(first->line, hit->line);
}

static void join(struct incident_group *groups, json_t *incident, const json_t *line) {
    const char *id = json_get_text(line, "id");
    json_t *ids = json_need_array(incident, "ids");
    json_add_count(incident, "workers", 1);
    if (json_includes_text(ids, id))
        json_add_count(groups->duplicates, id, 1);
    json_include_text(ids, id);
}

static void settle_first(struct incident_group *groups) {
    struct incident_group_hit first = groups->waiting.items[0];
    ARRAY_REMOVE(groups->waiting, 0, 1);
    size_t within_reach = 0;
    size_t followers = 0;
    for (; within_reach < groups->waiting.count &&
           groups->waiting.items[within_reach].elapsed - first.elapsed <= HANG_WINDOW;
         within_reach++)
        followers += follows(&first, &groups->waiting.items[within_reach]);
    bool hit_all = followers == count_alive(first.line);
    json_t *incident = json_object();
    json_set_seconds(incident, "seconds", (int64_t)first.elapsed);
    join(groups, incident, first.line);
    while (within_reach--) {
        struct incident_group_hit hit = groups->waiting.items[within_reach];
        if (!follows(&first, &hit) || !(hit_all || (is_device_wide(first.line) && is_device_wide(hit.line))))
            continue;
        join(groups, incident, hit.line);
        json_decref(hit.line);
        ARRAY_REMOVE(groups->waiting, within_reach, 1);
    }
    if (json_get_count(incident, "workers") > 1 && json_array_size(groups->shared) < INCIDENT_GROUP_KEPT)
        json_array_append(groups->shared, incident);
    json_decref(incident);
    json_decref(first.line);
}

static void prepare(struct incident_group *groups) {
    if (groups->duplicates)
        return;
    groups->duplicates = json_object();
    groups->shared = json_array();
}

void incident_group_add_lost(struct incident_group *groups, const struct incident_group *from_lines,
                             const json_t *summary) {
    prepare(groups);
    JSON_EACH (finding, json_object_get(summary, "findings")) {
        const char *id = json_get_text(finding, "id");
        uint64_t explained = json_get_count(finding, "count") + json_get_count(from_lines->duplicates, id);
        if (json_get_count(finding, "workers_hit") > explained)
            json_add_count(groups->duplicates, id, json_get_count(finding, "workers_hit") - explained);
    }
}

void incident_group_resume(struct incident_group *groups, const json_t *summary) {
    incident_group_add_lost(groups, &(struct incident_group){0}, summary);
    json_array_extend(groups->shared, json_object_get(summary, "shared_incidents"));
}

void incident_group_add(struct incident_group *groups, json_t *line, uint64_t elapsed) {
    if (!can_be_shared(line))
        return;
    prepare(groups);
    size_t index = groups->waiting.count;
    while (index && groups->waiting.items[index - 1].elapsed > elapsed)
        index--;
    *ARRAY_INSERT(groups->waiting, index) = (struct incident_group_hit){json_incref(line), elapsed};
    while (groups->waiting.items[0].elapsed + LONGEST_DELAY < elapsed)
        settle_first(groups);
}

void incident_group_settle(struct incident_group *groups) {
    while (groups->waiting.count)
        settle_first(groups);
}

void incident_group_apply(const struct incident_group *groups, json_t *summary) {
    JSON_EACH (finding, json_object_get(summary, "findings")) {
        uint64_t count = json_get_count(finding, "count");
        uint64_t duplicates = json_get_count(groups->duplicates, json_get_text(finding, "id"));
        if (!duplicates)
            continue;
        if (!json_object_get(finding, "workers_hit"))
            json_set_count(finding, "workers_hit", count);
        json_set_count(finding, "count", count > duplicates ? count - duplicates : 1);
    }
    JSON_EACH (incident, groups->shared)
        if (json_array_size(json_need_array(summary, "shared_incidents")) < INCIDENT_GROUP_KEPT)
            json_array_append(json_need_array(summary, "shared_incidents"), incident);
}

void incident_group_free(struct incident_group *groups) {
    ARRAY_EACH (hit, groups->waiting)
        json_decref(hit->line);
    ARRAY_FREE(groups->waiting);
    json_decref(groups->duplicates);
    json_decref(groups->shared);
    *groups = (struct incident_group){0};
}
