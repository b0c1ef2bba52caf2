/* One call through the model, as the worker would take it, and the clean-up. */
#include "repro/emit/rehearsal.h"

static struct step *note(struct actor *actor, const struct step_key *key, enum rule_id rule) {
    return plan_note(actor->rehearsal->plan, actor->place, &actor->counters, key, rule);
}

static enum judgement judgement_of(const struct call *call) {
    return !call->trusted || call->ruling.outcome >= UNSPECIFIED ? JUDGE_NOTHING
           : call->ruling.outcome == MUST_FAIL                   ? JUDGE_FAILURE
                                                                 : JUDGE_SUCCESS;
}

static void wait_for(struct actor *actor, int device, enum step_kind kind) {
    struct model *model = &actor->troupe->model;
    call_reset(&actor->wait, OP_DEVICE_SYNC);
    actor->wait.device = device;
    model_judge(model, &actor->wait);
    model_begin(model, &actor->wait);
    model_finish(model, &actor->wait);
    note(actor, &(struct step_key){kind, OP_DEVICE_SYNC, .value = (uint64_t)device}, RULE_OK);
}

static void judge(struct actor *actor, struct call *call) {
    for (int waits = 0; !call->skip; waits++) {
        model_judge(&actor->troupe->model, call);
        if (call->skip || call->wait_for_device == NO_DEVICE)
            return;
        if (waits > MAX_DEVICES)
            call->skip = SKIP_OCCUPIED;
        else
            wait_for(actor, call->wait_for_device, STEP_WAIT);
    }
}

static bool holds_other_ranges(const struct model *model, const struct call *call) {
    for (enum object_kind kind = 0; kind < OBJECT_KINDS; kind++)
        for (const struct object *object = model->live[kind]; object && object_has_address(object);
             object = object->next)
            if (object != call_object(call, ARG_ADDR))
                return true;
    return false;
}

/* Among several threads the model skips just those calls whose addresses must be vacant, so it is asked as if there
 * were. The rehearsal's own addresses, which are never reused, say nothing of that. */
static bool strays(struct actor *actor, struct call *call) {
    struct model *model = &actor->troupe->model;
    bool trusted = call->trusted;
    if (call->ruling.outcome == MUST_SUCCEED || model->threads > 1 ||
        !(holds_other_ranges(model, call) || plan_process_of(actor->rehearsal->plan, actor->place)->has_checks))
        return false;
    model->threads = 2;
    model_judge(model, call);
    bool needs_vacancy = call->skip == SKIP_OCCUPIED;
    model->threads = 1;
    call->skip = SKIP_NONE;
    model_judge(model, call);
    call->trusted = trusted;
    return needs_vacancy;
}

/* The kernels can't be loaded while a stream is capturing. */
static void prepare_kernels(struct actor *actor, struct call *call) {
    bool needs = call->op == OP_FILL || call->op == OP_CHECK || call->op == OP_SPIN || call->op == OP_CAPTURE_BEGIN ||
                 call->op == OP_LOAD_KERNELS;
    if (call->skip || !needs || call_is_on_host(call) || actor->devices_with_kernels >> call->device & 1)
        return;
    if (actor->troupe->model.captures.count)
        call->skip = SKIP_OCCUPIED;
    else
        actor->devices_with_kernels |= UINT64_C(1) << call->device;
}

/* How such an address is aligned is the runtime's choice. */
static bool hints_at_other_memory(const struct actor *actor) {
    const struct statement *statement = actor->place->statement;
    const struct program *program = actor->rehearsal->plan->program;
    const enum parameter_id *parameters = operation_get(statement->op)->parameters;
    for (size_t i = 0; parameters[i]; i++) {
        if (parameters[i] != ARG_HINT || !statement->arguments[i].count)
            continue;
        const struct value *value = &program->values.items[statement->arguments[i].first];
        for (unsigned term = 0; term < value->term_count; term++)
            if (program->names.items[value->terms[term].name].op != OP_RESERVE)
                return true;
    }
    return false;
}

static void note_needs(struct actor *actor, const struct call *call) {
    struct plan *plan = actor->rehearsal->plan;
    plan->features |= operation_get(call->op)->needs;
    plan->features |= call_value(call, ARG_SHAREABLE) ? FEATURE_SHARING : 0;
    plan->features |= call_value(call, ARG_STREAM) == STREAM_LEGACY ? FEATURE_LEGACY_STREAM : 0;
    plan->relies_on_drain |= call->rule == RULE_UNMAP_DRAINS;
    plan_process_of(plan, actor->place)->is_undefined |= call->ruling.outcome == UNDEFINED;
    actor->rehearsal->spun += call->op == OP_SPIN ? call_value(call, ARG_TIME) : 0;
    plan->longest_spins = actor->rehearsal->spun > plan->longest_spins ? actor->rehearsal->spun : plan->longest_spins;
}

static void make(struct actor *actor, struct call *call) {
    model_begin(&actor->troupe->model, call);
    answers_give(actor, call);
    model_finish(&actor->troupe->model, call);
}

static void describe_released(const struct call *call, struct step_key *key) {
    const struct object *handle = call->op == OP_RELEASE ? call_object(call, ARG_HANDLE) : NULL;
    if (!handle)
        return;
    key->size = handle->size;
    key->device = (uint64_t)handle->device;
}

