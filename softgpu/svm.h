/* Shared virtual memory: ranges of the process's own memory that a GPU reaches at the same addresses. ROCr uses them
 * for pinned pageable memory, and for each queue's save area. Nothing unregisters a range: it ends when its pages are
 * unmapped. All of it needs the lock. */
#pragma once

#include "softgpu/kfd_abi.h"

#include <stdbool.h>

int svm_ioctl(struct kfd_svm *request);
/* Those pages have been unmapped. */
void svm_forget(uint64_t start, uint64_t size);

/* As page_table_translate. */
unsigned char *svm_translate(unsigned gpu, uint64_t address, uint64_t *size, bool writes);
/* Whether the process has all those pages. */
bool svm_is_on_host(uint64_t start, uint64_t size);
