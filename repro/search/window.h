/* Finds the function in which a race's window lies. Pure: its caller runs the trials.
 *
 * A stall shows a race wherever it is between two steps of the runtime's that belong together. Those places are the
 * race's window. The innermost function that has all of the window is the same whichever place was found first, and
 * whichever call led there, so it names the race. */
#pragma once

#include "lib/program/schedule.h"

enum window_answer { WINDOW_NOT_REACHED, WINDOW_PASSES, WINDOW_FAILS };

struct window_host {
    void *context;
    enum window_answer (*stall_at)(void *context, const struct stall_place *place);
};

/* A stall at `found` fails. Returns the offset of a function of HIP's, or 0 if that place has no frame there. */
uint32_t window_find(const struct stall_place *found, struct window_host host);
