#include "collector/attribution/history.h"

#include "collector/json.h"
#include "collector/run/folder.h"
#include "lib/base/units.h"
#include "lib/program/operation.h"

#include <inttypes.h>
#include <string.h>

/* Thirty years, in microseconds: two such times can be added. */
#define LATEST UINT64_C(1000000000000000)

/* Returns a JSON null for a time of 0, which means "not yet". A resumed run's origin may be before the machine's boot,
 * and so have wrapped. */
static json_t *time_json(uint64_t time, uint64_t origin) {
    return time ? json_integer((int64_t)(time - origin) > 0 ? (json_int_t)((time - origin) / MICROSECOND) : 0)
                : json_null();
}

static uint64_t time_from(const json_t *json, uint64_t origin) {
    uint64_t microseconds = (uint64_t)json_integer_value(json);
    return json_is_integer(json) && microseconds <= LATEST ? origin + microseconds * MICROSECOND : 0;
}

static const char *name_of(uint16_t op) {
    return operation_get(op)->name ? operation_get(op)->name : "";
}

static uint16_t op_from(const json_t *json) {
    return json_is_string(json) ? operation_find(json_string_value(json)) : OP_NONE;
}

static json_t *span_json(uint64_t address, uint64_t size) {
    return json_pack("[oI]", json_sprintf("0x%" PRIx64, address), (json_int_t)size);
}

static bool span_from(const json_t *json, uint64_t *address, uint64_t *size) {
    const char *text = json_string_value(json_array_get(json, 0));
    *address = text ? strtoull(text, NULL, 16) : 0;
    *size = (uint64_t)json_integer_value(json_array_get(json, 1));
    return *address <= INT64_MAX && *size && *size <= INT64_MAX - *address;
}

static json_t *line_of(const struct worker_snapshot *worker, const char *outcome, uint64_t origin) {
    json_t *line = json_pack("{sisIsisisssososb}", "format", FOLDER_FORMAT, "worker", (json_int_t)worker->worker,
                             "process", (int)worker->process, "pid", worker->pid, "ending", outcome, "began_us",
                             time_json(worker->began, origin), "ended_us", time_json(worker->ended, origin), "sampled",
                             worker->exact_since != 0);
    ARRAY_EACH (call, worker->calls)
        json_array_append_new(json_need_array(line, "calls"),
                              json_pack("[sioo]", name_of(call->op), (int)call->thread, time_json(call->began, origin),
                                        time_json(call->ended, origin)));
    ARRAY_EACH (range, worker->ranges) {
        json_t *json = span_json(range->address, range->size);
        json_array_append_new(json, time_json(range->born, origin));
        json_array_append_new(json, time_json(range->died, origin));
        json_array_append_new(json, json_string(name_of(range->made_by)));
        json_array_append_new(json, json_string(name_of(range->ended_by)));
        json_array_append_new(json_need_array(line, "ranges"), json);
    }
    ARRAY_EACH (extent, worker->map)
        json_array_append_new(json_need_array(line, "map"), span_json(extent->address, extent->size));
    return line;
}

bool history_append(const char *folder, uint64_t limit, const struct worker_snapshot *snapshot, const char *outcome,
                    uint64_t origin, struct error *error) {
    struct worker_snapshot coarse = worker_snapshot_coarsen(snapshot);
    json_t *line = line_of(&coarse, outcome, origin);
    bool done = folder_append_line(folder, HISTORY_FILES, limit, line, error);
    json_decref(line);
    worker_snapshot_free(&coarse);
    return done;
}

static void read_memory(struct worker_snapshot *worker, const json_t *line, uint64_t origin) {
    JSON_EACH (json, json_object_get(line, "ranges")) {
        struct journal_range range = {.born = time_from(json_array_get(json, 2), origin),
                                      .died = time_from(json_array_get(json, 3), origin),
                                      .made_by = op_from(json_array_get(json, 4)),
                                      .ended_by = op_from(json_array_get(json, 5))};
        if (span_from(json, &range.address, &range.size))
            *ARRAY_PUSH(worker->ranges) = range;
    }
    JSON_EACH (json, json_object_get(line, "map")) {
        struct map_extent extent = {0};
        if (span_from(json, &extent.address, &extent.size))
            *ARRAY_PUSH(worker->map) = extent;
    }
}

static void take_line(void *context, json_t *line) {
    const struct history_reader *reader = context;
    struct worker_snapshot worker = {.worker = json_get_count(line, "worker"),
                                     .process = (unsigned)json_get_count(line, "process"),
                                     .pid = (int)json_get_count(line, "pid"),
                                     .began = time_from(json_object_get(line, "began_us"), reader->origin),
                                     .ended = time_from(json_object_get(line, "ended_us"), reader->origin),
                                     .exact_since = json_get_flag(line, "sampled") ? UINT64_MAX : 0};
    if (!worker.began || worker.ended < worker.began)
        return;
    TEXT_SET(worker.run, "%s", reader->run);
    JSON_EACH (json, json_object_get(line, "calls")) {
        struct worker_snapshot_call call = {
            time_from(json_array_get(json, 2), reader->origin), time_from(json_array_get(json, 3), reader->origin),
            op_from(json_array_get(json, 0)), (uint16_t)json_integer_value(json_array_get(json, 1))};
        if (call.op && call.began)
            *ARRAY_PUSH(worker.calls) = call;
    }
    read_memory(&worker, line, reader->origin);
    reader->take(reader->context, &worker, json_get_text(line, "ending"));
}

bool history_read(const char *folder, struct history_reader reader, struct error *error) {
    return folder_read_lines(folder, HISTORY_FILES, take_line, &reader, error);
}

uint64_t history_end_of(const json_t *line) {
    return time_from(json_object_get(line, "ended_us"), 0);
}

uint64_t history_time_of(const json_t *incident, uint64_t origin) {
    return time_from(json_object_get(incident, "time_us"), origin) ?: origin;
}
