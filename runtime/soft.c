#include "runtime/soft.h"

#include "base/text.h"
#include "softgpu/comgr_loader.h"
#include "softgpu/observer.h"
#include "softgpu/prepare.h"
#include "softgpu/settings.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>

bool soft_load(struct vendor *vendor, struct error *error) {
    const struct runtime_options *options = &vendor->runtime.options;
    char path[PATH_MAX];
    TEXT_SET(path, "%s/%s", options->helpers, SOFTGPU_LIBRARY);
    vendor->softgpu = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!vendor->softgpu)
        return error_set(error, "cannot load the software GPU: %s. Build or install hipshake again", dlerror());
    __typeof__(softgpu_prepare) *prepare = dlsym(vendor->softgpu, SOFTGPU_PREPARE_SYMBOL);
    if (!prepare)
        return error_set(error, "%s is not hipshake's software GPU. Build or install hipshake again", path);
    return prepare(options->library, error);
}

bool soft_attach(struct vendor *vendor, struct error *error) {
    /* HIP's imports are looked up in the global scope first, and then among its own dependencies. */
    void *bound = dlsym(RTLD_DEFAULT, "hsa_init") ?: dlsym(vendor->library, "hsa_init");
    if (!bound || bound != dlsym(vendor->softgpu, "hsa_init")) {
        Dl_info other = {.dli_fname = "no HSA runtime"};
        if (bound)
            dladdr(bound, &other);
        return error_set(error,
                         "%s is bound to %s, and not to the software GPU. Unset LD_PRELOAD, or name a libamdhip64 "
                         "that links " SOFTGPU_LIBRARY " with --runtime",
                         vendor->runtime.options.library, other.dli_fname);
    }
    vendor->runtime.observer = dlsym(vendor->softgpu, SOFTGPU_OBSERVER_SYMBOL);
    if (!vendor->runtime.observer)
        return error_set(error, "the software GPU lacks " SOFTGPU_OBSERVER_SYMBOL ". Build or install hipshake again");
    return true;
}

void soft_find_compiler(char *path, size_t size) {
    void *compiler = dlopen(COMGR_LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
    const struct link_map *map;
    if (compiler && dlinfo(compiler, RTLD_DI_LINKMAP, &map) == 0)
        text_format(path, size, "%s", map->l_name);
}

bool soft_lacks_imports(const struct vendor *vendor, struct error *error) {
    if (!vendor->softgpu)
        return false;
    __typeof__(softgpu_lacks_imports) *lacks_imports = dlsym(vendor->softgpu, SOFTGPU_LACKS_IMPORTS_SYMBOL);
    return lacks_imports && lacks_imports(vendor->runtime.options.library, error);
}
