/* An item here is one number wherever it stands, since a size that changed in one call alone would break the others. */
#include "lib/base/clock.h"
#include "repro/search/cuts.h"

#include <math.h>

enum { LEAST_BYTES = 4, LEAST_COUNT = 2, MORE_ROUNDS = 4, MOST_CALLS_MADE = 100000, MOST_ROUNDS = 1000000000 };

struct amount {
    int64_t number, grans;
};

/* Gives the amount itself where there is nothing to gain. */
typedef struct amount shrinker(enum parameter_id parameter, struct amount amount);

static bool is_same(struct amount a, struct amount b) {
    return a.number == b.number && a.grans == b.grans;
}

struct choices {
    ARRAY(struct choice {
        struct amount amount;
        bool taken;
    })
    made;
};

static bool is_taken(struct choices *choices, struct amount amount, struct picker *picker) {
    ARRAY_EACH (choice, choices->made)
        if (is_same(choice->amount, amount))
            return choice->taken;
    return (*ARRAY_PUSH(choices->made) = (struct choice){amount, picker_takes_next(picker)}).taken;
}

static void shrink_amounts(struct program *program, struct picker *picker, shrinker *shrink) {
    struct choices choices = {0};
    EACH_STATEMENT (statement, program)
        for (size_t i = 0; i < MAX_ARGUMENTS; i++) {
            if (!statement->arguments[i].count)
                continue;
            struct value *value = edit_value(program, statement, i);
            struct amount amount = {value->number, value->grans};
            struct amount less = shrink(operation_get(statement->op)->parameters[i], amount);
            if (is_same(less, amount) || !is_taken(&choices, amount, picker))
                continue;
            value->number = less.number;
            value->grans = less.grans;
        }
    ARRAY_FREE(choices.made);
}

static struct amount least_size(enum parameter_id parameter, struct amount amount) {
    enum type type = parameter_get(parameter)->type;
    if (type == TYPE_ADDRESS)
        return (struct amount){0};
    if (type != TYPE_SIZE)
        return amount;
    if (amount.grans > 0)
        return (struct amount){0, 1};
    return amount.number > LEAST_BYTES ? (struct amount){LEAST_BYTES} : amount;
}

static int64_t power_of_two_below(int64_t number, int64_t least) {
    return number > least ? INT64_C(1) << (63 - __builtin_clzll((uint64_t)number - 1)) : number;
}

static struct amount smaller_size(enum parameter_id parameter, struct amount amount) {
    enum type type = parameter_get(parameter)->type;
    if (type != TYPE_ADDRESS && type != TYPE_SIZE)
        return amount;
    if (amount.grans > 0)
        return (struct amount){power_of_two_below(amount.number, LEAST_BYTES), power_of_two_below(amount.grans, 1)};
    return (struct amount){power_of_two_below(amount.number, LEAST_BYTES), amount.grans};
}

/* The largest of 1, 2, 5, 10, 20 ... that is below the number. */
static int64_t round_number_below(int64_t number, int64_t least) {
    int64_t scale = 1;
    if (number <= least)
        return number;
    while (scale <= (number - 1) / 10)
        scale *= 10;
    int64_t digit = (number - 1) / scale;
    return scale * (digit >= 5 ? 5 : digit >= 2 ? 2 : 1);
}

static struct amount smaller_count(enum parameter_id parameter, struct amount amount) {
    if (parameter_get(parameter)->type == TYPE_DURATION)
        amount.number = round_number_below(amount.number, MILLISECOND);
    else if (parameter == ARG_TIMES || parameter == ARG_HEIGHT || parameter == ARG_DEPTH)
        amount.number = round_number_below(amount.number, LEAST_COUNT);
    return amount;
}

static struct amount root_of_count(enum parameter_id parameter, struct amount amount) {
    if (parameter == ARG_TIMES && amount.number > LEAST_COUNT)
        amount.number = round_number_below((int64_t)sqrt((double)amount.number) + 2, LEAST_COUNT);
    return amount;
}

static void shrink_counts_to_root(struct program *program, struct picker *picker) {
    shrink_amounts(program, picker, root_of_count);
}

