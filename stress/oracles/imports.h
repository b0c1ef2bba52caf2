/* Redirects a loaded library's calls of a function that it imports. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define IMPORTS_ROCR "/libhsa-runtime64.so" /* a name for ROCr, wherever it lies */

struct redirection {
    const char *symbol;
    void *function; /* null leaves it as it is */
};

/* In the libraries whose path holds `name`; "" is all of them. Returns how many slots it changed. */
size_t imports_redirect(const char *name, const struct redirection *redirections, size_t count);
bool imports_has(const char *name, const char *symbol);
