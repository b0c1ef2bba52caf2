/* Short forms for Jansson. A getter takes a null object, and gives an empty value for a missing or mistyped field. */
#pragma once

#include "collector/findings/signature.h"
#include "lib/base/text.h"

#include <jansson.h>
#include <stdint.h>

/* Sets the field to the value made printable, since Jansson refuses a string that isn't UTF-8. A value that is null or
 * empty doesn't apply, and is left out. */
void json_set_text(json_t *object, const char *key, const char *value);
void json_set_count(json_t *object, const char *key, uint64_t value);
void json_add_count(json_t *object, const char *key, uint64_t more);
void json_set_flag(json_t *object, const char *key, bool value);
/* Stores seconds, rounded to the millisecond. */
void json_set_seconds(json_t *object, const char *key, int64_t nanoseconds);
/* Stores a string such as "0x7f00", since not every JSON reader keeps 64 bits of a number. */
void json_set_address(json_t *object, const char *key, uint64_t address);
/* Each returns the field, which it first makes if there is none of that type. */
json_t *json_need_object(json_t *parent, const char *key);
json_t *json_need_array(json_t *parent, const char *key);
/* Appends the value, made printable, unless the array has it already. */
void json_include_text(json_t *array, const char *value);
bool json_includes_text(const json_t *array, const char *value);

const char *json_get_text(const json_t *object, const char *key) __attribute__((returns_nonnull));
uint64_t json_get_count(const json_t *object, const char *key);
double json_get_real(const json_t *object, const char *key);
bool json_get_flag(const json_t *object, const char *key);
/* Reads a field of seconds, and returns nanoseconds. */
int64_t json_get_seconds(const json_t *object, const char *key);
bool json_get_address(const json_t *object, const char *key, uint64_t *address);
bool json_has_text(const json_t *object, const char *key, const char *value);
/* Whether both have the same value for the field, or neither has it. */
bool json_agree_on(const json_t *one, const json_t *other, const char *key);

/* Sets a finding's `id`, `kind`, `signature`, `fields` and `injected`. */
void json_set_signature(json_t *finding, const struct signature *signature);
/* Reads a signature back from a finding's `fields`. */
struct signature json_get_signature(const json_t *finding);

/* Each ends with a newline. */
void json_print(const json_t *json, struct text *text);
void json_print_line(const json_t *json, struct text *text);

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define JSON_EACH(item, array)                                                                                         \
    for (size_t item##_index = 0, item##_once = 1; item##_once; item##_once = 0)                                       \
        for (json_t * item; (item = json_array_get(array, item##_index)); item##_index++)
/* NOLINTEND(bugprone-macro-parentheses) */
