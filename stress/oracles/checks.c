#include "stress/oracles/checks.h"

#include "lib/kernels/pattern.h"
#include "stress/worker.h"
#include "stress/worker_exit.h"

#include <inttypes.h>

#define NO_EPOCH UINT64_MAX /* of a check whose verdict counts for nothing */

static void allocate_verdicts(struct thread *thread) {
    struct call *call = &thread->base.added;
    call_reset(call, OP_HOST_ALLOC);
    call->arguments[ARG_SIZE].value = CHECK_SLOTS * sizeof(struct kernel_verdict);
    interpreter_make_call(&thread->base, call, ORIGIN_SET_UP);
    if (!call->made)
        return;
    call->made->is_workers = true;
    thread->checks.verdicts = (struct kernel_verdict *)call->result;
    for (unsigned slot = CHECK_SLOTS; slot > 0; slot--)
        *ARRAY_PUSH(thread->checks.free_slots) = slot - 1;
}

bool checks_make_room(struct thread *thread) {
    const struct model *model = &thread->base.process->model;
    if (!thread->checks.verdicts)
        allocate_verdicts(thread);
    while (thread->checks.verdicts && thread->checks.free_slots.count < CHECK_PIECES) {
        if (model->captures.count)
            return false;
        interpreter_wait_for_device(
            &thread->base, model->order.timelines[thread->checks.pending.items[0].timeline]->device, ORIGIN_WAIT);
    }
    return thread->checks.verdicts;
}

static void describe_pattern(struct text *text, uint64_t tag) {
    struct pattern_source source = pattern_source_of(tag);
    if (tag < 256)
        text_print(text, "a memset to %" PRIu64, tag);
    else
        text_print(text, "the fill with seed %" PRIu64 " (process %" PRIu64 ", thread %" PRIu64 ", round %" PRIu64 ")",
                   source.seed, source.process, source.thread, source.iteration);
}

static void describe_stray_word(struct text *text, uint64_t expected, uint64_t actual) {
    uint64_t tag;
    uint64_t position;
    int bits = __builtin_popcountll(expected ^ actual);
    if (actual == (actual & 0xff) * 0x0101010101010101) {
        text_print(text, "every byte is %#" PRIx64, actual & 0xff);
    } else if (bits <= 8) {
        text_print(text, "%d bit%s", bits, bits == 1 ? " differs" : "s differ");
    } else if (pattern_trace(actual, &tag, &position)) {
        text_print(text, "it reads like byte %" PRIu64 " of ", position);
        describe_pattern(text, tag);
    } else {
        text_print(text, "it is no whole word of any fill");
    }
}

static _Noreturn void report(const struct model *model, const struct pending_check *check,
                             struct kernel_verdict verdict) {
    const struct content *content = &check->expected;
    uint64_t offset = verdict.bad - 1 - content->origin;
    uint64_t expected = kernel_pattern_at(content->tag, verdict.bad - 1);
    struct text text = {0};
    text_print(&text, "byte %" PRIu64 " of the %" PRIu64 " at %#" PRIx64 " should hold ", offset,
               content->end - content->start, content->start);
    describe_pattern(&text, content->tag);
    text_print(&text, ", put there by %s", worker_name_call(model, content->writer));
    if (content->suspect != content->writer)
        text_print(&text,
                   operation_get(content->suspect)->uses_nodes ? ", as a node of the graph of a %s"
                                                               : ", between the rows of a later %s",
                   worker_name_call(model, content->suspect));
    bool sealed = verdict.seal == (verdict.bad ^ verdict.actual);
    if (sealed && (expected ^ verdict.actual) <= 0xff) {
        text_print(&text, ". Expected the byte %02x, found %02x", (uint8_t)expected, (uint8_t)verdict.actual);
    } else if (sealed) {
        text_print(&text, ". Expected %016" PRIx64 ", found %016llx: ", expected, verdict.actual);
        describe_stray_word(&text, expected, verdict.actual);
    }
    struct finding_claim claim = {"wrong-data", kind_get(check->kind)->memory, content->suspect, content->rule,
                                  content->start + offset};
    /* A block that is handed out too early shows in whichever write it meets. */
    if (check->kind == OBJECT_POOL_MEMORY && model->freed_across_streams) {
        text_print(&text, ". Before that, pool memory in use was freed on another stream than its allocation's");
        claim.op = kind_get(check->kind)->destroyer;
        claim.rule = RULE_POOL_OTHER_STREAM;
    }
    worker_exit_with_finding(claim, "%s", text_string(&text));
}

