/* Finds the memory that an address lies in. Where no call is known to have made it, it guesses. */
#include "lib/program/import/draft.h"

#include <sys/param.h>

/* Of the kinds that a call frees, the one that its own family makes. */
static enum object_kind kind_destroyed_by(enum operation_id op) {
    for (enum object_kind kind = OBJECT_NONE + 1; operation_get(op)->destroys && kind < OBJECT_KINDS; kind++)
        if (kind_get(kind)->destroyer == op &&
            operation_get(things_maker(kind, TYPE_NONE))->family == operation_get(op)->family)
            return kind;
    return OBJECT_NONE;
}

/* What a call does with one of its addresses. */
struct address_use {
    uint64_t address, size, padded_size;
    bool is_of_vmm, is_on_host, may_be_on_host;
};

/* `is_padded` counts the last row and the last slice in full. */
static uint64_t extent_of(const struct observed_call *observed, enum parameter_id side, bool is_padded) {
    static _Thread_local struct call call;
    const struct operation *operation = operation_of(observed);
    call.op = operation->work ?: observed_operation(observed);
    for (const enum parameter_id *id = operation_get(call.op)->parameters; *id; id++)
        call.arguments[*id].value = observed_value(observed, *id);
    struct shape shape = call_shape(&call, side);
    shape.pitch = shape.pitch ?: shape.width;
    shape.rows = shape.rows ?: shape.height;
    if (is_padded && shape.width && shape.height) {
        shape.width = MAX(shape.width, shape.pitch);
        shape.height = MAX(shape.height, shape.rows);
    }
    uint64_t extent = shape.width && shape.height && shape.depth ? shape_extent(shape) : 1;
    return MIN(extent, UINT64_MAX - observed_value(observed, side));
}

static struct address_use use_of(const struct observed_call *observed, enum parameter_id side) {
    const struct operation *operation = operation_of(observed);
    struct address_use use = {observed_value(observed, side), extent_of(observed, side, false),
                              extent_of(observed, side, true), operation->family == FAMILY_VMM};
    uint64_t direction;
    if (observed_get(observed, ARG_DIRECTION, 0, &direction)) {
        use.is_on_host = direction == HOST_TO_HOST || direction == (side == ARG_SRC ? HOST_TO_DEVICE : DEVICE_TO_HOST);
        use.may_be_on_host = direction == ANY_DIRECTION;
    }
    if (observed_get(observed, side == ARG_SRC ? ARG_HIP_SRC_TYPE : ARG_HIP_DST_TYPE, 0, &direction)) {
        use.is_on_host = direction == SIDE_HOST;
        use.may_be_on_host = direction == HIP_SIDE_UNIFIED;
    }
    use.is_on_host |= operation->registers || operation->makes == OBJECT_REGISTERED_MEMORY;
    use.may_be_on_host |= operation->family == FAMILY_ALLOCATION && operation->result == TYPE_PROPERTIES;
    return use;
}

static bool holds(const struct thing *thing, uint64_t address) {
    return operation_get(thing->maker)->result == TYPE_ADDRESS && !thing->is_pending &&
           address - thing->value < MAX(thing->size, 1);
}

/* Of those that hold the address: the newest whose place is certain, or else the newest. The device's view of
 * registered memory may have the host's address, and is not for the host's side of a call. */
static int find_holder(const struct draft *draft, struct address_use use, bool is_live) {
    int uncertain = NO_THING;
    for (size_t i = draft->memory.list.count; i-- > 0;) {
        const struct thing *thing = thing_at(draft, draft->memory.list.items[i]);
        if (!holds(thing, use.address) || !thing->died != is_live ||
            (use.is_on_host && thing_kind(thing) == OBJECT_REGISTERED_MEMORY))
            continue;
        if (!thing->is_guessed && !thing->is_made_up)
            return draft->memory.list.items[i];
        uncertain = uncertain == NO_THING ? draft->memory.list.items[i] : uncertain;
    }
    return uncertain;
}

static bool is_of_kind(const struct thing *thing, bool is_reservation) {
    return (thing_kind(thing) == OBJECT_RESERVATION) == is_reservation;
}

/* The newest reservation, or the newest other memory, that has no address yet, and at least that size. One of just that
 * size comes first. */
static int find_pending(const struct draft *draft, bool is_reservation, uint64_t size) {
    int larger = NO_THING;
    for (size_t i = draft->memory.list.count; i-- > 0;) {
        const struct thing *thing = thing_at(draft, draft->memory.list.items[i]);
        if (!thing->is_pending || thing->died || !is_of_kind(thing, is_reservation) || thing->size < size)
            continue;
        if (thing->size == size)
            return draft->memory.list.items[i];
        larger = larger == NO_THING ? draft->memory.list.items[i] : larger;
    }
    return larger;
}

