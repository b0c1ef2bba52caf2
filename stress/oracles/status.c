/* The status oracle: what a call's status and result say against its rule. */
#include "lib/base/clock.h"
#include "stress/oracles/descriptors.h"
#include "stress/worker.h"
#include "stress/worker_exit.h"

/* Statuses that tell of an earlier failure on the GPU, whichever call happens to return them. */
static const struct sticky_status {
    int status;
    const char *kind, *reason;
} sticky_statuses[] = {
    {700, "gpu-fault", "illegal-address"},
    {702, "gpu-hang", "launch-timeout"},
    {214, "gpu-exception", "ecc"},
    {710, "gpu-exception", "assert"},
    {714, "gpu-exception", "hardware-stack"},
    {715, "gpu-exception", "illegal-instruction"},
    {716, "gpu-exception", "misaligned-address"},
    {717, "gpu-exception", "invalid-address-space"},
    {718, "gpu-exception", "invalid-pc"},
    {719, "gpu-exception", "launch-failure"},
};

static const char *name_of(const struct thread *thread, int status) {
    return runtime_status_name(thread->worker->runtime, status);
}

static const char *name_call(const struct thread *thread, const struct call *call) {
    const struct model *model = &thread->worker->interpreter.model;
    const struct vendor_call *form =
        call->via ? vendor_call_choose(call, model->target.vendor, model->target.version) : NULL;
    return form && *form->api ? form->api : worker_name_call(model, call->op);
}

static void review_sticky(const struct thread *thread, const struct call *call) {
    for (const struct sticky_status *sticky = sticky_statuses; sticky < sticky_statuses + COUNT_OF(sticky_statuses);
         sticky++)
        if (call->status == sticky->status)
            worker_exit_with_finding((struct finding_claim){sticky->kind, sticky->reason}, "%s returned %s (%d)",
                                     name_call(thread, call), name_of(thread, call->status), call->status);
}

/* Whatever the runtime has made of a refusal, it may now lack a queue or a kernel of its own, and fail in any later
 * call. On softgpu the worker still cleans up and looks for leaks, and the supervisor discounts a failure on the way.
 */
static void review_imposed_shortage(const struct thread *thread, const struct call *call,
                                    const struct softgpu_activity *activity) {
    struct worker *worker = thread->worker;
    if (!worker->journal->shortage.imposed || *worker->shortage ||
        (worker->runtime->observer && (!activity->out_of_resources || activity->injected)))
        return;
    TEXT_SET(worker->shortage,
             "the driver refused memory, and %s returned %s: free some memory, or use fewer --workers",
             name_call(thread, call), name_of(thread, call->status));
    if (!worker->runtime->observer)
        worker_exit(EXIT_REASON_CUT_SHORT, "%s", worker->shortage);
    worker->journal->stop = true;
}

/* On hardware the neighbours may have taken everything, and HIP may have seen so without asking the driver. softgpu
 * says whether it refused, but HIP turns down a request for a large part of a device by itself. */
static bool is_out_of_memory(const struct thread *thread, const struct call *call, bool resources_ran_out) {
    const struct worker *worker = thread->worker;
    /* Nothing promises any amount of address space, or says which error its end gives. */
    if (operation_get(call->op)->makes == OBJECT_RESERVATION && worker->interpreter.model.allows_oom)
        return true;
    if (!worker->runtime->observer || operation_get(call->op)->host_only)
        return resources_ran_out || call->status == RUNTIME_OUT_OF_MEMORY;
    struct shape shape = call_shape(call, ARG_ADDR);
    bool huge = shape.width * shape.height > worker->interpreter.model.target.device_memory / 2;
    return resources_ran_out || (huge && call->status == RUNTIME_OUT_OF_MEMORY);
}

/* An exporter that has crashed can't say so, and the supervisor takes a moment to. */
static bool has_lost_exporter(const struct worker *worker, const struct call *call) {
    const struct object *descriptor = operation_get(call->op)->family == FAMILY_IPC ? call_object(call, ARG_FD) : NULL;
    for (int tries = 0; descriptor && tries < 100; tries++) {
        if (trial_shm_has_ended(worker->shm, worker->program, descriptor->exporter))
            return true;
        clock_sleep(10 * MILLISECOND);
    }
    return false;
}

/* The right answer to a shortage is an error, with nothing leaked and a clean exit. Only softgpu can tell that it was
 * one, and that nothing leaked, so on hardware the worker just ends unless the program expected it. A fuzz
 * target goes on to its next input. */
static void outlive_shortage(struct thread *thread, const struct call *call, bool injected) {
    struct worker *worker = thread->worker;
    bool expected = injected || worker->interpreter.model.allows_oom;
    if (!expected)
        TEXT_SET(worker->shortage, "%s returned %s: %s", name_call(thread, call), name_of(thread, call->status),
                 operation_get(call->op)->makes == OBJECT_RESERVATION
                     ? "the process has too little address space, which 'hipshake probe va' measures"
                     : "free some memory, or use fewer --workers");
    if (!expected && !worker->runtime->observer && !worker->host)
        worker_exit(EXIT_REASON_CUT_SHORT, "%s", worker->shortage);
    worker->journal->readings.now.refusals++;
    /* Nothing says how much of a failed call's work was queued, or what became of a capture. */
    if (!expected || call->spans.count || worker->interpreter.model.captures.count)
        worker->journal->stop = true;
}

static void note_other_code(const struct thread *thread, const struct call *call) {
    struct journal_note *note = &thread->worker->journal->notes[call->rule];
    if (call->trusted && call->ruling.outcome == MUST_FAIL && call->ruling.status &&
        call->status != call->ruling.status)
        *note = (struct journal_note){note->count + 1, call->status, call->ruling.status};
}

void status_review(struct thread *thread, const struct call *call, const struct softgpu_activity *activity) {
    if (!call->status && !call->breach && !thread->worker->journal->shortage.imposed)
        return;
    const char *name = name_call(thread, call);
    const char *situation = rule_get(call->rule)->situation;
    const char *authority = authority_name(call->ruling.authority);
    struct finding_claim claim = {"wrong-status", NULL, call->op, call->rule};
    if (call->status == STATUS_NO_PEER)
        return;
    review_sticky(thread, call);
    review_imposed_shortage(thread, call, activity);
    switch (call->breach) {
    case BREACH_NONE:
        note_other_code(thread, call);
        return;
    case BREACH_FALSE_SUCCESS:
        claim.reason = "false-success";
        worker_exit_with_finding(claim, "%s succeeded with %s, and must fail according to %s", name, situation,
                                 authority);
    case BREACH_FALSE_FAILURE:
        if (has_lost_exporter(thread->worker, call))
            return;
        descriptors_review_shortage(thread->worker, name);
        if (is_out_of_memory(thread, call, activity->out_of_resources)) {
            outlive_shortage(thread, call, activity->injected);
            return;
        }
        claim.reason = "false-failure";
        worker_exit_with_finding(claim, "%s returned %s (%d) with %s, and must succeed according to %s", name,
                                 name_of(thread, call->status), call->status, situation, authority);
    case BREACH_WRONG_RESULT:
        claim.reason = "wrong-result";
        worker_exit_with_finding(claim, "%s succeeded, but %s", name, call->complaint);
    }
}
