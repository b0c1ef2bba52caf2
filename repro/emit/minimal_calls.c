/* The lines that judge one call in a minimal file. */
#include "lib/program/status.h"
#include "repro/emit/minimal.h"

#include <string.h>

static int length_of(const char *line) {
    return (int)strcspn(line, "\n");
}

static const char *line_after(const char *line) {
    return line + length_of(line) + (line[length_of(line)] != '\0');
}

static bool is_statement(const char *line) {
    return *line && line[length_of(line) - 1] == ';';
}

static const char *skip_statements(const char *line) {
    while (is_statement(line))
        line = line_after(line);
    return line;
}

/* If the statement sets the variable that the last line declared, makes it that line's initialiser. */
static bool merge_with_declaration(struct writer *writer, const char *line) {
    struct text *text = writer->text;
    const char *newline = memrchr(text->bytes, '\n', text->length - 1);
    const char *last = newline ? newline + 1 + strspn(newline + 1, " ") : text->bytes;
    const char *sign = strstr(last, " = ");
    size_t length = strcspn(line, " ");
    if (!sign || !text_starts_with(line + length, " = ") || sign <= last + length ||
        memchr(last, '(', (size_t)(sign - last)))
        return false;
    const char *name = sign - length;
    if (strncmp(name, line, length) != 0 || !strchr(" *", name[-1]))
        return false;
    text_truncate(text, (size_t)(name - text->bytes));
    text_print(text, "%.*s\n", length_of(line), line);
    return true;
}

/* Returns the line of the next function, or the end. */
static const char *write_statements(struct writer *writer, const char *line) {
    for (; is_statement(line); line = line_after(line))
        if (!merge_with_declaration(writer, line))
            writer_line(writer, "%.*s", length_of(line), line);
    return line;
}

static const char *skip_functions(const char *line) {
    while (*line && !is_statement(line))
        line = line_after(line);
    return line;
}

/* A test that all the functions up to the next statement succeed, or that one of them fails. */
static void print_test(const char *line, bool for_success, struct text *text) {
    text_clear(text);
    for (; *line && !is_statement(line); line = line_after(line)) {
        if (text->length)
            text_print(text, for_success ? " && " : " || ");
        text_print(text, "%.*s %s SUCCESS", length_of(line), line, for_success ? "==" : "!=");
    }
}

static void write_success(struct writer *writer, const struct judged_call *call) {
    const char *macro = writer->style == STYLE_CATCH2 ? "HIP_CHECK" : "CHECK";
    const char *test = writer->style == STYLE_CATCH2 ? "" : " == SUCCESS";
    for (const char *line = call->lines; *(line = write_statements(writer, line)); line = line_after(line)) {
        if (call->shortage == ANY_ERROR_ENDS) {
            writer_line(writer, "if (%.*s != SUCCESS)", length_of(line), line);
            writer_line(writer, "    _Exit(0); /* The addresses may run out. */");
        } else {
            writer_line(writer, "%s(%s%.*s%s%s);", macro, call->shortage ? "unless_out_of_memory(" : "",
                        length_of(line), line, call->shortage ? ")" : "", test);
        }
    }
}

/* The error that HIP's own tests ask for, or null. */
static const char *tested_error(struct ruling ruling) {
    if (ruling.authority != BY_TESTS || ruling.outcome != MUST_FAIL)
        return NULL;
    if (ruling.status == RUNTIME_OUT_OF_MEMORY)
        return "hipErrorOutOfMemory";
    return ruling.status == RUNTIME_INVALID_VALUE ? "hipErrorInvalidValue" : NULL;
}

/* Catch2's own macros are for one thread. */
static void write_failure(struct writer *writer, const struct judged_call *call, const char *line) {
    struct ruling ruling = rule_ruling(call->rule, writer->plan->world.vendor, writer->plan->world.version);
    struct text test = {0};
    print_test(line, false, &test);
    struct phrase why = phrase_of("/* %s (%s) */", rule_get(call->rule)->situation, authority_name(ruling.authority));
    if (writer->style == STYLE_CATCH2 && tested_error(ruling) && !minimal_has_threads(writer) &&
        line_after(line) == skip_functions(line))
        writer_line(writer, "HIP_CHECK_ERROR(%.*s, %s); %s", length_of(line), line, tested_error(ruling), why.text);
    else
        writer_line(writer, "CHECK(%s); %s", text_string(&test), why.text);
    text_free(&test);
}

static void write_unjudged(struct writer *writer, const struct judged_call *call, const char *line) {
    struct text test = {0};
    print_test(line, !*call->on_failure.text, &test);
    if (*call->on_failure.text || *call->on_success.text)
        writer_line(writer, "if (%s) %s%s", text_string(&test), call->on_failure.text, call->on_success.text);
    else if (*line_after(line))
        writer_line(writer, "(void)(%s);", text_string(&test));
    else
        writer_line(writer, "(void)%s; /* Any status will do. */", line);
    text_free(&test);
}

/* Whether lines after these functions need them to have succeeded. Nobody uses the results of a call that must fail. */
static bool is_followed(const struct judged_call *call, const char *line) {
    const char *rest = skip_functions(line);
    return *(call->judgement == JUDGE_FAILURE ? skip_statements(rest) : rest);
}

static void write_without_success(struct writer *writer, const struct judged_call *call) {
    struct text test = {0};
    int indent = writer->indent;
    const char *line = write_statements(writer, call->lines);
    for (; is_followed(call, line); line = write_statements(writer, skip_functions(line))) {
        print_test(line, true, &test);
        writer_line(writer, "if (%s) {", text_string(&test));
        writer->indent++;
    }
    if (*line && call->judgement == JUDGE_FAILURE)
        write_failure(writer, call, line);
    else if (*line)
        write_unjudged(writer, call, line);
    while (writer->indent > indent) {
        writer->indent--;
        writer_line(writer, "}");
    }
    text_free(&test);
}

void minimal_write_call(struct writer *writer, const struct judged_call *call) {
    if (call->judgement == JUDGE_SUCCESS)
        write_success(writer, call);
    else
        write_without_success(writer, call);
}
