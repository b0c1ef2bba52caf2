/* Finds the object that an address or a handle stands for. Where no call is known to have made one, it guesses. */
#include "lib/program/import/draft.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

enum { DEAD_KEPT = 256, LOOK_AHEAD = 1 << 14, USUAL_PITCH = 256 };

#define MADE_EARLIER "no call that we have is known to have made its object"

static struct thing *thing_at(const struct draft *draft, int index) {
    return &draft->things.items[index];
}

static enum object_kind kind_of(const struct thing *thing) {
    return operation_get(thing->maker)->makes;
}

static const struct operation *operation_of(const struct observed_call *call) {
    return operation_get(observed_operation(call));
}

static enum operation_id maker_of(enum object_kind kind) {
    enum operation_id op = OP_NONE + 1;
    while (op < OP_COUNT && (operation_get(op)->makes != kind || operation_get(op)->family == FAMILY_CONTROL))
        op++;
    return op < OP_COUNT ? op : OP_NONE;
}

static enum object_kind kind_destroyed_by(enum operation_id op) {
    enum object_kind kind = OBJECT_KINDS - 1;
    while (kind && kind_get(kind)->destroyer != op)
        kind--;
    return kind;
}

/* It is the result of the thread's last line. */
static int add_thing(struct draft_call *call, struct thing thing) {
    struct draft *draft = call->draft;
    struct draft_thread *thread = &draft->threads.items[call->thread];
    struct statement *statement = &thread->lines.items[thread->lines.count - 1].statement;
    enum type type = operation_get(statement->op)->result;
    char name[32];
    TEXT_SET(name, "%c%u", type_get(type)->letter, ++draft->names_made[type]);
    thing.maker = statement->op;
    thing.thread = call->thread;
    thing.line = thread->lines.count - 1;
    *ARRAY_PUSH(thing.uses.list) = (struct thing_use){call->thread, thread->seen[call->thread]};
    *ARRAY_PUSH(draft->things) = thing;
    return *ARRAY_PUSH(draft->recent) = statement->result = edit_add_name(&draft->program, name, statement->op);
}

/* things_settle gives its size to the call that makes it. */
static int make_up(struct draft_call *call, enum object_kind kind, uint64_t value, uint64_t size) {
    translate_add_line(call, maker_of(kind), ARG_NONE, (struct value){0});
    call->draft->report->guesses[kind == OBJECT_PAGEABLE_MEMORY ? GUESS_PAGEABLE : GUESS_MAKER]++;
    return add_thing(call,
                     (struct thing){.value = value, .size = size, .is_made_up = true, .born = call->observed->began});
}

/* The calls that come after this one, as far as it looks. */
#define EACH_LATER(later, call)                                                                                        \
    for (const struct observed_call *later = (call)->observed; /* NOLINT(bugprone-macro-parentheses) */                \
         (later) < (call)->draft->process->calls.items + (call)->draft->process->calls.count &&                        \
         (later) < (call)->observed + LOOK_AHEAD;                                                                      \
         (later)++)

/* A call that we lack may have been given the same value since. */
static bool may_be_new(const struct draft_call *call, const struct thing *dead) {
    return !call->observed->status && call->draft->last_unknown_call > dead->died;
}

/* Handles */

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
    int handle = make_up(call, OBJECT_HANDLE, value, size);
    struct draft_thread *thread = &call->draft->threads.items[call->thread];
    struct statement *statement = &thread->lines.items[thread->lines.count - 1].statement;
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
    translate_add_line(call, maker_of(OBJECT_DESCRIPTOR), ARG_HANDLE,
                       (struct value){.term_count = 1, .terms = {{handle}}});
    thing_at(call->draft, handle)->is_used = true;
    return add_thing(call, (struct thing){.value = value, .is_made_up = true});
}

static int make_up_object(struct draft_call *call, enum type type, uint64_t value) {
    if (type == TYPE_STREAM || type == TYPE_EVENT)
        return make_up(call, type == TYPE_STREAM ? OBJECT_STREAM : OBJECT_EVENT, value, 0);
    if (type == TYPE_DESCRIPTOR)
        return make_up_descriptor(call, value);
    uint64_t size = type == TYPE_HANDLE ? size_mapped_later(call, value) : 0;
    return size ? make_up_handle(call, value, size, operation_of(call->observed)->result == TYPE_DESCRIPTOR) : NO_THING;
}

