/* What a faultless runtime would answer. */
#include "lib/base/units.h"
#include "lib/program/model/toolkit.h"
#include "repro/emit/rehearsal.h"

#define ADDRESS_SPACE (128 * TIB)

static const struct mapping *mapping_of(const struct call *call) {
    uint64_t offset;
    const struct object *object = model_locate(call, ARG_ADDR, &offset);
    return object ? object_mapping_at(object, offset) : NULL;
}

/* Nothing is ever given twice, and there is a gap between any two. */
static uint64_t new_address(struct rehearsal *rehearsal, uint64_t size, uint64_t align) {
    align = align > GIB ? align : GIB;
    uint64_t address = (rehearsal->next_address + 64 * GIB + align - 1) / align * align;
    rehearsal->next_address = address + size;
    return address;
}

static uint64_t pitch_for(const struct world *world, uint64_t width) {
    uint64_t unit = world->vendor == VENDOR_CUDA ? 512 : 256;
    uint64_t usual = (width + unit - 1) / unit * unit;
    return world->numbers == NUMBERS_SMALL ? width : world->numbers == NUMBERS_LARGE ? usual + 4096 : usual;
}

static uint64_t some_amount(const struct world *world) {
    return world->numbers == NUMBERS_SMALL ? 256 * MIB - 1 : world->numbers == NUMBERS_LARGE ? TIB + 1 : 4 * GIB;
}

static uint64_t number_for(const struct actor *actor, const struct call *call) {
    const struct model *model = &actor->troupe->model;
    const struct world *world = &actor->rehearsal->plan->world;
    const struct mapping *mapping = mapping_of(call);
    uint64_t device = call_value(call, ARG_DEVICE) % MAX_DEVICES;
    switch (call->op) {
    case OP_DEVICE_COUNT:
        return (uint64_t)model->target.devices;
    case OP_GRANULARITY:
        return world->granularity * (call_value(call, ARG_OPTION) && world->numbers == NUMBERS_LARGE ? 512 : 1);
    case OP_GET_ACCESS:
        return mapping ? (mapping->readers >> device & 1) | (mapping->writers >> device & 1) << 1 : 0;
    case OP_CAN_ACCESS_PEER:
        return model_can_reach(model, (int)device, (int32_t)call_value(call, ARG_PEER));
    case OP_POOL_GET:
        return call_value(call, ARG_ATTRIBUTE) == POOL_THRESHOLD ? model->pools[device].threshold : some_amount(world);
    default: /* a query. "Ready" would count as a wait, which only another world may suppose */
        return call->must_be_ready || (world->numbers == NUMBERS_LARGE && actor->place->is_used);
    }
}

static void give_properties(const struct actor *actor, struct call *call) {
    const struct object *handle = call_object(call, ARG_HANDLE);
    call->result = ALLOCATION_PINNED;
    call->fields[0] = handle ? LOCATION_DEVICE : some_amount(&actor->rehearsal->plan->world);
    call->fields[1] = handle ? (uint64_t)handle->device : call->fields[0];
}

static void give_object(struct actor *actor, struct call *call) {
    uint64_t size = call_value(call, ARG_SIZE);
    if (call->op == OP_MALLOC_PITCH) {
        call->fields[0] = pitch_for(&actor->rehearsal->plan->world, call_value(call, ARG_WIDTH));
        size = call->fields[1] = call->fields[0] * call_value(call, ARG_HEIGHT);
    }
    if (size > ADDRESS_SPACE || call_value(call, ARG_ALIGN) > ADDRESS_SPACE ||
        (call->op == OP_RECEIVE && !call->received.size))
        call->status = 1;
    else if (call->op == OP_RETAIN)
        call->result = mapping_of(call)->handle->value;
    else
        call->result = new_address(actor->rehearsal, size, call_value(call, ARG_ALIGN));
}

/* Of an unspecified call, it supposes the outcome after which there is more to call. The file finds out which it was.
 */
void answers_give(struct actor *actor, struct call *call) {
    enum type type = operation_get(call->op)->result;
    call->status = call->ruling.outcome != MUST_SUCCEED &&
                   (!rule_get(call->rule)->takes_effect || call->rule == RULE_FREE_STILL_MAPPED);
    if (call->status || type == TYPE_NONE)
        return;
    if (type == TYPE_NUMBER)
        call->result = number_for(actor, call);
    else if (type == TYPE_PROPERTIES)
        give_properties(actor, call);
    else
        give_object(actor, call);
}

void answers_mark(const struct actor *actor, const struct call *call) {
    const struct plan *plan = actor->rehearsal->plan;
    struct place *place = actor->place;
    if (call->status)
        return;
    place->answers[0] = call->result;
    place->answers[1] = call->fields[0];
    place->answers[2] = call->fields[1];
    if (!call->made || call->op == OP_RETAIN)
        return;
    call->made->beneath = (uint64_t)(place - plan->places.items) + 1;
    call->made->last_step = (uint32_t)plan_round(plan, place, &actor->counters);
}

/* Whether the maker's variable is in scope where the actor is, and has this round's object. */
static bool is_current(const struct actor *actor, const struct place *maker, const struct object *object) {
    const struct place *here = actor->place;
    unsigned depth = maker->depth;
    return !depth || (depth <= here->depth && maker->loops[depth - 1] == here->loops[depth - 1] &&
                      plan_round(actor->rehearsal->plan, maker, &actor->counters) == object->last_step);
}

bool answers_name(const struct actor *actor, const struct object *object, struct step_key *key) {
    if (!object->beneath)
        return false;
    key->subject = object->beneath - 1;
    key->is_kept = !is_current(actor, &actor->rehearsal->plan->places.items[key->subject], object);
    return true;
}

bool answers_expect(const struct actor *actor, const struct call *call, struct step_key *key) {
    const struct model *model = &actor->troupe->model;
    key->subject = NO_PLACE;
    switch (call->op) {
    case OP_RESERVE:
        return call_value(call, ARG_ALIGN) > 1;
    case OP_RETAIN:
        return call->made && answers_name(actor, call->made, key) && !key->is_kept;
    case OP_GET_ACCESS:
        key->value = call->result;
        return true;
    case OP_HANDLE_PROPERTIES:
        key->value = call->fields[1];
        return !call_object(call, ARG_HANDLE)->imported;
    case OP_POOL_GET:
        key->value = call_value(call, ARG_ATTRIBUTE) == POOL_THRESHOLD
                         ? call->result
                         : model->pools[call_value(call, ARG_DEVICE)].used;
        key->start = call_value(call, ARG_ATTRIBUTE) != POOL_THRESHOLD;
        return model->threads == 1 && !model->allows_oom && (key->value || !key->start);
    case OP_GRANULARITY:
        key->start = call_value(call, ARG_OPTION) || call_value(call, ARG_DEVICE);
        return true;
    case OP_STREAM_QUERY:
    case OP_EVENT_QUERY:
        return call->must_be_ready;
    default:
        return call->op == OP_DEVICE_COUNT || call->op == OP_MEM_INFO || call->op == OP_MALLOC_PITCH ||
               call->op == OP_EXPORT;
    }
}
