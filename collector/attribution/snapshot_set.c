#include "collector/attribution/snapshot_set.h"

#include "collector/attribution/history.h"
#include "collector/findings/hit.h"
#include "collector/json.h"
#include "collector/run/folder.h"

#include <string.h>

struct source {
    struct roster *roster;
    const char *run;
    uint64_t origin, resumed;
};

static void take_worker(void *context, struct footprint *footprint, const char *fate) {
    const struct source *source = context;
    if (footprint->began < source->resumed)
        footprint_free(footprint);
    else
        *ARRAY_PUSH(source->roster->workers) =
            (struct roster_worker){*footprint, strcmp(fate, "finished") == 0, strcmp(fate, "finding") == 0};
}

static void take_hit(void *context, json_t *line) {
    const struct source *source = context;
    uint64_t time = history_time_of(line, source->origin);
    json_set_text(line, "run", source->run);
    *ARRAY_PUSH(source->roster->hits) = (struct roster_hit){json_incref(line), time, time < source->resumed};
}

bool roster_add(struct roster *roster, const char *folder, const json_t *run, uint64_t offset, struct error *error) {
    struct source source = {roster, json_get_text(run, "id"), ROSTER_START + offset};
    source.resumed = source.origin + (uint64_t)json_get_seconds(run, "resumed_after");
    return history_read(folder, (struct history_reader){take_worker, &source, source.run, source.origin}, error) &&
           folder_read_lines(folder, HITS_FILES, take_hit, &source, error);
}

static int compare(uint64_t left, uint64_t right) {
    return (left > right) - (left < right);
}

static int by_beginning(const void *left, const void *right) {
    const struct footprint *one = left, *other = right;
    return compare(one->began, other->began) ?: strcmp(one->run, other->run) ?: compare(one->worker, other->worker);
}

static int by_time(const void *left, const void *right) {
    const struct roster_hit *one = left, *other = right;
    return compare(one->time, other->time) ?: strcmp(json_get_text(one->line, "run"), json_get_text(other->line, "run"))
           ?: compare(json_get_count(one->line, "worker"), json_get_count(other->line, "worker"));
}

void roster_sort(struct roster *roster) {
    if (roster->workers.count)
        qsort(roster->workers.items, roster->workers.count, sizeof *roster->workers.items, by_beginning);
    if (roster->hits.count)
        qsort(roster->hits.items, roster->hits.count, sizeof *roster->hits.items, by_time);
}

void roster_free(struct roster *roster) {
    ARRAY_EACH (worker, roster->workers)
        footprint_free(&worker->footprint);
    ARRAY_EACH (hit, roster->hits)
        json_decref(hit->line);
    ARRAY_FREE(roster->workers);
    ARRAY_FREE(roster->hits);
}

bool roster_had(const struct footprint *worker, const json_t *line) {
    return worker->worker == json_get_count(line, "worker") && json_has_text(line, "run", worker->run);
}
