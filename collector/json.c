#include "collector/json.h"

#include "lib/base/clock.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static json_t *printable_string(const char *value) {
    struct text text = {0};
    text_add_printable(&text, value, strlen(value));
    json_t *string = json_string(text_string(&text));
    text_free(&text);
    return string;
}

void json_set_text(json_t *object, const char *key, const char *value) {
    if (value && *value)
        json_object_set_new(object, key, printable_string(value));
}

void json_set_count(json_t *object, const char *key, uint64_t value) {
    json_object_set_new(object, key, json_integer(value > INT64_MAX ? INT64_MAX : (json_int_t)value));
}

void json_add_count(json_t *object, const char *key, uint64_t more) {
    json_set_count(object, key, json_get_count(object, key) + more);
}

void json_set_flag(json_t *object, const char *key, bool value) {
    json_object_set_new(object, key, json_boolean(value));
}

void json_set_seconds(json_t *object, const char *key, int64_t nanoseconds) {
    json_object_set_new(object, key, json_real(round((double)nanoseconds / MILLISECOND) / 1000));
}

void json_set_address(json_t *object, const char *key, uint64_t address) {
    json_object_set_new(object, key, json_sprintf("0x%" PRIx64, address));
}

json_t *json_need_object(json_t *parent, const char *key) {
    if (!json_is_object(json_object_get(parent, key)))
        json_object_set_new(parent, key, json_object());
    return json_object_get(parent, key);
}

json_t *json_need_array(json_t *parent, const char *key) {
    if (!json_is_array(json_object_get(parent, key)))
        json_object_set_new(parent, key, json_array());
    return json_object_get(parent, key);
}

bool json_includes_text(const json_t *array, const char *value) {
    JSON_EACH (item, array)
        if (json_is_string(item) && strcmp(json_string_value(item), value) == 0)
            return true;
    return false;
}

void json_include_text(json_t *array, const char *value) {
    if (!*value || json_includes_text(array, value))
        return;
    json_t *string = printable_string(value);
    if (!json_includes_text(array, json_string_value(string)))
        json_array_append(array, string);
    json_decref(string);
}

const char *json_get_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

uint64_t json_get_count(const json_t *object, const char *key) {
    json_int_t count = json_integer_value(json_object_get(object, key));
    return count > 0 ? (uint64_t)count : 0;
}

double json_get_real(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

bool json_get_flag(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

/* The value is limited to thirty years either way, so that a few can be added with no overflow. */
int64_t json_get_seconds(const json_t *object, const char *key) {
    return llround(fmax(-1e9, fmin(1e9, json_get_real(object, key))) * (double)SECOND);
}

bool json_get_address(const json_t *object, const char *key, uint64_t *address) {
    const char *text = json_get_text(object, key);
    *address = strtoull(text, NULL, 16);
    return text_starts_with(text, "0x");
}

bool json_has_text(const json_t *object, const char *key, const char *value) {
    return strcmp(json_get_text(object, key), value) == 0;
}

bool json_agree_on(const json_t *one, const json_t *other, const char *key) {
    const json_t *left = json_object_get(one, key), *right = json_object_get(other, key);
    return (!left && !right) || json_equal(left, right);
}

void json_set_signature(json_t *finding, const struct signature *signature) {
    struct text text = {0};
    signature_print(signature, &text);
    json_set_text(finding, "id", signature_id(signature).text);
    json_set_text(finding, "kind", signature->fields[FIELD_KIND]);
    json_set_text(finding, "signature", text_string(&text));
    text_free(&text);
    json_t *fields = json_need_object(finding, "fields");
    json_set_count(fields, "format", SIGNATURE_FORMAT);
    for (enum signature_field field = 0; field < FIELD_COUNT; field++)
        json_set_text(fields, signature_field_name(field), signature->fields[field]);
    json_set_flag(finding, "injected", *signature->fields[FIELD_INJECTED]);
}

struct signature json_get_signature(const json_t *finding) {
    struct signature signature;
    for (enum signature_field field = 0; field < FIELD_COUNT; field++)
        signature_set(&signature, field,
                      json_get_text(json_object_get(finding, "fields"), signature_field_name(field)));
    return signature;
}

static void print_with_flags(const json_t *json, size_t flags, struct text *text) {
    char *string = json_dumps(json, flags | JSON_REAL_PRECISION(12));
    text_print(text, "%s\n", string ? string : "");
    free(string);
}

void json_print(const json_t *json, struct text *text) {
    print_with_flags(json, JSON_INDENT(2), text);
}

void json_print_line(const json_t *json, struct text *text) {
    print_with_flags(json, JSON_COMPACT, text);
}
