/* The programs of `probe va`, one for each phase. Each is added to `text` whole, and its mem_info calls take the
 * readings that it is judged by. */
#pragma once

#include "lib/base/text.h"

#include <stdint.h>

/* A window of `count` chunks, which is reserved and then mapped. */
struct va_window {
    uint64_t chunk, count;
};

/* Reserves the window, then `ballast` more bytes in pieces of at most `piece`, and maps the window. */
enum { VA_BEFORE_MAPPING, VA_AFTER_MAPPING, VA_MAPPING_READINGS };
void va_program_map(struct text *text, struct va_window window, uint64_t ballast, uint64_t piece);

/* Reserves ever smaller pieces down to `step`, asks for one more, frees them all, and starts again. */
enum { VA_AT_CEILING, VA_PAST_CEILING, VA_AFTER_FREEING, VA_RESERVING_READINGS };
void va_program_reserve(struct text *text, uint64_t cap, uint64_t step);

/* The largest power of two that is no more than `size`, which isn't 0. */
uint64_t va_power_below(uint64_t size);
