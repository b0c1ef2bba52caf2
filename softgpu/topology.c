/* What HIP is told about the system, its agents and their pools. The figures are those of a small, ordinary card. */
#include "base/clock.h"
#include "base/text.h"
#include "softgpu/facts.h"
#include "softgpu/ledger.h"
#include "softgpu/machine.h"

#include <string.h>

hsa_status_t hsa_system_get_info(hsa_system_info_t attribute, void *value) {
    const struct fact facts[] = {
        FACT(HSA_SYSTEM_INFO_TIMESTAMP, uint64_t, clock_now()),
        FACT(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, uint64_t, SECOND),
        FACT(HSA_AMD_SYSTEM_INFO_SVM_SUPPORTED, bool, false),
        FACT(HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT, bool, false),
        FACT(HSA_AMD_SYSTEM_INFO_VIRTUAL_MEM_API_SUPPORTED, bool, true),
    };
    return FACTS_ANSWER(facts, attribute, value);
}

/* The CPU can read a loaded code object at its GPU address. */
static hsa_status_t query_host_address(const void *address, const void **host) {
    *host = address;
    return HSA_STATUS_SUCCESS;
}

/* HIP needs only the first function of the loader's table. */
hsa_status_t hsa_system_get_major_extension_table(uint16_t extension, uint16_t major, size_t size, void *table) {
    hsa_status_t (*first)(const void *, const void **) = query_host_address;
    if (extension != HSA_EXTENSION_AMD_LOADER || major != 1 || size < sizeof first)
        return HSA_STATUS_ERROR;
    memset(table, 0, size);
    memcpy(table, &first, sizeof first);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_system_extension_supported(uint16_t extension, uint16_t major, uint16_t minor, bool *supported) {
    *supported = extension == HSA_EXTENSION_AMD_LOADER && major == 1 && minor == 0;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_agent_extension_supported(uint16_t extension, hsa_agent_t agent, uint16_t major, uint16_t minor,
                                           bool *supported) {
    (void)agent;
    return hsa_system_extension_supported(extension, major, minor, supported);
}

hsa_status_t hsa_iterate_agents(hsa_status_t (*visit)(hsa_agent_t, void *), void *context) {
    hsa_status_t status = HSA_STATUS_SUCCESS;
    for (unsigned index = 0; index <= machine_shape.gpus && status == HSA_STATUS_SUCCESS; index++)
        status = visit(machine_agent(index), context);
    return status;
}

/* Targets before gfx10, whose numbers have three digits, have 64 lanes. */
static uint32_t wavefront_size(void) {
    return strcspn(machine_shape.isa, ":") == strlen("gfx900") ? 64 : 32;
}

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t attribute, void *value) {
    static uint32_t flush_registers[2];
    unsigned index;
    if (!machine_find_agent(agent, &index))
        return HSA_STATUS_ERROR_INVALID_AGENT;
    bool gpu = index != MACHINE_CPU;
    char name[64] = "cpu";
    char product[64] = "softgpu";
    char uuid[21];
    if (gpu)
        TEXT_SET(name, "%.*s", (int)strcspn(machine_shape.isa, ":"), machine_shape.isa);
    TEXT_SET(uuid, "GPU-%016x", index);
    /* hipMallocPitch fails unless images are advertised, though it makes none. */
    const uint8_t extensions[128] = {1 << HSA_EXTENSION_IMAGES};
    const struct fact facts[] = {
        {HSA_AGENT_INFO_NAME, name, sizeof name},
        {HSA_AMD_AGENT_INFO_PRODUCT_NAME, product, sizeof product},
        {HSA_AMD_AGENT_INFO_UUID, uuid, sizeof uuid},
        {HSA_AGENT_INFO_EXTENSIONS, extensions, sizeof extensions},
        FACT(HSA_AGENT_INFO_DEVICE, uint32_t, gpu ? HSA_DEVICE_TYPE_GPU : HSA_DEVICE_TYPE_CPU),
        FACT(HSA_AGENT_INFO_PROFILE, uint32_t, gpu ? HSA_PROFILE_BASE : HSA_PROFILE_FULL),
        FACT(HSA_AGENT_INFO_VERSION_MAJOR, uint16_t, 1),
        FACT(HSA_AGENT_INFO_VERSION_MINOR, uint16_t, 1),
        FACT(HSA_AGENT_INFO_WAVEFRONT_SIZE, uint32_t, wavefront_size()),
        FACT(HSA_AGENT_INFO_WORKGROUP_MAX_SIZE, uint32_t, 1024),
        FACT(HSA_AGENT_INFO_WORKGROUP_MAX_DIM, uint16_t, 1024, 1024, 1024),
        FACT(HSA_AGENT_INFO_QUEUE_MAX_SIZE, uint32_t, 131072),
        FACT(HSA_AGENT_INFO_CACHE_SIZE, uint32_t, 16384, 4194304, 0, 0),
        FACT(HSA_AMD_AGENT_INFO_CHIP_ID, uint32_t, 0x73bf),
        FACT(HSA_AMD_AGENT_INFO_ASIC_REVISION, uint32_t, 1),
        FACT(HSA_AMD_AGENT_INFO_DRIVER_NODE_ID, uint32_t, index),
        FACT(HSA_AMD_AGENT_INFO_DOMAIN, uint32_t, 0),
        FACT(HSA_AMD_AGENT_INFO_BDFID, uint32_t, index << 8),
        FACT(HSA_AMD_AGENT_INFO_CACHELINE_SIZE, uint32_t, 64),
        FACT(HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT, uint32_t, 8),
        FACT(HSA_AMD_AGENT_INFO_COOPERATIVE_COMPUTE_UNIT_COUNT, uint32_t, 8),
        FACT(HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU, uint32_t, 2),
        FACT(HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU, uint32_t, 32),
        FACT(HSA_AMD_AGENT_INFO_NUM_SDMA_ENG, uint32_t, 2),
        FACT(HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY, uint32_t, 2000),
        FACT(HSA_AMD_AGENT_INFO_TIMESTAMP_FREQUENCY, uint64_t, 100000000),
        FACT(HSA_AMD_AGENT_INFO_MEMORY_MAX_FREQUENCY, uint32_t, 1000),
        FACT(HSA_AMD_AGENT_INFO_MEMORY_WIDTH, uint32_t, 256),
        FACT(HSA_AMD_AGENT_INFO_MEMORY_PROPERTIES, uint64_t, 0),
        FACT(HSA_AMD_AGENT_INFO_MEMORY_AVAIL, uint64_t,
             attribute == HSA_AMD_AGENT_INFO_MEMORY_AVAIL ? ledger_free_memory(index) : 0),
        FACT(HSA_AMD_AGENT_INFO_COOPERATIVE_QUEUES, bool, false),
        FACT(HSA_AMD_AGENT_INFO_SVM_DIRECT_HOST_ACCESS, bool, false),
        FACT(HSA_AMD_AGENT_INFO_HDP_FLUSH, uint64_t, (uint64_t)&flush_registers[0], (uint64_t)&flush_registers[1]),
        FACT(HSA_EXT_AGENT_INFO_MAX_SAMPLER_HANDLERS, uint32_t, 16),
        FACT(HSA_EXT_AGENT_INFO_MAX_IMAGE_RD_HANDLES, uint32_t, 128),
        FACT(HSA_EXT_AGENT_INFO_MAX_IMAGE_RORW_HANDLES, uint32_t, 64),
        FACT(HSA_EXT_AGENT_INFO_IMAGE_ARRAY_MAX_LAYERS, uint32_t, 8192),
        FACT(HSA_EXT_AGENT_INFO_IMAGE_1D_MAX_ELEMENTS, uint32_t, 16384),
        FACT(HSA_EXT_AGENT_INFO_IMAGE_1DA_MAX_ELEMENTS, uint32_t, 16384),
        FACT(HSA_EXT_AGENT_INFO_IMAGE_1DB_MAX_ELEMENTS, uint32_t, 134217728),
        FACT(HSA_EXT_AGENT_INFO_IMAGE_2D_MAX_ELEMENTS, uint32_t, 16384, 16384),
        FACT(HSA_EXT_AGENT_INFO_IMAGE_2DA_MAX_ELEMENTS, uint32_t, 16384, 16384),
        FACT(HSA_EXT_AGENT_INFO_IMAGE_3D_MAX_ELEMENTS, uint32_t, 16384, 16384, 8192),
    };
    return FACTS_ANSWER(facts, attribute, value);
}

/* All GPUs have the same one. */
hsa_status_t hsa_agent_iterate_isas(hsa_agent_t agent, hsa_status_t (*visit)(hsa_isa_t, void *), void *context) {
    unsigned index;
    if (!machine_find_agent(agent, &index))
        return HSA_STATUS_ERROR_INVALID_AGENT;
    return index == MACHINE_CPU ? HSA_STATUS_SUCCESS : visit((hsa_isa_t){1}, context);
}

hsa_status_t hsa_isa_get_info_alt(hsa_isa_t isa, hsa_isa_info_t attribute, void *value) {
    (void)isa;
    char name[96];
    TEXT_SET(name, "amdgcn-amd-amdhsa--%s", machine_shape.isa);
    const struct fact facts[] = {
        FACT(HSA_ISA_INFO_NAME_LENGTH, uint32_t, strlen(name) + 1),
        {HSA_ISA_INFO_NAME, name, strlen(name) + 1},
    };
    return FACTS_ANSWER(facts, attribute, value);
}

/* Memory is always coherent here. */
hsa_status_t hsa_amd_coherency_set_type(hsa_agent_t agent, hsa_amd_coherency_type_t type) {
    (void)type;
    unsigned index;
    return machine_find_agent(agent, &index) ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR_INVALID_AGENT;
}

hsa_status_t hsa_amd_agent_iterate_memory_pools(hsa_agent_t agent, hsa_status_t (*visit)(hsa_amd_memory_pool_t, void *),
                                                void *context) {
    unsigned owner;
    hsa_status_t status = machine_find_agent(agent, &owner) ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR_INVALID_AGENT;
    for (unsigned number = 0; number < MACHINE_POOLS_PER_AGENT && status == HSA_STATUS_SUCCESS; number++)
        status = visit(machine_pool(owner, number), context);
    return status;
}

hsa_status_t hsa_amd_memory_pool_get_info(hsa_amd_memory_pool_t handle, hsa_amd_memory_pool_info_t attribute,
                                          void *value) {
    struct machine_pool pool;
    if (!machine_find_pool(handle, &pool))
        return HSA_STATUS_ERROR_INVALID_MEMORY_POOL;
    const struct fact facts[] = {
        FACT(HSA_AMD_MEMORY_POOL_INFO_SEGMENT, uint32_t, pool.segment),
        FACT(HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, uint32_t, pool.flags),
        FACT(HSA_AMD_MEMORY_POOL_INFO_SIZE, size_t, pool.size),
        FACT(HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_GRANULE, size_t, pool.granule),
        FACT(HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_REC_GRANULE, size_t, pool.granule),
        FACT(HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALIGNMENT, size_t, MACHINE_PAGE),
    };
    return FACTS_ANSWER(facts, attribute, value);
}

hsa_status_t hsa_amd_agent_memory_pool_get_info(hsa_agent_t agent, hsa_amd_memory_pool_t handle,
                                                hsa_amd_agent_memory_pool_info_t attribute, void *value) {
    static const hsa_amd_memory_pool_link_info_t link = {.atomic_support_32bit = true,
                                                         .atomic_support_64bit = true,
                                                         .link_type = HSA_AMD_LINK_INFO_TYPE_PCIE,
                                                         .numa_distance = 20};
    unsigned index;
    struct machine_pool pool;
    if (!machine_find_agent(agent, &index))
        return HSA_STATUS_ERROR_INVALID_AGENT;
    if (!machine_find_pool(handle, &pool))
        return HSA_STATUS_ERROR_INVALID_MEMORY_POOL;
    bool linked = index != pool.owner && machine_can_reach(index, pool.owner);
    uint32_t access =
        linked ? HSA_AMD_MEMORY_POOL_ACCESS_DISALLOWED_BY_DEFAULT : HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED;
    const struct fact facts[] = {
        FACT(HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS, uint32_t,
             index == pool.owner ? HSA_AMD_MEMORY_POOL_ACCESS_ALLOWED_BY_DEFAULT : access),
        FACT(HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS, uint32_t, linked),
        {HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO, &link, linked ? sizeof link : 0},
    };
    return FACTS_ANSWER(facts, attribute, value);
}
