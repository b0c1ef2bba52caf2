/* What happens at one statement, as C statements: the waits, the call with its check, and what is due after it. */
#include "repro/emit/emit_step.h"

static bool is_regular(const struct writer *writer, const struct statement_info *info, const struct step *step) {
    return plan_regularity(writer->plan, info, step) != IRREGULAR;
}

/* The end of a process comes after the end of its first section, and neither has a statement. */
static bool is_skipped(const struct writer *writer, const struct statement_info *info) {
    const struct section *section = &writer->plan->program->sections.items[info->section];
    return writer->skips_clean_up && info == plan_statement(writer->plan, info->section, section->statements.count + 1);
}

/* One more wait does no harm. A call is made in every round in which it might be, since its process is then in doubt.
 */
bool steps_is_written(const struct writer *writer, const struct statement_info *info, const struct step *step) {
    const struct process_plan *process = plan_process_of(writer->plan, info);
    switch (step->key.kind) {
    case STEP_PIECE:
        /* Bytes that stay behind as a loop goes on are another step in each round. */
        return is_regular(writer, info, step) && !process->data_races &&
               (step->first < 2 || step->first != step->last || step->last + 1 == plan_rounds(writer->plan, info));
    case STEP_REVIEW:
        return is_regular(writer, info, step) && !process->data_races;
    case STEP_RESULT:
        return is_regular(writer, info, step) && !process->calls_race;
    case STEP_DERIVED:
        return !process->calls_race && !info->is_cleanup_irregular && !is_skipped(writer, info);
    case STEP_LAST_WAIT:
        return !is_skipped(writer, info);
    default:
        return true;
    }
}

static void write_step(struct emit_step *emit, const struct step *step, void (*write)(struct emit_step *)) {
    const struct statement *statement = emit->info->statement;
    emit->step = step;
    calls_word(emit->writer, &emit->wording, statement ? statement->op : OP_NONE, statement);
    if (statement && operation_get(statement->op)->result && !statement->null_output)
        emit->wording.variable = variable_of(emit->writer, emit->info)->name;
    emit->wording.read_outputs = variable_of(emit->writer, emit->info)->read_outputs;
    if (!step->key.is_kept)
        emit_step_require_rounds(emit);
    write(emit);
    emit_step_close(emit);
}

static bool is_passed_over(const struct emit_step *emit, const struct step *step) {
    enum operation_id op = step->key.op;
    const struct operation *operation = operation_get(op);
    if (step->key.kind != STEP_CALL)
        return step->key.kind == STEP_READ;
    if (emit->process->calls_race && step != emit_step_call_step(emit->info))
        return true;
    /* Amid a race the file's own code must touch nothing that may be gone. */
    if (emit->process->calls_race && ((operation->host_only && operation->destroys) || operation->calls_back ||
                                      calls_is_on_host(emit->writer, emit->info->statement)))
        return true;
    return operation->checks || op == OP_CLEAN_UP || op == OP_ALLOW_OOM;
}

/* Each loop over kept objects runs to its end, so every mapping must go before the first reservation does. A reset
 * frees the verdicts, so they are read straight after its wait. */
static unsigned pass_of(const struct statement_info *info, const struct step *step) {
    if (step->key.kind == STEP_REVIEW && info->statement && operation_get(info->statement->op)->resets)
        return 2 * STEP_WAIT + 1;
    bool is_early = operation_get(step->key.op)->take_apart && info->has_kept_objects;
    return 2 * (unsigned)step->key.kind + !is_early;
}

void steps_write(struct writer *writer, const struct statement_info *info) {
    static void (*const writers[])(struct emit_step *) = {
        [STEP_WAIT] = emit_step_write_wait,       [STEP_CALL] = emit_step_write_call,
        [STEP_PIECE] = emit_step_write_piece,     [STEP_RESULT] = emit_step_write_result,
        [STEP_DERIVED] = emit_step_write_derived, [STEP_LAST_WAIT] = emit_step_write_wait,
        [STEP_REVIEW] = emit_step_write_review};
    struct emit_step *emit = memory_new(1, sizeof *emit);
    emit->writer = writer;
    emit->info = info;
    emit->process = plan_process_of(writer->plan, info);
    emit->process_number = writer->plan->program->sections.items[info->section].process;
    if (info == writer->copied_back)
        write_step(emit, emit_step_call_step(info), emit_step_write_copy_back);
    const struct step *read = emit_step_read_step(writer, info);
    for (unsigned pass = 0; pass < 2 * COUNT_OF(writers); pass++) {
        ARRAY_EACH (step, info->steps)
            if (pass_of(info, step) == pass && steps_is_written(writer, info, step) && !is_passed_over(emit, step))
                write_step(emit, step, writers[step->key.kind]);
        if (pass == 2 * STEP_READ && read && info != writer->copied_back &&
            !calls_is_on_host(writer, info->statement) &&
            !(emit->process->calls_race && operation_get(info->statement->op)->calls_back))
            write_step(emit, read, emit_step_write_read);
    }
    text_free(&emit->condition);
    text_free(&emit->call);
    free(emit);
}
