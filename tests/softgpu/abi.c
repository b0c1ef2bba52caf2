/* softgpu's own declarations, against the headers of Linux, libdrm, ROCr and comgr. Calls that are newer than Debian
 * 12's kernel header are tested by the releases that make them. */
#include "softgpu/aql.h"
#include "softgpu/comgr_constants.h"
#include "softgpu/drm_abi.h"
#include "softgpu/kfd_abi.h"
#include "softgpu/rocr.h"
#include "tests/test.h"

#include <amd_comgr/amd_comgr.h>
#include <amdgpu_drm.h>
#include <hsa/amd_hsa_queue.h>
#include <hsa/amd_hsa_signal.h>
#include <hsa/hsa_ext_amd.h>
#include <linux/kfd_ioctl.h>

/* This declares comgr's functions again, so a prototype that differs doesn't compile.
 * clang-tidy would object to the repetition, and to our names for the parameters. */
#ifndef __clang_analyzer__
#include "softgpu/comgr_calls.h"
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and members */
#define SAME_FIELD(ours, our_field, theirs, their_field)                                                               \
    assert_int_equal(offsetof(ours, our_field), offsetof(theirs, their_field));                                        \
    assert_int_equal(sizeof((ours *)NULL)->our_field, sizeof((theirs *)NULL)->their_field)
#define FIELD(ours, theirs, field) SAME_FIELD(ours, field, theirs, field)
#define KFD_FIELD(call, field) FIELD(struct kfd_##call, struct kfd_ioctl_##call##_args, field)
#define KFD_CALL(name) assert_int_equal(KFD_##name, _IOC_NR(AMDKFD_IOC_##name))
#define KFD_FLAG(name) assert_int_equal(KFD_MEMORY_##name, (uint32_t)KFD_IOC_ALLOC_MEM_FLAGS_##name)
#define DRM_CALL(name) assert_int_equal(RENDER_##name, _IOC_NR(DRM_IOCTL_##name))
#define DRM_VALUE(name) assert_int_equal(RENDER_##name, AMDGPU_##name)
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
TEST(the_numbers_of_the_kfd_are_the_kernels) {
    assert_int_equal(KFD_IOCTL_TYPE, AMDKFD_IOCTL_BASE);
    KFD_CALL(GET_VERSION); KFD_CALL(CREATE_QUEUE); KFD_CALL(DESTROY_QUEUE); KFD_CALL(SET_MEMORY_POLICY);
    KFD_CALL(GET_CLOCK_COUNTERS); KFD_CALL(UPDATE_QUEUE); KFD_CALL(CREATE_EVENT); KFD_CALL(DESTROY_EVENT);
    KFD_CALL(SET_EVENT); KFD_CALL(RESET_EVENT); KFD_CALL(WAIT_EVENTS); KFD_CALL(SET_SCRATCH_BACKING_VA);
    KFD_CALL(GET_TILE_CONFIG); KFD_CALL(SET_TRAP_HANDLER); KFD_CALL(GET_PROCESS_APERTURES_NEW); KFD_CALL(ACQUIRE_VM);
    KFD_CALL(ALLOC_MEMORY_OF_GPU); KFD_CALL(FREE_MEMORY_OF_GPU); KFD_CALL(MAP_MEMORY_TO_GPU);
    KFD_CALL(UNMAP_MEMORY_FROM_GPU); KFD_CALL(SET_CU_MASK); KFD_CALL(GET_DMABUF_INFO); KFD_CALL(IMPORT_DMABUF);
    KFD_CALL(ALLOC_QUEUE_GWS); KFD_CALL(SVM); KFD_CALL(SET_XNACK_MODE); KFD_CALL(AVAILABLE_MEMORY);
    KFD_FLAG(VRAM); KFD_FLAG(GTT); KFD_FLAG(USERPTR); KFD_FLAG(DOORBELL); KFD_FLAG(MMIO_REMAP);
    KFD_FLAG(AQL_QUEUE_MEM); KFD_FLAG(PUBLIC);
    assert_int_equal(KFD_QUEUE_COMPUTE_AQL, KFD_IOC_QUEUE_TYPE_COMPUTE_AQL);
    assert_int_equal(KFD_EVENT_HW_EXCEPTION, KFD_IOC_EVENT_HW_EXCEPTION);
    assert_int_equal(KFD_EVENT_DEBUG_EVENT, KFD_IOC_EVENT_DEBUG_EVENT);
    assert_int_equal(KFD_EVENT_MEMORY, KFD_IOC_EVENT_MEMORY);
    assert_int_equal(KFD_WAIT_FAIL, KFD_IOC_WAIT_RESULT_FAIL);
    assert_int_equal(KFD_SIGNAL_EVENTS, KFD_SIGNAL_EVENT_LIMIT);
    assert_int_equal(KFD_SVM_ACCESS, KFD_IOCTL_SVM_ATTR_ACCESS);
    assert_int_equal(KFD_SVM_GRANULARITY, KFD_IOCTL_SVM_ATTR_GRANULARITY);
    assert_int_equal(KFD_SVM_GPU_RO, KFD_IOCTL_SVM_FLAG_GPU_RO);
}

