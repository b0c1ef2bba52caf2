#include "collector/findings/deadlock.h"

#include "collector/findings/race.h"
#include "collector/findings/title.h"

#include <sys/param.h>

#define REASON "deadlock"

static const struct stack *stack_of(const struct backtrace *backtrace, int tid) {
    ARRAY_EACH (stack, backtrace->stacks)
        if (stack->tid == tid)
            return stack;
    return NULL;
}

/* Where a thread waits for a lock. */
struct waiting {
    int tid;
    const struct frame *frame; /* its innermost in the runtime */
    unsigned depth;            /* how many it has there */
};

static struct waiting find_waiting(const struct backtrace *backtrace, int tid) {
    const struct stack *stack = stack_of(backtrace, tid);
    struct waiting waiting = {tid};
    if (stack)
        ARRAY_EACH (frame, stack->frames)
            if (*frame->identity && !frame->is_ours && !waiting.depth++)
                waiting.frame = frame;
    return waiting;
}

static bool is_deeper(struct waiting one, struct waiting other) {
    if (!one.frame || !other.frame)
        return one.frame;
    return one.depth == other.depth ? one.frame->offset < other.frame->offset : one.depth > other.depth;
}

static const struct journal_entry *call_of(const struct journal *journal, int tid) {
    for (unsigned i = 0; i < journal->thread_count; i++)
        if (journal->threads[i].tid == tid)
            return journal_call_in_flight(&journal->threads[i]);
    return NULL;
}

/* Many functions take two locks in the intended order, each a call or two from the first. The one that takes them in
 * the other order mostly does so by accident, far beneath the first. So the deepest wait names the deadlock. */
bool deadlock_judge(const struct evidence *evidence, struct incident *incident, struct text *detail) {
    const struct schedule_deadlock *deadlock = &evidence->journal->schedule.deadlock;
    unsigned count = evidence->backtrace ? MIN(deadlock->count, SCHEDULE_DEADLOCKED) : 0;
    struct waiting deepest = {0};
    for (unsigned i = 0; i < count; i++) {
        struct waiting waiting = find_waiting(evidence->backtrace, deadlock->tids[i]);
        if (is_deeper(waiting, deepest))
            deepest = waiting;
    }
    if (!deepest.frame)
        return false;
    for (unsigned i = 0; i < count; i++) {
        const struct journal_entry *entry = call_of(evidence->journal, deadlock->tids[i]);
        text_print(detail, "%s%s", i ? " and " : "",
                   entry ? title_name_entry(entry, evidence->vendor) : "a thread that is in no call");
        if (entry && deadlock->tids[i] == deepest.tid)
            incident->op = entry->op < OP_COUNT ? entry->op : OP_NONE;
    }
    text_print(detail, " each waited for a lock that %s had.", count == 2 ? "the other" : "the next");
    struct text site = {0};
    backtrace_print_site(deepest.frame, &site);
    incident->outcome = OUTCOME_FINDING;
    incident->signature = (struct signature){{RACE_KIND, REASON}};
    signature_set(&incident->signature, FIELD_SITE, text_string(&site));
    incident->tid = deepest.tid;
    incident->is_race_that_hung = true;
    text_free(&site);
    return true;
}

bool deadlock_is_signature(const struct signature *signature) {
    return signature_has(signature, FIELD_KIND, RACE_KIND) && signature_has(signature, FIELD_REASON, REASON);
}
