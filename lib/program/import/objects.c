/* Finds the object that a handle stands for. Where no call is known to have made one, it guesses. */
#include "lib/program/import/draft.h"

static uint64_t size_mapped_later(const struct draft_call *call, uint64_t handle) {
    EACH_LATER(later, call)
    if (operation_of(later)->maps && !later->status && observed_value(later, ARG_HANDLE) == handle)
        return observed_value(later, ARG_SIZE);
    return 0;
}

static void make_shareable(struct draft *draft, const struct thing *handle) {
    translate_set_argument(draft, &draft->threads.items[handle->thread].lines.items[handle->line].statement,
                           ARG_SHAREABLE, (struct value){HANDLE_DESCRIPTOR});
}

static int make_up_handle(struct draft_call *call, uint64_t value, uint64_t size, bool is_shareable) {
    int handle = things_make_up(call, OBJECT_HANDLE, value, size);
    struct draft_thread *thread = &call->draft->threads.items[call->thread];
    struct statement *statement = &thread->lines.items[thread->latest].statement;
    if (is_shareable)
        make_shareable(call->draft, thing_at(call->draft, handle));
    if (thread->device)
        translate_set_argument(call->draft, statement, ARG_DEVICE, (struct value){thread->device});
    return handle;
}

/* Another process exported it, so the program exports memory of its own. */
static int make_up_descriptor(struct draft_call *call, uint64_t value) {
    uint64_t size = size_mapped_later(call, observed_value(call->observed, OBSERVED_OUTPUT));
    if (!size)
        return NO_THING;
    int handle = make_up_handle(call, 0, size, true);
    translate_add_line(call, things_maker(OBJECT_DESCRIPTOR, TYPE_NONE), ARG_HANDLE, translate_name(handle, 0));
    thing_at(call->draft, handle)->is_used = true;
    return things_add(call, (struct thing){.value = value, .is_made_up = true});
}

static int make_up_object(struct draft_call *call, enum type type, uint64_t value) {
    if (type == TYPE_STREAM || type == TYPE_EVENT)
        return things_make_up(call, type == TYPE_STREAM ? OBJECT_STREAM : OBJECT_EVENT, value, 0);
    if (type == TYPE_BINARY || type == TYPE_COMPILED)
        return stand_ins_make_code(call, type, value);
    if (type == TYPE_DESCRIPTOR)
        return operation_of(call->observed)->family == FAMILY_VMM ? make_up_descriptor(call, value) : NO_THING;
    uint64_t size = type == TYPE_HANDLE ? size_mapped_later(call, value) : 0;
    return size ? make_up_handle(call, value, size, operation_of(call->observed)->result == TYPE_DESCRIPTOR) : NO_THING;
}

int objects_find_live(struct draft *draft, enum type type, uint64_t value) {
    for (size_t i = draft->objects.list.count; i-- > 0;) {
        const struct thing *thing = thing_at(draft, draft->objects.list.items[i]);
        if (thing->value == value && !thing->is_pending && !thing->died && operation_get(thing->maker)->result == type)
            return things_make_newest(&draft->objects, i);
    }
    return NO_THING;
}

/* A call for one kind of node needs a node that was added as that kind, or one that a query gave. */
static bool may_be_meant(const struct operation *user, const struct operation *maker) {
    if (maker->result == TYPE_DESCRIPTOR)
        return user->family == FAMILY_VMM && maker->family == FAMILY_VMM;
    return maker->result == TYPE_FUNCTION ||
           (maker->result == TYPE_NODE && (!user->work || maker->changes != ARG_GRAPH || user->work == maker->work));
}

/* A trace prints no node, function or descriptor where it is made, so the latest that fits is taken. A descriptor is
 * closed with no call of HIP's, so it never keeps a value. */
static int find_pending(struct draft_call *call, enum type type, uint64_t value) {
    struct draft *draft = call->draft;
    for (size_t i = draft->objects.list.count; i-- > 0;) {
        struct thing *thing = thing_at(draft, draft->objects.list.items[i]);
        const struct operation *maker = operation_get(thing->maker);
        if (!thing->is_pending || thing->died || maker->result != type ||
            !may_be_meant(operation_of(call->observed), maker))
            continue;
        draft->report->guesses[GUESS_RESULT]++;
        draft->has_unsure_graph |= type == TYPE_NODE;
        thing->is_pending = type == TYPE_DESCRIPTOR;
        thing->value = value;
        return draft->objects.list.items[i];
    }
    return NO_THING;
}

static int find_dead(const struct draft *draft, enum type type, uint64_t value) {
    for (size_t i = draft->objects.list.count; i-- > 0;) {
        const struct thing *thing = thing_at(draft, draft->objects.list.items[i]);
        if (thing->value == value && !thing->is_pending && operation_get(thing->maker)->result == type)
            return draft->objects.list.items[i];
    }
    return NO_THING;
}

/* A user object may outlive a release. Any other call that succeeded on a dead object may have meant a new one. */
static int find_gone(struct draft_call *call, enum type type, uint64_t value) {
    int dead = type == TYPE_BINARY || type == TYPE_COMPILED ? NO_THING : find_dead(call->draft, type, value);
    if (dead != NO_THING && type == TYPE_NODE && observed_succeeded(call->observed))
        return NO_THING;
    if (dead != NO_THING && (type == TYPE_USER_OBJECT || !things_may_be_new(call, thing_at(call->draft, dead))))
        return dead;
    return make_up_object(call, type, value);
}

int objects_find(struct draft_call *call, enum parameter_id parameter, uint64_t value) {
    enum type type = parameter_get(parameter)->type;
    struct draft *draft = call->draft;
    /* Our code is loaded for one device. An address has no use for its top byte. */
    if (type == TYPE_BINARY || type == TYPE_COMPILED)
        value ^= (uint64_t)draft->threads.items[call->thread].device << 56;
    int found = objects_find_live(draft, type, value);
    if (found != NO_THING && thing_at(draft, found)->is_made_up && type == TYPE_HANDLE &&
        operation_of(call->observed)->result == TYPE_DESCRIPTOR)
        make_shareable(draft, thing_at(draft, found));
    if (found == NO_THING)
        found = find_pending(call, type, value);
    if (found == NO_THING)
        found = find_gone(call, type, value);
    /* arguments.c has a guess for these. */
    bool may_lack = parameter_get(parameter)->optional && (type == TYPE_NODE || type == TYPE_POOL);
    if (found == NO_THING && !may_lack)
        call->refusal = MADE_EARLIER;
    return found;
}
