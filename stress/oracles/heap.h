/* The heap oracle: makes the runtime's uses after free visible, though it was built with no sanitizer. It covers the
 * objects that HIP and ROCr themselves make with `new` and end with `delete`. */
#pragma once

#include "lib/ipc/heap_mode.h"
#include "lib/ipc/journal.h"

#include <stdbool.h>
#include <stdint.h>

/* Once the library at that path is loaded, and before its first call. False if it imports no `delete`. */
bool heap_install(enum heap_mode mode, const char *library);
/* Ends the worker with a finding if a block that was deleted since the last review has been written to. */
void heap_review(void);
/* Whether a faulting address is in a block that HEAP_GUARD has closed. Safe in a signal handler. */
bool heap_is_deleted(uint64_t address);
/* From here on HEAP_GUARD notes who deletes each block, which is slow. Call it after code_find. */
void heap_note_deletions(void);
/* All zeros if none was noted for that address. Safe in a signal handler. */
struct journal_deletion heap_find_deletion(uint64_t address);
