/* A program that parses prints to text that parses to the same value. Any other is refused with its place. */
#include "fuzz/parsers/target.h"
#include "lib/program/program.h"

#include <string.h>

static void check_same_value(const struct value *one, const struct value *other) {
    assert(one->number == other->number && one->grans == other->grans && one->term_count == other->term_count);
    for (unsigned i = 0; i < one->term_count; i++) {
        assert(one->terms[i].name == other->terms[i].name);
        assert(one->terms[i].negative == other->terms[i].negative && one->terms[i].field == other->terms[i].field);
    }
}

static void check_same_statement(const struct program *program, const struct statement *one,
                                 const struct program *reread, const struct statement *other) {
    assert(one->op == other->op && one->result == other->result);
    assert(one->null_output == other->null_output && one->partner == other->partner);
    for (size_t i = 0; i < MAX_ARGUMENTS; i++) {
        assert(one->arguments[i].count == other->arguments[i].count);
        for (uint32_t item = 0; item < one->arguments[i].count; item++)
            check_same_value(&program->values.items[one->arguments[i].first + item],
                             &reread->values.items[other->arguments[i].first + item]);
    }
}

static void check_same_program(const struct program *program, const struct program *reread) {
    assert(program->sections.count == reread->sections.count);
    for (size_t s = 0; s < program->sections.count; s++) {
        const struct section *one = &program->sections.items[s];
        const struct section *other = &reread->sections.items[s];
        assert(one->process == other->process && one->thread == other->thread);
        assert(one->statements.count == other->statements.count);
        for (size_t i = 0; i < one->statements.count; i++)
            check_same_statement(program, &one->statements.items[i], reread, &other->statements.items[i]);
    }
    assert(program->names.count == reread->names.count && program->barriers.count == reread->barriers.count);
    for (size_t i = 0; i < program->names.count; i++)
        assert(strcmp(program->names.items[i].text, reread->names.items[i].text) == 0);
    for (size_t i = 0; i < program->barriers.count; i++)
        assert(strcmp(program->barriers.items[i].name, reread->barriers.items[i].name) == 0);
}

static void print_program(const struct program *program, struct text *text) {
    program_print_header(text);
    ARRAY_EACH (section, program->sections)
        if (section == program->sections.items || section[-1].process != section->process)
            program_print_process(program, section->process, text);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    struct program program;
    struct error error;
    if (!program_parse(&program, "input", (const char *)bytes, length, &error)) {
        assert(text_starts_with(error.message, "input:") && !text_starts_with(error.message, "input:0:"));
        assert(!program.sections.count);
        return 0;
    }
    struct text printed = {0};
    struct program reread;
    print_program(&program, &printed);
    bool printed_text_parses = program_parse(&reread, "printed", text_string(&printed), printed.length, &error);
    assert(printed_text_parses);
    check_same_program(&program, &reread);
    program_free(&reread);
    text_free(&printed);
    program_free(&program);
    return 0;
}
