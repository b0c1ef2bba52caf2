/* The worker sees a race only when it happens. The file must allow for any that can, so these go by barriers alone. */
#include "repro/emit/planner.h"

#include <search.h>
#include <sys/param.h>

enum { MAX_USES = 4096 };

struct timed_use {
    struct use use;
    uint32_t section, time;
};

/* All uses of one thing. */
struct use_history {
    enum used what;
    uint64_t id;
    unsigned process;        /* in which `id` has its meaning */
    struct storage *storage; /* linked, so that its address stays its own; or null */
    ARRAY(struct timed_use) uses;
};

static int compare_histories(const void *left, const void *right) {
    const struct use_history *a = left;
    const struct use_history *b = right;
    if (a->what != b->what)
        return (int)a->what - (int)b->what;
    return a->process != b->process ? (int)a->process - (int)b->process : (a->id > b->id) - (a->id < b->id);
}

static struct use_history *find_history(struct planner *planner, struct use_history key) {
    struct use_history **found = tfind(&key, &planner->uses, compare_histories);
    if (found)
        return *found;
    struct use_history *history = memory_new(1, sizeof *history);
    *history = key;
    if (history->storage)
        storage_link(history->storage);
    tsearch(history, &planner->uses, compare_histories);
    return history;
}

/* Leaves one use and one change for each section, which cover all the others. That can add a race, but hides none. */
static void merge_uses(struct use_history *history) {
    struct timed_use *end = history->uses.items;
    ARRAY_EACH (old, history->uses) {
        struct timed_use *like = history->uses.items;
        while (like < end && (like->section != old->section || like->use.changes != old->use.changes))
            like++;
        if (like == end)
            *end++ = *old;
        like->use.first = MIN(like->use.first, old->use.first);
        like->use.last = MAX(like->use.last, old->use.last);
        like->time = MAX(like->time, old->time);
    }
    history->uses.count = (size_t)(end - history->uses.items);
}

static void note_use(struct sim_thread *thread, struct use use, struct storage *storage) {
    struct planner *planner = planner_of(thread);
    unsigned scope = use.what == USED_BYTES ? 0 : thread->base.cursor.section->process;
    struct use_history *history = find_history(planner, (struct use_history){use.what, use.id, scope, storage});
    struct process_plan *process = plan_process_of(planner->plan, planner_statement(thread));
    struct timed_use *own = NULL;
    if (history->uses.count >= MAX_USES + 2 * planner->plan->program->sections.count)
        merge_uses(history);
    ARRAY_EACH (old, history->uses) {
        if (old->section == thread->section && old->use.first == use.first && old->use.last == use.last &&
            old->use.changes == use.changes)
            own = old;
        if (old->time > thread->seen[old->section] && race_between_uses(&old->use, &use))
            *(use.what == USED_BYTES ? &process->data_races : &process->calls_race) = true;
    }
    *(own ? own : ARRAY_PUSH(history->uses)) = (struct timed_use){use, thread->section, thread->seen[thread->section]};
}

/* The rows of a call count as one range. */
static void note_bytes(struct sim_thread *thread, const struct call *call) {
    uint64_t first = UINT64_MAX, last = 0;
    ARRAY_EACH (span, call->spans) {
        first = MIN(first, span->start);
        last = MAX(last, span->start + span->size - 1);
        const struct span *next = span + 1 < call->spans.items + call->spans.count ? span + 1 : NULL;
        if (next && next->storage == span->storage && next->write == span->write && !next->starts_step)
            continue;
        const void *id = span->storage->shared_entry ? (const void *)span->storage->shared_entry : span->storage;
        note_use(thread, (struct use){USED_BYTES, (uint64_t)id, span->write, first, last}, span->storage);
        first = UINT64_MAX;
        last = 0;
    }
}

void races_note_call(struct sim_thread *thread, const struct call *call) {
    if (!planner_of(thread)->plan->sections_interact)
        return;
    note_bytes(thread, call);
    if (thread->base.process->model.threads > 1)
        ARRAY_EACH (use, call->uses.list)
            note_use(thread, *use, NULL);
}

void races_note_channel(struct sim_thread *thread, const void *end) {
    note_use(thread, (struct use){USED_CHANNEL, (uint64_t)end, true}, NULL);
}

static void free_history(void *item) {
    struct use_history *history = item;
    storage_unlink(history->storage);
    ARRAY_FREE(history->uses);
    free(history);
}

void races_free(struct planner *planner) {
    tdestroy(planner->uses, free_history);
}