static void review(struct thread *thread, const struct pending_check *check, struct kernel_verdict verdict) {
    const struct model *model = &thread->worker->interpreter.model;
    if (check->expected.epoch != model->epoch || model->undefined) {
        thread->journal->checks_unjudged++;
        return;
    }
    if (!verdict.ran)
        worker_exit_with_finding((struct finding_claim){"wrong-data", "kernel-not-run", OP_CHECK, RULE_DATA},
                                 "a wait returned, and the check of %#" PRIx64 " that it covers had not run",
                                 check->expected.start);
    if (verdict.bad)
        report(model, check, verdict);
    thread->journal->bytes_checked += check->expected.end - check->expected.start;
}

static struct pending_check new_check(const struct call *call, struct content expected) {
    expected.start += call_value(call, ARG_ADDR);
    expected.end += call_value(call, ARG_ADDR);
    return (struct pending_check){expected, call_object(call, ARG_ADDR) ? call_object(call, ARG_ADDR)->kind
                                                                        : OBJECT_DEVICE_MEMORY};
}

static void check_on_host(struct thread *thread, struct pending_check check) {
    const struct content *content = &check.expected;
    struct kernel_verdict verdict = {0};
    kernel_check_share((const unsigned char *)content->start, content->end - content->start, content->tag,
                       content->origin, &verdict, 0, 1);
    worker_lock(thread->worker);
    review(thread, &check, verdict);
    worker_unlock(thread->worker);
}

static int launch(struct thread *thread, const struct call *call, struct pending_check check) {
    struct checks *checks = &thread->checks;
    struct runtime *runtime = thread->worker->runtime;
    const struct content *content = &check.expected;
    check.slot = checks->free_slots.items[--checks->free_slots.count];
    *ARRAY_PUSH(checks->pending) = check;
    checks->verdicts[check.slot] = (struct kernel_verdict){0};
    struct runtime_launch kernel = {
        content->start,  content->end - content->start,           content->tag,
        content->origin, (uint64_t)&checks->verdicts[check.slot], call_value(call, ARG_STREAM),
        call->device};
    return (operation_get(call->op)->calls_back ? runtime_call_back : runtime_check)(runtime, &kernel);
}

int checks_perform(struct thread *thread, const struct call *call) {
    /* Where nothing is expected, a kernel still reads the range: the model counts on it to order the streams, and it is
     * how a program asks for a fault. */
    struct content anything = {0, call_value(call, ARG_SIZE), .epoch = NO_EPOCH};
    if (!call->expected.count && anything.end && !call_is_on_host(call))
        return launch(thread, call, new_check(call, anything));
    thread->journal->checks_unjudged += !call->expected.count;
    int status = RUNTIME_OK;
    for (size_t i = 0; i < call->expected.count && i < CHECK_PIECES && !status; i++)
        if (call_is_on_host(call))
            check_on_host(thread, new_check(call, call->expected.items[i]));
        else
            status = launch(thread, call, new_check(call, call->expected.items[i]));
    return status;
}

/* The checks that a call has just launched stand last. Those of a call that failed, or that the model couldn't place
 * on a stream, count for nothing. */
static void place_new_checks(struct checks *checks, const struct call *call) {
    for (size_t i = checks->pending.count; i > 0 && !checks->pending.items[i - 1].placed; i--) {
        struct pending_check *check = &checks->pending.items[i - 1];
        check->placed = true;
        check->timeline = call->tick ? call->stream->index : 0;
        check->tick = call->tick;
        if (!call->tick)
            check->expected.epoch = NO_EPOCH;
    }
}

void checks_review(struct thread *thread, const struct call *call) {
    struct checks *checks = &thread->checks;
    const struct model *model = &thread->worker->interpreter.model;
    place_new_checks(checks, call);
    if (checks->waits_seen == model->waits)
        return;
    checks->waits_seen = model->waits;
    size_t kept = 0;
    ARRAY_EACH (check, checks->pending) {
        if (!model_has_finished(model, check->timeline, check->tick)) {
            checks->pending.items[kept++] = *check;
            continue;
        }
        review(thread, check, checks->verdicts[check->slot]);
        *ARRAY_PUSH(checks->free_slots) = check->slot;
    }
    checks->pending.count = kept;
}

void checks_free(struct checks *checks) {
    ARRAY_FREE(checks->pending);
    ARRAY_FREE(checks->free_slots);
    checks->verdicts = NULL;
}
