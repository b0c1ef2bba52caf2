/* The libraries that HIP needs beside it: ROCr, which drives the GPU, and comgr and hiprtc, its compilers. */
#pragma once

#include "lib/base/error.h"
#include "lib/ipc/redirect.h"

#include <limits.h>

/* Loads the library of that name beside HIP, or else the one that the loader finds. Null if that fails. */
void *companions_open(const char *hip_library, const char *name);
/* Before HIP is loaded. Otherwise LD_LIBRARY_PATH could give HIP another installation's ROCr. */
void companions_load_rocr(const char *hip_library);
/* The resolved path of the ROCr that this process has loaded, or empty text. */
void companions_find_rocr(char path[PATH_MAX]);
/* HIP finds no GPU if its comgr can't be loaded, and doesn't say why. This fails with the loader's reason. */
bool companions_check_comgr(const char *hip_library, struct error *error);
