#include "lib/base/units.h"

#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

struct unit {
    const char *name;
    uint64_t factor;
};

/* Largest first. Of two names for one factor, the first is printed. */
static const struct unit size_units[] = {{"TiB", TIB}, {"GiB", GIB}, {"MiB", MIB}, {"KiB", KIB}, {"B", 1}, {0}};
static const struct unit time_units[] = {
    {"d", 86400 * SECOND},
    {"h", 3600 * SECOND},
    {"m", 60 * SECOND},
    {"min", 60 * SECOND},
    {"s", SECOND},
    {"sec", SECOND},
    {"ms", MILLISECOND},
    {"us", MICROSECOND},
    {"ns", 1},
    {0},
};

static uint64_t factor_of(const struct unit *units, const char *name, size_t length) {
    for (; units->name; units++)
        if (strlen(units->name) == length && strncasecmp(units->name, name, length) == 0)
            return units->factor;
    return 0;
}

uint64_t units_size_factor(const char *unit, size_t length) {
    return factor_of(size_units, unit, length);
}

bool units_parse_count(const char *string, uint64_t low, uint64_t high, uint64_t *count, struct error *error) {
    char *end;
    errno = 0;
    *count = strtoull(string, &end, strncasecmp(string, "0x", 2) == 0 ? 16 : 10);
    if (!isdigit((unsigned char)string[0]) || *end || errno || *count < low || *count > high)
        return error_set(error, "'%s' is not a whole number from %" PRIu64 " to %" PRIu64, string, low, high);
    return true;
}

/* Reads a decimal number and its unit, and moves past them. Without a unit the factor is `bare`; 0 forbids that. */
static bool read_quantity(const char **cursor, const struct unit *units, uint64_t bare, long double *total) {
    const char *at = *cursor;
    if (!isdigit((unsigned char)*at))
        return false;
    long double digits = 0;
    long double divisor = 1;
    for (; isdigit((unsigned char)*at); at++)
        digits = digits * 10 + (*at - '0');
    if (*at == '.')
        for (at++; isdigit((unsigned char)*at); at++) {
            digits = digits * 10 + (*at - '0');
            divisor *= 10;
        }
    at += strspn(at, " \t");
    size_t length = 0;
    while (isalpha((unsigned char)at[length]))
        length++;
    uint64_t factor = length ? factor_of(units, at, length) : bare;
    *total += digits * (long double)factor / divisor;
    *cursor = at + length + strspn(at + length, " \t");
    return factor && *total < 0x1p63L;
}

bool units_parse_size(const char *string, uint64_t *bytes, struct error *error) {
    const char *at = string;
    long double total = 0;
    if (!read_quantity(&at, size_units, 1, &total) || *at)
        return error_set(error, "'%s' is not a size: write bytes, or a number with KiB, MiB, GiB or TiB", string);
    *bytes = (uint64_t)total;
    return true;
}

bool units_parse_duration(const char *string, uint64_t *nanoseconds, struct error *error) {
    const char *at = string;
    long double total = 0;
    do {
        if (!read_quantity(&at, time_units, at == string ? SECOND : 0, &total))
            return error_set(error, "'%s' is not a duration: write a number with us, ms, s, m, h or d", string);
    } while (*at);
    *nanoseconds = (uint64_t)total;
    return true;
}

struct units_text units_count(uint64_t count) {
    struct units_text digits;
    struct units_text result = {0};
    TEXT_SET(digits.text, "%" PRIu64, count);
    char *out = result.text;
    for (size_t i = 0, length = strlen(digits.text); i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits.text[i];
    }
    return result;
}

struct units_text units_size(uint64_t bytes) {
    const struct unit *unit = size_units;
    while (unit->factor > 1 && bytes < unit->factor)
        unit++;
    struct units_text result;
    TEXT_SET(result.text, "%.*f %s", bytes % unit->factor != 0, (double)bytes / (double)unit->factor, unit->name);
    return result;
}

struct units_text units_duration(uint64_t nanoseconds) {
    struct units_text result;
    uint64_t seconds = nanoseconds / SECOND;
    if (seconds >= 3600)
        TEXT_SET(result.text, "%" PRIu64 "h %02" PRIu64 "m", seconds / 3600, seconds / 60 % 60);
    else if (seconds >= 60)
        TEXT_SET(result.text, "%" PRIu64 "m %02" PRIu64 "s", seconds / 60, seconds % 60);
    else if (seconds)
        TEXT_SET(result.text, "%.*fs", nanoseconds % SECOND != 0, (double)nanoseconds / SECOND);
    else
        TEXT_SET(result.text, "%.3gms", (double)nanoseconds / MILLISECOND);
    return result;
}

static struct units_text exact(const struct unit *unit, uint64_t value, const char *smallest) {
    while (unit->factor > 1 && (value == 0 || value % unit->factor))
        unit++;
    struct units_text result;
    TEXT_SET(result.text, "%" PRIu64 "%s", value / unit->factor, unit->factor > 1 ? unit->name : smallest);
    return result;
}

struct units_text units_exact_size(uint64_t bytes) {
    return exact(size_units, bytes, "");
}

struct units_text units_exact_duration(uint64_t nanoseconds) {
    return exact(time_units, nanoseconds, "ns");
}
