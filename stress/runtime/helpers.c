/* The functions that forms call where one call of the vendor's won't do. repro/emit/support/ has their twins. */
#include "stress/runtime/runtime.h"

#include <string.h>
#include <unistd.h>

int runtime_import(const struct runtime *runtime, uint64_t *handle, int descriptor, int type) {
    bool by_value = runtime->vendor == VENDOR_CUDA || runtime->options.import_by_value;
    uint64_t argument = by_value ? (uint64_t)descriptor : (uint64_t)&descriptor;
    return RUNTIME_CALL(runtime, import_handle, handle, descriptor < 0 ? 0 : argument, type);
}

static int close_descriptor(const struct runtime *runtime, int descriptor) {
    (void)runtime;
    return close(descriptor) == 0 ? RUNTIME_OK : RUNTIME_INVALID_VALUE;
}

/* From malloc, as an application's is: unaligned, and on pages that it shares with other data. */
static int pageable_alloc(const struct runtime *runtime, void **address, size_t size) {
    (void)runtime;
    if (!address || !size)
        return RUNTIME_INVALID_VALUE;
    *address = malloc(size);
    return *address ? RUNTIME_OK : RUNTIME_OUT_OF_MEMORY;
}

static int pageable_free(const struct runtime *runtime, void *address) {
    (void)runtime;
    free(address);
    return RUNTIME_OK;
}

/* With no stream it uses the call that takes none. */
static int memset_3d(const struct runtime *runtime, uint64_t address, uint64_t pitch, uint64_t rows, uint8_t value,
                     uint64_t width, uint64_t height, uint64_t depth, const uint64_t *stream) {
    int status = RUNTIME_OK;
    for (uint64_t slice = 0; slice < depth && !status; slice++, address += rows * pitch)
        status = stream ? RUNTIME_CALL(runtime, cuda_set_2d_async, address, pitch, value, width, height, *stream)
                        : RUNTIME_CALL(runtime, cuda_set_2d, address, pitch, value, width, height);
    return status;
}

/* The error that an earlier call left is no failure of these. */
static int last_error(const struct runtime *runtime, int *error) {
    *error = RUNTIME_CALL_BARE(runtime, hip_last_error, );
    return RUNTIME_OK;
}

static int peek_at_error(const struct runtime *runtime, int *error) {
    *error = RUNTIME_CALL_BARE(runtime, hip_peek_at_error, );
    return RUNTIME_OK;
}

void *runtime_find_helper(const char *name) {
    static const struct {
        const char *name;
        void *function;
    } helpers[] = {
        {"use_device", runtime_set_device},
        {"primary_context", runtime_primary_context},
        {"import_descriptor", runtime_import},
        {"close", close_descriptor},
        {"pageable_alloc", pageable_alloc},
        {"pageable_free", pageable_free},
        {"memset_3d", memset_3d},
        {"launch", runtime_launch_shaped},
        {"call_nothing", runtime_call_nothing},
        {"last_error", last_error},
        {"peek_at_error", peek_at_error},
    };
    for (size_t i = 0; i < COUNT_OF(helpers); i++)
        if (strcmp(helpers[i].name, name) == 0)
            return helpers[i].function;
    return NULL;
}
