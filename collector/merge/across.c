/* Compares each hit with the workers of other runs on the same GPU. Those were its neighbours, though its own run could
 * not see them. */
#include "collector/attribution/neighbours.h"
#include "collector/attribution/owner.h"
#include "collector/attribution/snapshot_set.h"
#include "collector/findings/hit.h"
#include "collector/findings/title.h"
#include "collector/json.h"
#include "collector/merge/members.h"
#include "collector/run/folder.h"

struct sweep {
    json_t *searched; /* by finding: its hits so far, by what the other runs said of them */
    struct snapshot_set snapshots;
    size_t next;            /* of the workers, the first that has not begun */
    struct neighbours near; /* those that have, and did not end long ago */
};

static void sweep_to(struct sweep *sweep, uint64_t time) {
    size_t kept = 0;
    for (; sweep->next < sweep->snapshots.workers.count &&
           sweep->snapshots.workers.items[sweep->next].snapshot.began <= time;
         sweep->next++)
        *ARRAY_PUSH(sweep->near.workers) = &sweep->snapshots.workers.items[sweep->next].snapshot;
    ARRAY_EACH (worker, sweep->near.workers)
        if (worker_snapshot_was_near(*worker, time))
            sweep->near.workers.items[kept++] = *worker;
    sweep->near.workers.count = kept;
}

static const struct member *member_of(const struct members *members, const json_t *line) {
    const struct member *member = members->list.items;
    while (!json_has_text(member->summary, "id", json_get_text(line, "run")))
        member++;
    return member;
}

static void count_owner(json_t *finding, const char *class, bool more) {
    json_t *owners = json_need_object(finding, "owners");
    uint64_t count = json_get_count(owners, class);
    if (more || count > 1)
        json_set_count(owners, class, more ? count + 1 : count - 1);
    else
        json_object_del(owners, class);
}

static bool is_example(const json_t *finding, const struct snapshot_set_hit *hit) {
    return json_get_count(finding, "worker") == json_get_count(hit->line, "worker");
}

static void look_for_owner(const struct snapshot_set_hit *hit, const json_t *summary,
                           const struct neighbours *other_runs, json_t *finding, json_t *searched) {
    const json_t *former = json_object_get(hit->line, "owner");
    struct fault fault = {0, hit->time, json_get_flag(json_object_get(summary, "environment"), "random_addresses"),
                          searched, .vendor = title_vendor_of(summary, finding)};
    if (!json_has_text(former, "class", "unknown") || !json_get_address(hit->line, "address", &fault.address))
        return;
    json_t *owner = owner_among_more(fault, other_runs, former);
    count_owner(finding, "unknown", false);
    count_owner(finding, json_get_text(owner, "class"), true);
    json_add_count(searched, json_get_text(owner, "class"), 1);
    json_object_set_new(hit->line, "owner", owner);
    if (json_has_text(owner, "class", "other-worker") && !json_object_get(finding, "other_hit") &&
        !is_example(finding, hit))
        json_object_set_new(finding, "other_hit",
                            json_pack("{sOsIsO}", "address", json_object_get(hit->line, "address"), "worker",
                                      (json_int_t)json_get_count(hit->line, "worker"), "owner", owner));
}

static void add_other_runs_to_example(json_t *finding, const struct snapshot_set_hit *hit,
                                      const struct neighbours *other_runs, enum vendor vendor) {
    if (json_object_get(hit->line, "owner"))
        json_object_set(finding, "owner", json_object_get(hit->line, "owner"));
    neighbours_add_others(json_need_array(finding, "others"), other_runs, hit->time, vendor);
    neighbours_add_lanes(json_need_array(finding, "lanes"), other_runs, hit->time);
}

static void add_other_runs_to_hit(const struct members *members, const struct sweep *sweep,
                                  const struct snapshot_set_hit *hit) {
    const json_t *summary = member_of(members, hit->line)->summary;
    json_t *finding = folder_finding(summary, json_get_text(hit->line, "id"));
    struct neighbours other_runs = {0};
    ARRAY_EACH (worker, sweep->near.workers)
        if (!json_has_text(hit->line, "run", (*worker)->run))
            *ARRAY_PUSH(other_runs.workers) = *worker;
    if (finding && other_runs.workers.count) {
        look_for_owner(hit, summary, &other_runs, finding,
                       json_need_object(sweep->searched, json_get_text(finding, "id")));
        neighbours_add_others(json_need_array(hit->line, "others"), &other_runs, hit->time,
                              title_vendor_of(summary, finding));
        if (is_example(finding, hit))
            add_other_runs_to_example(finding, hit, &other_runs, title_vendor_of(summary, finding));
    }
    ARRAY_FREE(other_runs.workers);
}

/* Hits are grouped into incidents anew from their lines. A long run has dropped some lines, so this adds what only its
 * summary knows. */
static void add_lost_hits(const struct member *member, const struct snapshot_set *snapshots,
                          struct incident_group *groups) {
    struct incident_group alone = {0};
    ARRAY_EACH (hit, snapshots->hits)
        if (!hit->predates_resume && json_has_text(hit->line, "run", json_get_text(member->summary, "id")))
            incident_group_add(&alone, hit->line, hit->time);
    incident_group_settle(&alone);
    incident_group_add_lost(groups, &alone, member->summary);
    incident_group_free(&alone);
}

static bool compare_on_gpu(const struct members *members, const struct member *first, struct text *lines,
                           struct incident_group *groups, struct error *error) {
    struct sweep sweep = {json_object()};
    bool done = true;
    ARRAY_EACH (member, members->list)
        if (done && member_shares_gpu(first, member))
            done = snapshot_set_add(&sweep.snapshots, json_get_text(member->summary, "folder"), member->summary,
                                    member->offset, error);
    snapshot_set_sort(&sweep.snapshots);
    ARRAY_EACH (member, members->list)
        if (member_shares_gpu(first, member))
            add_lost_hits(member, &sweep.snapshots, groups);
    ARRAY_EACH (hit, sweep.snapshots.hits) {
        sweep_to(&sweep, hit->time);
        if (!hit->predates_resume)
            add_other_runs_to_hit(members, &sweep, hit);
        json_t *line = hit_shorten(hit->line);
        json_set_seconds(line, "seconds", (int64_t)(hit->time - SNAPSHOT_SET_START));
        json_set_count(line, "time_us", (hit->time - SNAPSHOT_SET_START) / MICROSECOND);
        json_print_line(line, lines);
        if (!hit->predates_resume)
            incident_group_add(groups, line, hit->time - SNAPSHOT_SET_START);
        json_decref(line);
    }
    incident_group_settle(groups);
    ARRAY_FREE(sweep.near.workers);
    json_decref(sweep.searched);
    snapshot_set_free(&sweep.snapshots);
    return done;
}

bool members_compare(struct members *members, struct text *lines, struct incident_group *groups, struct error *error) {
    ARRAY_EACH (member, members->list) {
        const struct member *first = members->list.items;
        while (!member_shares_gpu(first, member))
            first++;
        if (first == member && !compare_on_gpu(members, first, lines, groups, error))
            return false;
    }
    return true;
}
