/* A program's lines: the header, sections, loops and statements. */
#include "lib/base/lines.h"
#include "lib/base/units.h"
#include "lib/program/edit.h"
#include "lib/program/parser/parser.h"
#include "lib/program/vendor_call.h"

#include <string.h>

static struct section *current_section(struct parser *parser) {
    return &parser->program->sections.items[parser->program->sections.count - 1];
}

static bool read_header(struct parser *parser) {
    char word[MAX_WORD];
    uint64_t format;
    if (!parser_take_word(parser, word) || !parser_is_word(word, "hipshake") || parser_at_end(parser) ||
        !units_parse_count(parser->at, 1, UINT32_MAX, &format, parser->error))
        return error_set(parser->error, "a program starts with the line 'hipshake %d'", PROGRAM_FORMAT);
    if (format > PROGRAM_FORMAT)
        return error_set(parser->error, "this is format %s, and this hipshake reads up to %d: upgrade hipshake",
                         parser->at, PROGRAM_FORMAT);
    return true;
}

static bool check_loops_are_closed(struct parser *parser) {
    if (!parser->open_loops.count)
        return true;
    parser->line = parser->open_loops.items[0].line;
    return error_set(parser->error, "this repeat has no 'end' in its section");
}

static void open_section(struct parser *parser, unsigned process, unsigned thread, bool implied) {
    edit_add_section(parser->program, process, thread);
    parser->section_is_implied = implied;
}

static bool read_section_number(struct parser *parser, const char *word, uint64_t limit, uint64_t *number) {
    if (parser_at_end(parser))
        return parser_expected(parser, "a number");
    if (units_parse_count(parser->at, 0, limit - 1, number, parser->error))
        return check_loops_are_closed(parser);
    error_prefix(parser->error, "%s: ", word);
    return false;
}

static bool read_process(struct parser *parser) {
    uint64_t process = 0;
    if (!read_section_number(parser, "process", MAX_PROCESSES, &process))
        return false;
    if (program_thread_count(parser->program, (unsigned)process))
        return error_set(parser->error, "process %u is open already (lines before any 'process' are process 0)",
                         (unsigned)process);
    open_section(parser, (unsigned)process, 0, true);
    return true;
}

static bool read_thread(struct parser *parser) {
    uint64_t thread = 0;
    if (!read_section_number(parser, "thread", MAX_THREADS, &thread))
        return false;
    unsigned process = parser->program->sections.count ? current_section(parser)->process : 0;
    if (parser->section_is_implied && !current_section(parser)->statements.count)
        parser->program->sections.count--;
    if (program_section(parser->program, process, (unsigned)thread))
        return error_set(parser->error, "thread %u is open already (lines before any 'thread' are thread 0)",
                         (unsigned)thread);
    open_section(parser, process, (unsigned)thread, false);
    return true;
}

static bool read_barrier(struct parser *parser, struct statement *statement) {
    char name[MAX_WORD];
    if (!parser_take_word(parser, name) || !parser_at_end(parser))
        return parser_expected(parser, "just the barrier's name");
    statement->partner = edit_join_barrier(parser->program, name);
    return statement->partner < MAX_BARRIERS ||
           error_set(parser->error, "a program can name at most %d barriers", MAX_BARRIERS);
}

static bool refuse_argument(struct parser *parser, const struct operation *operation, const char *name) {
    struct text names = {0};
    for (size_t i = 0; operation->parameters[i]; i++)
        text_print(&names, "%s%s", i ? ", " : "", parameter_get(operation->parameters[i])->name);
    error_format(parser->error, "%s has no argument '%s': it takes %s", operation->name, name,
                 names.length ? text_string(&names) : "none");
    text_free(&names);
    return false;
}

static bool read_via(struct parser *parser, struct statement *statement) {
    char word[MAX_WORD];
    if (!parser_take_word(parser, word))
        return parser_expected(parser, "the name of a function of HIP's");
    statement->via = vendor_call_find_via(statement->op, word);
    return statement->via ||
           error_set(parser->error, "%s can't be made by %s: docs/reference/operations.md lists its functions",
                     operation_get(statement->op)->name, word);
}

static bool read_named_argument(struct parser *parser, struct statement *statement, const char *name) {
    const struct operation *operation = operation_get(statement->op);
    if (parser_is_word(name, "via") && operation->family != FAMILY_CONTROL)
        return read_via(parser, statement);
    if (parser_is_word(name, "out") && operation->result && operation->family != FAMILY_CONTROL) {
        char word[MAX_WORD];
        statement->null_output = parser_take_word(parser, word) && parser_is_word(word, "null");
        return statement->null_output || error_set(parser->error, "out can only be null");
    }
    for (size_t i = 0; operation->parameters[i]; i++) {
        const struct parameter *parameter = parameter_get(operation->parameters[i]);
        if (!parser_is_word(parameter->name, name))
            continue;
        if (statement->arguments[i].count)
            return error_set(parser->error, "%s is given twice", parameter->name);
        return parser_read_argument(parser, parameter, &statement->arguments[i]);
    }
    return refuse_argument(parser, operation, name);
}

