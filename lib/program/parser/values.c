/* Words and values: sums of numbers, units, keywords and names. */
#include "lib/base/units.h"
#include "lib/program/parser/parser.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

static void skip_spaces(struct parser *parser) {
    while (*parser->at == ' ')
        parser->at++;
}

bool parser_take(struct parser *parser, char character) {
    skip_spaces(parser);
    if (*parser->at != character)
        return false;
    parser->at++;
    return true;
}

bool parser_at_end(struct parser *parser) {
    skip_spaces(parser);
    return !*parser->at;
}

static bool is_word_character(char c) {
    return (unsigned)((c | ' ') - 'a') < 26 || (unsigned)(c - '0') < 10 || c == '_';
}

bool parser_take_word(struct parser *parser, char word[MAX_WORD]) {
    skip_spaces(parser);
    size_t length = 0;
    while (is_word_character(parser->at[length]))
        length++;
    if (!length || length >= MAX_WORD || isdigit((unsigned char)*parser->at))
        return false;
    memcpy(word, parser->at, length);
    word[length] = '\0';
    parser->at += length;
    return true;
}

bool parser_expected(struct parser *parser, const char *what) {
    if (parser_at_end(parser))
        return error_set(parser->error, "expected %s before the end of the line", what);
    return error_set(parser->error, "expected %s, and found '%.40s'", what, parser->at);
}

/* Takes a word unless it starts the next argument, as `align` does in `size=2 align=4`. */
static bool take_value_word(struct parser *parser, char word[MAX_WORD]) {
    const char *start = parser->at;
    if (parser_take_word(parser, word) && !parser_take(parser, '='))
        return true;
    parser->at = start;
    return false;
}

static bool add_product(struct parser *parser, int64_t *sum, uint64_t count, uint64_t factor, bool negative) {
    uint64_t product;
    if (__builtin_mul_overflow(count, factor, &product))
        return error_set(parser->error, "a number doesn't fit in 64 bits");
    *sum = (int64_t)((uint64_t)*sum + (negative ? -product : product));
    return true;
}

static bool read_number(struct parser *parser, struct value *value, bool negative) {
    const char *start = parser->at;
    char *end;
    errno = 0;
    uint64_t count = strtoull(start, &end, *start == '0' && (start[1] | ' ') == 'x' ? 16 : 10);
    parser->at = end;
    if (errno)
        return error_set(parser->error, "%.*s doesn't fit in 64 bits", (int)(end - start), start);
    if (*end == '.')
        return error_set(parser->error, "'%.20s' has a fraction: write a whole number of a smaller unit", start);
    char unit[MAX_WORD];
    if (!take_value_word(parser, unit))
        return add_product(parser, &value->number, count, 1, negative);
    if (parser_is_word(unit, "gran"))
        return add_product(parser, &value->grans, count, 1, negative);
    uint64_t factor = units_size_factor(unit, strlen(unit));
    if (!factor)
        return error_set(parser->error, "unknown unit '%s': use KiB, MiB, GiB, TiB or gran", unit);
    return add_product(parser, &value->number, count, factor, negative);
}

static bool add_reference(struct parser *parser, struct value *value, const char *word, bool negative) {
    if (value->term_count == MAX_TERMS)
        return error_set(parser->error, "a value can hold at most %d names", MAX_TERMS);
    struct reference *reference = ARRAY_PUSH(parser->references);
    memcpy(reference->text, word, strlen(word) + 1);
    if (parser_take(parser, '.') && !parser_take_word(parser, reference->field))
        return parser_expected(parser, "a field's name");
    value->terms[value->term_count++] = (struct term){(int)parser->references.count - 1, negative};
    return true;
}

static bool read_term(struct parser *parser, const struct parameter *parameter, struct value *value, bool negative) {
    skip_spaces(parser);
    if (isdigit((unsigned char)*parser->at))
        return read_number(parser, value, negative);
    char word[MAX_WORD];
    if (!take_value_word(parser, word))
        return parser_expected(parser, type_get(parameter->type)->name);
    if (parser_is_word(word, "null"))
        return true;
    if (parser_is_word(word, "gran"))
        return add_product(parser, &value->grans, 1, 1, negative);
    for (const struct keyword *keyword = parameter->keywords; keyword && keyword->name; keyword++)
        if (parser_is_word(keyword->name, word))
            return add_product(parser, &value->number, (uint64_t)keyword->value, 1, negative);
    return add_reference(parser, value, word, negative);
}

static bool read_sum(struct parser *parser, const struct parameter *parameter, struct value *value) {
    bool negative = parser_take(parser, '-');
    do {
        if (!read_term(parser, parameter, value, negative))
            return false;
        negative = parser_take(parser, '-');
    } while (negative || parser_take(parser, '+'));
    if (parameter->narrow && (value->number < INT32_MIN || value->number > UINT32_MAX || value->grans))
        return error_set(parser->error, "the value must be a plain number that fits in 32 bits");
    return true;
}

/* A duration can have spaces in it, so it runs up to the next argument's name. */
static bool read_duration(struct parser *parser, struct value *value) {
    skip_spaces(parser);
    size_t length = strcspn(parser->at, "=");
    if (parser->at[length]) {
        while (length && parser->at[length - 1] == ' ')
            length--;
        while (length && parser->at[length - 1] != ' ')
            length--;
    }
    struct text text = {0};
    uint64_t nanoseconds = 0;
    text_add(&text, parser->at, length && parser->at[length] ? length - 1 : length);
    bool good = units_parse_duration(text_string(&text), &nanoseconds, parser->error);
    text_free(&text);
    value->number = (int64_t)nanoseconds;
    parser->at += length;
    return good;
}

static bool read_values(struct parser *parser, const struct parameter *parameter, struct argument *argument) {
    bool bracketed = parser_take(parser, '[');
    do {
        if (argument->count && !parameter->list)
            return error_set(parser->error, "it takes one value, not a list");
        if (argument->count++ == MAX_LIST)
            return error_set(parser->error, "a list can hold at most %d values", MAX_LIST);
        struct value *value = ARRAY_PUSH(parser->program->values);
        if (!(parameter->type == TYPE_DURATION ? read_duration(parser, value) : read_sum(parser, parameter, value)))
            return false;
    } while (parser_take(parser, ','));
    return !bracketed || parser_take(parser, ']') || parser_expected(parser, "']'");
}

bool parser_read_argument(struct parser *parser, const struct parameter *parameter, struct argument *argument) {
    *argument = (struct argument){(uint32_t)parser->program->values.count, 0};
    if (read_values(parser, parameter, argument))
        return true;
    error_prefix(parser->error, "%s: ", parameter->name);
    return false;
}
