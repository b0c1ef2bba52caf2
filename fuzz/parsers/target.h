/* What every libFuzzer target has. A target states its properties with assert, which every build keeps. */
#pragma once

#undef NDEBUG
#include <assert.h>
#include <stddef.h>
#include <stdint.h>

/* libFuzzer owns the bytes, and they have no terminator. Always returns 0. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);
