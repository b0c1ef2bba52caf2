#include "lib/program/mutator/seeds.h"

#include "lib/base/random.h"
#include "lib/base/units.h"
#include "lib/program/mutator/parts.h"

#include <sys/param.h>

/* A stretch leaves room for the makers of its objects, and for what the mutator adds. */
enum { STRETCH_CALLS = MUTANT_CALLS / 3, LARGEST_GRID = 8 };

/* It is a multiple of every granularity. */
#define LARGEST_SIZE ((int64_t)(2 * MIB))

/* The same statements of several threads in a row. */
struct stretch {
    size_t section, threads, start, length;
    uint64_t operations; /* their hash */
};

struct cutting {
    const struct program *program;
    struct stretch stretch;
    struct program parts;
    int *names;
    struct position prelude;
};

bool seeds_is_short(const struct program *program) {
    struct program_size size = edit_measure(program);
    return size.processes <= 1 && size.threads <= MUTANT_THREADS && size.calls <= MUTANT_CALLS;
}

/* A reservation takes no memory, so it keeps its size, and the addresses in it stay apart. */
static bool is_too_large(const struct program *program, const struct statement *call, size_t argument) {
    const struct parameter *parameter = parameter_get(operation_get(call->op)->parameters[argument]);
    const struct value *value = call->arguments[argument].count ? edit_value(program, call, argument) : NULL;
    if (!value || operation_get(call->op)->makes == OBJECT_RESERVATION ||
        kind_get(OBJECT_RESERVATION)->destroyer == call->op)
        return false;
    if (parameter->type == TYPE_ADDRESS && value->term_count && value->terms[0].name != NO_NAME)
        return value->number >= LARGEST_SIZE &&
               operation_get(program->names.items[value->terms[0].name].op)->makes != OBJECT_RESERVATION;
    return parameter->type == TYPE_SIZE && value->number > LARGEST_SIZE;
}

bool seeds_is_large(const struct program *program) {
    EACH_STATEMENT (statement, program)
        for (size_t i = 0; operation_get(statement->op)->parameters[i]; i++)
            if (is_too_large(program, statement, i))
                return true;
    return false;
}

static void shrink(const struct program *program, const struct statement *call) {
    const enum parameter_id *parameters = operation_get(call->op)->parameters;
    for (size_t i = 0; parameters[i]; i++) {
        if (is_too_large(program, call, i))
            edit_value(program, call, i)->number = parameter_get(parameters[i])->type == TYPE_SIZE ? LARGEST_SIZE : 0;
        for (uint32_t item = 0; parameters[i] == ARG_GRID && item < call->arguments[i].count; item++)
            edit_value(program, call, i)[item].number = MIN(edit_value(program, call, i)[item].number, LARGEST_GRID);
    }
}

static const struct statement *call_at(const struct program *program, size_t section, size_t index) {
    const struct section *found = &program->sections.items[section];
    return index < found->statements.count && edit_is_call(&found->statements.items[index])
               ? &found->statements.items[index]
               : NULL;
}

static bool is_copied(const struct cutting *cutting, const struct statement *call) {
    return call->result != NO_NAME && cutting->names[call->result] != NO_NAME;
}

/* Copies the makers of a call's objects to the prelude, but for those in the stretch of the thread `own`. */
/* NOLINTNEXTLINE(misc-no-recursion): a maker has makers of its own, to the depth that is given */
static void copy_makers(struct cutting *cutting, const struct statement *call, size_t own, unsigned depth) {
    const struct program *program = cutting->program;
    for (size_t i = 0; depth && operation_get(call->op)->parameters[i]; i++) {
        const struct value *value = call->arguments[i].count ? edit_value(program, call, i) : NULL;
        for (unsigned term = 0; value && term < value->term_count; term++) {
            const struct name *name = &program->names.items[value->terms[term].name];
            const struct statement *maker = call_at(program, name->section, name->statement);
            if (!maker || is_copied(cutting, maker) ||
                (name->section == own && name->statement >= cutting->stretch.start))
                continue;
            copy_makers(cutting, maker, SIZE_MAX, depth - 1);
            parts_copy(&cutting->parts, &cutting->prelude, program, maker, cutting->names);
        }
    }
}

