/* Hooks on the calls that HIP and ROCr make to locks, the heap, ROCr and the driver. x86-64. */
#pragma once

#include "stress/chaos/visit.h"

/* Call it once, after code_find. `yields` may be null, and is called when the runtime yields the CPU as it waits. */
void hooks_install(visitor *visit, void (*yields)(void));
