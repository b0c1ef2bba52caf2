/* Variants of a program with a schedule, each with fewer or other stalls. A stall is known by its line. Pure. */
#pragma once

#include "lib/program/schedule.h"

struct stall_lines {
    ARRAY(uint32_t) list;
};

/* What becomes of a stall that is taken out. Its thread is still delayed, so that the order of all other calls stays.
 */
enum stall_fate { STALL_WAITS_AFTER_CALL, STALL_WAITS_BEFORE_CALL };

struct stall_variant {
    const uint32_t *kept; /* the others are taken out */
    size_t kept_count;
    enum stall_fate fate;
    /* If set, the stall that is kept last gets these. */
    const struct stall_place *place;
    uint32_t build, race;
};

/* Replaces `variant`'s text. Returns the line that the last of the kept stalls has in it, or 0. */
uint32_t stalls_print_variant(const struct text *program, const struct stall_variant *request, struct text *variant);
/* The statement of the `stall` on that line, or null. */
const struct statement *stalls_find(const struct program *program, uint32_t line);
