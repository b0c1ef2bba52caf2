#include "softgpu/kfd_memory.h"

#include "softgpu/addresses.h"
#include "softgpu/card.h"
#include "softgpu/devices.h"
#include "softgpu/dispatch.h"
#include "softgpu/dmabuf.h"
#include "softgpu/page_table.h"
#include "softgpu/report.h"
#include "softgpu/table.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct handle {
    struct buffer *buffer;
    uint64_t address; /* 0 for VMM memory, which gets its addresses through DRM */
    uint64_t charge;  /* against `va` */
    bool is_opened;   /* through IPC */
    struct gpu_mapping *mappings[SOFTGPU_MAX_GPUS];
};

static struct table handles;
static uint64_t opened;

/* Takes over the reference. */
static uint64_t new_handle(struct buffer *buffer, uint32_t gpu_id, uint64_t address, uint64_t charge) {
    struct handle *handle = memory_new(1, sizeof *handle);
    *handle = (struct handle){buffer, address, charge};
    buffer->is_of_vmm |= !address;
    return (uint64_t)gpu_id << 32 | table_add(&handles, handle);
}

static struct handle *find_handle(uint64_t id) {
    unsigned gpu;
    return card_find(id >> 32, &gpu) ? table_find(&handles, (uint32_t)id) : NULL;
}

static struct buffer *make_buffer(const struct kfd_alloc_memory_of_gpu *request, unsigned gpu, uint64_t size) {
    static unsigned char registers[CARD_PAGE];
    uint32_t flags = request->flags;
    if (flags & KFD_MEMORY_AQL_QUEUE_MEM)
        report_unsupported("a queue whose ring is mapped twice");
    if (flags & (KFD_MEMORY_VRAM | KFD_MEMORY_GTT))
        return buffers_allocate(gpu, flags, size);
    if (flags & KFD_MEMORY_USERPTR && svm_is_on_host(request->mmap_offset, size))
        return buffers_wrap(gpu, flags, size, (void *)request->mmap_offset);
    if (flags & KFD_MEMORY_DOORBELL && size == DEVICES_DOORBELL_BYTES)
        return buffers_wrap(gpu, flags, size, (void *)devices_doorbells);
    if (flags & KFD_MEMORY_MMIO_REMAP && size == sizeof registers)
        return buffers_wrap(gpu, flags, size, registers);
    errno = flags & KFD_MEMORY_USERPTR ? EFAULT : EINVAL;
    return NULL;
}

int kfd_memory_allocate(struct kfd_alloc_memory_of_gpu *request) {
    unsigned gpu;
    uint64_t size = card_round_up(request->size, CARD_PAGE);
    if (!card_find(request->gpu_id, &gpu) || !size)
        return EINVAL;
    uint64_t charge = addresses_count(gpu, request->va_addr) ? size : 0;
    if (!addresses_charge(charge))
        return ENOMEM;
    struct buffer *buffer = make_buffer(request, gpu, size);
    if (!buffer) {
        addresses_refund(charge);
        return errno;
    }
    request->handle = new_handle(buffer, request->gpu_id, request->va_addr, charge);
    request->mmap_offset = request->flags & KFD_MEMORY_MMIO_REMAP ? DEVICES_REGISTERS_OFFSET : buffers_offset(buffer);
    return 0;
}

int kfd_memory_free(const uint64_t *handle) {
    struct handle *found = find_handle(*handle);
    if (!found)
        return EINVAL;
    for (unsigned gpu = 0; gpu < card_shape.gpus; gpu++)
        if (found->mappings[gpu])
            return EBUSY;
    table_remove(&handles, (uint32_t)*handle);
    addresses_refund(found->charge);
    opened -= found->is_opened;
    buffers_release(found->buffer);
    free(found);
    return 0;
}

static int map_to(struct handle *handle, unsigned gpu) {
    struct buffer *buffer = handle->buffer;
    const struct buffer_facts *facts = buffers_facts(buffer);
    if (handle->mappings[gpu])
        return 0;
    if (!handle->address || (facts->flags & KFD_MEMORY_VRAM && facts->gpu != gpu && !card_shape.peer))
        return EINVAL;
    unsigned rights = facts->flags & KFD_MEMORY_WRITABLE ? RIGHT_TO_READ | RIGHT_TO_WRITE : RIGHT_TO_READ;
    handle->mappings[gpu] =
        page_table_add((struct gpu_mapping){{handle->address, buffer->backing.size}, gpu, rights, buffer});
    return handle->mappings[gpu] ? 0 : EINVAL;
}

