#include "repro/search/tidy.h"

#include "lib/program/schedule.h"

#include <ctype.h>
#include <string.h>

/* Hands out p1, p2, h1 ... */
struct name_counters {
    ARRAY(struct counter {
        char stem[64];
        unsigned last;
    })
    stems;
};

/* A name that doesn't end in a digit was somebody's choice, and can't meet one that does. */
static void renumber(struct name_counters *counters, char **name) {
    char stem[64];
    size_t length = strlen(*name);
    if (!isdigit((unsigned char)(*name)[length - 1]) || length > 48)
        return;
    while (length > 1 && strchr("0123456789_", (*name)[length - 1]))
        length--;
    TEXT_SET(stem, "%.*s", (int)length, *name);
    struct counter *counter = NULL;
    ARRAY_EACH (each, counters->stems)
        counter = strcmp(each->stem, stem) == 0 ? each : counter;
    counter = counter ? counter : ARRAY_PUSH(counters->stems);
    TEXT_SET(counter->stem, "%s", stem);
    TEXT_SET(stem, "%s%u", counter->stem, ++counter->last);
    free(*name);
    *name = memory_copy_string(stem);
}

static bool uses_foreign_name(const struct program *program, const struct statement *statement, const bool *own) {
    for (size_t i = 0; i < MAX_ARGUMENTS; i++)
        for (uint32_t item = 0; item < statement->arguments[i].count; item++) {
            const struct value *value = edit_value(program, statement, i) + item;
            for (unsigned term = 0; term < value->term_count; term++)
                if (!own[value->terms[term].name])
                    return true;
        }
    return false;
}

bool tidy_shares_names(const struct program *program, unsigned process) {
    bool shares = false;
    ARRAY_EACH (section, program->sections) {
        if (section->process != process)
            continue;
        bool *own = memory_new(program->names.count, sizeof *own);
        ARRAY_EACH (statement, section->statements) {
            shares |= uses_foreign_name(program, statement, own);
            if (statement->result != NO_NAME)
                own[statement->result] = true;
        }
        free(own);
    }
    return shares;
}

static bool opens_process(const struct program *program, const struct section *section) {
    return section == program->sections.items || section[-1].process != section->process;
}

static void renumber_names(struct program *program) {
    struct name_counters counters = {0};
    ARRAY_EACH (section, program->sections) {
        if (opens_process(program, section) || !tidy_shares_names(program, section->process))
            counters.stems.count = 0;
        ARRAY_EACH (statement, section->statements)
            if (statement->result != NO_NAME)
                renumber(&counters, &program->names.items[statement->result].text);
    }
    counters.stems.count = 0;
    ARRAY_EACH (barrier, program->barriers)
        if (barrier->sections.count)
            renumber(&counters, &barrier->name);
    ARRAY_FREE(counters.stems);
}

static unsigned renumber_sections(struct program *program) {
    unsigned numbers[MAX_PROCESSES] = {0};
    unsigned processes = 0;
    ARRAY_EACH (section, program->sections) {
        section->thread = opens_process(program, section) ? 0 : section[-1].thread + 1;
        if (!section->thread)
            numbers[section->process] = processes++;
    }
    EACH_STATEMENT (statement, program)
        if (statement->op == OP_SEND || statement->op == OP_RECEIVE)
            edit_value(program, statement, statement->op == OP_SEND)->number =
                numbers[program_peer(program, statement)];
    ARRAY_EACH (section, program->sections)
        section->process = numbers[section->process];
    return processes;
}

void tidy_print(struct program *program, struct text *text) {
    schedule_tidy(program);
    unsigned processes = renumber_sections(program);
    renumber_names(program);
    program_print_header(text);
    for (unsigned process = 0; process < processes; process++)
        program_print_process(program, process, text);
}
