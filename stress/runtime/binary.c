/* A fat binary, registered as a compiled program's is. repro/emit/support/ has the twins of these helpers. */
#include "lib/base/text.h"
#include "stress/runtime/runtime.h"

#include <elf.h>
#include <string.h>
#include <sys/mman.h>

enum { KERNELS = 3, HEADER_SIZE = 4096 };

/* In a compiled program each kernel and variable has an address on the host, by which calls name it. */
struct binary {
    unsigned char variable[KERNEL_SYMBOL_SIZE];
    char kernels[KERNELS];
    void **handle;
    size_t size;
    struct {
        uint32_t magic, version;
        const void *bundle, *unused;
    } wrapper;
    /* clang's offload bundle, with one code object. */
    _Alignas(HEADER_SIZE) struct {
        char magic[24];
        uint64_t count, offset, size, name_length;
        char name[HEADER_SIZE - 56];
    } bundle;
    unsigned char code[];
};

int runtime_register_binary(const struct runtime *runtime, void **made) {
    static const char *const names[KERNELS] = {"hipshake_transfer", "hipshake_transfer_lds",
                                               "hipshake_transfer_scratch"};
    const Elf64_Ehdr *code = runtime->image;
    size_t code_size = code->e_shoff + (size_t)code->e_shnum * code->e_shentsize,
           size = sizeof(struct binary) + code_size;
    struct binary *binary = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (binary == MAP_FAILED)
        return RUNTIME_OUT_OF_MEMORY;
    binary->size = size;
    binary->wrapper = (__typeof__(binary->wrapper)){0x48495046, 1, &binary->bundle};
    binary->bundle = (__typeof__(binary->bundle)){"__CLANG_OFFLOAD_BUNDLE__", 1, HEADER_SIZE, code_size};
    TEXT_SET(binary->bundle.name, "hipv4-amdgcn-amd-amdhsa--%s", runtime->target);
    binary->bundle.name_length = strlen(binary->bundle.name);
    memcpy(binary->code, code, code_size);
    binary->handle = CALLED(runtime->functions.register_binary)(&binary->wrapper);
    if (!binary->handle) {
        munmap(binary, size);
        return RUNTIME_INVALID_VALUE;
    }
    /* clang-format off */
    for (size_t i = 0; i < KERNELS; i++)
        CALLED(runtime->functions.register_function)(binary->handle, &binary->kernels[i], names[i], names[i],
                                                     UINT32_MAX, NULL, NULL, NULL, NULL, NULL);
    CALLED(runtime->functions.register_variable)(binary->handle, binary->variable, "hipshake_symbol",
                                                 "hipshake_symbol", 0, KERNEL_SYMBOL_SIZE, 0, 0);
    /* clang-format on */
    *made = binary;
    return RUNTIME_OK;
}

int runtime_unregister_binary(const struct runtime *runtime, void *made) {
    struct binary *binary = made;
    CALLED(runtime->functions.unregister_binary)(binary->handle);
    munmap(binary, binary->size);
    return RUNTIME_OK;
}

int runtime_compiled_kernel(const struct runtime *runtime, void **kernel, void *binary, unsigned through) {
    (void)runtime;
    *kernel = &((struct binary *)binary)->kernels[through];
    return RUNTIME_OK;
}
