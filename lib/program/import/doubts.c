/* A wrong guess at an object can turn a call that succeeded into a misuse, whose replay would be a false finding. So
 * the draft is simulated, and each call that is a misuse of a guessed object becomes a comment. */
#include "lib/base/units.h"
#include "lib/program/import/draft.h"
#include "lib/program/simulation.h"

#include <string.h>

/* For each line of the draft's text, from 1: its line in the draft, or null. */
struct draft_lines {
    struct draft *draft;
    ARRAY(struct draft_line *) list;
};

static bool is_doubtful(const struct thing *thing) {
    return (thing->is_made_up || thing->is_guessed) && operation_get(thing->maker)->makes != OBJECT_PAGEABLE_MEMORY;
}

static bool rests_on_guess(struct draft *draft, const struct draft_line *line) {
    const struct statement *statement = &line->statement;
    for (size_t i = 0; line->has_succeeded && operation_get(statement->op)->parameters[i]; i++) {
        const struct value *value = statement->arguments[i].count ? edit_value(&draft->program, statement, i) : NULL;
        if (value && value->term_count && is_doubtful(&draft->things.items[value->terms[0].name]))
            return true;
    }
    return false;
}

static struct draft_line *line_of(struct interpreter_thread *thread, const struct call *call) {
    const struct draft_lines *lines = sim_thread_of(thread)->simulation->context;
    return call->line && call->line <= lines->list.count ? lines->list.items[call->line - 1] : NULL;
}

static void admit(struct interpreter_thread *thread, struct call *call) {
    const struct draft_lines *lines = sim_thread_of(thread)->simulation->context;
    struct draft_line *line = line_of(thread, call);
    if (!line || outcome_class(call->ruling.outcome) == CLASS_VALID || !rests_on_guess(lines->draft, line))
        return;
    call->skip = SKIP_CLASS;
    line->is_misuse = true;
}

static void print_lines(struct draft_lines *lines, struct text *text) {
    program_print_header(text);
    ARRAY_OPEN(lines->list, 0);
    ARRAY_EACH (thread, lines->draft->threads) {
        text_print(text, "thread %td\n", thread - lines->draft->threads.items);
        ARRAY_OPEN(lines->list, lines->list.count);
        ARRAY_EACH (line, thread->lines) {
            if (!line->statement.op)
                continue;
            program_print_statement(&lines->draft->program, &line->statement, text);
            text_print(text, "\n");
            *ARRAY_PUSH(lines->list) = line;
        }
    }
}

static void simulate(struct draft_lines *lines) {
    struct text text = {0};
    struct program program;
    struct simulation simulation = {&program,
                                    {VENDOR_HIP, 702, MAX_DEVICES, FEATURE_ALL, 4 * KIB, 4 * KIB, TIB, TIB},
                                    {{.admit = admit}},
                                    lines,
                                    UINT32_MAX};
    memset(simulation.target.peers, 0xff, sizeof simulation.target.peers);
    print_lines(lines, &text);
    if (program_parse(&program, "", text.bytes, text.length, &(struct error){""}))
        simulation_run(&simulation);
    program_free(&program);
    text_free(&text);
}

/* A line whose result has a name stays, since later lines need that name. */
void doubts_settle(struct draft *draft) {
    struct draft_lines lines = {draft};
    bool has_doubt = false;
    ARRAY_EACH (thing, draft->things)
        has_doubt |= is_doubtful(thing);
    if (has_doubt)
        simulate(&lines);
    ARRAY_EACH (each, lines.list) {
        struct draft_line *line = *each;
        if (!line || !line->is_misuse || line->statement.result != NO_NAME)
            continue;
        *line = (struct draft_line){
            {OP_NONE, .result = NO_NAME}, line->function, "it would be a misuse of an object that was guessed"};
        translate_count_left_out(draft->report, line->function);
        draft->report->expressed--;
    }
    ARRAY_FREE(lines.list);
}
