/* Preloaded after softgpu, it makes ROCr lose a descriptor in each import. No release is known to lose one. */
#include <dlfcn.h>
#include <stdint.h>
#include <unistd.h>

uint32_t hsa_amd_vmem_import_shareable_handle(int descriptor, uint64_t *handle) {
    void *rocr = dlopen("libhsa-runtime64.so.1", RTLD_LAZY | RTLD_NOLOAD);
    __typeof__(hsa_amd_vmem_import_shareable_handle) *import = dlsym(rocr, __func__);
    return import(dup(descriptor), handle);
}
