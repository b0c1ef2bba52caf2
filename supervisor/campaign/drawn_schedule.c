#include "supervisor/campaign/drawn_schedule.h"

#include "lib/program/edit.h"

#include <sys/param.h>

const struct text *drawn_schedule_prepare(const struct text *program, struct text *peeled) {
    struct program parsed;
    if (!program_parse(&parsed, "", text_string(program), program->length, &(struct error){""}))
        return program;
    if (schedule_peel_loops(&parsed))
        program_print(&parsed, peeled);
    program_free(&parsed);
    return peeled->length ? peeled : program;
}

static int32_t index_among_lines(const struct section *section, int32_t plain) {
    int32_t index = 0;
    for (; (size_t)index < section->statements.count; index++)
        if (!schedule_is_line(section->statements.items[index].op) && !plain--)
            break;
    return index;
}

static void parse_again(struct trial *trial) {
    text_clear(&trial->text);
    program_print(&trial->program, &trial->text);
    program_free(&trial->program);
    program_parse(&trial->program, "", trial->text.bytes, trial->text.length, &(struct error){""});
}

void drawn_schedule_write(struct child *child) {
    struct journal *journal = child->journal_copy;
    struct trial *trial = child->trial;
    if (child->is_command || !journal->schedule.is_drawn)
        return;
    schedule_add_lines(&trial->program, child->process, &journal->schedule);
    parse_again(trial);
    for (struct journal_thread *thread = journal->threads; thread < journal->threads + child->threads; thread++) {
        const struct section *section = program_section(&trial->program, child->process, thread->number);
        for (size_t i = 0; section && i < MIN(thread->count, JOURNAL_ENTRIES); i++)
            if (thread->entries[i].statement >= 0)
                thread->entries[i].statement = index_among_lines(section, thread->entries[i].statement);
    }
}

/* The lines of the schedule before the next statement stay, and so does the rest of a loop. */
static void cut_after_last_entry(struct section *section, const struct journal_thread *thread) {
    int32_t last = -1;
    for (size_t i = 0; i < MIN(thread->count, JOURNAL_ENTRIES); i++)
        last = MAX(last, thread->entries[i].statement);
    size_t end = 0;
    for (; end < section->statements.count; end++) {
        const struct statement *statement = &section->statements.items[end];
        if ((ptrdiff_t)end > last && !schedule_is_line(statement->op))
            break;
        if (statement->op == OP_REPEAT)
            end = statement->partner;
    }
    /* The worker may have made a call of its own for the next statement, and that may be the one that failed. */
    if (end < section->statements.count && edit_is_call(&section->statements.items[end]) && journal_last(thread) &&
        journal_last(thread)->statement == JOURNAL_DERIVED)
        end++;
    if (last >= 0 || thread->count < JOURNAL_ENTRIES)
        section->statements.count = end;
}

void drawn_schedule_print_reached(const struct child *child, struct text *text) {
    const struct journal *journal = child->journal_copy;
    struct program program;
    bool is_alone = true;
    program_parse(&program, "", child->trial->text.bytes, child->trial->text.length, &(struct error){""});
    EACH_STATEMENT (statement, &program) {
        bool is_partner = trial_shm_links(child->trial->shm, child->process, statement_section->process);
        is_alone &= !is_partner;
        if (statement->op == OP_KILL || (statement_section->process != child->process && !is_partner))
            edit_drop(statement);
    }
    for (unsigned i = 0; is_alone && journal->phase < PHASE_CLEANUP && i < child->threads; i++) {
        struct section *section =
            (struct section *)program_section(&program, child->process, journal->threads[i].number);
        if (section)
            cut_after_last_entry(section, &journal->threads[i]);
    }
    edit_settle(&program);
    program_print(&program, text);
    program_free(&program);
}