TEST(the_structures_of_the_kfd_are_the_kernels) {
    KFD_FIELD(create_queue, doorbell_offset); KFD_FIELD(create_queue, queue_percentage);
    KFD_FIELD(create_queue, queue_id); KFD_FIELD(create_queue, ctx_save_restore_address);
    KFD_FIELD(update_queue, queue_id); KFD_FIELD(update_queue, queue_percentage);
    KFD_FIELD(get_clock_counters, system_clock_freq); KFD_FIELD(get_process_apertures_new, num_of_nodes);
    KFD_FIELD(set_scratch_backing_va, gpu_id);
    KFD_FIELD(get_tile_config, gb_addr_config); KFD_FIELD(get_available_memory, gpu_id);
    KFD_FIELD(create_event, auto_reset); KFD_FIELD(create_event, event_slot_index); KFD_FIELD(wait_events, wait_result);
    KFD_FIELD(alloc_memory_of_gpu, mmap_offset); KFD_FIELD(alloc_memory_of_gpu, flags);
    KFD_FIELD(map_memory_to_gpu, n_success); KFD_FIELD(get_dmabuf_info, metadata_size);
    KFD_FIELD(get_dmabuf_info, dmabuf_fd); KFD_FIELD(import_dmabuf, dmabuf_fd); KFD_FIELD(svm, nattr);
    FIELD(struct kfd_apertures, struct kfd_process_device_apertures, gpu_id);
    FIELD(struct kfd_awaited_event, struct kfd_event_data, event_id);
    FIELD(struct kfd_memory_exception, struct kfd_hsa_memory_exception_data, failure.ReadOnly);
    FIELD(struct kfd_memory_exception, struct kfd_hsa_memory_exception_data, gpu_id);
    FIELD(struct kfd_hw_exception, struct kfd_hsa_hw_exception_data, gpu_id);
    assert_int_equal(sizeof(struct kfd_apertures), sizeof(struct kfd_process_device_apertures));
    assert_int_equal(sizeof(struct kfd_awaited_event), sizeof(struct kfd_event_data));
}

TEST(the_render_nodes_interface_is_libdrms) {
    DRM_CALL(VERSION); DRM_CALL(GET_CLIENT); DRM_CALL(GEM_CLOSE); DRM_CALL(PRIME_HANDLE_TO_FD);
    DRM_CALL(PRIME_FD_TO_HANDLE); DRM_CALL(AMDGPU_GEM_MMAP); DRM_CALL(AMDGPU_INFO); DRM_CALL(AMDGPU_GEM_METADATA);
    DRM_CALL(AMDGPU_GEM_VA); DRM_CALL(AMDGPU_GEM_OP);
    DRM_VALUE(INFO_ACCEL_WORKING); DRM_VALUE(INFO_HW_IP_INFO); DRM_VALUE(INFO_HW_IP_COUNT); DRM_VALUE(INFO_READ_MMR_REG);
    DRM_VALUE(INFO_DEV_INFO); DRM_VALUE(VA_OP_MAP); DRM_VALUE(VA_OP_UNMAP); DRM_VALUE(VM_PAGE_READABLE);
    DRM_VALUE(VM_PAGE_WRITEABLE); DRM_VALUE(GEM_METADATA_OP_SET_METADATA); DRM_VALUE(GEM_OP_GET_GEM_CREATE_INFO);
    DRM_VALUE(GEM_DOMAIN_GTT); DRM_VALUE(GEM_DOMAIN_VRAM);
    FIELD(struct render_version, struct drm_version, desc);
    FIELD(struct render_client, struct drm_client, auth);
    FIELD(struct render_prime_handle, struct drm_prime_handle, fd);
    FIELD(struct render_info, struct drm_amdgpu_info, query);
    FIELD(struct render_device, struct drm_amdgpu_info_device, gpu_counter_freq);
    FIELD(struct render_device, struct drm_amdgpu_info_device, cu_active_number);
    FIELD(struct render_device, struct drm_amdgpu_info_device, virtual_address_alignment);
    FIELD(struct render_gem_va, struct drm_amdgpu_gem_va, operation);
    FIELD(struct render_gem_va, struct drm_amdgpu_gem_va, map_size);
    FIELD(struct render_gem_metadata, struct drm_amdgpu_gem_metadata, data.data);
    FIELD(struct render_gem_op, struct drm_amdgpu_gem_op, value);
    FIELD(struct render_create_info, struct drm_amdgpu_gem_create_in, domain_flags);
}