static void make_statement(struct actor *actor, struct call *call) {
    bool is_stray = strays(actor, call);
    call->trusted &= !hints_at_other_memory(actor);
    note_needs(actor, call);
    races_note_call(actor, call);
    make(actor, call);
    answers_mark(actor, call);
    struct step_key key = {STEP_CALL, call->op, judgement_of(call)};
    if (call->op == OP_RECEIVE && call->status)
        key.judgement = JUDGE_FAILURE;
    describe_released(call, &key);
    struct step *step = note(actor, &key, call->rule);
    step->may_free |= call->rule == RULE_FREE_STILL_MAPPED;
    step->strays |= is_stray;
    for (enum parameter_id side = ARG_ADDR; side <= ARG_SRC; side++)
        step->stale |= (uint64_t)(!call_object(call, side) || !call_object(call, side)->live) << side;
    if (call->op == OP_CHECK || call->op == OP_CALLBACK_CHECK)
        verdicts_open(actor, call);
    key.kind = STEP_RESULT;
    if (key.judgement == JUDGE_SUCCESS && !call->status && answers_expect(actor, call, &key))
        note(actor, &key, call->rule);
}

void actor_play(struct actor *actor) {
    struct call *call = &actor->call;
    call->tag = verdicts_tag(actor);
    prepare_kernels(actor, call);
    judge(actor, call);
    actor->rehearsal->plan->skips[call->skip]++;
    if (!call->skip)
        make_statement(actor, call);
    else if (call->op == OP_SEND)
        note(actor, &(struct step_key){STEP_CALL, OP_SEND, JUDGE_FAILURE}, RULE_OK);
    bindings_assign(&actor->troupe->bindings, actor->place->statement, call);
    if (call->op == OP_CLEAN_UP && !actor->troupe->model.captures.count)
        actor_clean_up(actor, false);
    verdicts_review(actor);
}

static void make_derived(struct actor *actor, struct step_key key) {
    struct call *call = &actor->call;
    const struct object *object = call_object(call, operation_get(call->op)->parameters[0]);
    uint64_t round = object ? object->last_step : 0;
    bool is_named = !object || answers_name(actor, object, &key);
    if (object && call->op != OP_CAPTURE_END)
        key.value = object->references;
    key.kind = STEP_DERIVED;
    key.op = call->op;
    key.start = object && object_has_address(object) ? call_value(call, ARG_ADDR) - object->value : key.start;
    key.size = call_value(call, ARG_SIZE);
    describe_released(call, &key);
    judge(actor, call);
    if (call->skip)
        return;
    make(actor, call);
    key.judgement = judgement_of(call);
    struct step *step = is_named ? note(actor, &key, call->rule) : NULL;
    if (step && key.is_kept) {
        step->first = round < step->first ? round : step->first;
        step->last = round > step->last ? round : step->last;
    }
}

void actor_end_captures(struct actor *actor) {
    struct model *model = &actor->troupe->model;
    for (size_t left = model->captures.count; left && model_next_capture_end(model, &actor->call); left--)
        make_derived(actor, (struct step_key){.subject = NO_PLACE, .start = call_value(&actor->call, ARG_STREAM) % 4});
}

/* Such calls may come several times, so each gets a number. */
static void change_setting(struct actor *actor, enum operation_id op, int device, uint64_t *number) {
    if (op == OP_SET_DEVICE && actor->call.device == device)
        return;
    call_reset(&actor->call, op);
    actor->call.arguments[op == OP_PEER_DISABLE ? ARG_PEER : ARG_DEVICE].value = (uint64_t)device;
    make_derived(actor, (struct step_key){.subject = NO_PLACE, .start = (uint64_t)device, .value = ++*number});
}

static void restore_settings(struct actor *actor) {
    struct model *model = &actor->troupe->model;
    uint64_t number = 0;
    for (int device = 0; device < model->target.devices; device++) {
        for (uint64_t peers = model->enabled_peers[device]; peers; peers &= peers - 1) {
            change_setting(actor, OP_SET_DEVICE, device, &number);
            change_setting(actor, OP_PEER_DISABLE, __builtin_ctzll(peers), &number);
        }
        if (model->pools[device].threshold)
            change_setting(actor, OP_POOL_THRESHOLD, device, &number);
    }
    change_setting(actor, OP_SET_DEVICE, 0, &number);
    model->diverged = model->tainted = false;
}

static void wait_for_all(struct actor *actor, enum step_kind kind) {
    for (int device; (device = model_busy_device(&actor->troupe->model)) != NO_DEVICE;)
        wait_for(actor, device, kind);
}

void actor_clean_up(struct actor *actor, bool is_last) {
    struct model *model = &actor->troupe->model;
    actor->place->is_reached = true;
    wait_for_all(actor, STEP_WAIT);
    while (model_next_cleanup(model, &actor->call, is_last)) {
        make_derived(actor, (struct step_key){0});
        if (actor->call.skip || actor->call.status)
            model_abandon(model, &actor->call);
    }
    wait_for_all(actor, STEP_LAST_WAIT);
    if (!is_last)
        restore_settings(actor);
}
