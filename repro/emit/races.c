/* The worker sees a race only when it happens. The file must allow for any that can, so these go by barriers alone. */
#include "repro/emit/rehearsal.h"

#include <search.h>
#include <sys/param.h>

enum { MAX_SIGHTINGS = 4096 };

enum realm { BYTES, OBJECT, PROCESS, CHANNEL };

struct sighting {
    uint64_t start, end;
    bool changes;
    uint32_t section, time;
};

struct thing {
    enum realm realm;
    uint64_t id;
    struct storage *storage; /* linked, so that its address stays its own; or null */
    ARRAY(struct sighting) sightings;
};

static int compare_things(const void *left, const void *right) {
    const struct thing *a = left;
    const struct thing *b = right;
    return a->realm != b->realm ? (int)a->realm - (int)b->realm : (a->id > b->id) - (a->id < b->id);
}

static struct thing *find_thing(struct rehearsal *rehearsal, struct thing key) {
    struct thing **found = tfind(&key, &rehearsal->sightings, compare_things);
    if (found)
        return *found;
    struct thing *thing = memory_new(1, sizeof *thing);
    *thing = key;
    if (thing->storage)
        storage_link(thing->storage);
    tsearch(thing, &rehearsal->sightings, compare_things);
    return thing;
}

/* Leaves one use and one change for each section, which cover all the others. That can add a race, but hides none. */
static void merge_sightings(struct thing *thing) {
    struct sighting *end = thing->sightings.items;
    ARRAY_EACH (old, thing->sightings) {
        struct sighting *like = thing->sightings.items;
        while (like < end && (like->section != old->section || like->changes != old->changes))
            like++;
        if (like == end)
            *end++ = *old;
        like->start = MIN(like->start, old->start);
        like->end = MAX(like->end, old->end);
        like->time = MAX(like->time, old->time);
    }
    thing->sightings.count = (size_t)(end - thing->sightings.items);
}

static void sight(struct actor *actor, struct thing key, struct sighting now) {
    struct thing *thing = find_thing(actor->rehearsal, key);
    struct process_plan *process = plan_process_of(actor->rehearsal->plan, actor->place);
    struct sighting *own = NULL;
    now.section = actor->section;
    now.time = actor->seen[actor->section];
    if (thing->sightings.count >= MAX_SIGHTINGS + 2 * actor->rehearsal->plan->program->sections.count)
        merge_sightings(thing);
    ARRAY_EACH (old, thing->sightings) {
        if (old->section == now.section && old->start == now.start && old->end == now.end &&
            old->changes == now.changes)
            own = old;
        if (old->time > actor->seen[old->section] && (old->changes || now.changes) && old->start < now.end &&
            now.start < old->end)
            *(key.realm == BYTES ? &process->data_races : &process->calls_race) = true;
    }
    *(own ? own : ARRAY_PUSH(thing->sightings)) = now;
}

/* The rows of a call count as one range. */
static void sight_bytes(struct actor *actor, const struct call *call) {
    struct sighting hull = {UINT64_MAX};
    ARRAY_EACH (span, call->spans) {
        hull.start = span->start < hull.start ? span->start : hull.start;
        hull.end = span->start + span->size > hull.end ? span->start + span->size : hull.end;
        hull.changes = span->write;
        const struct span *next = span + 1 < call->spans.items + call->spans.count ? span + 1 : NULL;
        if (next && next->storage == span->storage && next->write == span->write && !next->starts_step)
            continue;
        const void *id = span->storage->shared_entry ? (const void *)span->storage->shared_entry : span->storage;
        sight(actor, (struct thing){BYTES, (uint64_t)id, span->storage}, hull);
        hull = (struct sighting){UINT64_MAX};
    }
}

static void sight_object(struct actor *actor, const struct call *call, const struct object *object, uint64_t address) {
    struct sighting use = {0, UINT64_MAX, operation_get(call->op)->changes && call->op != OP_GRAPH_LAUNCH};
    if (object->kind == OBJECT_HANDLE || object->kind == OBJECT_STREAM || object->kind == OBJECT_EXEC)
        use.changes = call->op == OP_RELEASE || call->op == OP_STREAM_DESTROY || object->kind == OBJECT_EXEC;
    if (object->kind == OBJECT_RESERVATION && call->op != OP_ADDRESS_FREE && call_value(call, ARG_SIZE))
        use = (struct sighting){address, address + call_value(call, ARG_SIZE), use.changes};
    sight(actor, (struct thing){OBJECT, object->value}, use);
}

static void sight_objects(struct actor *actor, const struct call *call) {
    for (const enum parameter_id *id = operation_get(call->op)->parameters; *id; id++) {
        const struct object *object = call_object(call, *id);
        if (!object)
            continue;
        sight_object(actor, call, object, call_value(call, *id));
        ARRAY_EACH (node, object->nodes.list)
            for (size_t i = 0; i < MAX_ARGUMENTS; i++)
                if (node->objects[i] && call->op == OP_GRAPH_LAUNCH)
                    sight_object(actor, call, node->objects[i], 0);
    }
}

/* Position 0 stands for what a capture or a clean-up concerns, which is everything. The others are pairs of peers. */
static void sight_process(struct actor *actor, const struct call *call) {
    struct thing process = {PROCESS, actor->troupe->process};
    bool is_for_all = call->op == OP_CAPTURE_BEGIN || call->op == OP_CAPTURE_END || call->op == OP_CLEAN_UP;
    uint64_t row = 1 + (uint64_t)call->device * MAX_DEVICES;
    uint64_t pair = row + call_value(call, ARG_PEER) % MAX_DEVICES;
    if (is_for_all || operation_get(call->op)->family != FAMILY_CONTROL)
        sight(actor, process, (struct sighting){0, 1, is_for_all});
    if (call->op == OP_PEER_ENABLE || call->op == OP_PEER_DISABLE)
        sight(actor, process, (struct sighting){pair, pair + 1, true});
    else if (call->rule == RULE_PEER_DATA && call_object(call, ARG_ADDR)->kind == OBJECT_DEVICE_MEMORY)
        sight(actor, process, (struct sighting){row, row + MAX_DEVICES, false});
}

void races_note_call(struct actor *actor, const struct call *call) {
    if (!actor->rehearsal->plan->sections_interact)
        return;
    sight_bytes(actor, call);
    if (actor->troupe->model.threads == 1)
        return;
    sight_objects(actor, call);
    sight_process(actor, call);
}

void races_note_channel(struct actor *actor, const void *end) {
    sight(actor, (struct thing){CHANNEL, (uint64_t)end}, (struct sighting){0, 1, true});
}

static void free_thing(void *item) {
    struct thing *thing = item;
    storage_unlink(thing->storage);
    ARRAY_FREE(thing->sightings);
    free(thing);
}

void races_free(struct rehearsal *rehearsal) {
    tdestroy(rehearsal->sightings, free_thing);
}
