/* Whether a process had to compile HIP's built-in kernels (cold), or could take them from a cache (warm). */
#pragma once

/* START_MIXED is a value of the option --start. A single process is always cold or warm. */
enum start_kind { START_UNKNOWN, START_COLD, START_WARM, START_MIXED, START_KINDS };

/* Empty for START_UNKNOWN. */
static inline const char *start_kind_name(enum start_kind kind) {
    static const char *const names[START_KINDS] = {"", "cold", "warm", "mixed"};
    return names[kind];
}
