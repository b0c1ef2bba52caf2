/* Notes which of the runtime's exported functions this process calls, for `hipshake coverage`. */
#pragma once

#include "lib/ipc/function_set.h"

struct runtime;

/* Notes in `use` the functions that the process can call, and from here on those that it does call. Call it before any
 * thread starts. `use` must outlive the runtime. */
void called_begin(const struct runtime *runtime, struct function_use *use);
/* Call it just before the function. */
void called_note(const void *function);

/* Notes a pointer to a function, and yields it: CALLED(function)(arguments). */
#define CALLED(function) (called_note((const void *)(function)), (function))
