/* A library's blocks as a tracefile of lcov. A breakpoint is hit once, so each count is 0 or 1. */
#include "collector/coverage/result.h"

#include <string.h>

/* A line, or a function that starts on it. */
struct source_point {
    struct code_line line;
    const char *function; /* or null */
    bool is_hit;
};

struct source_points {
    ARRAY(struct source_point) list;
};

static int compare_files(const struct source_point *one, const struct source_point *other) {
    return strcmp(one->line.folder, other->line.folder) ?: strcmp(one->line.file, other->line.file);
}

static int by_place(const void *left, const void *right) {
    const struct source_point *one = left, *other = right;
    return compare_files(one, other)
               ?: (one->line.number > other->line.number) - (one->line.number < other->line.number);
}

static int by_offset(const void *offset, const void *function) {
    uint32_t one = *(const uint32_t *)offset, other = ((const struct code_function *)function)->offset;
    return (one > other) - (one < other);
}

/* A line is hit if a block that holds some of its code is. Code that the linker dropped lies before every block. */
static void add_line(const struct code_line *line, const struct coverage_blocks *blocks,
                     struct code_functions *functions, struct source_points *points) {
    size_t after_first = coverage_blocks_before(blocks, line->start + 1);
    if (!after_first)
        return;
    bool starts_hit = blocks->list.items[after_first - 1].marks != 0, is_hit = starts_hit;
    for (size_t at = after_first; at < blocks->list.count && blocks->list.items[at].offset < line->end; at++)
        is_hit |= blocks->list.items[at].marks != 0;
    *ARRAY_PUSH(points->list) = (struct source_point){*line, NULL, is_hit};
    struct code_function *function = functions->list.count ? bsearch(&line->start, functions->list.items,
                                                                     functions->list.count, sizeof *function, by_offset)
                                                           : NULL;
    if (function && function->name) {
        *ARRAY_PUSH(points->list) = (struct source_point){*line, function->name, starts_hit};
        function->name = NULL; /* several lines may start where it does */
    }
}

/* A name must stay on its line. */
static void add_name(struct text *text, const char *name) {
    text_add_printable(text, name, strcspn(name, "\n"));
}

static void print_file(const struct source_point *first, const struct source_point *end, struct text *text) {
    unsigned found = 0, hit = 0;
    text_print(text, "SF:");
    add_name(text, first->line.folder);
    text_print(text, "%s", *first->line.folder ? "/" : "");
    add_name(text, first->line.file);
    for (const struct source_point *point = first; point < end; point++) {
        if (!point->function)
            continue;
        text_print(text, "\nFN:%u,", point->line.number);
        add_name(text, point->function);
        text_print(text, "\nFNDA:%d,", point->is_hit);
        add_name(text, point->function);
        found++;
        hit += point->is_hit;
    }
    text_print(text, "\nFNF:%u\nFNH:%u\n", found, hit);
    found = hit = 0;
    for (const struct source_point *point = first; point < end; found++) {
        unsigned number = point->line.number;
        bool is_hit = false;
        for (; point < end && point->line.number == number; point++)
            is_hit |= point->is_hit;
        text_print(text, "DA:%u,%d\n", number, is_hit);
        hit += is_hit;
    }
    text_print(text, "LF:%u\nLH:%u\nend_of_record\n", found, hit);
}

bool lcov_print(struct symbols *symbols, const struct coverage_blocks *blocks, struct text *text) {
    struct code_lines lines = symbols_lines(symbols);
    struct code_functions functions = symbols_functions(symbols);
    struct source_points points = {0};
    ARRAY_EACH (line, lines.list)
        add_line(line, blocks, &functions, &points);
    size_t count = points.list.count;
    struct source_point *all = points.list.items;
    if (count)
        qsort(all, count, sizeof *all, by_place);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_files(&all[first], &all[end]) == 0)
            end++;
        print_file(all + first, all + end, text);
    }
    ARRAY_FREE(points.list);
    ARRAY_FREE(functions.list);
    ARRAY_FREE(lines.list);
    return count > 0;
}
