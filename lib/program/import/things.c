#include "lib/kernels/source.h"
#include "lib/program/import/draft.h"

#include <stdlib.h>
#include <sys/param.h>

enum { DEAD_KEPT = 256, USUAL_PITCH = 256 };

/* An object that it needs weighs most, then any other argument that must be given, and then a feature. */
static unsigned count_needs(const struct operation *operation) {
    unsigned needs = (unsigned)__builtin_popcount(operation->needs);
    for (const enum parameter_id *id = operation->parameters; *id; id++)
        needs += parameter_get(*id)->type >= TYPE_ADDRESS ? 256 : parameter_get(*id)->optional ? 0 : 16;
    return needs;
}

enum operation_id things_maker(enum object_kind kind, enum type type) {
    enum operation_id best = OP_NONE;
    for (enum operation_id op = OP_NONE + 1; op < OP_COUNT; op++) {
        const struct operation *operation = operation_get(op);
        if (operation->makes == kind && (!type || operation->result == type) && operation->family != FAMILY_CONTROL &&
            (!best || count_needs(operation) < count_needs(operation_get(best))))
            best = op;
    }
    return best;
}

static struct recent_things *recent_of(struct draft *draft, const struct thing *thing) {
    return operation_get(thing->maker)->result == TYPE_ADDRESS ? &draft->memory : &draft->objects;
}

int things_named(const struct draft *draft, const struct statement *statement, enum parameter_id parameter) {
    const enum parameter_id *parameters = operation_get(statement->op)->parameters;
    for (size_t i = 0; parameters[i]; i++)
        if (parameters[i] == parameter && statement->arguments[i].count &&
            edit_value(&draft->program, statement, i)->term_count)
            return edit_value(&draft->program, statement, i)->terms[0].name;
    return NO_THING;
}

/* What no call destroys, and a node, ends with the last thing that its maker names, or with that one's parent. */
static int find_parent(const struct draft *draft, const struct statement *maker) {
    const struct operation *operation = operation_get(maker->op);
    int parent = NO_THING;
    if (!operation->makes || kind_get(operation->makes)->destroyer)
        return NO_THING;
    for (const enum parameter_id *id = operation->parameters; *id; id++)
        if (*id != ARG_STREAM && things_named(draft, maker, *id) != NO_THING)
            parent = things_named(draft, maker, *id);
    return parent == NO_THING || thing_at(draft, parent)->parent == NO_THING ? parent : thing_at(draft, parent)->parent;
}

int things_add(struct draft_call *call, struct thing thing) {
    struct draft *draft = call->draft;
    struct draft_thread *thread = &draft->threads.items[call->thread];
    struct statement *statement = &thread->lines.items[thread->latest].statement;
    enum type type = operation_get(statement->op)->result;
    char name[32];
    TEXT_SET(name, "%c%u", type_get(type)->letter, ++draft->names_made[type]);
    thing.maker = statement->op;
    thing.thread = call->thread;
    thing.device = thread->device;
    thing.line = thread->latest;
    thing.parent = find_parent(draft, statement);
    thing.last_nodes[0] = thing.last_nodes[1] = NO_THING;
    *ARRAY_PUSH(thing.uses.list) = (struct thing_use){call->thread, thread->seen[call->thread]};
    *ARRAY_PUSH(draft->things) = thing;
    struct recent_things *recent = recent_of(draft, &thing);
    return *ARRAY_PUSH(recent->list) = statement->result = edit_add_name(&draft->program, name, statement->op);
}

int things_make_up(struct draft_call *call, enum object_kind kind, uint64_t value, uint64_t size) {
    translate_add_line(call, things_maker(kind, TYPE_NONE), ARG_NONE, (struct value){0});
    call->draft->report->guesses[kind == OBJECT_PAGEABLE_MEMORY ? GUESS_PAGEABLE : GUESS_MAKER]++;
    return things_add(call,
                      (struct thing){.value = value, .size = size, .is_made_up = true, .born = call->observed->began});
}

int things_make_newest(struct recent_things *recent, size_t position) {
    int index = recent->list.items[position];
    ARRAY_REMOVE(recent->list, position, 1);
    return *ARRAY_PUSH(recent->list) = index;
}

bool things_may_be_new(const struct draft_call *call, const struct thing *dead) {
    return !call->observed->status && call->draft->last_unknown_call > dead->died;
}

static void forget_oldest_dead(struct draft *draft, struct recent_things *recent) {
    size_t kept = 0;
    if (recent->dead < (size_t)2 * DEAD_KEPT)
        return;
    ARRAY_EACH (index, recent->list)
        if (thing_at(draft, *index)->died && recent->dead > DEAD_KEPT)
            recent->dead--;
        else
            recent->list.items[kept++] = *index;
    recent->list.count = kept;
}

static void end_thing(struct draft_call *call, struct thing *thing) {
    if (thing->died)
        return;
    thing->died = call->observed->ended;
    thing->ended_by = call->line.statement.op;
    recent_of(call->draft, thing)->dead++;
}

