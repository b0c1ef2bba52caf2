#include "collector/triage/traced.h"

#include "collector/attribution/owner.h"
#include "collector/json.h"
#include "collector/run/secrets.h"

#include <inttypes.h>
#include <string.h>

enum { LAST_CALLS = 8 };

static void set_calls(json_t *facts, const struct observed_process *process) {
    json_t *last = json_need_array(facts, "last_calls"), *in_flight = json_need_array(facts, "in_flight");
    for (size_t i = 0; i < process->calls.count; i++) {
        const struct observed_call *call = &process->calls.items[i];
        if (i + LAST_CALLS >= process->calls.count)
            json_array_append_new(last, json_string(call->function));
        if (!call->ended)
            json_include_text(in_flight, call->function);
    }
}

static void set_report(json_t *facts, const struct import_report *report) {
    json_set_count(facts, "calls", report->calls);
    json_set_count(facts, "expressed", report->expressed);
    json_set_count(facts, "threads", report->threads);
    json_set_count(facts, "lost", report->lost);
    json_set_flag(facts, "lacks_start", report->lacks_start);
    json_t *left_out = json_need_object(facts, "left_out"), *guesses = json_need_object(facts, "guesses");
    ARRAY_EACH (entry, report->left_out)
        json_set_count(left_out, entry->function, entry->count);
    for (enum import_guess guess = 0; guess < GUESS_COUNT; guess++)
        if (report->guesses[guess])
            json_set_count(guesses, import_guess_name(guess), report->guesses[guess]);
}

static json_t *find_owner(const struct import_report *report, const struct trace_process *process,
                          const struct log_incident *incident) {
    uint64_t line = incident->writer.line;
    struct fault fault = {incident->address,
                          line > process->last_line ? process->last_time + (line - process->last_line) : line,
                          .is_of_log = true};
    struct worker_snapshot snapshot = {0};
    if (incident->writer.output_until || line == process->last_line)
        fault.time = process->last_time + 1;
    ARRAY_EACH (range, report->ranges)
        *ARRAY_PUSH(snapshot.ranges) = (struct journal_range){range->address, range->size,    range->born,
                                                              range->died,    range->made_by, range->ended_by};
    json_t *owner = owner_within(fault, &snapshot);
    worker_snapshot_free(&snapshot);
    return owner
               ?: json_pack("{ssss+}", "class", "unknown", "text",
                            "The address is not in any allocation whose place the trace shows.",
                            report->lacks_start ? " The trace lacks its start." : "");
}

static void write_program(struct traced *traced, const struct trace_process *process, const char *source) {
    struct observed_process calls = trace_copy_calls(process);
    struct text origin = {0};
    text_print(&origin, "Imported from %s, lines %" PRIu64 " to %" PRIu64, basename(source), process->first_line,
               process->last_line);
    text_print(&origin, "%s%s%s%s", *process->release ? ", of HIP " : "", process->release,
               *process->target ? ", on " : "", process->target);
    secrets_remove(&origin);
    set_calls(traced->facts, &calls);
    import_write(&calls, 1, text_string(&origin), &traced->program, &traced->report);
    set_report(traced->facts, &traced->report);
    ARRAY_FREE(calls.calls);
    text_free(&origin);
}

void traced_describe(struct traced *traced, const struct trace_process *process, const char *source,
                     const struct log_incident *incident) {
    traced_free(traced);
    traced->facts = json_object();
    if (process->observed.pid)
        json_set_count(traced->facts, "pid", (uint64_t)process->observed.pid);
    json_set_count(traced->facts, "first_line", process->first_line);
    json_set_count(traced->facts, "last_line", process->last_line);
    if (process->is_mixed) {
        json_set_flag(traced->facts, "mixed", true);
        return;
    }
    if (*process->release)
        json_object_set_new(traced->facts, "release", json_sprintf("HIP %s", process->release));
    json_set_text(traced->facts, "target", process->target);
    write_program(traced, process, source);
    text_add_printable(&traced->tail, text_string(&process->tail), process->tail.length);
    secrets_remove(&traced->tail);
    if (incident && incident->has_address && text_starts_with(incident->signature.fields[FIELD_KIND], "gpu-"))
        traced->owner = find_owner(&traced->report, process, incident);
}

void traced_free(struct traced *traced) {
    json_decref(traced->facts);
    json_decref(traced->owner);
    text_free(&traced->program);
    text_free(&traced->tail);
    import_report_free(&traced->report);
    *traced = (struct traced){0};
}
