/* ROCr's VMM calls. */
#include "softgpu/activity.h"
#include "softgpu/addresses.h"
#include "softgpu/card.h"
#include "softgpu/dmabuf.h"
#include "softgpu/holdings.h"
#include "softgpu/ledger.h"
#include "softgpu/rocr.h"

#include <sys/param.h>

/* A size that no process could have is left to ROCr and the kernel, so that any overflow of ROCr's shows. */
static uint64_t counted_size(uint64_t size) {
    return size < CARD_ADDRESS_LIMIT ? size : 0;
}

/* If the range doesn't fit within `va`, ROCr meets the refusal where it would on a card. */
static bool begin_reservation(uint64_t size) {
    bool fits = addresses_charge(counted_size(size));
    addresses_begin_reservation(fits);
    return fits;
}

static uint32_t end_reservation(uint32_t status, const uint64_t *address, uint64_t size, bool fitted) {
    addresses_end_reservation();
    if (status == ROCR_SUCCESS) {
        struct range range = {*address, MAX(counted_size(size), 1)};
        holdings_add(HOLDING_RESERVATION, (struct holding){range, size, !activity_is_of_vmm()});
        ledger_note_address(*address);
    } else if (fitted) {
        addresses_refund(counted_size(size));
    } else {
        activity_note_shortage();
    }
    return status;
}

uint32_t hsa_amd_vmem_address_reserve(uint64_t *address, uint64_t size, uint64_t hint, uint64_t flags) {
    bool fits = begin_reservation(size);
    uint32_t status = ROCR(hsa_amd_vmem_address_reserve)(address, size, hint, flags);
    return activity_judge(__func__, end_reservation(status, address, size, fits));
}

uint32_t hsa_amd_vmem_address_reserve_align(uint64_t *address, uint64_t size, uint64_t hint, uint64_t alignment,
                                            uint64_t flags) {
    bool fits = begin_reservation(size);
    uint32_t status = ROCR(hsa_amd_vmem_address_reserve_align)(address, size, hint, alignment, flags);
    return activity_judge(__func__, end_reservation(status, address, size, fits));
}

uint32_t hsa_amd_vmem_address_free(uint64_t address, uint64_t size) {
    uint64_t last_serial = holdings_last_serial();
    uint32_t status = ROCR(hsa_amd_vmem_address_free)(address, size);
    if (status == ROCR_SUCCESS) {
        holdings_release(HOLDING_RESERVATION, (struct range){address, 1}, last_serial);
        addresses_refund(counted_size(size));
    }
    return activity_judge(__func__, status);
}

uint32_t hsa_amd_vmem_handle_create(uint64_t pool, uint64_t size, uint32_t type, uint64_t flags, uint64_t *handle) {
    unsigned gpu;
    bool is_on_gpu = rocr_find_gpu_of_pool(pool, &gpu);
    uint32_t status = rocr_admit(is_on_gpu ? SOFTGPU_ALLOC : SOFTGPU_HOST_ALLOC, gpu);
    if (status != ROCR_SUCCESS)
        return status;
    status = rocr_note_allocation(ROCR(hsa_amd_vmem_handle_create)(pool, size, type, flags, handle));
    if (status == ROCR_SUCCESS)
        activity_note_handle(holdings_add(HOLDING_HANDLE, (struct holding){{*handle, 1}, size, !activity_is_of_vmm()}));
    return activity_judge(__func__, status);
}

uint32_t hsa_amd_vmem_retain_alloc_handle(uint64_t *handle, uint64_t address) {
    uint32_t status = ROCR(hsa_amd_vmem_retain_alloc_handle)(handle, address);
    if (status == ROCR_SUCCESS)
        holdings_retain(HOLDING_HANDLE, *handle);
    return activity_judge(__func__, status);
}

uint32_t hsa_amd_vmem_handle_release(uint64_t handle) {
    uint64_t last_serial = holdings_last_serial();
    uint32_t status = ROCR(hsa_amd_vmem_handle_release)(handle);
    if (status == ROCR_SUCCESS)
        holdings_release(HOLDING_HANDLE, (struct range){handle, 1}, last_serial);
    return activity_judge(__func__, status);
}

uint32_t hsa_amd_vmem_export_shareable_handle(int *descriptor, uint64_t handle, uint64_t flags) {
    return activity_judge(__func__, ROCR(hsa_amd_vmem_export_shareable_handle)(descriptor, handle, flags));
}

uint32_t hsa_amd_vmem_import_shareable_handle(int descriptor, uint64_t *handle) {
    uint32_t status = ROCR(hsa_amd_vmem_import_shareable_handle)(descriptor, handle);
    if (status == ROCR_SUCCESS)
        holdings_add(HOLDING_HANDLE, (struct holding){{*handle, 1}, .is_imported = true});
    return activity_judge(__func__, status);
}

/* HIP may map on a thread of its own, so a mapping counts as HIP's own if its reservation does. */
uint32_t hsa_amd_vmem_map(uint64_t address, uint64_t size, uint64_t offset, uint64_t handle, uint64_t flags) {
    dmabuf_allow_placeholder();
    uint32_t status = ROCR(hsa_amd_vmem_map)(address, size, offset, handle, flags);
    dmabuf_settle_placeholder();
    if (status == ROCR_SUCCESS && size)
        holdings_add(HOLDING_MAPPING,
                     (struct holding){{address, size}, size, holdings_find(HOLDING_RESERVATION, address).is_own});
    return activity_judge(__func__, status);
}

uint32_t hsa_amd_vmem_unmap(uint64_t address, uint64_t size) {
    uint64_t last_serial = holdings_last_serial();
    uint32_t status = ROCR(hsa_amd_vmem_unmap)(address, size);
    if (status == ROCR_SUCCESS)
        holdings_release(HOLDING_MAPPING, (struct range){address, size}, last_serial);
    return activity_judge(__func__, status);
}

uint32_t hsa_amd_vmem_set_access(uint64_t address, uint64_t size, const void *grants, uint64_t count) {
    dmabuf_allow_placeholder();
    uint32_t status = ROCR(hsa_amd_vmem_set_access)(address, size, grants, count);
    dmabuf_settle_placeholder();
    return activity_judge(__func__, status);
}

uint32_t hsa_amd_vmem_get_access(uint64_t address, uint32_t *rights, uint64_t agent) {
    return activity_judge(__func__, ROCR(hsa_amd_vmem_get_access)(address, rights, agent));
}
