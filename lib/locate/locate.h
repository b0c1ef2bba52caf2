/* Finds the GPU, the runtime's library and our own helpers, without loading any of them. */
#pragma once

#include "lib/base/error.h"
#include "lib/ipc/backend.h"

#include <limits.h>

bool locate_has_gpu(enum backend backend);
/* The backend of whichever real GPU is here. It is never `soft`. */
bool locate_backend(enum backend *backend, struct error *error);
/* `given` is the user's file or folder, or null. The result is absolute. */
bool locate_runtime(enum backend backend, const char *given, char path[PATH_MAX], struct error *error);
/* The folder of the worker and softgpu. */
bool locate_helpers(char path[PATH_MAX], struct error *error);
/* The folder of that name in the corpus/ that comes with hipshake. */
bool locate_corpus(const char *name, char path[PATH_MAX], struct error *error);
