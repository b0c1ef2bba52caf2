/* Finds the function in which a race's window lies. Pure: its caller runs the trials.
 *
 * A stall shows a race wherever it is between two steps of the runtime's that belong together. Those places are the
 * race's window. Their innermost common function is the same whichever of them was found first, and whichever call led
 * there, so it names the race. */
#pragma once

#include "lib/program/schedule.h"

struct window_host {
    void *context;
    bool (*fails_at)(void *context, const struct stall_place *place);
};

/* `places` are all that the held call has, in order, and a stall at `found` fails. Returns the offset of a function of
 * HIP's, or 0 if `found` has no frame there. */
uint32_t window_find(const struct stall_place *places, size_t count, const struct stall_place *found,
                     struct window_host host);
