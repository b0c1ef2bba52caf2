#include "lib/program/generator/state.h"

#include <stdarg.h>
#include <stdio.h>

void generator_line(struct generator *generator, const char *format, ...) {
    char line[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    text_print(generator->text, "%*s%s\n", 2 * (int)generator->depth, "", line);
    generator->lines++;
}

void generator_write_script(struct generator *generator, unsigned name, const char *script) {
    struct text line = {0};
    for (const char *at = script; *at; at++) {
        if (*at == ';') {
            generator_line(generator, "%s", text_string(&line));
            text_clear(&line);
        } else if (*at == '$') {
            text_print(&line, "%s", generator_name(generator, *++at, name).text);
        } else if (*at == '@') {
            text_print(&line, "%d", generator->device);
        } else {
            text_add(&line, at, 1);
        }
    }
    text_free(&line);
}

void generator_script(struct generator *generator, unsigned name, const char *format, ...) {
    char script[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(script, sizeof script, format, arguments);
    va_end(arguments);
    generator_write_script(generator, name, script);
}

struct snippet generator_name(const struct generator *generator, char letter, unsigned name) {
    struct snippet snippet;
    if (generator->thread)
        TEXT_SET(snippet.text, "%c%u_%u", letter, name, generator->thread);
    else
        TEXT_SET(snippet.text, "%c%u", letter, name);
    return snippet;
}

struct snippet generator_address(struct snippet name, struct extent offset) {
    struct snippet snippet = name;
    if (offset.grans || offset.bytes)
        TEXT_SET(snippet.text, "%s+%s", name.text, extent_snippet(offset).text);
    return snippet;
}

bool generator_chance(struct generator *generator, double probability) {
    return random_chance(&generator->random, probability);
}

unsigned generator_below(struct generator *generator, unsigned limit) {
    return (unsigned)random_below(&generator->random, limit);
}

bool generator_avoids(const struct generator *generator, enum rule_id rule) {
    return rule && generator->request->avoided[rule] >= (generator->steering ? AVOID_MOSTLY : AVOID_ALWAYS);
}

bool generator_has_one_thread(const struct generator *generator) {
    return profile_threads(generator->request->profile, generator->request->threads) == 1;
}

bool generator_spend(struct generator *generator, uint64_t bytes) {
    if (bytes > generator->budget)
        return false;
    generator->budget -= bytes;
    return true;
}

int generator_pick_slot(struct generator *generator, const void *slots, size_t count, size_t size, bool used) {
    int picked = -1;
    unsigned seen = 0;
    for (size_t i = 0; i < count; i++) {
        const unsigned *name = (const void *)((const char *)slots + i * size);
        if ((*name != 0) == used && generator_below(generator, ++seen) == 0)
            picked = (int)i;
    }
    return picked;
}

struct snippet generator_device_argument(const struct generator *generator) {
    struct snippet snippet = {""};
    if (generator->device)
        TEXT_SET(snippet.text, " device=%d", generator->device);
    return snippet;
}

void generator_tear_down(struct generator *generator) {
    generator_free_regions(generator);
    generator_free_buffers(generator);
    generator_destroy_streams(generator);
    generator_destroy_events(generator);
}
