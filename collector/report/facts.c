#include "collector/report/facts.h"

#include "collector/json.h"
#include "lib/base/clock.h"

#include <stdarg.h>

struct fact *facts_add(struct facts *facts, const char *label, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    json_t *words = json_vsprintf(format, arguments);
    va_end(arguments);
    struct fact *fact = ARRAY_PUSH(facts->list);
    fact->label = label;
    text_print(&fact->text, "%s", words ? json_string_value(words) : "");
    json_decref(words);
    return fact;
}

void facts_add_row(struct facts *facts, const char *label, const char *value) {
    if (*value)
        facts_add(facts, label, "%s", value);
}

void facts_free(struct facts *facts) {
    ARRAY_EACH (fact, facts->list)
        text_free(&fact->text);
    ARRAY_FREE(facts->list);
}

struct facts_amount facts_amount(uint64_t count, const char *noun) {
    struct facts_amount amount;
    TEXT_SET(amount.text, "%s %s%s", units_count(count).text, noun, count == 1 ? "" : "s");
    return amount;
}

struct units_text facts_seconds(const json_t *object) {
    int64_t time = json_get_seconds(object, "seconds");
    uint64_t size = (uint64_t)llabs(time);
    struct units_text result;
    TEXT_SET(result.text, "%s%s", time < 0 ? "-" : "",
             units_duration(size < SECOND ? size : size - size % (SECOND / 10)).text);
    return result;
}

const char *facts_text_or(const json_t *object, const char *key, const char *otherwise) {
    const char *value = json_get_text(object, key);
    return *value ? value : otherwise;
}

void facts_print_counts(const json_t *counts, struct text *text) {
    const char *separator = "";
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)counts, name, value) {
        text_print(text, "%s%s %s", separator, name, units_count(json_get_count(counts, name)).text);
        separator = ", ";
    }
}

void facts_print_some(const json_t *strings, size_t most, struct text *text) {
    size_t count = json_array_size(strings);
    for (size_t i = 0; i < count && i < most; i++) {
        const char *string = json_string_value(json_array_get(strings, i));
        text_print(text, "%s%s", i ? ", " : "", string ? string : "?");
    }
    if (count > most)
        text_print(text, " and %s more", units_count(count - most).text);
}
