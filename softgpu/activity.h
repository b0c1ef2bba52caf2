/* Records what ROCr and the driver answer to the calling thread, for softgpu/observer.h. It needs no lock. */
#pragma once

#include "softgpu/observer.h"

void activity_note_shortage(void);
/* Marks the next shortage as an injected one. */
void activity_note_injection(void);
void activity_note_handle(uint64_t serial);
/* Returns the status. If it is a failure that no shortage explains, it also records that ROCr refused the call. */
uint32_t activity_judge(const char *call, uint32_t status);
/* Whether this thread is in one of the program's VMM calls. */
bool activity_is_of_vmm(void);