static int place(struct draft *draft, int index, uint64_t address, bool is_guessed) {
    if (index == NO_THING)
        return NO_THING;
    struct thing *thing = thing_at(draft, index);
    thing->is_pending = false;
    thing->is_guessed = is_guessed;
    thing->value = address;
    draft->report->guesses[GUESS_RESULT]++;
    return index;
}

/* reservations.c has found no maker for such a reservation, so it is older than the first known call. */
static bool is_freed_later(const struct draft_call *call, uint64_t address) {
    EACH_LATER(later, call)
    if (observed_operation(later) == kind_get(OBJECT_RESERVATION)->destroyer && !later->status &&
        address - observed_value(later, ARG_ADDR) < observed_value(later, ARG_SIZE))
        return true;
    return false;
}

/* A thing whose address is a guess may start lower. */
static int lower_guess(const struct draft *draft, bool is_reservation, uint64_t address) {
    for (size_t i = draft->memory.list.count; i-- > 0;) {
        struct thing *thing = thing_at(draft, draft->memory.list.items[i]);
        if (thing->is_guessed && !thing->is_made_up && !thing->died && is_of_kind(thing, is_reservation) &&
            address < thing->value && thing->highest - address <= thing->size) {
            thing->value = address;
            return draft->memory.list.items[i];
        }
    }
    return NO_THING;
}

static int find_unprinted(struct draft_call *call, struct address_use use) {
    struct draft *draft = call->draft;
    if (use.is_on_host || call->observed->status ||
        (use.is_of_vmm && draft->process->lacks_start && is_freed_later(call, use.address)))
        return NO_THING;
    int found = place(draft, find_pending(draft, use.is_of_vmm, use.size), use.address, true);
    return found == NO_THING ? lower_guess(draft, use.is_of_vmm, use.address) : found;
}

static bool is_registration(const struct draft_call *call) {
    return operation_of(call->observed)->registers;
}

/* Memory that we made up grows to hold each range that overlaps it, and takes the kind that its free shows. Memory is
 * registered only as a whole, so that gets a thing of its own. */
static int stretch_made_up(struct draft_call *call, struct address_use use) {
    struct draft *draft = call->draft;
    enum object_kind freed = kind_destroyed_by(observed_operation(call->observed));
    for (size_t i = draft->memory.list.count; i-- > 0;) {
        struct thing *thing = thing_at(draft, draft->memory.list.items[i]);
        uint64_t start = MIN(thing->value, use.address), end = MAX(thing->value + thing->size, use.address + use.size);
        bool is_reservation = thing_kind(thing) == OBJECT_RESERVATION;
        if (!thing->is_made_up || thing->died || !kind_get(thing_kind(thing))->memory ||
            end - start >= thing->size + use.size || (use.is_of_vmm && !is_reservation))
            continue;
        if ((is_registration(call) && start != use.address) ||
            ((thing->is_guessed || is_registration(call)) && end - start != thing->size))
            continue;
        if (is_registration(call) && operation_takes(observed_operation(call->observed), ARG_SIZE) &&
            use.size != thing->size)
            continue;
        thing->value = start;
        thing->size = end - start;
        thing->is_guessed |= is_registration(call);
        if (freed && freed != OBJECT_IPC_MEMORY && !is_reservation && start == use.address &&
            kind_get(thing_kind(thing))->destroyer != kind_get(freed)->destroyer)
            thing->maker = things_maker(freed, TYPE_NONE);
        return is_registration(call) ? things_make_newest(&draft->memory, i) : draft->memory.list.items[i];
    }
    return NO_THING;
}

static int make_up_memory(struct draft_call *call, struct address_use use) {
    const struct operation *operation = operation_of(call->observed);
    enum object_kind kind = kind_destroyed_by(observed_operation(call->observed));
    if ((use.is_of_vmm && !operation->maps && !kind) || kind == OBJECT_IPC_MEMORY) {
        call->refusal = MADE_EARLIER;
        return NO_THING;
    }
    if (!kind && use.is_of_vmm)
        kind = OBJECT_RESERVATION;
    else if (operation->family == FAMILY_MANAGED)
        kind = OBJECT_MANAGED_MEMORY;
    else if (!kind)
        kind = use.is_on_host || use.may_be_on_host ? OBJECT_PAGEABLE_MEMORY : OBJECT_DEVICE_MEMORY;
    int made = things_make_up(call, kind, use.address, use.size);
    thing_at(call->draft, made)->is_guessed = is_registration(call);
    return made;
}

