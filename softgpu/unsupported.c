/* HIP's imports that softgpu doesn't implement. They must exist for HIP to load. None returns, so their parameters
 * don't matter. */
#include "softgpu/hsa.h"
#include "softgpu/report.h"

#define UNSUPPORTED(name, feature)                                                                                     \
    hsa_status_t name(void) {                                                                                          \
        report_unsupported("%s (%s)", feature, __func__);                                                              \
    }

UNSUPPORTED(hsa_amd_image_create, "images")
UNSUPPORTED(hsa_ext_image_create, "images")
UNSUPPORTED(hsa_ext_image_create_with_layout, "images")
UNSUPPORTED(hsa_ext_image_data_get_info, "images")
UNSUPPORTED(hsa_ext_image_destroy, "images")
UNSUPPORTED(hsa_ext_image_export, "images")
UNSUPPORTED(hsa_ext_image_import, "images")
UNSUPPORTED(hsa_ext_sampler_create, "samplers")
UNSUPPORTED(hsa_ext_sampler_destroy, "samplers")
UNSUPPORTED(hsa_amd_interop_map_buffer, "graphics interoperation")
UNSUPPORTED(hsa_amd_interop_unmap_buffer, "graphics interoperation")
UNSUPPORTED(hsa_amd_ipc_memory_attach, "IPC memory handles")
UNSUPPORTED(hsa_amd_ipc_memory_create, "IPC memory handles")
UNSUPPORTED(hsa_amd_ipc_memory_detach, "IPC memory handles")
UNSUPPORTED(hsa_amd_svm_attributes_get, "managed memory")
UNSUPPORTED(hsa_amd_svm_attributes_set, "managed memory")
UNSUPPORTED(hsa_amd_svm_prefetch_async, "managed memory")
UNSUPPORTED(hsa_amd_signal_value_pointer, "signal memory")
UNSUPPORTED(hsa_executable_agent_global_variable_define, "external variables in code objects")
UNSUPPORTED(hsa_memory_register, "integrated GPUs")
UNSUPPORTED(hsa_memory_deregister, "integrated GPUs")
