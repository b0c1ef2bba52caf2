#include "collector/json.h"

#include "base/text.h"

#include <string.h>

void json_set_text(json_t *object, const char *key, const char *value) {
    if (!value || !*value)
        return;
    struct text text = {0};
    text_add_printable(&text, value, strlen(value));
    json_object_set_new(object, key, json_string(text_string(&text)));
    text_free(&text);
}