static int unmap_from(struct handle *handle, unsigned gpu) {
    struct gpu_mapping *mapping = handle->mappings[gpu];
    if (!mapping)
        return EINVAL;
    if (mapping->queues)
        return EBUSY;
    dispatch_forget(mapping->range);
    page_table_remove(mapping);
    handle->mappings[gpu] = NULL;
    return 0;
}

/* A caller that was interrupted goes on from `n_success`. */
static int for_each_gpu(struct kfd_map_memory_to_gpu *request, int (*change)(struct handle *, unsigned gpu)) {
    const uint32_t *ids = (const uint32_t *)request->device_ids_array_ptr;
    struct handle *handle = find_handle(request->handle);
    if (!request->n_devices || request->n_success > request->n_devices)
        return EINVAL;
    if (!handle)
        return ENOMEM;
    for (; request->n_success < request->n_devices; request->n_success++) {
        unsigned gpu;
        int error = card_find(ids[request->n_success], &gpu) ? change(handle, gpu) : EINVAL;
        if (error)
            return error;
    }
    return 0;
}

int kfd_memory_map(struct kfd_map_memory_to_gpu *request) {
    return for_each_gpu(request, map_to);
}

int kfd_memory_unmap(struct kfd_map_memory_to_gpu *request) {
    return for_each_gpu(request, unmap_from);
}

int kfd_memory_export(struct kfd_export_dmabuf *request) {
    struct handle *handle = find_handle(request->handle);
    if (!handle)
        return EINVAL;
    int descriptor = dmabuf_export(handle->buffer);
    request->dmabuf_fd = (uint32_t)descriptor;
    return descriptor < 0 ? errno : 0;
}

int kfd_memory_describe(struct kfd_get_dmabuf_info *request) {
    struct buffer *buffer = dmabuf_import((int)request->dmabuf_fd);
    if (!buffer)
        return errno;
    const struct buffer_facts *facts = buffers_facts(buffer);
    uint32_t size = facts->metadata.data_size_bytes;
    bool fits = !request->metadata_ptr || size <= request->metadata_size;
    if (fits && request->metadata_ptr)
        memcpy((void *)request->metadata_ptr, facts->metadata.data, size);
    request->metadata_size = size;
    request->size = buffer->backing.size;
    request->gpu_id = card_id(facts->gpu);
    request->flags = facts->flags & (KFD_MEMORY_VRAM | KFD_MEMORY_GTT | KFD_MEMORY_PUBLIC);
    buffers_release(buffer);
    return fits ? 0 : EINVAL;
}

int kfd_memory_import(struct kfd_import_dmabuf *request) {
    unsigned gpu;
    if (!card_find(request->gpu_id, &gpu))
        return EINVAL;
    struct buffer *buffer = dmabuf_import((int)request->dmabuf_fd);
    if (!buffer)
        return errno;
    request->handle = new_handle(buffer, request->gpu_id, request->va_addr, 0);
    return 0;
}

/* The handle names the buffer's file in the exporter, so it can be opened for as long as that one has the buffer. */
int kfd_memory_share(struct kfd_ipc_export_handle *request) {
    struct handle *handle = find_handle(request->handle);
    struct stat status;
    if (!handle)
        return EINVAL;
    if (!buffers_share(handle->buffer) || fstat(handle->buffer->backing.file, &status) != 0)
        return errno;
    const uint32_t name[] = {(uint32_t)getpid(), (uint32_t)handle->buffer->backing.file, (uint32_t)status.st_ino,
                             request->flags};
    memcpy(request->share_handle, name, sizeof name);
    return 0;
}

int kfd_memory_open_shared(struct kfd_ipc_import_handle *request) {
    char path[64];
    struct stat status;
    unsigned gpu;
    snprintf(path, sizeof path, "/proc/%u/fd/%u", request->share_handle[0], request->share_handle[1]);
    if (!card_find(request->gpu_id, &gpu) || stat(path, &status) != 0 ||
        (uint32_t)status.st_ino != request->share_handle[2])
        return EINVAL;
    int file = open(path, O_RDWR | O_CLOEXEC);
    struct buffer *buffer = file < 0 ? NULL : buffers_open(file);
    if (file >= 0)
        close(file);
    if (!buffer)
        return EINVAL;
    request->handle = new_handle(buffer, request->gpu_id, request->va_addr, 0);
    request->mmap_offset = buffers_offset(buffer);
    request->flags = request->share_handle[3];
    find_handle(request->handle)->is_opened = true;
    opened++;
    return 0;
}

uint64_t kfd_memory_count_opened(void) {
    return opened;
}
