#include "collector/triage/choice.h"

#include "collector/json.h"
#include "collector/run/secrets.h"

#include <inttypes.h>

struct key {
    char text[24];
};

static struct key key_of(const struct trace_process *process) {
    struct key key;
    TEXT_SET(key.text, "%" PRIu64, process->number);
    return key;
}

void choice_note_failure(struct choice *choice, const struct trace_process *process,
                         const struct log_incident *incident, bool is_guess) {
    choice->failures = choice->failures ?: json_object();
    if (json_object_get(choice->failures, key_of(process).text))
        return;
    json_t *failure = json_need_object(choice->failures, key_of(process).text);
    struct title title = title_of(&incident->signature, incident->message, VENDOR_HIP);
    secrets_remove_from_buffer(title.text, sizeof title.text);
    json_set_text(failure, "id", signature_id(&incident->signature).text);
    json_set_text(failure, "title", title.text);
    json_set_count(failure, "line", incident->line);
    json_set_flag(failure, "process_guessed", is_guess);
}

static json_t *entry_of(struct choice *choice, const struct trace_process *process, const char *source) {
    json_t *entry = json_object();
    json_set_count(entry, "number", process->number);
    json_set_text(entry, "source", source);
    if (process->observed.pid)
        json_set_count(entry, "pid", (uint64_t)process->observed.pid);
    json_set_count(entry, "first_line", process->first_line);
    json_set_count(entry, "last_line", process->last_line);
    json_set_count(entry, "calls", process->observed.calls.count + process->observed.lost);
    json_set_flag(entry, "mixed", process->is_mixed);
    json_object_set(entry, "failure", json_object_get(choice->failures, key_of(process).text));
    json_object_del(choice->failures, key_of(process).text);
    return entry;
}

/* The first that failed; or else one that ends in a call, as a hung or killed process does; or else the longest. */
static bool outranks(struct choice_rank one, struct choice_rank other) {
    if (one.has_failed != other.has_failed)
        return one.has_failed;
    if (one.is_clear != other.is_clear)
        return one.is_clear;
    if (!one.has_failed && one.is_in_call != other.is_in_call)
        return one.is_in_call;
    return one.has_failed || one.calls == other.calls ? one.number < other.number : one.calls > other.calls;
}

/* The list is in the order of the numbers. */
static void list(struct choice *choice, json_t *entry) {
    choice->processes = choice->processes ?: json_array();
    size_t place = json_array_size(choice->processes);
    while (place &&
           json_get_count(json_array_get(choice->processes, place - 1), "number") > json_get_count(entry, "number"))
        place--;
    json_array_insert(choice->processes, place, entry);
    json_array_remove(choice->processes, CHOICE_LISTED);
}

void choice_offer(struct choice *choice, const struct trace_process *process, const char *source) {
    if (!process->number)
        return;
    json_t *entry = entry_of(choice, process, source);
    const struct observed_call *last = &process->observed.calls.items[process->observed.calls.count - 1];
    struct choice_rank rank = {json_object_get(entry, "failure") != NULL, !last->ended, !process->is_mixed,
                               json_get_count(entry, "calls"), process->number};
    bool is_wanted = (!choice->pid || choice->pid == (uint64_t)process->observed.pid) &&
                     (!choice->number || choice->number == process->number);
    choice->count++;
    list(choice, entry);
    if (is_wanted && (!choice->entry || outranks(rank, choice->rank))) {
        traced_describe(&choice->taken, process, source, NULL);
        json_decref(choice->entry);
        choice->entry = json_incref(entry);
        choice->rank = rank;
    }
    json_decref(entry);
}

void choice_free(struct choice *choice) {
    traced_free(&choice->taken);
    json_decref(choice->entry);
    json_decref(choice->processes);
    json_decref(choice->failures);
}
