#include "collector/attribution/recorded_calls.h"

#include "lib/base/units.h"

/* The first of the calls that were in flight at that time, in that thread or for 0 in any. */
static const struct observed_call *find_in_flight(const struct observed_process *process, uint64_t time, int tid) {
    ARRAY_EACH (call, process->calls)
        if (call->began <= time && (!call->ended || call->ended > time) && (!tid || call->thread == (uint64_t)tid))
            return call;
    return NULL;
}

static const struct observed_call *find_last(const struct observed_process *process, uint64_t time) {
    const struct observed_call *last = NULL;
    ARRAY_EACH (call, process->calls)
        last = call->began <= time ? call : last;
    return last;
}

static const struct observed_call *name_for_gpu(const struct evidence *evidence, struct text *detail) {
    const struct observed_call *in_flight = find_in_flight(evidence->recorded, evidence->moment, 0);
    const struct observed_call *call = in_flight ?: find_last(evidence->recorded, evidence->moment);
    if (call)
        text_print(detail, " The %s was %s.", in_flight ? "call in flight" : "last call", call->function);
    return call;
}

static const struct observed_call *name_for_hang(const struct evidence *evidence, struct incident *incident,
                                                 struct text *detail) {
    const struct observed_call *call = find_in_flight(evidence->recorded, UINT64_MAX, 0);
    if (!evidence->is_recorded_at_fault || !call || call->began + evidence->silence / 2 > evidence->time) {
        text_print(detail, " Its last call was %s.", find_last(evidence->recorded, UINT64_MAX)->function);
        return NULL;
    }
    incident->tid = (int)call->thread;
    text_print(detail, " %s had not returned after %s.", call->function,
               units_duration(evidence->time - call->began).text);
    return call;
}

static const struct observed_call *name_for_crash(const struct evidence *evidence, struct text *detail) {
    const struct observed_call *call =
        evidence->is_recorded_at_fault && evidence->journal->report.tid
            ? find_in_flight(evidence->recorded, UINT64_MAX, evidence->journal->report.tid)
            : NULL;
    if (call)
        text_print(detail, " The call in flight was %s.", call->function);
    return call;
}

void recorded_calls_name(const struct evidence *evidence, struct incident *incident, struct text *detail) {
    const struct observed_call *call;
    if (!evidence->recorded || incident->outcome != OUTCOME_FINDING)
        return;
    if (text_starts_with(incident->signature.fields[FIELD_KIND], "gpu-"))
        call = name_for_gpu(evidence, detail);
    else if (evidence->kill_reason == KILL_REASON_HANG)
        call = name_for_hang(evidence, incident, detail);
    else
        call = name_for_crash(evidence, detail);
    if (!call)
        return;
    incident->op = observed_operation(call);
    TEXT_SET(incident->api, "%s", call->function);
}
