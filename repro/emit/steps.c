/* What happens at one place, as C statements: the waits, the call with its check, and what is due after it. */
#include "repro/emit/draft.h"

static bool is_regular(const struct writer *writer, const struct place *place, const struct step *step) {
    return plan_regularity(writer->plan, place, step) != IRREGULAR;
}

/* One more wait does no harm. A call is made in every round in which it might be, since its process is then in doubt.
 */
bool steps_is_written(const struct writer *writer, const struct place *place, const struct step *step) {
    const struct process_plan *process = plan_process_of(writer->plan, place);
    switch (step->key.kind) {
    case STEP_PIECE:
        /* Bytes that stay behind as a loop goes on are another step in each round. */
        return is_regular(writer, place, step) && !process->data_races &&
               (step->first < 2 || step->first != step->last || step->last + 1 == plan_rounds(writer->plan, place));
    case STEP_REVIEW:
        return is_regular(writer, place, step) && !process->data_races;
    case STEP_RESULT:
        return is_regular(writer, place, step) && !process->calls_race;
    case STEP_DERIVED:
        return !process->calls_race && !place->is_cleanup_irregular;
    default:
        return true;
    }
}

static void write_step(struct draft *draft, const struct step *step, void (*write)(struct draft *)) {
    const struct statement *statement = draft->place->statement;
    draft->step = step;
    calls_word(draft->writer, &draft->wording, statement ? statement->op : OP_NONE, statement);
    if (statement && operation_get(statement->op)->result && !statement->null_output)
        draft->wording.variable = variable_of(draft->writer, draft->place)->name;
    if (!step->key.is_kept)
        draft_require_rounds(draft);
    write(draft);
    draft_close(draft);
}

static bool is_passed_over(const struct draft *draft, const struct step *step) {
    enum operation_id op = step->key.op;
    const struct operation *operation = operation_get(op);
    if (step->key.kind != STEP_CALL)
        return step->key.kind == STEP_READ;
    if (draft->process->calls_race && step != draft_call_step(draft->place))
        return true;
    /* Amid a race the file's own code must touch nothing that may be gone. */
    if (draft->process->calls_race && ((operation->host_only && operation->destroys) || operation->calls_back ||
                                       calls_is_on_host(draft->writer, draft->place->statement)))
        return true;
    return operation->checks || op == OP_CLEAN_UP || op == OP_ALLOW_OOM;
}

/* Each loop over kept objects runs to its end, so every mapping must go before the first reservation does. */
static unsigned pass_of(const struct place *place, const struct step *step) {
    bool is_early = operation_get(step->key.op)->unmaps && place->has_kept_objects;
    return 2 * (unsigned)step->key.kind + !is_early;
}

void steps_write(struct writer *writer, const struct place *place) {
    static void (*const writers[])(struct draft *) = {
        [STEP_WAIT] = draft_write_wait,     [STEP_CALL] = draft_write_call,       [STEP_PIECE] = draft_write_piece,
        [STEP_RESULT] = draft_write_result, [STEP_DERIVED] = draft_write_derived, [STEP_LAST_WAIT] = draft_write_wait,
        [STEP_REVIEW] = draft_write_review};
    struct draft *draft = memory_new(1, sizeof *draft);
    draft->writer = writer;
    draft->place = place;
    draft->process = plan_process_of(writer->plan, place);
    draft->process_number = writer->plan->program->sections.items[place->section].process;
    const struct step *read = draft_read_step(writer, place);
    for (unsigned pass = 0; pass < 2 * COUNT_OF(writers); pass++) {
        ARRAY_EACH (step, place->steps)
            if (pass_of(place, step) == pass && steps_is_written(writer, place, step) && !is_passed_over(draft, step))
                write_step(draft, step, writers[step->key.kind]);
        if (pass == 2 * STEP_READ && read && !calls_is_on_host(writer, place->statement) &&
            !(draft->process->calls_race && operation_get(place->statement->op)->calls_back))
            write_step(draft, read, draft_write_read);
    }
    text_free(&draft->condition);
    text_free(&draft->call);
    free(draft);
}
