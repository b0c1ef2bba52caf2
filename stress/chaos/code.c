#include "stress/chaos/code.h"

#include <link.h>
#include <string.h>
#include <unwind.h>
#include <xxhash.h>

struct code code_libraries[CODE_LIBRARIES];

static int note_library(struct dl_phdr_info *info, size_t size, void *context) {
    static const char *const stems[CODE_LIBRARIES] = {"libamdhip64", "libhsa-runtime64"};
    (void)size, (void)context;
    for (enum code_library library = 0; library < CODE_LIBRARIES; library++) {
        struct code *code = &code_libraries[library];
        if (strncmp(basename(info->dlpi_name), stems[library], strlen(stems[library])) != 0)
            continue;
        for (const Elf64_Phdr *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum; segment++)
            if (segment->p_type == PT_LOAD && segment->p_flags & PF_X && segment->p_memsz > code->end - code->start)
                *code = (struct code){info->dlpi_name, info->dlpi_addr, info->dlpi_addr + segment->p_vaddr,
                                      info->dlpi_addr + segment->p_vaddr + segment->p_memsz};
    }
    return 0;
}

uint32_t code_find(void) {
    uint64_t hash = 0;
    dl_iterate_phdr(note_library, NULL);
    for (struct code *code = code_libraries; code < code_libraries + CODE_LIBRARIES; code++) {
        code->hash = XXH3_64bits((const void *)code->start, code->end - code->start);
        hash ^= code->hash;
    }
    return (uint32_t)hash ?: 1;
}

struct walk {
    uintptr_t first;
    struct stall_place *place;
    size_t rocr, hip;
};

/* It ends where HIP's frames do, so a callback has none of the frames of ROCr's thread. */
static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *argument) {
    struct walk *walk = argument;
    uintptr_t address = _Unwind_GetIP(context);
    enum code_library library = code_library_at(address);
    if (library == CODE_LIBRARIES)
        return _URC_NO_REASON;
    if (library == CODE_ROCR && walk->hip)
        return _URC_END_OF_STACK;
    uintptr_t base = code_libraries[library].base;
    uint32_t offset = (uint32_t)((walk->rocr + walk->hip ? address : walk->first) - base);
    if (library == CODE_HIP) {
        walk->place->functions[walk->hip] = (uint32_t)(_Unwind_GetRegionStart(context) - base);
        walk->place->hip[walk->hip++] = offset;
    } else if (walk->rocr < STALL_ROCR_FRAMES) {
        if (!walk->rocr)
            walk->place->rocr_function = (uint32_t)(_Unwind_GetRegionStart(context) - base);
        walk->place->rocr[walk->rocr++] = offset;
    }
    return walk->hip == STALL_HIP_FRAMES ? _URC_END_OF_STACK : _URC_NO_REASON;
}

void code_unwind(uintptr_t address, struct stall_place *place) {
    _Unwind_Backtrace(add_frame, &(struct walk){address, place});
}

struct callers {
    uint64_t *next, *end;
};

static _Unwind_Reason_Code add_caller(struct _Unwind_Context *context, void *argument) {
    struct callers *callers = argument;
    if (code_library_at(_Unwind_GetIP(context)) != CODE_LIBRARIES)
        *callers->next++ = _Unwind_GetIP(context);
    return callers->next == callers->end ? _URC_END_OF_STACK : _URC_NO_REASON;
}

void code_list_callers(uint64_t *addresses, size_t most) {
    memset(addresses, 0, most * sizeof *addresses);
    _Unwind_Backtrace(add_caller, &(struct callers){addresses, addresses + most});
}
