/* The KFD's calls for memory. Each needs the lock, and returns 0 or an errno. */
#pragma once

#include "softgpu/kfd_abi.h"

int kfd_memory_allocate(struct kfd_alloc_memory_of_gpu *request);
int kfd_memory_free(const uint64_t *handle);
int kfd_memory_map(struct kfd_map_memory_to_gpu *request);
int kfd_memory_unmap(struct kfd_map_memory_to_gpu *request);
int kfd_memory_export(struct kfd_export_dmabuf *request);
int kfd_memory_describe(struct kfd_get_dmabuf_info *request);
int kfd_memory_import(struct kfd_import_dmabuf *request);
int kfd_memory_share(struct kfd_ipc_export_handle *request);
int kfd_memory_open_shared(struct kfd_ipc_import_handle *request);
/* How many handles of other processes' memory this one holds. */
uint64_t kfd_memory_count_opened(void);
