/* Holds a program that was imported or recorded against the one that really ran. Each has one thread. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/text.h"

struct same_calls_request {
    const struct text *original, *copy;
    int version, devices;
    bool is_from_trace; /* so what docs/reference/import.md says that a trace omits is not compared */
};

/* Each call of the original must be in the copy, in order, with the same arguments on the same objects. Between them
 * the copy may have only what a worker or a C file adds. It must make no invalid call. `compared` gets their number. */
bool same_calls_check(const struct same_calls_request *request, size_t *compared, struct error *error);
