/* Reads a log, and says what is in it in the form of the golden files' expectations. */
#pragma once

#include "collector/logs/log.h"

/* A line for each incident, in the order of the log, and then one for each notice. The result lasts until the next
 * call. `piece` is how many bytes are fed at a time. */
const char *reading_of(const char *log, size_t length, size_t piece);

/* Calls back with each case of the golden files: "=== NAME", what is expected, "---", and the log. */
size_t reading_each_case(void (*check)(const char *name, const char *expected, const char *log));
