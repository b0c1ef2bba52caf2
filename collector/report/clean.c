#include "collector/report/clean.h"

#include "collector/json.h"
#include "lib/base/memory.h"

#include <string.h>

enum { LONGEST_STRING = 8192, DEEPEST = 8 };

struct character {
    unsigned code;
    size_t length;
};

/* The string must be valid UTF-8. */
static struct character character_at(const char *string) {
    const unsigned char *bytes = (const unsigned char *)string;
    if (bytes[0] < 0x80)
        return (struct character){bytes[0], 1};
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    unsigned code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++)
        code = code << 6 | (bytes[i] & 0x3f);
    return (struct character){code, length};
}

static bool is_unsafe(unsigned code) {
    static const unsigned ranges[][2] = {
        {0x007f, 0x009f}, /* terminal controls */
        {0x061c, 0x061c}, /* Arabic letter mark */
        {0x200b, 0x200b}, /* zero-width space */
        {0x200e, 0x200f}, /* direction marks */
        {0x2028, 0x202e}, /* line and paragraph separators, embeddings and overrides */
        {0x2066, 0x2069}, /* isolates */
        {0xfeff, 0xfeff}, /* byte order mark */
        {0xfffe, 0xffff}, /* not characters in XML */
    };
    for (size_t i = 0; i < COUNT_OF(ranges) && code >= ranges[i][0]; i++)
        if (code <= ranges[i][1])
            return true;
    return false;
}

static void replace_unsafe(struct text *text, const char *string, bool escape) {
    while (*string) {
        struct character character = character_at(string);
        if (!is_unsafe(character.code))
            text_add(text, string, character.length);
        else if (escape)
            text_print(text, "\\u%04X", character.code);
        else
            text_add(text, "?", 1);
        string += character.length;
    }
}

void clean_add(struct text *text, const char *bytes, size_t length) {
    struct text printable = {0};
    text_add_printable(&printable, bytes, length);
    replace_unsafe(text, text_string(&printable), false);
    text_free(&printable);
}

void clean_add_json(struct text *text, const char *json) {
    replace_unsafe(text, json, true);
}

static json_t *copy_string(const char *string, bool keep_lines) {
    struct text text = {0};
    size_t length = strnlen(string, LONGEST_STRING);
    clean_add(&text, string, length);
    text_print(&text, "%s", string[length] ? "..." : "");
    for (size_t i = 0; !keep_lines && i < text.length; i++)
        if (text.bytes[i] == '\n' || text.bytes[i] == '\t')
            text.bytes[i] = ' ';
    json_t *copy = json_string(text_string(&text));
    text_free(&text);
    return copy;
}

/* NOLINTNEXTLINE(misc-no-recursion): it stops at DEEPEST */
static json_t *copy_value(const json_t *json, const char *key, unsigned depth) {
    if (!json || depth > DEEPEST)
        return json_null();
    if (json_is_string(json))
        return copy_string(json_string_value(json), strcmp(key, "excerpt") == 0 || strcmp(key, "folder") == 0);
    if (!json_is_array(json) && !json_is_object(json))
        return json_deep_copy(json);
    json_t *copy = json_is_array(json) ? json_array() : json_object();
    JSON_EACH (item, json)
        json_array_append_new(copy, copy_value(item, "", depth + 1));
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)json, name, value) {
        json_t *clean_name = copy_string(name, false);
        json_object_set_new(copy, json_string_value(clean_name), copy_value(value, name, depth + 1));
        json_decref(clean_name);
    }
    return copy;
}

json_t *clean_copy(const json_t *json) {
    return copy_value(json, "", 0);
}