static bool read_next_argument(struct parser *parser, struct statement *statement) {
    const struct operation *operation = operation_get(statement->op);
    const char *start = parser->at;
    char name[MAX_WORD];
    if (parser_take_word(parser, name) && parser_take(parser, '='))
        return read_named_argument(parser, statement, name);
    parser->at = start;
    if (operation->bare_argument && !statement->arguments[0].count)
        return parser_read_argument(parser, parameter_get(operation->parameters[0]), &statement->arguments[0]);
    return parser_expected(parser, "an argument as name=value");
}

static bool read_arguments(struct parser *parser, struct statement *statement) {
    const struct operation *operation = operation_get(statement->op);
    while (!parser_at_end(parser))
        if (!read_next_argument(parser, statement))
            return false;
    uint32_t longest = 1;
    for (size_t i = 0; operation->parameters[i]; i++) {
        const struct parameter *parameter = parameter_get(operation->parameters[i]);
        uint32_t count = statement->arguments[i].count;
        if (!count && !parameter->optional)
            return error_set(parser->error, "%s needs %s=", operation->name, parameter->name);
        if (parameter->is_extent && count > 3)
            return error_set(parser->error, "%s has at most three dimensions", parameter->name);
        if (parameter->is_extent || parameter->is_hexadecimal)
            continue;
        if (count > 1 && longest > 1 && count != longest)
            return error_set(parser->error, "the lists of one call must be equally long");
        longest = count > longest ? count : longest;
    }
    return true;
}

static bool pair_loop(struct parser *parser, struct statement *statement, uint32_t index) {
    if (statement->op == OP_REPEAT) {
        *ARRAY_PUSH(parser->open_loops) = (struct open_loop){index, parser->line};
        return parser->open_loops.count <= MAX_LOOP_DEPTH ||
               error_set(parser->error, "loops nest at most %d deep", MAX_LOOP_DEPTH);
    }
    if (statement->op != OP_END)
        return true;
    if (!parser->open_loops.count)
        return error_set(parser->error, "this 'end' has no repeat");
    statement->partner = parser->open_loops.items[--parser->open_loops.count].index;
    current_section(parser)->statements.items[statement->partner].partner = index;
    return true;
}

static bool define_name(struct parser *parser, struct statement *statement, const char *text, uint32_t index) {
    struct program *program = parser->program;
    const struct operation *operation = operation_get(statement->op);
    if (!operation->result)
        return error_set(parser->error, "%s has no result to name '%s'", operation->name, text);
    if (parser_is_word(text, "null") || parser_is_word(text, "gran"))
        return error_set(parser->error, "'%s' has a meaning of its own: choose another name", text);
    statement->result = edit_add_name(program, text, statement->op);
    program->names.items[statement->result].section = (uint32_t)program->sections.count - 1;
    program->names.items[statement->result].statement = index;
    return true;
}

/* `result` is empty if the line names none. */
static bool read_statement(struct parser *parser, const char *result, const char *word) {
    enum operation_id op = operation_find(word);
    if (!op)
        return error_set(parser->error, "unknown operation '%s' (docs/reference/operations.md lists them)", word);
    if (!parser->program->sections.count)
        open_section(parser, 0, 0, true);
    struct section *section = current_section(parser);
    uint32_t index = (uint32_t)section->statements.count;
    struct statement *statement = ARRAY_PUSH(section->statements);
    *statement = (struct statement){op, parser->line, NO_NAME};
    if (*result && !define_name(parser, statement, result, index))
        return false;
    if (op == OP_BARRIER)
        return read_barrier(parser, statement);
    return read_arguments(parser, statement) && pair_loop(parser, statement, index);
}

static bool read_line(struct parser *parser) {
    char first[MAX_WORD];
    char second[MAX_WORD];
    if (!parser_take_word(parser, first))
        return parser_expected(parser, "an operation, or a name of at most 63 letters and digits");
    if (parser_take(parser, '='))
        return parser_take_word(parser, second) ? read_statement(parser, first, second)
                                                : parser_expected(parser, "an operation");
    if (parser_is_word(first, "process"))
        return read_process(parser);
    if (parser_is_word(first, "thread"))
        return read_thread(parser);
    return read_statement(parser, "", first);
}

static bool read_lines(struct parser *parser, struct lines *lines) {
    const char *header = lines_next(lines);
    parser->at = header ? header : "";
    parser->line = header ? lines->number : 1;
    if (!read_header(parser))
        return false;
    while ((parser->at = lines_next(lines))) {
        parser->line = lines->number;
        if (!read_line(parser))
            return false;
    }
    if (!parser->program->sections.count)
        open_section(parser, 0, 0, true);
    return check_loops_are_closed(parser) && parser_resolve_names(parser);
}

bool program_parse(struct program *program, const char *file, const char *bytes, size_t length, struct error *error) {
    *program = (struct program){0};
    struct parser parser = {program, error};
    struct lines lines;
    bool done = lines_open(&lines, bytes, length, error) && read_lines(&parser, &lines);
    if (!done) {
        error_prefix(error, "%s:%u: ", file, parser.line ? parser.line : lines.number);
        program_free(program);
    }
    lines_close(&lines);
    ARRAY_FREE(parser.references);
    ARRAY_FREE(parser.open_loops);
    return done;
}
