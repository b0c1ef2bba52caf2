#include "supervisor/fuzz/fuzz_hit.h"

#include "collector/findings/incident.h"

#include <string.h>

/* The target says "crash: signal 11 in unmap", or gives a kind and a sentence. */
void fuzz_hit_name(const struct fuzz_input *input, struct signature *signature) {
    static const char crash[] = "crash: signal ";
    char kind[32];
    char *rest;
    TEXT_SET(kind, "%.*s", (int)strcspn(input->failure, ":"), input->failure);
    signature_set(signature, FIELD_KIND, kind);
    signature_set(signature, FIELD_REASON, strcmp(kind, "hang") == 0 ? "no-return" : "unknown");
    if (!text_starts_with(input->failure, crash))
        return;
    signature_set(signature, FIELD_REASON,
                  incident_signal_name((int)strtol(input->failure + strlen(crash), &rest, 10)));
    if (text_starts_with(rest, " in "))
        signature_set(signature, FIELD_OP, rest + strlen(" in "));
}

static void rename_with(char **name, size_t number) {
    struct text text = {0};
    text_print(&text, "%.50s_%zu", *name, number);
    free(*name);
    *name = text.bytes;
}

static void print_section(const struct fuzz_input *input, const struct program *program, unsigned index, bool is_last,
                          struct text *text) {
    if (index >= program->sections.count)
        return;
    ARRAY_EACH (statement, program->sections.items[index].statements) {
        bool shapes_program =
            statement->op == OP_REPEAT || statement->op == OP_END || statement->op == OP_BARRIER || !statement->line;
        if (schedule_is_line(statement->op) && !is_last)
            continue;
        if (!shapes_program && (statement->line >= FUZZ_MAX_LINES || !input->was_called[statement->line]))
            continue;
        program_print_statement(program, statement, text);
        text_print(text, "\n");
    }
}

/* Returns the most threads that any has. An input that isn't a program is left empty. */
static unsigned read_inputs(const struct fuzz_input *inputs, size_t count, struct program *programs) {
    unsigned threads = 1;
    for (size_t i = 0; i < count; i++) {
        struct error error;
        struct program *program = &programs[i];
        program_parse(program, "", inputs[i].text,
                      inputs[i].length < FUZZ_MAX_INPUT ? inputs[i].length : FUZZ_MAX_INPUT, &error);
        threads = program->sections.count > threads ? (unsigned)program->sections.count : threads;
        if (i + 1 == count)
            break;
        ARRAY_EACH (name, program->names)
            rename_with(&name->text, i);
        ARRAY_EACH (barrier, program->barriers)
            rename_with(&barrier->name, i);
    }
    return threads;
}

bool fuzz_hit_print(const struct fuzz_input *inputs, size_t count, const struct schedule_log *schedule,
                    struct text *text) {
    struct program *programs = memory_new(count, sizeof *programs);
    unsigned threads = read_inputs(inputs, count, programs);
    struct program *last = &programs[count - 1];
    if (schedule && schedule->is_drawn && last->sections.count)
        schedule_add_lines(last, last->sections.items->process, schedule);
    const char *meeting = threads > 1 ? "barrier between\n" : "";
    program_print_header(text);
    for (unsigned thread = 0; thread < threads; thread++) {
        if (threads > 1)
            text_print(text, "thread %u\n", thread);
        for (size_t i = 0; i < count; i++) {
            print_section(&inputs[i], &programs[i], thread, i + 1 == count, text);
            if (i + 1 < count)
                text_print(text, "%s%s%s", meeting, thread ? "" : "clean_up\n", meeting);
        }
    }
    for (size_t i = 0; i < count; i++)
        program_free(&programs[i]);
    struct error error;
    bool parses = program_parse(programs, "", text->bytes, text->length, &error);
    program_free(programs);
    free(programs);
    return parses;
}
