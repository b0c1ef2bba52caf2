#include "collector/attribution/snapshot_set.h"

#include "collector/attribution/history.h"
#include "collector/findings/hit.h"
#include "collector/json.h"
#include "collector/run/folder.h"

#include <string.h>

struct source {
    struct snapshot_set *snapshots;
    const char *run;
    uint64_t origin, resumed;
};

static void take_worker(void *context, struct worker_snapshot *snapshot, const char *outcome) {
    const struct source *source = context;
    if (snapshot->began < source->resumed)
        worker_snapshot_free(snapshot);
    else
        *ARRAY_PUSH(source->snapshots->workers) =
            (struct snapshot_set_worker){*snapshot, strcmp(outcome, "finished") == 0, strcmp(outcome, "finding") == 0};
}

static void take_hit(void *context, json_t *line) {
    const struct source *source = context;
    uint64_t time = history_time_of(line, source->origin);
    json_set_text(line, "run", source->run);
    *ARRAY_PUSH(source->snapshots->hits) = (struct snapshot_set_hit){json_incref(line), time, time < source->resumed};
}

bool snapshot_set_add(struct snapshot_set *snapshots, const char *folder, const json_t *run, uint64_t offset,
                      struct error *error) {
    struct source source = {snapshots, json_get_text(run, "id"), SNAPSHOT_SET_START + offset};
    source.resumed = source.origin + (uint64_t)json_get_seconds(run, "resumed_after");
    return history_read(folder, (struct history_reader){take_worker, &source, source.run, source.origin}, error) &&
           folder_read_lines(folder, HITS_FILES, take_hit, &source, error);
}

static int compare(uint64_t left, uint64_t right) {
    return (left > right) - (left < right);
}

static int by_beginning(const void *left, const void *right) {
    const struct worker_snapshot *one = left, *other = right;
    return compare(one->began, other->began) ?: strcmp(one->run, other->run) ?: compare(one->worker, other->worker);
}

static int by_time(const void *left, const void *right) {
    const struct snapshot_set_hit *one = left, *other = right;
    return compare(one->time, other->time) ?: strcmp(json_get_text(one->line, "run"), json_get_text(other->line, "run"))
           ?: compare(json_get_count(one->line, "worker"), json_get_count(other->line, "worker"));
}

void snapshot_set_sort(struct snapshot_set *snapshots) {
    if (snapshots->workers.count)
        qsort(snapshots->workers.items, snapshots->workers.count, sizeof *snapshots->workers.items, by_beginning);
    if (snapshots->hits.count)
        qsort(snapshots->hits.items, snapshots->hits.count, sizeof *snapshots->hits.items, by_time);
}

void snapshot_set_free(struct snapshot_set *snapshots) {
    ARRAY_EACH (worker, snapshots->workers)
        worker_snapshot_free(&worker->snapshot);
    ARRAY_EACH (hit, snapshots->hits)
        json_decref(hit->line);
    ARRAY_FREE(snapshots->workers);
    ARRAY_FREE(snapshots->hits);
}

bool snapshot_set_had(const struct worker_snapshot *worker, const json_t *line) {
    return worker->worker == json_get_count(line, "worker") && json_has_text(line, "run", worker->run);
}
