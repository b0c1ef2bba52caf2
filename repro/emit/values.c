/* A program's values as C expressions. */
#include "lib/base/units.h"
#include "repro/emit/writer.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct phrase phrase_of(const char *format, ...) {
    struct phrase phrase;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(phrase.text, sizeof phrase.text, format, arguments);
    va_end(arguments);
    return phrase;
}

static uint64_t magnitude(int64_t number) {
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

static struct phrase multiple(uint64_t count, const char *unit) {
    return count == 1 ? phrase_of("%s", unit)
                      : phrase_of("%" PRIu64 "%s * %s", count, count > INT64_MAX ? "u" : "", unit);
}

static struct phrase plain_bytes(uint64_t number) {
    if (number == MIB)
        return phrase_of("1024 * 1024");
    if (number && number % MIB == 0)
        return phrase_of("%s%" PRIu64 " * 1024 * 1024", number > INT32_MAX ? "(size_t)" : "", number / MIB);
    return phrase_of("%" PRIu64 "%s", number, number > INT32_MAX ? "ull" : "");
}

static struct phrase bytes(const struct writer *writer, uint64_t number) {
    static const struct {
        uint64_t size;
        const char *name;
    } units[] = {{GIB, "GiB"}, {MIB, "MiB"}, {KIB, "KiB"}};
    for (size_t i = 0; i < COUNT_OF(units) && !writer_is_minimal(writer); i++)
        if (number && number % units[i].size == 0)
            return phrase_of("%" PRIu64 " * %s", number / units[i].size, units[i].name);
    return plain_bytes(number);
}

static void add_term(struct phrase *sum, bool negative, const char *term) {
    *sum = phrase_of("%s%s%s", sum->text, !*sum->text ? (negative ? "-" : "") : negative ? " - " : " + ", term);
}

struct phrase values_atom(const char *value) {
    return strchr(value, ' ') || *value == '-' ? phrase_of("(%s)", value) : phrase_of("%s", value);
}

struct phrase values_granules(const struct writer *writer, uint64_t count) {
    return writer_is_minimal(writer) ? plain_bytes(count * writer->plan->world.granularity) : multiple(count, "GRAN");
}

/* Where nothing is compared, any byte serves as a pattern. */
struct phrase values_tag(const struct writer *writer, const struct statement_info *fill, const char *round,
                         uint64_t byte) {
    if (!fill)
        return phrase_of(writer_is_minimal(writer) ? "%" PRIu64 : "BYTE(%" PRIu64 ")", byte);
    if (writer_is_minimal(writer) && !writer->compares_data)
        return phrase_of("1");
    return phrase_of("PATTERN(%u, %s)", variable_of(writer, fill)->number, round);
}

struct phrase values_amount(const struct writer *writer, uint64_t amount) {
    uint64_t gran = writer->plan->world.granularity;
    return writer->uses_gran && amount && amount % gran == 0 ? values_granules(writer, amount / gran)
                                                             : bytes(writer, amount);
}

struct phrase values_offset(const struct writer *writer, const char *address, uint64_t offset) {
    return offset ? phrase_of("%s + %s", address, values_amount(writer, offset).text) : phrase_of("%s", address);
}

struct phrase values_distance(const struct writer *writer, const struct statement_info *memory, uint64_t from,
                              uint64_t to) {
    uint64_t pitch = memory && operation_get(memory->statement->op)->is_pitched && memory->number_is_used[1]
                         ? memory->answers[1]
                         : 0;
    if (!pitch || to / pitch == from / pitch)
        return values_amount(writer, to - from);
    int64_t rest = (int64_t)(to % pitch - from % pitch);
    struct phrase sum = multiple(to / pitch - from / pitch, variable_field(writer, memory, 1).text);
    if (rest)
        add_term(&sum, rest < 0, bytes(writer, magnitude(rest)).text);
    return sum;
}

/* The vendor's constant for that number, or its flags that add up to it. Empty if it has none. */
static struct phrase constant_for(const struct parameter *parameter, enum vendor vendor, int64_t number) {
    struct phrase flags = {""};
    int64_t left = number;
    for (const struct keyword *word = parameter->keywords; word && word->name; word++) {
        if (!word->c_names[vendor])
            continue;
        if (word->value == number)
            return phrase_of("%s", word->c_names[vendor]);
        if (parameter->is_flags && word->value & left) {
            flags = phrase_of("%s%s%s", flags.text, *flags.text ? " | " : "", word->c_names[vendor]);
            left &= ~word->value;
        }
    }
    return left ? (struct phrase){""} : flags;
}

/* C++ takes no plain number for an enumeration, whose type is that of the parameter's constants. */
static struct phrase as_enumeration(const struct writer *writer, const struct parameter *parameter,
                                    struct phrase number) {
    const char *constant = parameter->keywords ? parameter->keywords->c_names[writer->plan->world.vendor] : NULL;
    if (!writer_is_minimal(writer) || !constant || parameter->is_flags || parameter->type != TYPE_NUMBER)
        return number;
    return phrase_of("(__typeof__(%s))%s", constant, values_atom(number.text).text);
}

struct phrase values_number(const struct writer *writer, enum parameter_id id, int64_t number) {
    const struct parameter *parameter = parameter_get(id);
    enum vendor vendor = writer->plan->world.vendor;
    number = parameter->is_byte ? number & 0xff : parameter->narrow ? (int32_t)number : number;
    struct phrase constant = constant_for(parameter, vendor, number);
    if (*constant.text)
        return constant;
    if (parameter->type == TYPE_DESCRIPTOR && !number)
        return phrase_of("-1");
    if (parameter->type >= TYPE_ADDRESS && !number)
        return phrase_of(vendor == VENDOR_HIP || parameter->type == TYPE_STREAM ? "NULL" : "0");
    if (parameter->type == TYPE_ADDRESS)
        return phrase_of("(address_t)%#" PRIx64, (uint64_t)number);
    if (parameter->narrow || (number < 0 && number > INT32_MIN) || (parameter->type != TYPE_SIZE && number >= 0))
        return as_enumeration(writer, parameter,
                              phrase_of("%s%" PRId64, parameter->type == TYPE_SIZE ? "(size_t)" : "", number));
    return bytes(writer, (uint64_t)number);
}

/* Null if it was left out. A list of one stands for every item. */
static const struct value *value_of(const struct writer *writer, const struct statement *statement,
                                    enum parameter_id id, unsigned item) {
    const enum parameter_id *parameters = operation_get(statement ? statement->op : OP_NONE)->parameters;
    for (size_t i = 0; statement && parameters[i]; i++) {
        struct argument argument = statement->arguments[i];
        if (parameters[i] == id && argument.count)
            return &writer->plan->program->values.items[argument.first + (item < argument.count ? item : 0)];
    }
    return NULL;
}

bool values_constant(const struct writer *writer, const struct statement *statement, enum parameter_id id,
                     int64_t *constant) {
    const struct value *value = value_of(writer, statement, id, 0);
    *constant = value ? value->number : parameter_get(id)->fallback;
    *constant = parameter_get(id)->narrow ? (int32_t)*constant : *constant;
    return !value || (!value->term_count && !value->grans);
}

int64_t values_supposed(const struct writer *writer, const struct statement *statement, enum parameter_id id) {
    const struct value *value = value_of(writer, statement, id, 0);
    if (!value)
        return parameter_get(id)->fallback;
    uint64_t sum = (uint64_t)value->number + (uint64_t)value->grans * writer->plan->world.granularity;
    for (const struct term *term = value->terms; term < value->terms + value->term_count; term++) {
        uint64_t answer = plan_maker_of_name(writer->plan, term->name)->answers[term->field];
        sum += term->negative ? -answer : answer;
    }
    return (int64_t)sum;
}

static bool is_object(const struct writer *writer, const struct term *term) {
    return !term->field && writer->plan->program->names.items[term->name].type != TYPE_NUMBER;
}

const struct statement_info *values_maker(const struct writer *writer, const struct statement *statement,
                                          enum parameter_id id) {
    const struct value *value = value_of(writer, statement, id, 0);
    for (unsigned i = 0; value && i < value->term_count; i++)
        if (is_object(writer, &value->terms[i]))
            return plan_maker_of_name(writer->plan, value->terms[i].name);
    return NULL;
}

static struct phrase sum_of(const struct writer *writer, const struct value *value, enum type type) {
    struct phrase sum = {""};
    for (int pass = 0; pass < 2; pass++) /* the address comes first */
        for (const struct term *term = value->terms; term < value->terms + value->term_count; term++)
            if (is_object(writer, term) == !pass)
                add_term(&sum, term->negative,
                         variable_field(writer, plan_maker_of_name(writer->plan, term->name), term->field).text);
    if (value->grans)
        add_term(&sum, value->grans < 0, multiple(magnitude(value->grans), "GRAN").text);
    if (value->number && (type != TYPE_NUMBER || magnitude(value->number) > INT32_MAX))
        add_term(&sum, value->number < 0, bytes(writer, magnitude(value->number)).text);
    else if (value->number)
        add_term(&sum, value->number < 0, phrase_of("%" PRIu64, magnitude(value->number)).text);
    return sum;
}

struct phrase values_argument(const struct writer *writer, const struct statement *statement, enum parameter_id id,
                              unsigned item) {
    const struct parameter *parameter = parameter_get(id);
    const struct value *value = value_of(writer, statement, id, item);
    struct value plain;
    if (value && writer_is_minimal(writer)) {
        plain = *value;
        plain.number = (int64_t)((uint64_t)value->number + (uint64_t)value->grans * writer->plan->world.granularity);
        plain.grans = 0;
        value = &plain;
    }
    if (!value || (!value->term_count && !value->grans))
        return values_number(writer, id, value ? value->number : parameter->fallback);
    struct phrase sum = sum_of(writer, value, parameter->type);
    if (parameter->type == TYPE_ADDRESS && !values_maker(writer, statement, id))
        return phrase_of("(address_t)(u64)%s", values_atom(sum.text).text);
    if (parameter->narrow &&
        (value->grans || value->term_count > 1 || magnitude(value->number) > INT32_MAX || parameter->is_byte))
        sum = phrase_of("(%s)%s", parameter->is_byte ? "unsigned char" : "int", values_atom(sum.text).text);
    return as_enumeration(writer, parameter, sum);
}

const char *values_counter(unsigned level) {
    static const char *const names[MAX_LOOP_DEPTH] = {"round",   "round2",  "round3",  "round4",  "round5",  "round6",
                                                      "round7",  "round8",  "round9",  "round10", "round11", "round12",
                                                      "round13", "round14", "round15", "round16"};
    return names[level];
}

struct phrase values_round(const struct writer *writer, const struct statement_info *info, uint64_t levels,
                           int64_t constant) {
    struct phrase sum = {""};
    for (unsigned level = 0; level < info->depth; level++)
        if (levels >> level & 1)
            add_term(&sum, false, multiple(plan_stride(writer->plan, info, level), values_counter(level)).text);
    if (constant || !*sum.text)
        add_term(&sum, constant < 0, phrase_of("%" PRIu64, magnitude(constant)).text);
    return sum;
}
