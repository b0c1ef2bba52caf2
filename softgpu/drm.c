#include "softgpu/drm.h"

#include "softgpu/card.h"
#include "softgpu/dispatch.h"
#include "softgpu/dmabuf.h"
#include "softgpu/kfd_abi.h"
#include "softgpu/page_table.h"
#include "softgpu/report.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

static void give_text(const char *text, char *room, uint64_t *length) {
    size_t size = strlen(text);
    if (room)
        memcpy(room, text, MIN(*length, size));
    *length = size;
}

static int get_version(struct render_version *version) {
    version->version_major = 3;
    version->version_minor = 61;
    version->version_patchlevel = 0;
    give_text("amdgpu", version->name, &version->name_len);
    give_text("0", version->date, &version->date_len);
    give_text("softgpu", version->desc, &version->desc_len);
    return 0;
}

static int get_client(struct render_client *client) {
    client->auth = 0;
    return 0;
}

static int get_info(const struct render_info *request) {
    const uint32_t one = 1;
    const struct render_device device = {.device_id = card.device_id,
                                         .family = card.family,
                                         .num_shader_engines = card.shader_engines / card.dies,
                                         .num_shader_arrays_per_engine = card.arrays_per_engine,
                                         .gpu_counter_freq = 1000000 / CARD_NANOSECONDS_PER_TICK,
                                         .cu_active_number = card.compute_units,
                                         .virtual_address_offset = CARD_LOWEST_ADDRESS,
                                         .virtual_address_max = CARD_ADDRESS_LIMIT,
                                         .virtual_address_alignment = CARD_PAGE};
    void *answer = memset((void *)request->return_pointer, 0, request->return_size);
    if (request->query == RENDER_INFO_DEV_INFO)
        memcpy(answer, &device, MIN(sizeof device, request->return_size));
    else if (request->query == RENDER_INFO_ACCEL_WORKING || request->query == RENDER_INFO_HW_IP_COUNT)
        memcpy(answer, &one, MIN(sizeof one, request->return_size));
    else if (request->query != RENDER_INFO_READ_MMR_REG && request->query != RENDER_INFO_HW_IP_INFO)
        return EINVAL;
    return 0;
}

static struct buffer *find_gem(unsigned gpu, uint32_t handle) {
    struct buffer *buffer = buffers_find(handle);
    return buffer && buffer->gem_gpus >> gpu & 1 ? buffer : NULL;
}

/* A second import gives the same handle, and isn't counted. */
static int import_gem(unsigned gpu, struct render_prime_handle *request) {
    struct buffer *buffer = dmabuf_import(request->fd);
    if (!buffer)
        return errno;
    request->handle = buffer->number;
    if (buffer->gem_gpus >> gpu & 1)
        buffers_release(buffer);
    else
        buffer->gem_gpus |= 1U << gpu;
    return 0;
}

static int export_gem(unsigned gpu, struct render_prime_handle *request) {
    struct buffer *buffer = find_gem(gpu, request->handle);
    if (!buffer)
        return ENOENT;
    request->fd = dmabuf_export(buffer);
    return request->fd < 0 ? errno : 0;
}

static void remove_mapping(struct buffer *buffer, size_t index) {
    dispatch_forget(buffer->gem_mappings.items[index]->range);
    page_table_remove(buffer->gem_mappings.items[index]);
    ARRAY_REMOVE(buffer->gem_mappings, index, 1);
}

static int close_gem(unsigned gpu, const uint32_t *handle) {
    struct buffer *buffer = find_gem(gpu, *handle);
    if (!buffer)
        return EINVAL;
    for (size_t i = buffer->gem_mappings.count; i--;)
        if (buffer->gem_mappings.items[i]->gpu == gpu)
            remove_mapping(buffer, i);
    buffer->gem_gpus &= ~(1U << gpu);
    buffers_release(buffer);
    return 0;
}

static int get_mmap_offset(unsigned gpu, union render_gem_mmap *request) {
    const struct buffer *buffer = find_gem(gpu, request->handle);
    if (!buffer)
        return ENOENT;
    request->addr_ptr = buffers_offset(buffer);
    return 0;
}

