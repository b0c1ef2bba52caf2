#include "softgpu/dispatch.h"

#include "base/text.h"
#include "softgpu/inject.h"
#include "softgpu/report.h"
#include "softgpu/threads.h"

#include <string.h>
#include <sys/param.h>

enum { MAX_ARGUMENT_BYTES = 512 };

static struct ranges loaded; /* kernels' symbols, under LOCK_MEMORY */

static bool arguments_fit(const struct code_signature *signature) {
    for (unsigned i = 0; i < signature->argument_count; i++) {
        struct range argument = signature->arguments[i];
        if (argument.size > sizeof(union kernel_argument) || argument.start > MAX_ARGUMENT_BYTES - argument.size)
            return false;
    }
    return true;
}

static const struct kernel *find_kernel(const struct code_symbol *symbol) {
    const struct kernel *const tables[] = {kernel_ours, kernel_builtins};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const struct kernel *kernel = tables[i]; kernel->name; kernel++)
            if (kernel->argument_count == symbol->signature.argument_count &&
                strcmp(kernel->name, symbol->kernel_name) == 0)
                return arguments_fit(&symbol->signature) ? kernel : NULL;
    return NULL;
}

/* Any memset or memcpy may need one of these, so a run without them is not worth starting. */
static bool is_essential(const char *name) {
    return (text_starts_with(name, "__amd_rocclr_fillBuffer") || text_starts_with(name, "__amd_rocclr_copyBuffer")) &&
           !strstr(name, "Image");
}

void dispatch_learn(struct code_object *object) {
    struct text unknown = {0};
    threads_lock(LOCK_MEMORY);
    ARRAY_EACH (symbol, object->symbols) {
        if (!symbol->kernel_name)
            continue;
        symbol->kernel = find_kernel(symbol);
        ranges_add(&loaded, &symbol->place);
        if (!symbol->kernel && is_essential(symbol->kernel_name))
            text_print(&unknown, "%s%s with %u arguments", unknown.length ? ", " : "", symbol->kernel_name,
                       symbol->signature.argument_count);
    }
    threads_unlock(LOCK_MEMORY);
    if (unknown.length)
        report_unsupported("this HIP release's built-in kernels %s", text_string(&unknown));
}

void dispatch_forget(struct code_object *object) {
    threads_lock(LOCK_MEMORY);
    ARRAY_EACH (symbol, object->symbols)
        if (symbol->kernel_name)
            ranges_remove(&loaded, &symbol->place);
    threads_unlock(LOCK_MEMORY);
}

/* Copies what a launch needs, since the code object can be unloaded at any time. Null if it has been. */
static const struct kernel *look_up(uint64_t address, struct code_signature *signature) {
    threads_lock(LOCK_MEMORY);
    const struct code_symbol *symbol = ranges_find(&loaded, address, 1);
    const struct kernel *kernel = NULL;
    if (symbol) {
        if (!symbol->kernel)
            report_unsupported("the kernel %s with %u arguments", symbol->kernel_name,
                               symbol->signature.argument_count);
        kernel = symbol->kernel;
        *signature = symbol->signature;
    }
    threads_unlock(LOCK_MEMORY);
    return kernel;
}

static void load_arguments(struct kernel_launch *launch, const struct code_signature *signature, uint64_t address) {
    unsigned char bytes[MAX_ARGUMENT_BYTES];
    uint64_t size = 0;
    for (unsigned i = 0; i < signature->argument_count; i++)
        size = MAX(size, signature->arguments[i].start + signature->arguments[i].size);
    engine_load(&launch->engine, address, bytes, size);
    for (unsigned i = 0; i < signature->argument_count; i++)
        memcpy(&launch->arguments[i], bytes + signature->arguments[i].start, signature->arguments[i].size);
}

void dispatch_run(unsigned gpu, const hsa_kernel_dispatch_packet_t *packet) {
    struct code_signature signature;
    const struct kernel *kernel = look_up(packet->kernel_object, &signature);
    if (!kernel)
        report_fatal_fault(gpu, packet->kernel_object, false);
    if (inject_visit(kernel->place, gpu) != HSA_STATUS_SUCCESS)
        return;
    struct kernel_launch launch = {
        {gpu}, {packet->grid_size_x, packet->grid_size_y, packet->grid_size_z}, packet->workgroup_size_x};
    if (!launch.grid[0] || !launch.grid[1] || !launch.grid[2])
        return;
    load_arguments(&launch, &signature, (uint64_t)packet->kernarg_address);
    kernel->run(&launch);
    engine_finish(&launch.engine, kernel->place);
}
