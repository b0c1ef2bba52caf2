/* Every constant and layout that softgpu relies on. abi.c compiles this with the vendor's headers, and abi_ours.c with
 * softgpu's. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct abi_fact {
    const char *name;
    uint64_t value;
};

#define VALUE(expression)                                                                                              \
    { #expression, expression }
#define TYPE(type) VALUE(sizeof(type)), VALUE(_Alignof(type))
#define FIELD(type, field) VALUE(offsetof(type, field)), VALUE(sizeof((type *)0)->field)

static const struct abi_fact abi_facts[] = {
#include "abi_constants.inc"
    TYPE(hsa_status_t),
    TYPE(hsa_signal_value_t),
    TYPE(hsa_signal_t),
    TYPE(hsa_isa_t),
    TYPE(hsa_amd_memory_pool_t),
    TYPE(hsa_amd_vmem_alloc_handle_t),
    TYPE(hsa_code_object_reader_t),
    TYPE(hsa_executable_t),
    TYPE(hsa_executable_symbol_t),
    TYPE(amd_comgr_data_t),
    TYPE(amd_comgr_data_set_t),
    TYPE(amd_comgr_action_info_t),
    TYPE(amd_comgr_language_t),
    TYPE(hsa_agent_t),
    TYPE(hsa_dim3_t),
    FIELD(hsa_dim3_t, x),
    FIELD(hsa_dim3_t, y),
    FIELD(hsa_dim3_t, z),
    TYPE(hsa_pitched_ptr_t),
    FIELD(hsa_pitched_ptr_t, base),
    FIELD(hsa_pitched_ptr_t, pitch),
    FIELD(hsa_pitched_ptr_t, slice),
    TYPE(hsa_amd_profiling_dispatch_time_t),
    FIELD(hsa_amd_profiling_dispatch_time_t, start),
    FIELD(hsa_amd_profiling_dispatch_time_t, end),
    TYPE(hsa_amd_profiling_async_copy_time_t),
    FIELD(hsa_amd_profiling_async_copy_time_t, start),
    FIELD(hsa_amd_profiling_async_copy_time_t, end),
    TYPE(hsa_amd_memory_access_desc_t),
    FIELD(hsa_amd_memory_access_desc_t, permissions),
    FIELD(hsa_amd_memory_access_desc_t, agent_handle),
    TYPE(hsa_amd_memory_pool_link_info_t),
    FIELD(hsa_amd_memory_pool_link_info_t, atomic_support_32bit),
    FIELD(hsa_amd_memory_pool_link_info_t, atomic_support_64bit),
    FIELD(hsa_amd_memory_pool_link_info_t, link_type),
    FIELD(hsa_amd_memory_pool_link_info_t, numa_distance),
    TYPE(hsa_amd_pointer_info_t),
    FIELD(hsa_amd_pointer_info_t, size),
    FIELD(hsa_amd_pointer_info_t, type),
    FIELD(hsa_amd_pointer_info_t, agentBaseAddress),
    FIELD(hsa_amd_pointer_info_t, hostBaseAddress),
    FIELD(hsa_amd_pointer_info_t, sizeInBytes),
    FIELD(hsa_amd_pointer_info_t, agentOwner),
    FIELD(hsa_amd_pointer_info_t, global_flags),
    TYPE(amd_signal_t),
    FIELD(amd_signal_t, kind),
    FIELD(amd_signal_t, value),
    FIELD(amd_signal_t, start_ts),
    FIELD(amd_signal_t, end_ts),
    TYPE(hsa_queue_t),
    FIELD(hsa_queue_t, type),
    FIELD(hsa_queue_t, features),
    FIELD(hsa_queue_t, base_address),
    FIELD(hsa_queue_t, doorbell_signal),
    FIELD(hsa_queue_t, size),
    FIELD(hsa_queue_t, id),
    TYPE(amd_queue_t),
    FIELD(amd_queue_t, hsa_queue),
    FIELD(amd_queue_t, write_dispatch_id),
    FIELD(amd_queue_t, read_dispatch_id),
    TYPE(hsa_kernel_dispatch_packet_t),
    FIELD(hsa_kernel_dispatch_packet_t, header),
    FIELD(hsa_kernel_dispatch_packet_t, workgroup_size_x),
    FIELD(hsa_kernel_dispatch_packet_t, grid_size_x),
    FIELD(hsa_kernel_dispatch_packet_t, grid_size_y),
    FIELD(hsa_kernel_dispatch_packet_t, grid_size_z),
    FIELD(hsa_kernel_dispatch_packet_t, kernel_object),
    FIELD(hsa_kernel_dispatch_packet_t, kernarg_address),
    FIELD(hsa_kernel_dispatch_packet_t, completion_signal),
    TYPE(hsa_barrier_and_packet_t),
    FIELD(hsa_barrier_and_packet_t, dep_signal),
    FIELD(hsa_barrier_and_packet_t, completion_signal),
    TYPE(hsa_amd_barrier_value_packet_t),
    FIELD(hsa_amd_barrier_value_packet_t, header.AmdFormat),
    FIELD(hsa_amd_barrier_value_packet_t, signal),
    FIELD(hsa_amd_barrier_value_packet_t, value),
    FIELD(hsa_amd_barrier_value_packet_t, mask),
    FIELD(hsa_amd_barrier_value_packet_t, cond),
    FIELD(hsa_amd_barrier_value_packet_t, completion_signal),
};

const struct abi_fact *abi_our_facts(void);
