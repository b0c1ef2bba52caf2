#include "lib/program/generator/draft.h"

#include <stdarg.h>
#include <stdio.h>

void draft_line(struct draft *draft, const char *format, ...) {
    char line[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    text_print(draft->text, "%*s%s\n", 2 * (int)draft->depth, "", line);
    draft->lines++;
}

void draft_script(struct draft *draft, unsigned name, const char *format, ...) {
    char script[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(script, sizeof script, format, arguments);
    va_end(arguments);
    struct text line = {0};
    for (const char *at = script; *at; at++) {
        if (*at == ';') {
            draft_line(draft, "%s", text_string(&line));
            text_clear(&line);
        } else if (*at == '$') {
            text_print(&line, "%s", draft_name(draft, *++at, name).text);
        } else if (*at == '@') {
            text_print(&line, "%d", draft->device);
        } else {
            text_add(&line, at, 1);
        }
    }
    text_free(&line);
}

struct phrase draft_name(const struct draft *draft, char letter, unsigned name) {
    struct phrase phrase;
    if (draft->thread)
        TEXT_SET(phrase.text, "%c%u_%u", letter, name, draft->thread);
    else
        TEXT_SET(phrase.text, "%c%u", letter, name);
    return phrase;
}

struct phrase draft_address(struct phrase name, struct extent offset) {
    struct phrase phrase = name;
    if (offset.grans || offset.bytes)
        TEXT_SET(phrase.text, "%s+%s", name.text, extent_phrase(offset).text);
    return phrase;
}

bool draft_chance(struct draft *draft, double probability) {
    return random_chance(&draft->random, probability);
}

unsigned draft_below(struct draft *draft, unsigned limit) {
    return (unsigned)random_below(&draft->random, limit);
}

bool draft_avoids(const struct draft *draft, enum rule_id rule) {
    return rule && draft->request->avoided[rule] >= (draft->steering ? AVOID_MOSTLY : AVOID_ALWAYS);
}

bool draft_spend(struct draft *draft, uint64_t bytes) {
    if (bytes > draft->budget)
        return false;
    draft->budget -= bytes;
    return true;
}

int draft_pick_slot(struct draft *draft, const void *slots, size_t count, size_t size, bool used) {
    int picked = -1;
    unsigned seen = 0;
    for (size_t i = 0; i < count; i++) {
        const unsigned *name = (const void *)((const char *)slots + i * size);
        if ((*name != 0) == used && draft_below(draft, ++seen) == 0)
            picked = (int)i;
    }
    return picked;
}

struct phrase draft_device_argument(const struct draft *draft) {
    struct phrase phrase = {""};
    if (draft->device)
        TEXT_SET(phrase.text, " device=%d", draft->device);
    return phrase;
}

void draft_tear_down(struct draft *draft) {
    draft_free_regions(draft);
    draft_free_buffers(draft);
    draft_destroy_streams(draft);
    draft_destroy_events(draft);
}
