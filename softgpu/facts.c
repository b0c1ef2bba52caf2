#include "softgpu/facts.h"

#include "softgpu/report.h"

#include <string.h>

hsa_status_t facts_answer(const char *call, const struct fact *facts, size_t count, uint32_t attribute, void *value) {
    if (!value)
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    for (size_t i = 0; i < count; i++)
        if (facts[i].attribute == attribute) {
            memcpy(value, facts[i].bytes, facts[i].size);
            return HSA_STATUS_SUCCESS;
        }
    report_unsupported("attribute %#x of %s", attribute, call);
}
