/* HSA's loader calls. HIP puts one code object in each executable, so an executable's handle is a code object's
 * address. */
#include "softgpu/dispatch.h"
#include "softgpu/facts.h"
#include "softgpu/machine.h"
#include "softgpu/report.h"

#include <string.h>

struct reader {
    const void *bytes; /* the caller's */
    size_t size;
};

static struct code_object *object_of(hsa_executable_t handle) {
    return (struct code_object *)handle.handle;
}

hsa_status_t hsa_code_object_reader_create_from_memory(const void *bytes, size_t size,
                                                       hsa_code_object_reader_t *handle) {
    if (!bytes || !size || !handle)
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    struct reader *reader = memory_new(1, sizeof *reader);
    *reader = (struct reader){bytes, size};
    handle->handle = (uint64_t)reader;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_code_object_reader_destroy(hsa_code_object_reader_t handle) {
    free((struct reader *)handle.handle);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_create_alt(hsa_profile_t profile, hsa_default_float_rounding_mode_t rounding,
                                       const char *options, hsa_executable_t *handle) {
    (void)profile, (void)rounding, (void)options;
    handle->handle = (uint64_t)memory_new(1, sizeof(struct code_object));
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_load_agent_code_object(hsa_executable_t handle, hsa_agent_t agent,
                                                   hsa_code_object_reader_t reader, const char *options,
                                                   hsa_loaded_code_object_t *loaded) {
    (void)options;
    unsigned gpu;
    if (!machine_find_agent(agent, &gpu) || gpu == MACHINE_CPU)
        return HSA_STATUS_ERROR_INVALID_AGENT;
    if (object_of(handle)->image)
        report_unsupported("several code objects in one executable");
    const struct reader *file = (const struct reader *)reader.handle;
    hsa_status_t status = code_object_load(object_of(handle), gpu, file->bytes, file->size);
    if (status != HSA_STATUS_SUCCESS)
        return status;
    dispatch_learn(object_of(handle));
    if (loaded)
        loaded->handle = handle.handle;
    return HSA_STATUS_SUCCESS;
}

/* No code is run, so there is nothing to link. */
hsa_status_t hsa_executable_freeze(hsa_executable_t handle, const char *options) {
    (void)options;
    return handle.handle ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR_INVALID_ARGUMENT;
}

hsa_status_t hsa_executable_destroy(hsa_executable_t handle) {
    if (!handle.handle)
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    dispatch_forget(object_of(handle));
    code_object_unload(object_of(handle));
    free(object_of(handle));
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_get_symbol_by_name(hsa_executable_t handle, const char *name, const hsa_agent_t *agent,
                                               hsa_executable_symbol_t *found) {
    (void)agent;
    const struct code_symbol *symbol = code_object_find(object_of(handle), name);
    if (!symbol)
        return HSA_STATUS_ERROR_INVALID_SYMBOL_NAME;
    found->handle = (uint64_t)symbol;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_iterate_symbols(hsa_executable_t handle,
                                            hsa_status_t (*visit)(hsa_executable_t, hsa_executable_symbol_t, void *),
                                            void *context) {
    ARRAY_EACH (symbol, object_of(handle)->symbols) {
        hsa_status_t status = visit(handle, (hsa_executable_symbol_t){(uint64_t)symbol}, context);
        if (status != HSA_STATUS_SUCCESS)
            return status;
    }
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_symbol_get_info(hsa_executable_symbol_t handle, hsa_executable_symbol_info_t attribute,
                                            void *value) {
    const struct code_symbol *symbol = (const struct code_symbol *)handle.handle;
    const struct fact facts[] = {
        FACT(HSA_EXECUTABLE_SYMBOL_INFO_TYPE, uint32_t,
             symbol->kernel_name ? HSA_SYMBOL_KIND_KERNEL : HSA_SYMBOL_KIND_VARIABLE),
        FACT(HSA_EXECUTABLE_SYMBOL_INFO_NAME_LENGTH, uint32_t, strlen(symbol->name)),
        {HSA_EXECUTABLE_SYMBOL_INFO_NAME, symbol->name, strlen(symbol->name)},
        FACT(HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, uint64_t, symbol->place.start),
        FACT(HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK, bool, false),
        FACT(HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS, uint64_t, symbol->place.start),
        FACT(HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE, uint32_t, symbol->place.size),
        FACT(HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_IS_CONST, bool, false),
    };
    return FACTS_ANSWER(facts, attribute, value);
}