TEST(packets_signals_and_statuses_are_rocrs) {
    FIELD(struct aql_dispatch, hsa_kernel_dispatch_packet_t, setup);
    FIELD(struct aql_dispatch, hsa_kernel_dispatch_packet_t, group_segment_size);
    FIELD(struct aql_dispatch, hsa_kernel_dispatch_packet_t, kernarg_address);
    FIELD(struct aql_dispatch, hsa_kernel_dispatch_packet_t, completion_signal);
    SAME_FIELD(union aql_packet, barrier.dep_signal, hsa_barrier_and_packet_t, dep_signal);
    SAME_FIELD(union aql_packet, vendor.format, hsa_amd_barrier_value_packet_t, header.AmdFormat);
    SAME_FIELD(union aql_packet, vendor.cond, hsa_amd_barrier_value_packet_t, cond);
    FIELD(struct aql_signal, amd_signal_t, event_id);
    FIELD(struct aql_signal, amd_signal_t, end_ts);
    assert_int_equal(AQL_INACTIVE_SIGNAL_OFFSET,
                     offsetof(amd_queue_t, queue_inactive_signal) - offsetof(amd_queue_t, read_dispatch_id));
    assert_int_equal(AQL_BARRIER_OR, HSA_PACKET_TYPE_BARRIER_OR);
    assert_int_equal(AQL_FORMAT_BARRIER_VALUE, HSA_AMD_PACKET_TYPE_BARRIER_VALUE);
    assert_int_equal(AQL_LESS, HSA_SIGNAL_CONDITION_LT);
    assert_int_equal(AQL_NOT_LESS, HSA_SIGNAL_CONDITION_GTE);
    assert_int_equal(ROCR_ERROR, HSA_STATUS_ERROR);
    assert_int_equal(ROCR_ERROR_INVALID_ALLOCATION, HSA_STATUS_ERROR_INVALID_ALLOCATION);
    assert_int_equal(ROCR_ERROR_OUT_OF_RESOURCES, HSA_STATUS_ERROR_OUT_OF_RESOURCES);
    assert_int_equal(ROCR_AGENT_INFO_NODE, HSA_AGENT_INFO_NODE);
    assert_int_equal(ROCR_POOL_INFO_RUNTIME_ALLOC_GRANULE, HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_GRANULE);
    assert_int_equal(ROCR_POOL_INFO_RUNTIME_ALLOC_REC_GRANULE, HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_REC_GRANULE);
    assert_int_equal(ROCR_WAIT_STATE_ACTIVE, HSA_WAIT_STATE_ACTIVE);
}

TEST(the_kinds_and_actions_of_comgr_2_are_its_own) {
    assert_int_equal(COMGR_DATA_KIND_SOURCE, AMD_COMGR_DATA_KIND_SOURCE);
    assert_int_equal(COMGR_DATA_KIND_DIAGNOSTIC, AMD_COMGR_DATA_KIND_DIAGNOSTIC);
    assert_int_equal(COMGR_DATA_KIND_LOG, AMD_COMGR_DATA_KIND_LOG);
    assert_int_equal(COMGR_2_LAST_KIND, AMD_COMGR_DATA_KIND_LAST);
    assert_int_equal(COMGR_2_ACTION_UNBUNDLE, AMD_COMGR_ACTION_UNBUNDLE);
    assert_int_equal(COMGR_STATUS_ERROR, AMD_COMGR_STATUS_ERROR);
}
/* clang-format on */

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_numbers_of_the_kfd_are_the_kernels),
        cmocka_unit_test(the_structures_of_the_kfd_are_the_kernels),
        cmocka_unit_test(the_render_nodes_interface_is_libdrms),
        cmocka_unit_test(packets_signals_and_statuses_are_rocrs),
        cmocka_unit_test(the_kinds_and_actions_of_comgr_2_are_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
