/* The calling thread's part of softgpu/observer.h. It needs no lock. */
#pragma once

#include "softgpu/observer.h"

void activity_note_shortage(void);
/* The shortage that comes next is injected. */
void activity_note_injection(void);
void activity_note_handle(uint64_t serial);
/* Notes a status of ROCr's that is neither a success nor follows from a shortage, and yields it. */
uint32_t activity_judge(const char *call, uint32_t status);
/* Whether this thread is in one of the program's VMM calls. */
bool activity_is_of_vmm(void);
