#include "collector/report/clean.h"
#include "lib/base/encoding.h"
#include "repro/bundle/redact.h"

#include <string.h>

static bool is_taken(const struct program *program, const char *text) {
    ARRAY_EACH (name, program->names)
        if (strcmp(name->text, text) == 0)
            return true;
    ARRAY_EACH (barrier, program->barriers)
        if (strcmp(barrier->name, text) == 0)
            return true;
    return false;
}

static void rename_if_private(struct names *names, const struct program *program, char **name, unsigned *renamed) {
    struct text text = {0};
    redact_add(names, *name, &text);
    if (strcmp(text_string(&text), *name) != 0) {
        do {
            text_clear(&text);
            text_print(&text, "name%u", ++*renamed);
        } while (is_taken(program, text.bytes));
        free(*name);
        *name = memory_copy_string(text.bytes);
    }
    text_free(&text);
}

static bool rename_all(struct names *names, struct program *program) {
    unsigned renamed = 0;
    ARRAY_EACH (name, program->names)
        rename_if_private(names, program, &name->text, &renamed);
    ARRAY_EACH (barrier, program->barriers)
        rename_if_private(names, program, &barrier->name, &renamed);
    return renamed;
}

static void print_anew(const struct program *program, struct text *out) {
    program_print_header(out);
    ARRAY_EACH (section, program->sections)
        if (section == program->sections.items || section[-1].process != section->process)
            program_print_process(program, section->process, out);
}

/* Every line keeps its number, which journals refer to. */
static void redact_comments(struct names *names, const char *at, struct text *out) {
    struct text comment = {0};
    while (*at) {
        size_t code = strcspn(at, "#"), length = strcspn(at + code, "\r\n");
        text_add(out, at, code);
        text_clear(&comment);
        clean_add(&comment, at + code, length);
        redact_add(names, text_string(&comment), out);
        at += code + length;
    }
    text_free(&comment);
}

bool redact_program(struct names *names, const struct text *text, struct text *out, struct error *error) {
    struct program program;
    struct text utf8 = {0}, unused = {0};
    if (!program_parse(&program, "the program", text_string(text), text->length, error))
        return false;
    text_add(&utf8, text_string(text), text->length);
    bool good = encoding_decode(&utf8, error);
    redact_comments(names, text_string(&utf8), &unused); /* This pass only learns the names in the comments. */
    if (rename_all(names, &program))
        print_anew(&program, out);
    else
        redact_comments(names, text_string(&utf8), out);
    text_free(&utf8);
    text_free(&unused);
    program_free(&program);
    return good;
}
