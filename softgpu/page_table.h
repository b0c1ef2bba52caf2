/* What each GPU's addresses lead to. KFD and DRM mappings share one table, and an address that has no mapping may
 * still lie in an SVM range. All of it needs the lock. */
#pragma once

#include "softgpu/buffers.h"
#include "softgpu/kfd_abi.h"
#include "softgpu/ranges.h"

enum { RIGHT_TO_READ = 1, RIGHT_TO_WRITE = 2 };

struct gpu_mapping {
    struct range range;
    unsigned gpu, rights;
    struct buffer *buffer; /* it outlives the mapping */
    uint64_t offset;       /* in the buffer */
    unsigned queues;       /* how many queues use it, and so forbid its unmapping */
};

/* Adds a copy, which lasts until page_table_remove. Null if something is mapped there. */
struct gpu_mapping *page_table_add(struct gpu_mapping mapping);
void page_table_remove(struct gpu_mapping *mapping);
/* One of the mappings that overlap these bytes, or null. */
struct gpu_mapping *page_table_find(unsigned gpu, uint64_t start, uint64_t size);

/* The host memory behind an address, with `*size` cut to what is contiguous there. Null if the access would fault. */
unsigned char *page_table_translate(unsigned gpu, uint64_t address, uint64_t *size, unsigned rights);

/* Shared virtual memory (SVM) is memory of the process's own that a GPU reaches at the same addresses. ROCr uses it for
 * pinned pageable memory, and for each queue's save area. Nothing unregisters a range: it ends when its pages are
 * unmapped. */

/* Returns 0 or an errno. */
int svm_ioctl(struct kfd_svm *request);
/* Call it when those pages have been unmapped. */
void svm_forget(uint64_t start, uint64_t size);
/* Whether the process has all those pages. */
bool svm_is_on_host(uint64_t start, uint64_t size);