static void shrink_sizes_to_least(struct program *program, struct picker *picker) {
    shrink_amounts(program, picker, least_size);
}

static void shrink_sizes(struct program *program, struct picker *picker) {
    shrink_amounts(program, picker, smaller_size);
}

static void shrink_counts(struct program *program, struct picker *picker) {
    shrink_amounts(program, picker, smaller_count);
}

/* To two digits. */
static void scale_loop(const struct program *program, const struct statement *repeat, double factor) {
    struct value *times = edit_value(program, repeat, 0);
    double rounds = fmin((double)times->number * factor, MOST_ROUNDS);
    double unit = pow(10, fmax(0, floor(log10(fmax(rounds, 1))) - 1));
    times->number = (int64_t)fmax((double)times->number, round(rounds / unit) * unit);
}

/* The next outermost loop from `index` on that meets no other section, or null. Moves `index` past it. */
static const struct statement *next_free_loop(const struct section *section, size_t *index) {
    while (*index < section->statements.count) {
        const struct statement *statement = &section->statements.items[(*index)++];
        if (statement->op != OP_REPEAT)
            continue;
        *index = statement->partner + 1;
        if (!edit_loop_has_meeting(section, statement))
            return statement;
    }
    return NULL;
}

static double calls_in_a_round(const struct program *program, const struct section *section,
                               const struct statement *repeat) {
    return edit_calls_made(program, section, (size_t)(repeat - section->statements.items) + 1, repeat->partner);
}

static double calls_in_a_round_at_line(const struct program *program, unsigned line) {
    EACH_STATEMENT (statement, program)
        if (statement->line == line)
            return calls_in_a_round(program, statement_section, statement);
    return 0;
}

void cuts_make_up_rounds(struct program *program, const struct program *before) {
    ARRAY_EACH (section, program->sections) {
        size_t index = 0;
        for (const struct statement *repeat; (repeat = next_free_loop(section, &index));) {
            double was = calls_in_a_round_at_line(before, repeat->line);
            double is = calls_in_a_round(program, section, repeat);
            if (is > 0 && is < was)
                scale_loop(program, repeat, was / is);
        }
    }
}

static bool has_room_for_rounds(const struct program *program) {
    double calls = 0;
    ARRAY_EACH (section, program->sections)
        calls += edit_calls_made(program, section, 0, section->statements.count);
    return calls * MORE_ROUNDS <= MOST_CALLS_MADE;
}

/* Around all that follows a section's last control statement, if it has no loop. */
static void put_into_loops(struct program *program, struct picker *picker) {
    if (!has_room_for_rounds(program) || !picker_takes_next(picker))
        return;
    ARRAY_EACH (section, program->sections) {
        size_t from = section->statements.count;
        while (from && edit_is_call(&section->statements.items[from - 1]))
            from--;
        if (!next_free_loop(section, &(size_t){0}) && from < section->statements.count)
            edit_insert_loop(program, section, from, MORE_ROUNDS);
    }
}

static void add_rounds(struct program *program, struct picker *picker) {
    if (!has_room_for_rounds(program) || !picker_takes_next(picker))
        return;
    ARRAY_EACH (section, program->sections) {
        size_t index = 0;
        for (const struct statement *repeat; (repeat = next_free_loop(section, &index));)
            scale_loop(program, repeat, MORE_ROUNDS);
    }
}

const struct cut cut_sizes_to_least = {"sizes", shrink_sizes_to_least, .exact = true, .cosmetic = true};
const struct cut cut_sizes = {"sizes", shrink_sizes, .exact = true, .cosmetic = true, .gradual = true};
const struct cut cut_counts_to_root = {"counts", shrink_counts_to_root, .exact = true, .cosmetic = true,
                                       .gradual = true};
const struct cut cut_counts = {"counts", shrink_counts, .exact = true, .cosmetic = true, .gradual = true};
const struct cut cut_into_loops = {"more rounds", put_into_loops, .exact = true};
const struct cut cut_more_rounds = {"more rounds", add_rounds, .exact = true};
