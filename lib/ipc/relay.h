/* Lines about GPU faults, resets and injections in a user's command. They reach the supervisor through the journal,
 * since the command may hide its output, as ctest does. Any of the command's processes can add one. */
#pragma once

#include <stdbool.h>

enum { RELAY_LINES = 16, RELAY_LONGEST_LINE = 255 };

struct relay {
    _Atomic unsigned claimed;
    struct relay_line {
        _Atomic bool is_written;
        char text[RELAY_LONGEST_LINE];
    } lines[RELAY_LINES];
};

/* The library that is preloaded into a command defines this, for softgpu and for itself. It is null elsewhere. */
void hipshake_relay(const char *line) __attribute__((weak));
