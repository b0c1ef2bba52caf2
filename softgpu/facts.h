/* Answers to HSA's get_info calls, as tables. Each attribute has a fixed width, and no more may be written. */
#pragma once

#include "base/memory.h"
#include "softgpu/hsa.h"

struct fact {
    uint32_t attribute;
    const void *bytes;
    size_t size;
};

/* One or more values of a type. They live as long as the enclosing block. */
#define FACT(attribute, type, ...)                                                                                     \
    { attribute, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}) }

/* An unknown attribute is reported as unsupported: given an error, HIP would drop the device without a word. */
hsa_status_t facts_answer(const char *call, const struct fact *facts, size_t count, uint32_t attribute, void *value);
#define FACTS_ANSWER(facts, attribute, value) facts_answer(__func__, facts, COUNT_OF(facts), attribute, value)