static int map(unsigned gpu, struct buffer *buffer, const struct render_gem_va *request) {
    struct range range = {request->va_address, request->map_size};
    if (!range.size || (range.start | range.size | request->offset_in_bo) % CARD_PAGE ||
        request->offset_in_bo > buffer->backing.size || range.size > buffer->backing.size - request->offset_in_bo ||
        range.start < CARD_LOWEST_ADDRESS || range.start > CARD_ADDRESS_LIMIT - range.size)
        return EINVAL;
    unsigned rights = (request->flags & RENDER_VM_PAGE_READABLE ? RIGHT_TO_READ : 0) |
                      (request->flags & RENDER_VM_PAGE_WRITEABLE ? RIGHT_TO_WRITE : 0);
    struct gpu_mapping *mapping =
        page_table_add((struct gpu_mapping){range, gpu, rights, buffer, request->offset_in_bo});
    if (!mapping)
        return EINVAL;
    *ARRAY_PUSH(buffer->gem_mappings) = mapping;
    return 0;
}

/* The driver finds the mapping by its start, and ignores the size. */
static int unmap(unsigned gpu, struct buffer *buffer, uint64_t address) {
    for (size_t i = buffer->gem_mappings.count; i--;) {
        const struct gpu_mapping *mapping = buffer->gem_mappings.items[i];
        if (mapping->gpu == gpu && mapping->range.start / CARD_PAGE == address / CARD_PAGE) {
            remove_mapping(buffer, i);
            return 0;
        }
    }
    return ENOENT;
}

static int change_addresses(unsigned gpu, const struct render_gem_va *request) {
    struct buffer *buffer = find_gem(gpu, request->handle);
    if (request->operation != RENDER_VA_OP_MAP && request->operation != RENDER_VA_OP_UNMAP)
        report_unsupported("operation %u of the DRM call GEM_VA", request->operation);
    if (!buffer)
        return ENOENT;
    return request->operation == RENDER_VA_OP_MAP ? map(gpu, buffer, request) : unmap(gpu, buffer, request->va_address);
}

static int exchange_metadata(unsigned gpu, struct render_gem_metadata *request) {
    struct buffer *buffer = find_gem(gpu, request->handle);
    if (!buffer)
        return ENOENT;
    if (request->op != RENDER_GEM_METADATA_OP_SET_METADATA)
        request->data = buffers_facts(buffer)->metadata;
    else if (request->data.data_size_bytes <= sizeof request->data.data)
        buffers_facts(buffer)->metadata = request->data;
    else
        return EINVAL;
    return 0;
}

static int describe_gem(unsigned gpu, const struct render_gem_op *request) {
    struct buffer *buffer = find_gem(gpu, request->handle);
    if (request->op != RENDER_GEM_OP_GET_GEM_CREATE_INFO)
        report_unsupported("operation %u of the DRM call GEM_OP", request->op);
    if (!buffer)
        return ENOENT;
    bool is_vram = buffers_facts(buffer)->flags & KFD_MEMORY_VRAM;
    *(struct render_create_info *)request->value = (struct render_create_info){
        buffer->backing.size, CARD_PAGE, is_vram ? RENDER_GEM_DOMAIN_VRAM : RENDER_GEM_DOMAIN_GTT};
    return 0;
}

int drm_ioctl(unsigned gpu, unsigned number, void *argument) {
    /* clang-format off */
    switch (number) {
    case RENDER_VERSION:             return get_version(argument);
    case RENDER_GET_CLIENT:          return get_client(argument);
    case RENDER_AMDGPU_INFO:         return get_info(argument);
    case RENDER_PRIME_FD_TO_HANDLE:  return import_gem(gpu, argument);
    case RENDER_PRIME_HANDLE_TO_FD:  return export_gem(gpu, argument);
    case RENDER_GEM_CLOSE:           return close_gem(gpu, argument);
    case RENDER_AMDGPU_GEM_MMAP:     return get_mmap_offset(gpu, argument);
    case RENDER_AMDGPU_GEM_VA:       return change_addresses(gpu, argument);
    case RENDER_AMDGPU_GEM_METADATA: return exchange_metadata(gpu, argument);
    case RENDER_AMDGPU_GEM_OP:       return describe_gem(gpu, argument);
    default:                         report_unsupported("the DRM call %#x", number);
    }
    /* clang-format on */
}
