/* Putting softgpu under a libamdhip64. It must be preloaded, since it stands in for some of libc's functions. */
#pragma once

#include "stress/runtime/runtime.h"

/* For a program that hipshake didn't start: unless softgpu is preloaded, starts the program again with it. So call this
 * before doing anything that mustn't happen twice. It returns false only if that fails. */
bool soft_preload(const char *helpers, struct error *error);

/* Before HIP is loaded. */
bool soft_prepare(struct runtime *runtime, struct error *error);
/* Once HIP is loaded: the path of what stands for comgr, which as a rule is the start-up cache. */
void soft_find_compiler(char *path, size_t size);
