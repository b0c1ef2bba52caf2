/* Counts, sizes and durations, as people write and read them. Units ignore case and may follow a space. */
#pragma once

#include "lib/base/error.h"

#include <stddef.h>
#include <stdint.h>

#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)
#define TIB (1024 * GIB)

/* Decimal or 0x hexadecimal, from low to high. */
bool units_parse_count(const char *string, uint64_t low, uint64_t high, uint64_t *count, struct error *error);
/* "4096", "2MiB", "1.5 gib". */
bool units_parse_size(const char *string, uint64_t *bytes, struct error *error);
/* "250ms", "1.5h", "1h30m". A bare number is seconds. */
bool units_parse_duration(const char *string, uint64_t *nanoseconds, struct error *error);
/* The bytes in the size unit named by these `length` characters, or 0. */
uint64_t units_size_factor(const char *unit, size_t length);

/* Returned by value, so that `units_size(n).text` can be a printf argument. */
struct units_text {
    char text[32];
};

struct units_text units_count(uint64_t count);                /* 1,234,567 */
struct units_text units_size(uint64_t bytes);                 /* 1.5 MiB */
struct units_text units_duration(uint64_t nanoseconds);       /* 1m 30s */
struct units_text units_exact_size(uint64_t bytes);           /* 1536KiB: reads back to the same value */
struct units_text units_exact_duration(uint64_t nanoseconds); /* 90s: likewise */
