/* hipGraphExecUpdate wrongly fails on a graph that differs only in what may be updated, and copies to a symbol, with
 * HIP 7.2.53211 on a software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include G7.c -L/opt/rocm/lib -lamdhip64 -lhiprtc && ./a.out */
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#define CHECK(ok)                                                                                                      \
    do {                                                                                                               \
        if (!(ok)) {                                                                                                   \
            fprintf(stderr, "line %d: expected %s; HIP's last error is %s\n", __LINE__, #ok,                           \
                    hipGetErrorName(hipPeekAtLastError()));                                                            \
            _Exit(1);                                                                                                  \
        }                                                                                                              \
    } while (0)

static const void *kernel_code(void) {
    const char *source =
        "extern \"C\" __global__ void hipshake_transfer(char *to, char *from, size_t size) {"
        "  for (size_t i = blockIdx.x * 256 + threadIdx.x; i < size; i += 2048) to[i] = from[i]; }"
        "extern \"C\" __global__ void hipshake_transfer_lds(char *to, char *from, size_t size) {"
        "  __shared__ char all[256][16]; volatile char *own = all[threadIdx.x];"
        "  for (size_t i = blockIdx.x * 256 + threadIdx.x; i < size; i += 2048) to[i] = own[i % 16] = from[i]; }"
        "extern \"C\" __global__ void hipshake_transfer_scratch(char *to, char *from, size_t size) {"
        "  volatile char own[64];"
        "  for (size_t i = blockIdx.x * 256 + threadIdx.x; i < size; i += 2048) to[i] = own[i % 64] = from[i]; }"
        "__device__ char hipshake_symbol[4096];";
    static char code[1 << 20];
    hiprtcProgram program;
    CHECK(*code || !(hiprtcCreateProgram(&program, source, "own.hip", 0, NULL, NULL) ||
                     hiprtcCompileProgram(program, 0, NULL) || hiprtcGetCode(program, code)));
    return code;
}

/* What a compiler makes: an address on the host for the variable and for each kernel, and a bundle of code objects. */
struct fat_binary {
    char variable[4096], kernels[3];
    void **handle;
    struct {
        unsigned magic, version;
        const void *bundle, *unused;
    } wrapper;
    struct {
        char magic[24];
        size_t count, offset, size, name_length;
        char name[4040];
    } __attribute__((aligned(4096))) bundle;
    char code[1 << 20];
};

static hipError_t register_binary(void **made) {
    extern void **register_code(const void *) __asm__("__hipRegisterFatBinary");
    extern void register_kernel(void **, void *, const char *, const char *, int, void *, void *, void *, void *,
                                void *) __asm__("__hipRegisterFunction");
    extern void register_variable(void **, void *, const char *, const char *, int, size_t, int,
                                  int) __asm__("__hipRegisterVar");
    const char *names[] = {"hipshake_transfer", "hipshake_transfer_lds", "hipshake_transfer_scratch"};
    struct fat_binary *binary =
        (struct fat_binary *)mmap(NULL, sizeof *binary, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const void *image = kernel_code();
    hipDeviceProp_t device;
    if (binary == MAP_FAILED || hipGetDeviceProperties(&device, 0))
        return hipErrorOutOfMemory;
    binary->wrapper.magic = 0x48495046, binary->wrapper.version = 1, binary->wrapper.bundle = &binary->bundle;
    memcpy(binary->bundle.magic, "__CLANG_OFFLOAD_BUNDLE__", 24);
    binary->bundle.count = 1, binary->bundle.offset = 4096;
    binary->bundle.size =
        ((const size_t *)image)[5] + 64 * (size_t)((const unsigned short *)image)[30]; /* the end of the ELF file */
    binary->bundle.name_length =
        (size_t)sprintf(binary->bundle.name, "hipv4-amdgcn-amd-amdhsa--%s", device.gcnArchName);
    memcpy(binary->code, image, binary->bundle.size);
    binary->handle = register_code(&binary->wrapper);
    for (int i = 0; i < 3; i++)
        register_kernel(binary->handle, &binary->kernels[i], names[i], names[i], -1, NULL, NULL, NULL, NULL, NULL);
    register_variable(binary->handle, binary->variable, "hipshake_symbol", "hipshake_symbol", 0, 4096, 0, 0);
    *made = binary;
    return hipSuccess;
}

int main(void) {
    hipStream_t s = NULL;
    CHECK(hipStreamCreateWithFlags(&s, hipStreamDefault) == hipSuccess);
    char *d = NULL;
    CHECK(hipMalloc((void **)&d, 64) == hipSuccess);
    hipGraph_t g = NULL;
    CHECK(hipGraphCreate(&g, 0) == hipSuccess);
    void *b = NULL;
    CHECK(register_binary(&b) == hipSuccess);
    hipGraphNode_t k = NULL;
    CHECK(hipGraphAddMemcpyNodeToSymbol(&k, g, NULL, 0, b, d, 8, 0, hipMemcpyDeviceToDevice) == hipSuccess);
    hipGraphExec_t x = NULL;
    CHECK(hipGraphInstantiateWithFlags(&x, g, 0) == hipSuccess);
    hipGraphNode_t refused_node;
    hipGraphExecUpdateResult update_result;
    CHECK(hipGraphExecUpdate(x, g, &refused_node, &update_result) == hipSuccess);
}
