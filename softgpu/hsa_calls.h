/* The HSA functions that softgpu implements. Include softgpu/hsa.h.
 * This file includes nothing, so that a test can put it after the vendor's headers and have the compiler compare. */
#pragma once

/* The system and its agents */
hsa_status_t hsa_init(void);
hsa_status_t hsa_shut_down(void);
hsa_status_t hsa_status_string(hsa_status_t status, const char **string);
hsa_status_t hsa_system_get_info(hsa_system_info_t attribute, void *value);
hsa_status_t hsa_system_get_major_extension_table(uint16_t extension, uint16_t major, size_t size, void *table);
hsa_status_t hsa_system_extension_supported(uint16_t extension, uint16_t major, uint16_t minor, bool *supported);
hsa_status_t hsa_agent_extension_supported(uint16_t extension, hsa_agent_t agent, uint16_t major, uint16_t minor,
                                           bool *supported);
hsa_status_t hsa_iterate_agents(hsa_status_t (*visit)(hsa_agent_t, void *), void *context);
hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t attribute, void *value);
hsa_status_t hsa_agent_iterate_isas(hsa_agent_t agent, hsa_status_t (*visit)(hsa_isa_t, void *), void *context);
hsa_status_t hsa_isa_get_info_alt(hsa_isa_t isa, hsa_isa_info_t attribute, void *value);
hsa_status_t hsa_amd_coherency_set_type(hsa_agent_t agent, hsa_amd_coherency_type_t type);

/* Pools, allocations and pins */
hsa_status_t hsa_amd_agent_iterate_memory_pools(hsa_agent_t agent, hsa_status_t (*visit)(hsa_amd_memory_pool_t, void *),
                                                void *context);
hsa_status_t hsa_amd_memory_pool_get_info(hsa_amd_memory_pool_t handle, hsa_amd_memory_pool_info_t attribute,
                                          void *value);
hsa_status_t hsa_amd_agent_memory_pool_get_info(hsa_agent_t agent, hsa_amd_memory_pool_t handle,
                                                hsa_amd_agent_memory_pool_info_t attribute, void *value);
hsa_status_t hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t handle, size_t size, uint32_t flags, void **address);
hsa_status_t hsa_amd_memory_pool_free(void *address);
hsa_status_t hsa_amd_agents_allow_access(uint32_t count, const hsa_agent_t *agents, const uint32_t *flags,
                                         const void *address);
hsa_status_t hsa_amd_pointer_info(const void *address, hsa_amd_pointer_info_t *info, void *(*allocate)(size_t),
                                  uint32_t *agent_count, hsa_agent_t **agents);
hsa_status_t hsa_amd_memory_lock_to_pool(void *host, size_t size, hsa_agent_t *agents, int agent_count,
                                         hsa_amd_memory_pool_t pool, uint32_t flags, void **address);
hsa_status_t hsa_amd_memory_unlock(void *host);

/* Virtual memory management */
hsa_status_t hsa_amd_vmem_address_reserve(void **address, size_t size, uint64_t hint, uint64_t flags);
hsa_status_t hsa_amd_vmem_address_free(void *address, size_t size);
hsa_status_t hsa_amd_vmem_handle_create(hsa_amd_memory_pool_t pool, size_t size, hsa_amd_memory_type_t type,
                                        uint64_t flags, hsa_amd_vmem_alloc_handle_t *handle);
hsa_status_t hsa_amd_vmem_handle_release(hsa_amd_vmem_alloc_handle_t handle);
hsa_status_t hsa_amd_vmem_map(void *address, size_t size, size_t offset, hsa_amd_vmem_alloc_handle_t handle,
                              uint64_t flags);
hsa_status_t hsa_amd_vmem_unmap(void *address, size_t size);
hsa_status_t hsa_amd_vmem_set_access(void *address, size_t size, const hsa_amd_memory_access_desc_t *grants,
                                     size_t count);
hsa_status_t hsa_amd_vmem_get_access(void *address, hsa_access_permission_t *rights, hsa_agent_t agent);
hsa_status_t hsa_amd_vmem_export_shareable_handle(int *descriptor, hsa_amd_vmem_alloc_handle_t handle, uint64_t flags);
hsa_status_t hsa_amd_vmem_import_shareable_handle(int descriptor, hsa_amd_vmem_alloc_handle_t *handle);

/* Copies */
hsa_status_t hsa_memory_copy(void *to, const void *from, size_t size);
hsa_status_t hsa_amd_memory_async_copy(void *to, hsa_agent_t to_agent, const void *from, hsa_agent_t from_agent,
                                       size_t size, uint32_t wait_count, const hsa_signal_t *waits, hsa_signal_t done);
hsa_status_t hsa_amd_memory_async_copy_on_engine(void *to, hsa_agent_t to_agent, const void *from,
                                                 hsa_agent_t from_agent, size_t size, uint32_t wait_count,
                                                 const hsa_signal_t *waits, hsa_signal_t done,
                                                 hsa_amd_sdma_engine_id_t engine, bool force);