/* A trace shows no descriptor, so there an import takes the latest export. */
static int find_object(struct draft_call *call, enum type type, uint64_t value) {
    struct draft *draft = call->draft;
    int dead = NO_THING;
    for (size_t i = draft->recent.count; i-- > 0;) {
        const struct thing *thing = thing_at(draft, draft->recent.items[i]);
        bool is_it = thing->is_pending ? type == TYPE_DESCRIPTOR : thing->value == value;
        if (!is_it || operation_get(thing->maker)->result != type)
            continue;
        draft->report->guesses[GUESS_RESULT] += thing->is_pending;
        if (thing->is_made_up && operation_of(call->observed)->result == TYPE_DESCRIPTOR)
            make_shareable(draft, thing);
        if (!thing->died)
            return draft->recent.items[i];
        dead = dead == NO_THING ? draft->recent.items[i] : dead;
    }
    int found = dead == NO_THING || may_be_new(call, thing_at(draft, dead)) ? make_up_object(call, type, value) : dead;
    if (found == NO_THING)
        call->refusal = MADE_EARLIER;
    return found;
}

/* Addresses */

/* What a call does with one of its addresses. */
struct address_use {
    uint64_t address, size, padded_size;
    bool is_of_vmm, is_on_host, may_be_on_host;
};

/* `is_padded` counts the last row and the last slice in full. */
static uint64_t extent_of(const struct observed_call *observed, enum parameter_id side, bool is_padded) {
    static _Thread_local struct call call;
    call.op = observed_operation(observed);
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
    use.is_on_host |= operation->family == FAMILY_ALLOCATION && operation->changes == side;
    return use;
}

static bool holds(const struct thing *thing, uint64_t address) {
    return operation_get(thing->maker)->result == TYPE_ADDRESS && !thing->is_pending &&
           address - thing->value < MAX(thing->size, 1);
}

/* Of those that hold the address: the newest whose place is certain, or else the newest. */
static int find_holder(const struct draft *draft, uint64_t address, bool is_live) {
    int uncertain = NO_THING;
    for (size_t i = draft->recent.count; i-- > 0;) {
        const struct thing *thing = thing_at(draft, draft->recent.items[i]);
        if (!holds(thing, address) || !thing->died != is_live)
            continue;
        if (!thing->is_guessed && !thing->is_made_up)
            return draft->recent.items[i];
        uncertain = uncertain == NO_THING ? draft->recent.items[i] : uncertain;
    }
    return uncertain;
}

