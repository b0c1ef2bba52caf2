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

/* Returns what is to take the place of the function that a slot has now, or null to leave it. */
typedef void *import_replacer(const char *symbol, void *present, void *context);
/* As imports_redirect, but it asks about each import. */
size_t imports_replace(const char *name, import_replacer *replace, void *context);
/* Keeps that library from blocking SIGTRAP. Call it before the library starts any thread. */
void imports_keep_traps_unblocked(const char *name);
