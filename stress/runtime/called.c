#include "stress/runtime/called.h"

#include "stress/runtime/runtime.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

static struct function_use *noted;
static uintptr_t library_start;

/* It is 0 for a null pointer, and for one that is far from the library. */
static uint32_t offset_of(const void *function) {
    uintptr_t offset = (uintptr_t)function - library_start;
    return function && offset <= UINT32_MAX ? (uint32_t)offset : 0;
}

void called_begin(const struct runtime *runtime, struct function_use *use) {
    const struct link_map *library;
    if (dlinfo(runtime->library, RTLD_DI_LINKMAP, &library) != 0)
        return;
    library_start = library->l_addr;
    noted = use;
    const void *own[sizeof runtime->functions / sizeof(void *)];
    memcpy(own, &runtime->functions, sizeof own);
    for (size_t i = 0; i < COUNT_OF(own); i++)
        function_set_add(&use->callable, offset_of(own[i]));
    ARRAY_EACH (call, vendor_calls_get(runtime->vendor)->list)
        ARRAY_EACH (invocation, call->invocations)
            if (!call->form->only_read && !invocation->is_helper)
                function_set_add(&use->callable, offset_of(runtime->targets[invocation->number]));
}

void called_note(const void *function) {
    if (noted)
        function_set_add(&noted->called, offset_of(function));
}
