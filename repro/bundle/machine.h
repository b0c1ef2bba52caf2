/* What a GPU's vendor asks about the machine, beyond what a run records. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/text.h"

#include <stdint.h>

/* Adds the driver's and the firmware's versions and the module's parameters, as the kernel shows them under `root`,
 * which is "" but in tests. It adds nothing where no driver of this backend's is loaded. */
void machine_print_driver(const char *root, const char *backend, struct text *text);
/* Adds the release of the ROCm that this library is installed in, if it is in one. */
void machine_print_rocm_version(const char *library, struct text *text);
/* rocminfo.c: runs the one beside this library, which may be null, or else the usual one. It adds what that printed,
 * also where it failed. */
bool machine_run_rocminfo(const char *library, uint64_t timeout, struct text *text, struct error *error);