static void end_children(struct draft_call *call, const struct recent_things *recent, int parent) {
    ARRAY_EACH (index, recent->list)
        if (thing_at(call->draft, *index)->parent == parent)
            end_thing(call, thing_at(call->draft, *index));
}

/* A reset leaves only the application's own memory. */
static void end_device(struct draft_call *call, const struct recent_things *recent) {
    ARRAY_EACH (index, recent->list) {
        struct thing *thing = thing_at(call->draft, *index);
        if (thing->device == call->draft->threads.items[call->thread].device &&
            thing_kind(thing) != OBJECT_PAGEABLE_MEMORY)
            end_thing(call, thing);
    }
}

static void follow_ends(struct draft_call *call) {
    struct draft *draft = call->draft;
    const struct statement *statement = &call->line.statement;
    const struct operation *operation = operation_get(statement->op);
    enum type type = parameter_get(operation->destroys)->type;
    bool unregisters = operation->registers && !operation_takes(statement->op, ARG_SIZE);
    int named = things_named(draft, statement, unregisters ? operation->changes : operation->destroys);
    if (named != NO_THING && operation->destroys)
        end_thing(call, thing_at(draft, named));
    if (named != NO_THING && (unregisters || operation->family == FAMILY_MODULE))
        end_children(call, &draft->memory, named);
    if (named != NO_THING && (type == TYPE_GRAPH || operation->family == FAMILY_MODULE))
        end_children(call, &draft->objects, named);
    if (operation->resets) {
        ARRAY_EACH (thread, draft->threads)
            thread->scratch = 0;
        end_device(call, &draft->memory);
        end_device(call, &draft->objects);
    }
    forget_oldest_dead(draft, &draft->memory);
    forget_oldest_dead(draft, &draft->objects);
}

static uint64_t size_of_result(const struct draft_call *call) {
    const struct observed_call *observed = call->observed;
    const struct operation *operation = operation_of(observed);
    int source = things_named(call->draft, &call->line.statement, operation->parameters[0]);
    uint64_t pitch = roundup(observed_value(observed, ARG_WIDTH), USUAL_PITCH);
    observed_get(observed, OBSERVED_OUTPUT, 1, &pitch);
    if (operation->is_pitched)
        return pitch * observed_value(observed, ARG_HEIGHT);
    if (operation->makes == OBJECT_SYMBOL_MEMORY)
        return KERNEL_SYMBOL_SIZE;
    if (kind_get(operation->makes)->is_view && source != NO_THING)
        return thing_at(call->draft, source)->size;
    return observed_value(observed, ARG_SIZE);
}

static void take_result(struct draft_call *call) {
    const struct observed_call *observed = call->observed;
    struct thing thing = {.size = size_of_result(call), .born = observed->ended};
    thing.is_pending = !observed_get(observed, OBSERVED_OUTPUT, 0, &thing.value);
    enum object_kind kind = operation_of(observed)->makes;
    thing.is_of_graph = kind == OBJECT_GRAPH_MEMORY ||
                        (kind == OBJECT_POOL_MEMORY && call->draft->threads.items[call->thread].captures);
    /* The application's variable may be larger than ours, and the device's address need not be the host's. */
    if (kind == OBJECT_SYMBOL_MEMORY || (kind == OBJECT_REGISTERED_MEMORY && thing.is_pending))
        call->draft->last_unknown_call = observed->ended;
    if (kind == OBJECT_REGISTERED_MEMORY && thing.is_pending) {
        thing.value = observed_value(observed, ARG_ADDR);
        thing.is_pending = false;
        call->draft->report->guesses[GUESS_RESULT]++;
    }
    bool finds_node = kind == OBJECT_NODE && !thing.is_pending && operation_of(observed)->changes != ARG_GRAPH;
    int known = finds_node ? objects_find_live(call->draft, TYPE_NODE, thing.value) : NO_THING;
    /* A replay may skip a query, so a node keeps the name that it has in a graph. */
    if (known != NO_THING && thing_at(call->draft, known)->parent != NO_THING)
        return;
    int made = things_add(call, thing), parent = thing_at(call->draft, made)->parent;
    if (operation_of(observed)->changes != ARG_GRAPH || parent == NO_THING)
        return;
    struct thing *graph = thing_at(call->draft, parent);
    thing_at(call->draft, made)->number = graph->number++;
    graph->last_nodes[1] = graph->last_nodes[0];
    graph->last_nodes[0] = made;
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
    follow_ends(call);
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
        if (kind_get(thing_kind(thing))->memory && thing_kind(thing) != OBJECT_REGISTERED_MEMORY &&
            !thing->is_pending && !thing->is_guessed && !thing->is_made_up)
            *ARRAY_PUSH(draft->report->ranges) =
                (struct import_range){draft->process->pid, thing->value, thing->size,    thing->born,
                                      thing->died,         thing->maker, thing->ended_by};
    }
}
