/* Folds a run of lines that repeats into a loop. A name that the run defines must be used only inside its own round. */
#include "lib/program/import/draft.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_BODY = 512, DEEPEST = 4, LEAST_SAVED = 3 };

struct folding {
    struct draft *draft;
    const struct draft_line *lines;
    size_t count;
    size_t *defined_at, *last_used_at; /* for each name, 1 + a line of this thread's; or 0 */
};

static const struct value *values_of(const struct folding *folding, const struct statement *statement,
                                     size_t argument) {
    return edit_value(&folding->draft->program, statement, argument);
}

static void find_names(struct folding *folding) {
    for (size_t at = 0; at < folding->count; at++) {
        const struct statement *statement = &folding->lines[at].statement;
        if (statement->result != NO_NAME)
            folding->defined_at[statement->result] = at + 1;
        for (size_t i = 0; i < MAX_ARGUMENTS; i++)
            if (statement->arguments[i].count && values_of(folding, statement, i)->term_count)
                folding->last_used_at[values_of(folding, statement, i)->terms[0].name] = at + 1;
    }
}

/* The first round starts at `start`, and another `shift` lines later. */
struct rounds {
    size_t start, length, shift;
};

static bool is_same_value(const struct folding *folding, struct rounds rounds, const struct value *first,
                          const struct value *later) {
    if (first->number != later->number || first->term_count != later->term_count)
        return false;
    if (!first->term_count)
        return true;
    size_t defined_at = folding->defined_at[first->terms[0].name];
    if (defined_at <= rounds.start)
        return first->terms[0].name == later->terms[0].name;
    return folding->defined_at[later->terms[0].name] == defined_at + rounds.shift;
}

static bool stays_inside(const struct folding *folding, int name, size_t end) {
    return name == NO_NAME ||
           (folding->last_used_at[name] <= end && !folding->draft->things.items[name].is_used_elsewhere);
}

static bool is_same_line(const struct folding *folding, struct rounds rounds, size_t at) {
    const struct draft_line *first = &folding->lines[at], *later = first + rounds.shift;
    const struct statement *one = &first->statement, *other = &later->statement;
    if (one->op != other->op || one->via != other->via || one->null_output != other->null_output ||
        one->partner != other->partner || first->comment != later->comment ||
        (!one->op && strcmp(first->function, later->function) != 0))
        return false;
    for (size_t i = 0; i < MAX_ARGUMENTS; i++) {
        if (one->arguments[i].count != other->arguments[i].count)
            return false;
        for (uint32_t item = 0; item < one->arguments[i].count; item++)
            if (!is_same_value(folding, rounds, values_of(folding, one, i) + item, values_of(folding, other, i) + item))
                return false;
    }
    size_t end = rounds.start + rounds.length;
    return stays_inside(folding, one->result, end) && stays_inside(folding, other->result, end + rounds.shift);
}

static bool is_same_round(const struct folding *folding, struct rounds rounds) {
    int depth = 0;
    if (rounds.start + rounds.shift + rounds.length > folding->count)
        return false;
    for (size_t at = rounds.start; at < rounds.start + rounds.length; at++) {
        depth += (folding->lines[at].statement.op == OP_REPEAT) - (folding->lines[at].statement.op == OP_END);
        if (depth < 0 || !is_same_line(folding, rounds, at))
            return false;
    }
    return !depth;
}

/* Returns how often the shortest body that is worth a loop goes round from `start`, and sets its length; or 0. */
static size_t find_loop(const struct folding *folding, size_t start, size_t *length) {
    for (*length = 1; *length <= LONGEST_BODY && start + 2 * *length <= folding->count; ++*length) {
        size_t times = 1;
        while (is_same_round(folding, (struct rounds){start, *length, times * *length}))
            times++;
        if ((times - 1) * *length >= LEAST_SAVED + 2)
            return times;
    }
    return 0;
}

static bool fold_once(struct draft *draft, struct draft_thread *thread) {
    size_t names = draft->program.names.count;
    struct folding folding = {draft, thread->lines.items, thread->lines.count, memory_new(names, sizeof(size_t)),
                              memory_new(names, sizeof(size_t))};
    __typeof__(thread->lines) folded = {0};
    find_names(&folding);
    for (size_t at = 0, length; at < folding.count;) {
        size_t times = find_loop(&folding, at, &length);
        if (!times) {
            *ARRAY_PUSH(folded) = folding.lines[at++];
            continue;
        }
        struct statement repeat = {OP_REPEAT, .result = NO_NAME};
        translate_set_argument(draft, &repeat, ARG_TIMES, (struct value){(int64_t)times});
        ARRAY_PUSH(folded)->statement = repeat;
        for (size_t i = 0; i < length; i++)
            *ARRAY_PUSH(folded) = folding.lines[at + i];
        ARRAY_PUSH(folded)->statement = (struct statement){OP_END, .result = NO_NAME};
        at += times * length;
    }
    free(folding.defined_at);
    free(folding.last_used_at);
    ARRAY_FREE(thread->lines);
    thread->lines = folded;
    return folded.count < folding.count;
}

void fold_loops(struct draft *draft, struct draft_thread *thread) {
    for (int depth = 0; depth < DEEPEST && fold_once(draft, thread);)
        depth++;
}