/* The newest of that kind that has no address yet, and at least that size. One of just that size comes first. */
static int find_pending(const struct draft *draft, enum object_kind kind, uint64_t size) {
    int larger = NO_THING;
    for (size_t i = draft->recent.count; i-- > 0;) {
        const struct thing *thing = thing_at(draft, draft->recent.items[i]);
        if (!thing->is_pending || kind_of(thing) != kind || thing->size < size)
            continue;
        if (thing->size == size)
            return draft->recent.items[i];
        larger = larger == NO_THING ? draft->recent.items[i] : larger;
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
static int lower_guess(const struct draft *draft, enum object_kind kind, uint64_t address) {
    for (size_t i = draft->recent.count; i-- > 0;) {
        struct thing *thing = thing_at(draft, draft->recent.items[i]);
        if (thing->is_guessed && !thing->died && kind_of(thing) == kind && address < thing->value &&
            thing->highest - address <= thing->size) {
            thing->value = address;
            return draft->recent.items[i];
        }
    }
    return NO_THING;
}

static int find_unprinted(struct draft_call *call, struct address_use use) {
    struct draft *draft = call->draft;
    enum object_kind kind = use.is_of_vmm ? OBJECT_RESERVATION : OBJECT_POOL_MEMORY;
    if (use.is_on_host || call->observed->status ||
        (use.is_of_vmm && draft->process->lacks_start && is_freed_later(call, use.address)))
        return NO_THING;
    int found = place(draft, find_pending(draft, kind, use.size), use.address, true);
    return found == NO_THING ? lower_guess(draft, kind, use.address) : found;
}

static bool is_registration(const struct draft_call *call) {
    const struct operation *operation = operation_of(call->observed);
    return operation->family == FAMILY_ALLOCATION && operation->changes;
}

/* Later calls then find it before any other thing that has had the same address. */
static int make_newest(struct draft *draft, size_t position) {
    int index = draft->recent.items[position];
    ARRAY_REMOVE(draft->recent, position, 1);
    return *ARRAY_PUSH(draft->recent) = index;
}

/* Memory that we made up grows to hold each range that overlaps it, and takes the kind that its free shows. Memory is
 * registered only as a whole, so that gets a thing of its own. */
static int stretch_made_up(struct draft_call *call, struct address_use use) {
    struct draft *draft = call->draft;
    enum object_kind freed = kind_destroyed_by(observed_operation(call->observed));
    for (size_t i = draft->recent.count; i-- > 0;) {
        struct thing *thing = thing_at(draft, draft->recent.items[i]);
        uint64_t start = MIN(thing->value, use.address), end = MAX(thing->value + thing->size, use.address + use.size);
        bool is_reservation = kind_of(thing) == OBJECT_RESERVATION;
        if (!thing->is_made_up || thing->died || !kind_get(kind_of(thing))->memory ||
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
        if (freed && !is_reservation && start == use.address)
            thing->maker = maker_of(freed);
        return is_registration(call) ? make_newest(draft, i) : draft->recent.items[i];
    }
    return NO_THING;
}

static int make_up_memory(struct draft_call *call, struct address_use use) {
    const struct operation *operation = operation_of(call->observed);
    enum object_kind kind = kind_destroyed_by(observed_operation(call->observed));
    if (use.is_of_vmm && !operation->maps && !kind) {
        call->refusal = MADE_EARLIER;
        return NO_THING;
    }
    if (!kind && use.is_of_vmm)
        kind = OBJECT_RESERVATION;
    else if (!kind)
        kind = use.is_on_host || use.may_be_on_host ? OBJECT_PAGEABLE_MEMORY : OBJECT_DEVICE_MEMORY;
    int made = make_up(call, kind, use.address, use.size);
    thing_at(call->draft, made)->is_guessed = is_registration(call);
    return made;
}

/* A call that failed, or never returned, may have had an address that was simply wrong. */
static bool must_have_memory(const struct draft_call *call, struct address_use use) {
    const struct draft *draft = call->draft;
    bool may_be_unseen = draft->process->lacks_start || draft->last_unknown_call;
    return use.is_on_host || use.may_be_on_host || (may_be_unseen && !call->observed->status);
}

static int find_memory(struct draft_call *call, struct address_use use) {
    struct draft *draft = call->draft;
    int found = find_holder(draft, use.address, true);
    if (found != NO_THING && !thing_at(draft, found)->is_made_up)
        return found;
    if (found != NO_THING && use.is_of_vmm && kind_of(thing_at(draft, found)) != OBJECT_RESERVATION)
        found = NO_THING;
    if (found == NO_THING && (found = find_unprinted(call, use)) != NO_THING)
        return found;
    use.size = use.padded_size; /* HIP may ask for that much, and the guess must not be what makes a call invalid */
    if ((found = stretch_made_up(call, use)) != NO_THING)
        return found;
    found = find_holder(draft, use.address, false);
    bool may_be_hosts =
        use.is_on_host ||
        (use.may_be_on_host && (found == NO_THING || kind_get(kind_of(thing_at(draft, found)))->is_on_host));
    if (found != NO_THING && !may_be_hosts && !may_be_new(call, thing_at(draft, found)))
        return found;
    return must_have_memory(call, use) ? make_up_memory(call, use) : find_holder(draft, use.address - 1, true);
}

static bool is_mapped(const struct draft *draft, uint64_t address) {
    for (size_t i = draft->mappings.count; i-- > 0;)
        if (address - draft->mappings.items[i].address < draft->mappings.items[i].size)
            return true;
    return false;
}

int things_find(struct draft_call *call, enum parameter_id parameter, uint64_t value) {
    const struct operation *operation = operation_of(call->observed);
    if (parameter_get(parameter)->type != TYPE_ADDRESS)
        return find_object(call, parameter_get(parameter)->type, value);
    if (parameter_get(parameter)->only_number)
        return find_holder(call->draft, value, true);
    struct address_use use = use_of(call->observed, parameter);
    int found = find_memory(call, use);
    if (found == NO_THING)
        return found;
    struct thing *thing = thing_at(call->draft, found);
    if (!call->observed->status)
        thing->highest = MAX(thing->highest, use.address + use.size);
    if (thing->is_made_up && kind_of(thing) == OBJECT_RESERVATION && !operation->maps && !operation->destroys &&
        !is_mapped(call->draft, value))
        call->refusal = "its mapping was made before the first call that is known";
    return found;
}

/* A kernel may never follow a word that points to memory which is gone, or to the host's own, so ours must not. */
int things_find_for_kernel(struct draft_call *call, unsigned item) {
    struct draft *draft = call->draft;
    uint64_t word = 0, start = 0, end = 0;
    observed_get(call->observed, OBSERVED_KERNEL_WORD, item, &word);
    int found = find_holder(draft, word, true);
    bool has_range = observed_get(call->observed, OBSERVED_RANGE_START, item, &start) &&
                     observed_get(call->observed, OBSERVED_RANGE_END, item, &end) && start <= word && word < end;
    if (has_range && (found == NO_THING || thing_at(draft, found)->is_made_up))
        found = find_memory(call, (struct address_use){start, end - start});
    if (found == NO_THING)
        return found;
    const struct thing *thing = thing_at(draft, found);
    enum object_kind kind = kind_of(thing);
    bool can_read = !thing->died && holds(thing, word) && kind != OBJECT_PAGEABLE_MEMORY;
    return can_read && (kind != OBJECT_RESERVATION || is_mapped(draft, word)) ? found : NO_THING;
}

/* What calls do to things */

static void forget_oldest_dead(struct draft *draft) {
    size_t kept = 0;
    if (++draft->recent_dead < (size_t)2 * DEAD_KEPT)
        return;
    ARRAY_EACH (index, draft->recent)
        if (thing_at(draft, *index)->died && draft->recent_dead > DEAD_KEPT)
            draft->recent_dead--;
        else
            draft->recent.items[kept++] = *index;
    draft->recent.count = kept;
}

static void destroy(struct draft_call *call, enum parameter_id parameter) {
    const struct statement *statement = &call->line.statement;
    size_t i = 0;
    while (operation_get(statement->op)->parameters[i] != parameter)
        i++;
    const struct value *value = statement->arguments[i].count ? edit_value(&call->draft->program, statement, i) : NULL;
    struct thing *thing = value && value->term_count ? thing_at(call->draft, value->terms[0].name) : NULL;
    if (!thing || thing->died)
        return;
    thing->died = call->observed->ended;
    thing->ended_by = statement->op;
    forget_oldest_dead(call->draft);
}

static void take_result(struct draft_call *call) {
    const struct observed_call *observed = call->observed;
    struct thing thing = {.size = observed_value(observed, ARG_SIZE), .born = observed->ended};
    uint64_t pitch = roundup(observed_value(observed, ARG_WIDTH), USUAL_PITCH);
    observed_get(observed, OBSERVED_OUTPUT, 1, &pitch);
    if (operation_of(observed)->is_pitched)
        thing.size = pitch * observed_value(observed, ARG_HEIGHT);
    thing.is_pending = !observed_get(observed, OBSERVED_OUTPUT, 0, &thing.value);
    add_thing(call, thing);
}

static void follow_mappings(struct draft_call *call) {
    struct draft *draft = call->draft;
    uint64_t address = observed_value(call->observed, ARG_ADDR), size = observed_value(call->observed, ARG_SIZE);
    enum operation_id op = call->line.statement.op;
    if (operation_get(op)->maps) {
        *ARRAY_PUSH(draft->mappings) = (struct draft_mapping){address, size, draft->report->ranges.count};
        *ARRAY_PUSH(draft->report->ranges) =
            (struct import_range){draft->process->pid, address, size, call->observed->ended, .made_by = op};
    }
    for (size_t i = draft->mappings.count; operation_get(op)->unmaps && i-- > 0;) {
        if (draft->mappings.items[i].address - address >= size)
            continue;
        draft->report->ranges.items[draft->mappings.items[i].range].died = call->observed->ended;
        draft->report->ranges.items[draft->mappings.items[i].range].ended_by = op;
        ARRAY_REMOVE(draft->mappings, i, 1);
    }
}

void things_finish(struct draft_call *call) {
    const struct operation *operation = operation_get(call->line.statement.op);
    if (!observed_succeeded(call->observed))
        return;
    if (operation->result >= TYPE_ADDRESS && !call->observed->null_output)
        take_result(call);
    if (operation->destroys)
        destroy(call, operation->destroys);
    follow_mappings(call);
}

void things_settle(struct draft *draft) {
    ARRAY_EACH (value, draft->program.values)
        if (value->term_count && draft->program.names.items[value->terms[0].name].type == TYPE_ADDRESS)
            value->number = (int64_t)((uint64_t)value->number - thing_at(draft, value->terms[0].name)->value);
    ARRAY_EACH (thing, draft->things) {
        struct statement *maker = &draft->threads.items[thing->thread].lines.items[thing->line].statement;
        if (thing->is_made_up && operation_takes(thing->maker, ARG_SIZE)) {
            maker->op = thing->maker;
            translate_set_argument(draft, maker, ARG_SIZE, (struct value){(int64_t)thing->size});
        }
        if (!thing->is_used)
            maker->result = NO_NAME;
        if (kind_get(kind_of(thing))->memory && !thing->is_pending && !thing->is_guessed && !thing->is_made_up)
            *ARRAY_PUSH(draft->report->ranges) =
                (struct import_range){draft->process->pid, thing->value, thing->size,    thing->born,
                                      thing->died,         thing->maker, thing->ended_by};
    }
}