hsa_status_t hsa_amd_memory_async_copy_rect(const hsa_pitched_ptr_t *to, const hsa_dim3_t *to_offset,
                                            const hsa_pitched_ptr_t *from, const hsa_dim3_t *from_offset,
                                            const hsa_dim3_t *extent, hsa_agent_t agent,
                                            hsa_amd_copy_direction_t direction, uint32_t wait_count,
                                            const hsa_signal_t *waits, hsa_signal_t done);
hsa_status_t hsa_amd_memory_copy_engine_status(hsa_agent_t to_agent, hsa_agent_t from_agent, uint32_t *free_engines);

/* Signals */
hsa_status_t hsa_signal_create(hsa_signal_value_t value, uint32_t count, const hsa_agent_t *consumers,
                               hsa_signal_t *handle);
hsa_status_t hsa_amd_signal_create(hsa_signal_value_t value, uint32_t count, const hsa_agent_t *consumers,
                                   uint64_t attributes, hsa_signal_t *handle);
hsa_status_t hsa_signal_destroy(hsa_signal_t handle);
hsa_signal_value_t hsa_signal_load_relaxed(hsa_signal_t handle);
void hsa_signal_store_relaxed(hsa_signal_t handle, hsa_signal_value_t value);
void hsa_signal_store_screlease(hsa_signal_t handle, hsa_signal_value_t value);
void hsa_signal_silent_store_relaxed(hsa_signal_t handle, hsa_signal_value_t value);
void hsa_signal_add_relaxed(hsa_signal_t handle, hsa_signal_value_t value);
void hsa_signal_subtract_relaxed(hsa_signal_t handle, hsa_signal_value_t value);
hsa_signal_value_t hsa_signal_wait_scacquire(hsa_signal_t handle, hsa_signal_condition_t relation,
                                             hsa_signal_value_t value, uint64_t timeout, hsa_wait_state_t hint);
hsa_status_t hsa_amd_signal_async_handler(hsa_signal_t handle, hsa_signal_condition_t relation,
                                          hsa_signal_value_t value, hsa_amd_signal_handler function, void *context);
hsa_status_t hsa_amd_profiling_get_dispatch_time(hsa_agent_t agent, hsa_signal_t handle,
                                                 hsa_amd_profiling_dispatch_time_t *time);
hsa_status_t hsa_amd_profiling_get_async_copy_time(hsa_signal_t handle, hsa_amd_profiling_async_copy_time_t *time);
hsa_status_t hsa_amd_profiling_async_copy_enable(bool enable);

/* Queues */
hsa_status_t hsa_queue_create(hsa_agent_t agent, uint32_t size, uint32_t type,
                              void (*on_error)(hsa_status_t, hsa_queue_t *, void *), void *context,
                              uint32_t private_size, uint32_t group_size, hsa_queue_t **handle);
hsa_status_t hsa_queue_destroy(hsa_queue_t *handle);
uint64_t hsa_queue_add_write_index_screlease(const hsa_queue_t *handle, uint64_t count);
uint64_t hsa_queue_load_write_index_relaxed(const hsa_queue_t *handle);
uint64_t hsa_queue_load_read_index_relaxed(const hsa_queue_t *handle);
uint64_t hsa_queue_load_read_index_scacquire(const hsa_queue_t *handle);
hsa_status_t hsa_amd_queue_set_priority(hsa_queue_t *handle, hsa_amd_queue_priority_t priority);
hsa_status_t hsa_amd_queue_cu_set_mask(const hsa_queue_t *handle, uint32_t bits, const uint32_t *mask);
hsa_status_t hsa_amd_profiling_set_profiler_enabled(hsa_queue_t *handle, int enable);

/* Code objects */
hsa_status_t hsa_code_object_reader_create_from_memory(const void *bytes, size_t size,
                                                       hsa_code_object_reader_t *handle);
hsa_status_t hsa_code_object_reader_destroy(hsa_code_object_reader_t handle);
hsa_status_t hsa_executable_create_alt(hsa_profile_t profile, hsa_default_float_rounding_mode_t rounding,
                                       const char *options, hsa_executable_t *handle);
hsa_status_t hsa_executable_load_agent_code_object(hsa_executable_t handle, hsa_agent_t agent,
                                                   hsa_code_object_reader_t reader, const char *options,
                                                   hsa_loaded_code_object_t *loaded);
hsa_status_t hsa_executable_freeze(hsa_executable_t handle, const char *options);
hsa_status_t hsa_executable_destroy(hsa_executable_t handle);
hsa_status_t hsa_executable_get_symbol_by_name(hsa_executable_t handle, const char *name, const hsa_agent_t *agent,
                                               hsa_executable_symbol_t *found);
hsa_status_t hsa_executable_iterate_symbols(hsa_executable_t handle,
                                            hsa_status_t (*visit)(hsa_executable_t, hsa_executable_symbol_t, void *),
                                            void *context);
hsa_status_t hsa_executable_symbol_get_info(hsa_executable_symbol_t handle, hsa_executable_symbol_info_t attribute,
                                            void *value);
