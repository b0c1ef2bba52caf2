/* The code of HIP and of ROCr in this process, and the frames that a thread has in it. */
#pragma once

#include "lib/program/schedule.h"

enum code_library { CODE_HIP, CODE_ROCR, CODE_LIBRARIES };

struct code {
    const char *path; /* the loader's; null if the library isn't loaded */
    uintptr_t base;   /* from which offsets count */
    uintptr_t start, end;
    uint64_t hash;
};

extern struct code code_libraries[CODE_LIBRARIES];

/* Call it once the libraries are loaded, and before anything has changed their code. Returns a hash of that code, which
 * is never 0. */
uint32_t code_find(void);

/* CODE_LIBRARIES if the address is in neither. */
static inline enum code_library code_library_at(uintptr_t address) {
    enum code_library library = CODE_HIP;
    while (library < CODE_LIBRARIES &&
           (address < code_libraries[library].start || address >= code_libraries[library].end))
        library++;
    return library;
}

/* Sets the place's frames from the calling thread's stack. `address` stands for the first of them. */
void code_unwind(uintptr_t address, struct stall_place *place);
/* Sets the addresses of the calling thread's innermost frames in either library, and zeros after them. */
void code_list_callers(uint64_t *addresses, size_t most);
