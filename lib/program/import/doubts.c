/* A wrong guess can turn a call that succeeded into a misuse, whose replay would be a false finding. So the draft is
 * simulated, and each call that is a misuse and rests on a guess becomes a comment, with those that need its result. */
#include "lib/base/units.h"
#include "lib/program/import/draft.h"
#include "lib/program/simulation.h"

#include <string.h>

/* For each line of the draft's text, from 1: its line in the draft, or null. */
struct draft_lines {
    struct draft *draft;
    ARRAY(struct draft_line *) list;
};

static bool is_doubtful(const struct draft *draft, const struct thing *thing) {
    const struct draft_line *maker = &draft->threads.items[thing->thread].lines.items[thing->line];
    return (thing->is_made_up || thing->is_guessed || maker->is_unsure) && thing_kind(thing) != OBJECT_PAGEABLE_MEMORY;
}

static bool is_left_out(const struct draft *draft, const struct thing *thing) {
    (void)draft;
    return thing->is_left_out;
}

static bool names_any(const struct draft *draft, const struct draft_line *line,
                      bool (*test)(const struct draft *, const struct thing *)) {
    for (const enum parameter_id *id = operation_get(line->statement.op)->parameters; *id; id++) {
        int thing = things_named(draft, &line->statement, *id);
        if (thing != NO_THING && test(draft, thing_at(draft, thing)))
            return true;
    }
    return false;
}

static bool rests_on_guess(const struct draft *draft, const struct draft_line *line) {
    return line->has_succeeded && (line->is_unsure || names_any(draft, line, is_doubtful));
}

static bool is_between_processes(const struct draft_line *line) {
    return line->is_implied && operation_get(line->statement.op)->family == FAMILY_CONTROL;
}

/* A call that was only added for an object's name goes if nothing uses the name. */
static bool is_needless(const struct draft_line *line) {
    return line->is_implied && operation_get(line->statement.op)->result && line->statement.result == NO_NAME &&
           !is_between_processes(line);
}

static bool is_misuse(const struct draft_line *line) {
    return line->is_misuse;
}

/* Marks the results of those lines as left out, and all that is made from them. A maker names only earlier things. */
static void mark_left_out(struct draft *draft, bool (*goes)(const struct draft_line *)) {
    ARRAY_EACH (thing, draft->things) {
        const struct draft_line *maker = &draft->threads.items[thing->thread].lines.items[thing->line];
        thing->is_left_out = goes(maker) || names_any(draft, maker, is_left_out);
    }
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

/* The process is simulated alone, so without what it gets from another. */
static void print_lines(struct draft_lines *lines, struct text *text) {
    mark_left_out(lines->draft, is_between_processes);
    program_print_header(text);
    ARRAY_OPEN(lines->list, 0);
    ARRAY_EACH (thread, lines->draft->threads) {
        text_print(text, "thread %td\n", thread - lines->draft->threads.items);
        ARRAY_OPEN(lines->list, lines->list.count);
        ARRAY_EACH (line, thread->lines) {
            if (!line->statement.op || is_between_processes(line) || is_needless(line) ||
                names_any(lines->draft, line, is_left_out))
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

/* One of the application's calls leaves a comment, and a line of ours leaves nothing. */
static void leave_out(struct draft *draft, struct draft_thread *thread) {
    size_t kept = 0;
    ARRAY_EACH (line, thread->lines) {
        bool goes = line->is_misuse || is_needless(line) || names_any(draft, line, is_left_out);
        if (goes && !line->function)
            continue;
        if (goes) {
            *line = (struct draft_line){{OP_NONE, .result = NO_NAME},
                                        line->function,
                                        line->is_misuse ? "it would be a misuse of an object that was guessed"
                                                        : MADE_EARLIER};
            translate_count_left_out(draft->report, line->function);
            draft->report->expressed--;
        }
        thread->lines.items[kept++] = *line;
    }
    thread->lines.count = kept;
}

void doubts_settle(struct draft *draft) {
    struct draft_lines lines = {draft};
    bool has_doubt = false;
    ARRAY_EACH (thread, draft->threads)
        ARRAY_EACH (line, thread->lines)
            has_doubt = has_doubt || rests_on_guess(draft, line);
    if (has_doubt)
        simulate(&lines);
    mark_left_out(draft, is_misuse);
    ARRAY_EACH (thread, draft->threads)
        leave_out(draft, thread);
    ARRAY_FREE(lines.list);
}
