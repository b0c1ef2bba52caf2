/* Names for the statuses that softgpu returns, which HIP puts in its log. */
#include "base/memory.h"
#include "softgpu/hsa.h"

#define NAMED(status)                                                                                                  \
    { status, #status }

static const struct {
    hsa_status_t status;
    const char *name;
} names[] = {
    NAMED(HSA_STATUS_SUCCESS),
    NAMED(HSA_STATUS_ERROR),
    NAMED(HSA_STATUS_ERROR_INVALID_ARGUMENT),
    NAMED(HSA_STATUS_ERROR_INVALID_ALLOCATION),
    NAMED(HSA_STATUS_ERROR_INVALID_AGENT),
    NAMED(HSA_STATUS_ERROR_INVALID_SIGNAL),
    NAMED(HSA_STATUS_ERROR_OUT_OF_RESOURCES),
    NAMED(HSA_STATUS_ERROR_RESOURCE_FREE),
    NAMED(HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS),
    NAMED(HSA_STATUS_ERROR_INVALID_CODE_OBJECT),
    NAMED(HSA_STATUS_ERROR_INVALID_SYMBOL_NAME),
    NAMED(HSA_STATUS_ERROR_INVALID_MEMORY_POOL),
};

hsa_status_t hsa_status_string(hsa_status_t status, const char **string) {
    for (size_t i = 0; string && i < COUNT_OF(names); i++)
        if (names[i].status == status) {
            *string = names[i].name;
            return HSA_STATUS_SUCCESS;
        }
    return HSA_STATUS_ERROR_INVALID_ARGUMENT;
}
