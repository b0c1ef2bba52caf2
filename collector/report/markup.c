#include "collector/report/markup.h"

#include <string.h>

void markup_add(struct text *text, const char *before, const char *value, const char *after) {
    static const char special[] = "&<>\"'";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    text_print(text, "%s", before);
    while (*value) {
        size_t plain = strcspn(value, special);
        text_add(text, value, plain);
        value += plain;
        if (*value)
            text_print(text, "%s", entities[strchr(special, *value++) - special]);
    }
    text_print(text, "%s", after);
}

void markup_take(struct text *text, const char *before, struct text *value, const char *after) {
    markup_add(text, before, text_string(value), after);
    text_free(value);
}
