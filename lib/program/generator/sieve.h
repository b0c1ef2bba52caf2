/* The last step in writing a program. It takes out the calls that the request leaves out or avoids, with all that
 * depends on them, and lets some others go through another of HIP's functions. */
#pragma once

#include "lib/program/generator/generator.h"

/* `section` is one process's text, which it changes. `is_steering` says whether AVOID_MOSTLY counts. */
void sieve_apply(const struct generator_request *request, bool is_steering, struct text *section);
