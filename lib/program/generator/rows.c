/* The moves that the operations' rows describe. */
#include "lib/base/units.h"
#include "lib/program/generator/state.h"

#include <string.h>
#include <sys/param.h>

enum category generator_category_of(enum operation_id op, const struct row_move *move) {
    static const enum category categories[FAMILY_CONTROL + 1] = {
        [FAMILY_DEVICE] = CATEGORY_DEVICE,   [FAMILY_STREAM] = CATEGORY_STREAM,
        [FAMILY_EVENT] = CATEGORY_EVENT,     [FAMILY_ALLOCATION] = CATEGORY_ALLOCATION,
        [FAMILY_VMM] = CATEGORY_VMM,         [FAMILY_COPY] = CATEGORY_COPY,
        [FAMILY_KERNEL] = CATEGORY_KERNEL,   [FAMILY_GRAPH] = CATEGORY_GRAPH,
        [FAMILY_MODULE] = CATEGORY_MODULE,   [FAMILY_POOL] = CATEGORY_POOL,
        [FAMILY_MANAGED] = CATEGORY_MANAGED, [FAMILY_IPC] = CATEGORY_IPC};
    return categories[move->family ?: operation_get(op)->family];
}

struct expansion {
    struct generator *generator;
    struct snippet size, stream;
    struct text text;
};

/* The first bar or closing bracket that isn't inside other brackets; or the end of the script. */
static const char *end_of_part(const char *at) {
    for (int depth = 0; *at && (depth || !strchr("|>}", *at)); at++)
        depth += (*at == '<' || *at == '{') - (*at == '>' || *at == '}');
    return at;
}

/* NOLINTBEGIN(misc-no-recursion): brackets nest */

static void expand_part(struct expansion *expansion, const char *at);

/* Returns the closing bracket. */
static const char *expand_brackets(struct expansion *expansion, const char *opening) {
    enum { MOST_PARTS = 16 };
    const char *parts[MOST_PARTS], *at = opening;
    unsigned count = 0;
    do {
        parts[count++] = at + 1;
        at = end_of_part(at + 1);
    } while (*at == '|' && count < MOST_PARTS);
    do {
        unsigned drawn = generator_below(expansion->generator, count);
        expand_part(expansion, parts[drawn]);
        parts[drawn] = parts[--count];
    } while (count && *opening == '{');
    return at;
}

static void expand_part(struct expansion *expansion, const char *at) {
    for (const char *end = end_of_part(at); at < end; at++)
        if (*at == '<' || *at == '{')
            at = expand_brackets(expansion, at);
        else if (*at == '!')
            text_print(&expansion->text, "%u", ++expansion->generator->seeds);
        else if (*at == '#' || *at == '~')
            text_print(&expansion->text, "%s", *at == '#' ? expansion->size.text : expansion->stream.text);
        else
            text_add(&expansion->text, at, 1);
}

/* NOLINTEND(misc-no-recursion) */

bool generator_expand_script(struct generator *generator, const char *script) {
    struct extent most = {0, LARGEST_SCRIPT_SIZE};
    struct extent size = generator_size_within(generator, most, most);
    struct expansion expansion = {generator, extent_snippet(size),
                                  generator_stream_argument(generator, generator_pick_stream(generator))};
    if (generator->budget < 4 * MAX(extent_bytes(generator, size), 32 * KIB))
        return false;
    expand_part(&expansion, script);
    generator_write_script(generator, ++generator->names, text_string(&expansion.text));
    text_free(&expansion.text);
    return true;
}

/* Optional arguments are left out, but for the stream and the device. */
static bool write_from_roles(struct generator *generator, enum operation_id op, unsigned memory) {
    const struct operation *operation = operation_get(op);
    int stream = operation_takes(op, ARG_STREAM) ? generator_pick_stream(generator) : IDLE;
    struct snippet address = {""}, size = {""};
    struct area area;
    if (operation_takes(op, ARG_ADDR)) {
        if (!generator_pick_area(generator, operation->writes, &area) ||
            !(memory >> (area.object ?: OBJECT_RESERVATION) & 1))
            return false;
        struct extent part = operation_takes(op, ARG_SIZE) ? generator_size_within(generator, area.size, area.size)
                                                           : (struct extent){0, 1};
        TEXT_SET(address.text, " addr=%s",
                 generator_address(area.name, generator_part_of_size(generator, area, part).start).text);
        if (operation_takes(op, ARG_SIZE))
            TEXT_SET(size.text, " size=%s", extent_snippet(part).text);
        if (operation->reads || operation->writes) {
            generator_order(generator, &area, stream);
            area_set_user(&area, stream == IDLE ? NULL_STREAM : stream);
        }
    }
    generator_line(generator, "%s%s%s%s%s", operation->name, address.text, size.text,
                   operation_takes(op, ARG_DEVICE) ? generator_device_argument(generator).text : "",
                   generator_stream_argument(generator, stream).text);
    return true;
}

bool generator_make_row_move(struct generator *generator, enum operation_id op, const struct row_move *move) {
    if (move->needs_one_thread && !generator_has_one_thread(generator))
        return false;
    return move->script ? generator_expand_script(generator, move->script)
                        : write_from_roles(generator, op, move->memory);
}
