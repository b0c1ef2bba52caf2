#include "supervisor/campaign/va_programs.h"

#include "lib/base/units.h"
#include "lib/program/program.h"

#include <inttypes.h>

/* Of each size, since the free addresses may lie in many gaps. */
enum { TRIES = 64 };

uint64_t va_power_below(uint64_t size) {
    return UINT64_C(1) << (63 - __builtin_clzll(size));
}

static void print_reserves(struct text *text, uint64_t count, uint64_t size) {
    if (count)
        text_print(text, "repeat %" PRIu64 "\n  reserve size=%s\nend\n", count, units_exact_size(size).text);
}

/* A first kernel and wait make the runtime take what it needs for itself, while it still can. */
void va_program_map(struct text *text, struct va_window window, uint64_t ballast, uint64_t piece) {
    struct units_text chunk = units_exact_size(window.chunk);
    program_print_header(text);
    text_print(text,
               "allow_oom\ndevice_count\nd = malloc size=8\nfill addr=d size=8\ncheck addr=d size=8\nstream_sync\n");
    text_print(text, "p = reserve size=%s\n", units_exact_size(window.chunk * window.count).text);
    for (; ballast >= window.chunk && piece >= window.chunk; ballast %= piece, piece /= 2)
        print_reserves(text, ballast / piece, piece);
    text_print(text, "mem_info\n");
    for (uint64_t i = 0; i < window.count; i++) {
        struct units_text offset = units_exact_size(i * window.chunk);
        text_print(text, "h%" PRIu64 " = create size=%s\nmap addr=p+%s size=%s handle=h%" PRIu64 "\n", i, chunk.text,
                   offset.text, chunk.text, i);
        text_print(text, "set_access addr=p+%s size=%s access=rw\n", offset.text, chunk.text);
    }
    text_print(text, "mem_info\n");
    for (uint64_t i = 0; i < window.count; i++) {
        struct units_text offset = units_exact_size(i * window.chunk);
        text_print(text, "fill addr=p+%s size=4KiB seed=%" PRIu64 "\ncheck addr=p+%s size=4KiB\n", offset.text, i,
                   offset.text);
    }
}

void va_program_reserve(struct text *text, uint64_t cap, uint64_t step) {
    program_print_header(text);
    text_print(text, "allow_oom\ndevice_count\n");
    for (uint64_t size = va_power_below(cap), name = 0; size >= step; size /= 2)
        for (int i = 0; i < TRIES; i++)
            text_print(text, "p%" PRIu64 " = reserve size=%s\n", name++, units_exact_size(size).text);
    text_print(text, "mem_info\nreserve size=%s\nmem_info\n", units_exact_size(step).text);
    for (uint64_t size = va_power_below(cap), name = 0; size >= step; size /= 2)
        for (int i = 0; i < TRIES; i++)
            text_print(text, "address_free addr=p%" PRIu64 " size=%s\n", name++, units_exact_size(size).text);
    for (uint64_t size = va_power_below(cap); size >= step; size /= 2)
        print_reserves(text, TRIES, size);
    text_print(text, "mem_info\n");
}
