/* Turns each call of a simulation into steps of the plan. */
#include "lib/program/vendor_call.h"
#include "repro/emit/planner.h"

static enum judgement judgement_of(const struct call *call) {
    if (!call->trusted || call->ruling.outcome >= UNSPECIFIED)
        return JUDGE_NOTHING;
    return call->ruling.outcome == MUST_FAIL ? JUDGE_FAILURE : JUDGE_SUCCESS;
}

static struct planned_thread *notes_of(const struct sim_thread *thread) {
    return &planner_of(thread)->threads[thread->section];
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
 * were. A simulation's own addresses, which are never reused, say nothing of that. */
static bool strays(struct sim_thread *thread, struct call *call) {
    struct model *model = &thread->base.process->model;
    bool trusted = call->trusted;
    if (call->ruling.outcome == MUST_SUCCEED || model->threads > 1 ||
        !(holds_other_ranges(model, call) ||
          plan_process_of(planner_of(thread)->plan, planner_statement(thread))->has_checks))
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

/* How such an address is aligned is the runtime's choice. */
static bool hints_at_other_memory(const struct program *program, const struct statement *statement) {
    const enum parameter_id *parameters = operation_get(statement->op)->parameters;
    for (size_t i = 0; parameters[i]; i++) {
        if (parameters[i] != ARG_HINT || !statement->arguments[i].count)
            continue;
        const struct value *value = &program->values.items[statement->arguments[i].first];
        for (unsigned term = 0; term < value->term_count; term++)
            if (operation_get(program->names.items[value->terms[term].name].op)->makes != OBJECT_RESERVATION)
                return true;
    }
    return false;
}

static void note_needs(const struct sim_thread *thread, const struct call *call) {
    struct planner *planner = planner_of(thread);
    struct plan *plan = planner->plan;
    const struct vendor_call *form = vendor_call_choose(call, plan->world.vendor, plan->world.version);
    plan->features |= call_needs(call);
    plan->since = form && form->since > plan->since ? form->since : plan->since;
    plan->features |=
        call_value(call, ARG_SHAREABLE) && operation_get(call->op)->family == FAMILY_VMM ? FEATURE_SHARING : 0;
    plan->features |= call_value(call, ARG_STREAM) == STREAM_LEGACY ? FEATURE_LEGACY_STREAM : 0;
    plan->relies_on_drain |= call->rule == RULE_UNMAP_DRAINS;
    plan_process_of(plan, planner_statement(thread))->is_undefined |= call->ruling.outcome == UNDEFINED;
    planner->spun += operation_get(call->op)->launches_kernel ? call_value(call, ARG_TIME) : 0;
    plan->longest_spins = planner->spun > plan->longest_spins ? planner->spun : plan->longest_spins;
}

static void describe_released(const struct call *call, struct step_key *key) {
    const struct object *handle = call_object(call, ARG_HANDLE);
    if (!handle || operation_get(call->op)->destroys != ARG_HANDLE)
        return;
    key->size = handle->size;
    key->device = (uint64_t)handle->device;
}

/* Whether the maker's variable is in scope where the thread is, and has this round's object. */
static bool is_current(const struct sim_thread *thread, const struct statement_info *maker,
                       const struct object *object) {
    const struct statement_info *here = planner_statement(thread);
    unsigned depth = maker->depth;
    return !depth || (depth <= here->depth && maker->loops[depth - 1] == here->loops[depth - 1] &&
                      plan_round(planner_of(thread)->plan, maker, &thread->base.cursor.counters) == object->round);
}

/* Sets the key's subject to the object's maker. False if no statement made it. */
static bool name_object(const struct sim_thread *thread, const struct object *object, struct step_key *key) {
    if (!object->maker_index)
        return false;
    key->subject = object->maker_index - 1;
    key->is_kept = !is_current(thread, &planner_of(thread)->plan->statements.items[key->subject], object);
    return true;
}

static void describe_derived(const struct sim_thread *thread, const struct call *call) {
    struct planned_thread *notes = notes_of(thread);
    enum parameter_id subject = operation_subject(call->op);
    const struct object *object = call_object(call, subject);
    notes->key = (struct step_key){STEP_DERIVED, call->op, .subject = NO_STATEMENT, .size = call_value(call, ARG_SIZE)};
    notes->is_named = !object || name_object(thread, object, &notes->key);
    notes->subject_round = object ? object->round : 0;
    notes->key.start = call_value(call, subject) - (object ? object->value : 0);
    /* Like calls may come several times, so each gets a number. */
    notes->key.value = object ? object->references : call->origin == ORIGIN_RESTORE ? ++notes->restores : 0;
    describe_released(call, &notes->key);
}

static void prepare(struct interpreter_thread *base, struct call *call) {
    call->tag = verdicts_tag(sim_thread_of(base));
}

static void admit(struct interpreter_thread *base, struct call *call) {
    struct sim_thread *thread = sim_thread_of(base);
    if (call->origin == ORIGIN_CLEAN_UP || call->origin == ORIGIN_RESTORE)
        describe_derived(thread, call);
    if (call->origin != ORIGIN_PROGRAM)
        return;
    notes_of(thread)->strays = strays(thread, call);
    call->trusted &= !hints_at_other_memory(thread->simulation->program, base->statement);
    note_needs(thread, call);
    races_note_call(thread, call);
}

/* "Ready" counts as a wait, which is supposed only to learn whether a program that uses the answer depends on it. */
static void adjust(struct sim_thread *thread, struct call *call) {
    if (operation_get(call->op)->is_query && !call->must_be_ready && !planner_statement(thread)->is_used)
        call->result = 0;
}

static void note_answers(const struct sim_thread *thread, struct call *call) {
    const struct plan *plan = planner_of(thread)->plan;
    struct statement_info *info = planner_statement(thread);
    for (unsigned output = 0; output <= MAX_FIELDS; output++)
        info->answers[output] = *call_output(call, output);
    if (!call->made || !operation_get(call->op)->makes)
        return;
    call->made->maker_index = (uint32_t)(info - plan->statements.items) + 1;
    call->made->round = (uint32_t)plan_round(plan, info, &thread->base.cursor.counters);
}

static void note_results(const struct sim_thread *thread, const struct call *call) {
    for (const struct expectation *each = call->expectations; each < call->expectations + call->expectation_count;
         each++) {
        struct step_key key = {
            STEP_RESULT,
            call->op,
            JUDGE_SUCCESS,
            NO_STATEMENT,
            .value = each->value,
            .result = {each->output, each->relation, each->other_output, each->in_granules, each->argument}};
        if (each->relation != IS_USUALLY && !each->needs_model &&
            (!each->object || (name_object(thread, each->object, &key) && !key.is_kept)))
            planner_note(thread, &key, call->rule);
    }
}

static void note_statement(struct sim_thread *thread, struct call *call) {
    const enum parameter_id *parameters = operation_get(call->op)->parameters;
    struct step_key key = {STEP_CALL, call->op,
                           call->op == OP_RECEIVE && call->status ? JUDGE_FAILURE : judgement_of(call)};
    describe_released(call, &key);
    struct step *step = planner_note(thread, &key, call->rule);
    step->may_free |= call->rule == RULE_FREE_STILL_MAPPED;
    step->strays |= notes_of(thread)->strays;
    for (unsigned i = 0; parameters[i]; i++)
        step->stale |= (uint64_t)(!call_object(call, parameters[i]) || !call_object(call, parameters[i])->live) << i;
    if (operation_get(call->op)->checks)
        verdicts_open(thread, call);
    if (!call->status)
        note_answers(thread, call);
    if (!call->status && key.judgement == JUDGE_SUCCESS)
        note_results(thread, call);
}

static void note_derived(const struct sim_thread *thread, const struct call *call) {
    struct planned_thread *notes = notes_of(thread);
    notes->key.judgement = judgement_of(call);
    struct step *step = notes->is_named ? planner_note(thread, &notes->key, call->rule) : NULL;
    if (!step || !notes->key.is_kept)
        return;
    step->first = notes->subject_round < step->first ? notes->subject_round : step->first;
    step->last = notes->subject_round > step->last ? notes->subject_round : step->last;
}

/* The file loads its kernels by itself, and changes the device for a wait. */
static void review(struct interpreter_thread *base, struct call *call) {
    struct sim_thread *thread = sim_thread_of(base);
    planner_of(thread)->plan->skips[call->skip] += call->origin == ORIGIN_PROGRAM;
    if (call->skip && call->op == OP_SEND)
        planner_note(thread, &(struct step_key){STEP_CALL, OP_SEND, JUDGE_FAILURE}, RULE_OK);
    if (call->skip || call->op == OP_BARRIER)
        return;
    if (call->origin == ORIGIN_PROGRAM)
        note_statement(thread, call);
    else if (call->origin == ORIGIN_CLEAN_UP || call->origin == ORIGIN_RESTORE)
        note_derived(thread, call);
    else if (call->op == OP_DEVICE_SYNC)
        planner_note(thread,
                     &(struct step_key){call->origin == ORIGIN_WAIT ? STEP_WAIT : STEP_LAST_WAIT, call->op,
                                        .value = (uint64_t)call->device},
                     RULE_OK);
}

static void enter_loop(struct interpreter_thread *base, struct call *repeat) {
    struct sim_thread *thread = sim_thread_of(base);
    struct plan *plan = planner_of(thread)->plan;
    struct statement_info *info = planner_statement(thread);
    uint64_t *times = &repeat->arguments[ARG_TIMES].value;
    *times = repeat->skip || (int64_t)*times < 0 ? 0 : *times;
    plan->shortened |= *times > plan->most_rounds;
    *times = *times > plan->most_rounds ? plan->most_rounds : *times;
    if (info->has_times && info->times != *times) {
        error_format(planner_of(thread)->error, "%u: this loop's count changes as the program runs: give it a number",
                     info->statement->line);
        thread->simulation->is_stopped = true;
    }
    info->times = *times;
    info->has_times = true;
}

static void review_clean_up(struct interpreter_thread *base, bool is_last) {
    (void)is_last;
    planner_statement(sim_thread_of(base))->is_reached = true;
    notes_of(sim_thread_of(base))->restores = 0;
}

static void after_statement(struct sim_thread *thread) {
    enum operation_id op = thread->base.statement->op;
    if (op != OP_REPEAT && op != OP_END && op != OP_BARRIER)
        verdicts_review(thread);
}

const struct simulation_hooks planner_hooks = {
    {.prepare = prepare,
     .admit = admit,
     .review = review,
     .enter_loop = enter_loop,
     .review_clean_up = review_clean_up},
    adjust,
    after_statement,
    races_note_channel,
    verdicts_close,
};
