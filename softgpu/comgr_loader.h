/* Puts the start-up cache between HIP and comgr, its compiler library.
 *
 * HIP finds comgr by its soname, often through dlopen and dlsym, so a function can't simply be interposed. Instead a
 * proxy with that soname is loaded first. It defines one function, and depends on the real comgr for all the others. */
#pragma once

#include "lib/base/file.h"

#include <limits.h>

#define COMGR_LIBRARY "libamd_comgr.so." /* and then its major version */
enum { COMGR_OLDEST = 2, COMGR_NEWEST = 3 };

/* Call it before HIP is loaded. If anything is in the way, it does nothing. */
void comgr_load_proxy(const char *hip_library_path);

static inline bool comgr_cache_folder(char folder[PATH_MAX]) {
    char cache[PATH_MAX];
    if (!file_cache_folder(cache, sizeof cache))
        return false;
    text_format(folder, PATH_MAX, "%s/comgr", cache);
    return true;
}
