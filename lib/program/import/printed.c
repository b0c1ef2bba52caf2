/* Reads a call from the text that a trace prints. */
#include "lib/base/text.h"
#include "lib/program/import/decode.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Some functions don't print their arguments as they take them. A digit is the place, from 0, of each that is printed.
 * A row holds only for a line with that many, so a release that prints them all is read as usual. */
static const struct {
    const char *symbol, *places;
} orders[] = {
    {"hipMemcpyFromSymbol", "10234"},
    {"hipGraphAddChildGraphNode", "0234"},
    {"hipGraphMemcpyNodeSetParamsToSymbol", "12345"},
    {"hipLaunchCooperativeKernel", "01245"},
    {"hipFuncSetCacheConfig", "1"},
    {"hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags", "1234"},
    {"hipOccupancyMaxActiveBlocksPerMultiprocessor", "123"},
    {"hipOccupancyMaxPotentialBlockSize", "234"},
    {"hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags", "1234"},
    {"hipModuleOccupancyMaxActiveBlocksPerMultiprocessor", "123"},
    {"hipModuleOccupancyMaxPotentialBlockSizeWithFlags", "2345"},
    {"hipModuleOccupancyMaxPotentialBlockSize", "234"},
};

static bool find_constant(const struct parameter *parameter, const char *word, size_t length, uint64_t *value) {
    for (const struct keyword *keyword = parameter->keywords; keyword && keyword->name; keyword++) {
        const char *name = keyword->c_names[VENDOR_HIP];
        if (name && strncmp(name, word, length) == 0 && !name[length]) {
            *value = (uint64_t)keyword->value;
            return true;
        }
    }
    return false;
}

/* Reads "12", "0x7f00", "stream:0x7f00", "char array:<null>", "0x0x7f00", "pitchPtr:7f00", or a constant's name. */
static bool read_printed_number(const char *word, size_t length, const struct parameter *parameter, uint64_t *value) {
    const char *colon = memrchr(word, ':', length);
    const char *start = colon ? colon + 1 : word + strspn(word, " ");
    char *end;
    *value = 0;
    if (text_starts_with(start, "<null>") || text_starts_with(start, "(nil)"))
        return true;
    start += text_starts_with(start, "0x0x") ? 2 : 0;
    *value = strtoull(start, &end, colon || text_starts_with(start, "0x") ? 16 : 10);
    return end != start || find_constant(parameter, start, strcspn(start, " ,)"), value);
}

static void take_printed(struct decoding *decoding, const struct expression *expression, const char *word,
                         size_t length) {
    uint64_t value = 0;
    const char *start = word + strspn(word, " ");
    if (read_printed_number(word, length, parameter_get(expression->parameter), &value))
        decode_number(decoding, expression, 0, value);
    else if (expression->kind == EXPRESSION_CONSTANT && text_starts_with(expression->text, "hip") &&
             text_starts_with(start, "hip") && !text_starts_with(start, expression->text))
        decode_worsen(decoding, DECODE_OTHER);
    if (expression->structure)
        decode_unseen(decoding, expression);
}

/* A structure is printed as "{1,2,3}", as "{type=1, id=0}", or as its first member alone. */
static void take_printed_members(struct decoding *decoding, const struct expression *structure, const char *word,
                                 const char *end) {
    word += strspn(word, " {");
    ARRAY_EACH (member, structure->members) {
        if (word >= end)
            return;
        const char *after = word + MIN(strcspn(word, ",}"), (size_t)(end - word));
        const char *equals = memchr(word, '=', (size_t)(after - word));
        word = equals ? equals + 1 : word;
        take_printed(decoding, member, word, (size_t)(after - word));
        word = after + 1;
    }
}

/* It stops at a comma that is outside braces. */
static const char *end_of_argument(const char *at) {
    for (int depth = 0; *at && (depth > 0 || *at != ','); at++)
        depth += (*at == '{') - (*at == '}');
    return at;
}

/* Null if they are in the usual order. */
static const char *find_order(const char *symbol, const char *arguments) {
    size_t count = 1;
    for (const char *at = end_of_argument(arguments); *at; at = end_of_argument(at + 1))
        count++;
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (strlen(orders[i].places) == count && strcmp(orders[i].symbol, symbol) == 0)
            return orders[i].places;
    return NULL;
}

/* hipMemsetD8 and its like take a `char`, and print it as one. */
static bool is_character(const struct invocation *invocation, const struct expression *expression, const char *text) {
    return parameter_get(expression->parameter)->is_byte && strstr(invocation->symbol, "D8") && text[0] == ' ' &&
           text[1] && text[2] == ',';
}

static void read_arguments(struct decoding *decoding) {
    const struct invocation *invocation = decoding->invocation;
    const char *arguments = decoding->source, *order = find_order(invocation->symbol, arguments);
    for (size_t i = 0; *arguments && i < invocation->arguments.count; i++) {
        const struct expression *expression = &invocation->arguments.items[order ? (size_t)(order[i] - '0') : i];
        const char *end = end_of_argument(arguments);
        if (is_character(invocation, expression, arguments)) {
            decode_number(decoding, expression, 0, (unsigned char)arguments[1]);
            end = arguments + 2;
        } else if (decode_is_by_value(expression)) {
            take_printed_members(decoding, expression, arguments, end);
        } else if (end > arguments) {
            take_printed(decoding, expression, arguments, (size_t)(end - arguments));
        }
        arguments = end + (*end != '\0');
    }
}

void observed_read_printed(struct observed_call *call, const struct observed_function *function,
                           const char *arguments) {
    decode_call(call, function, read_arguments, arguments);
}

void observed_read_printed_result(struct observed_call *call, const char *result) {
    const char *pitched = strstr(result, "pitchPtr:");
    const char *number = pitched ? pitched + strlen("pitchPtr:") : strstr(result, "0x");
    if (number && operation_get(observed_operation(call))->result >= TYPE_ADDRESS)
        observed_set(call, OBSERVED_OUTPUT, 0, strtoull(number, NULL, 16));
}