static bool lacks_a_name(const struct program *program, const struct statement *call) {
    for (size_t i = 0; operation_get(call->op)->parameters[i]; i++)
        for (uint32_t item = 0; item < call->arguments[i].count; item++)
            for (unsigned term = 0; term < edit_value(program, call, i)[item].term_count; term++)
                if (edit_value(program, call, i)[item].terms[term].name == NO_NAME)
                    return true;
    return false;
}

/* Where a maker was left out, as a `receive` is, the calls that need it go too. */
static void print_seed(const struct program *parts, struct text *text) {
    struct program seed = {0};
    parts_join(&seed, parts, MUTANT_CALLS);
    EACH_STATEMENT (statement, &seed)
        if (lacks_a_name(&seed, statement))
            edit_drop(statement);
        else
            shrink(&seed, statement);
    edit_settle(&seed);
    program_print_header(text);
    program_print_process(&seed, 0, text);
    program_free(&seed);
}

static void cut_seed(const struct program *program, struct stretch stretch, struct text *text) {
    enum { DEEPEST_MAKER = 8 };
    struct cutting cutting = {program, stretch, .names = parts_new_names(program)};
    const struct statement *call;
    parts_read(&cutting.parts, NULL);
    for (size_t section = stretch.section; section < stretch.section + stretch.threads; section++)
        for (size_t i = stretch.start; i < stretch.start + stretch.length; i++)
            if ((call = call_at(program, section, i)))
                copy_makers(&cutting, call, section, DEEPEST_MAKER);
    for (unsigned thread = 0; thread < stretch.threads; thread++) {
        struct position end = {1 + thread};
        for (size_t i = stretch.start; i < stretch.start + stretch.length; i++)
            if ((call = call_at(program, stretch.section + thread, i)) && !is_copied(&cutting, call))
                parts_copy(&cutting.parts, &end, program, call, cutting.names);
    }
    print_seed(&cutting.parts, text);
    program_free(&cutting.parts);
    free(cutting.names);
}

/* It is 0 for a stretch with no call. */
static uint64_t hash_operations(const struct program *program, struct stretch stretch) {
    uint64_t hash = 0;
    for (size_t section = stretch.section; section < stretch.section + stretch.threads; section++)
        for (size_t i = stretch.start; i < stretch.start + stretch.length; i++)
            if (call_at(program, section, i))
                hash = random_derive(hash, call_at(program, section, i)->op) | 1;
    return hash;
}

struct stretches {
    ARRAY(struct stretch) list;
};

static void add_stretches(const struct program *program, struct stretch stretch, struct stretches *stretches) {
    size_t longest = 0;
    for (size_t i = 0; i < stretch.threads; i++)
        longest = MAX(longest, program->sections.items[stretch.section + i].statements.count);
    for (stretch.length = STRETCH_CALLS / stretch.threads; stretch.start < longest; stretch.start += stretch.length) {
        stretch.operations = hash_operations(program, stretch);
        bool is_new = stretch.operations;
        ARRAY_EACH (earlier, stretches->list)
            is_new &= earlier->operations != stretch.operations;
        if (is_new)
            *ARRAY_PUSH(stretches->list) = stretch;
    }
}

struct seeds seeds_cut(const struct program *program, unsigned threads) {
    const struct section *sections = program->sections.items;
    struct stretches stretches = {0};
    struct seeds seeds = {0};
    for (size_t first = 0, count; first < program->sections.count; first += count) {
        count = 1;
        while (count < MIN(threads, MUTANT_THREADS) && first + count < program->sections.count &&
               sections[first + count].process == sections[first].process)
            count++;
        add_stretches(program, (struct stretch){first, count}, &stretches);
    }
    size_t count = MIN(stretches.list.count, MOST_SEEDS);
    for (size_t i = 0; i < count; i++)
        cut_seed(program, stretches.list.items[i * stretches.list.count / count], ARRAY_PUSH(seeds.list));
    ARRAY_FREE(stretches.list);
    return seeds;
}

void seeds_free(struct seeds *seeds) {
    ARRAY_EACH (text, seeds->list)
        text_free(text);
    ARRAY_FREE(seeds->list);
}