/* A call that failed, or never returned, may have had an address that was simply wrong. */
static bool must_have_memory(const struct draft_call *call, struct address_use use) {
    const struct draft *draft = call->draft;
    bool may_be_unseen = draft->process->lacks_start || draft->last_unknown_call;
    return use.is_on_host || use.may_be_on_host || (may_be_unseen && !call->observed->status);
}

static bool passes_our_symbol(const struct thing *thing, struct address_use use) {
    return thing_kind(thing) == OBJECT_SYMBOL_MEMORY && use.size > thing->size - (use.address - thing->value);
}

static int find_memory(struct draft_call *call, struct address_use use) {
    struct draft *draft = call->draft;
    int found = find_holder(draft, use, true);
    if (found != NO_THING && passes_our_symbol(thing_at(draft, found), use))
        found = NO_THING;
    if (found != NO_THING && !thing_at(draft, found)->is_made_up)
        return found;
    if (found != NO_THING && use.is_of_vmm && thing_kind(thing_at(draft, found)) != OBJECT_RESERVATION)
        found = NO_THING;
    if (found == NO_THING && (found = find_unprinted(call, use)) != NO_THING)
        return found;
    use.size = use.padded_size; /* HIP may ask for that much, and the guess must not be what makes a call invalid */
    if ((found = stretch_made_up(call, use)) != NO_THING)
        return found;
    found = find_holder(draft, use, false);
    bool may_be_hosts =
        use.is_on_host ||
        (use.may_be_on_host && (found == NO_THING || kind_get(thing_kind(thing_at(draft, found)))->is_on_host));
    if (found != NO_THING && !may_be_hosts && !things_may_be_new(call, thing_at(draft, found)))
        return found;
    return must_have_memory(call, use) ? make_up_memory(call, use)
                                       : find_holder(draft, (struct address_use){use.address - 1}, true);
}

static bool is_mapped(const struct draft *draft, uint64_t address) {
    for (size_t i = draft->mappings.count; i-- > 0;)
        if (address - draft->mappings.items[i].address < draft->mappings.items[i].size)
            return true;
    return false;
}

int addresses_find(struct draft_call *call, enum parameter_id parameter, uint64_t value) {
    const struct operation *operation = operation_of(call->observed);
    if (parameter_get(parameter)->only_number)
        return find_holder(call->draft, (struct address_use){value}, true);
    struct address_use use = use_of(call->observed, parameter);
    int found = find_memory(call, use);
    if (found == NO_THING)
        return found;
    struct thing *thing = thing_at(call->draft, found);
    if (operation->makes == OBJECT_REGISTERED_MEMORY && thing_kind(thing) != OBJECT_PAGEABLE_MEMORY)
        call->refusal = "programs ask that only of registered memory";
    if (thing->is_made_up && operation->family == FAMILY_IPC && operation->destroys)
        call->refusal = MADE_EARLIER;
    call->line.is_unsure |= operation->makes == OBJECT_REGISTERED_MEMORY;
    if (!call->observed->status)
        thing->highest = MAX(thing->highest, use.address + use.size);
    if (thing->is_made_up && thing_kind(thing) == OBJECT_RESERVATION && !operation->maps && !operation->destroys &&
        !is_mapped(call->draft, value))
        call->refusal = "its mapping was made before the first call that is known";
    return found;
}

/* A kernel may never follow a word that points to memory which is gone, or to the host's own, so ours must not.
 * Whether a graph's memory is there is for the model to say. */
int addresses_find_for_kernel(struct draft_call *call, unsigned item) {
    struct draft *draft = call->draft;
    uint64_t word = 0, start = 0, end = 0;
    observed_get(call->observed, OBSERVED_KERNEL_WORD, item, &word);
    int found = find_holder(draft, (struct address_use){word}, true);
    bool has_range = observed_get(call->observed, OBSERVED_RANGE_START, item, &start) &&
                     observed_get(call->observed, OBSERVED_RANGE_END, item, &end) && start <= word && word < end;
    int freed = found == NO_THING ? find_holder(draft, (struct address_use){word}, false) : NO_THING;
    if (freed != NO_THING && thing_at(draft, freed)->is_of_graph) {
        call->line.is_unsure = true;
        return freed;
    }
    if (has_range && (found == NO_THING || thing_at(draft, found)->is_made_up))
        found = find_memory(call, (struct address_use){start, end - start, end - start});
    if (found == NO_THING)
        return found;
    const struct thing *thing = thing_at(draft, found);
    enum object_kind kind = thing_kind(thing);
    bool can_read = !thing->died && holds(thing, word) && kind != OBJECT_PAGEABLE_MEMORY;
    return can_read && (kind != OBJECT_RESERVATION || is_mapped(draft, word)) ? found : NO_THING;
}
