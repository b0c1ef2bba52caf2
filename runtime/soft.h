/* Putting softgpu beneath a libamdhip64. */
#pragma once

#include "runtime/vendor.h"

/* Before HIP is loaded. */
bool soft_load(struct vendor *vendor, struct error *error);
/* After: makes sure that HIP's calls reach softgpu, and fetches the observer. */
bool soft_attach(struct vendor *vendor, struct error *error);
/* Once HIP is loaded: the path of what stands for comgr, which as a rule is the start-up cache. */
void soft_find_compiler(char *path, size_t size);
/* True, with a message, if this is `soft` and HIP imports something that softgpu doesn't define. */
bool soft_lacks_imports(const struct vendor *vendor, struct error *error);
