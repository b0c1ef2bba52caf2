/* The moves that the operations' rows describe. */
#include "lib/program/generator/state.h"

#include <string.h>

enum category generator_category_of(enum operation_id op) {
    static const enum category categories[FAMILY_CONTROL + 1] = {
        [FAMILY_DEVICE] = CATEGORY_DEVICE,         [FAMILY_STREAM] = CATEGORY_STREAM, [FAMILY_EVENT] = CATEGORY_EVENT,
        [FAMILY_ALLOCATION] = CATEGORY_ALLOCATION, [FAMILY_VMM] = CATEGORY_VMM,       [FAMILY_COPY] = CATEGORY_COPY,
        [FAMILY_KERNEL] = CATEGORY_KERNEL,         [FAMILY_GRAPH] = CATEGORY_GRAPH};
    return categories[operation_get(op)->family];
}

/* It needs room in the budget for two of its size. */
static bool write_script(struct generator *generator, const char *script) {
    struct extent most = {0, LARGEST_SCRIPT_SIZE};
    struct extent size = generator_size_within(generator, most, most);
    struct snippet stream = generator_stream_argument(generator, generator_pick_stream(generator));
    struct text lines = {0};
    if (generator->budget < 2 * extent_bytes(generator, size))
        return false;
    for (const char *at = script; *at; at++)
        if (*at == '!')
            text_print(&lines, "%u", ++generator->seeds);
        else if (*at == '#' || *at == '~')
            text_print(&lines, "%s", *at == '#' ? extent_snippet(size).text : stream.text);
        else
            text_add(&lines, at, 1);
    generator_script(generator, ++generator->names, "%s", text_string(&lines));
    text_free(&lines);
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
    return move->script ? write_script(generator, move->script) : write_from_roles(generator, op, move->memory);
}
