/* hipGetLastError gives a wrong result on calls on graphs before it that all succeeded, with HIP 7.2.53211 on a
 * software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include G33.c -L/opt/rocm/lib -lamdhip64 -lhiprtc && ./a.out */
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

/* Addresses get reused, so a call with a stale one is made only if none of the other ranges lies there now. */
static struct { size_t start, size; } held_ranges[1 << 16];

static size_t held_count;

static int is_vacant(char *address, size_t size, char *own) {
    for (size_t i = 0, first = (size_t)address; i < held_count; i++)
        if (held_ranges[i].start != (size_t)own &&
            (first - held_ranges[i].start < held_ranges[i].size || held_ranges[i].start - first < size))
            return 0;
    return 1;
}

static int hold_range(char *address, size_t size) {
    int is_new = is_vacant(address, size, 0);
    CHECK(held_count < 1 << 16);
    held_ranges[held_count].start = (size_t)address;
    held_ranges[held_count].size = size;
    held_count += address != 0;
    return is_new;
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
    char *d = NULL;
    CHECK(hipMalloc((void **)&d, 64) == hipSuccess);
    CHECK(d && hold_range(d, 64));
    void *b = NULL;
    CHECK(register_binary(&b) == hipSuccess);
    CHECK(b != 0);
    hipGraph_t g = NULL;
    CHECK(hipGraphCreate(&g, 0) == hipSuccess);
    CHECK(g != 0);
    hipGraphNode_t k = NULL;
    CHECK(hipGraphAddMemcpyNodeFromSymbol(&k, g, NULL, 0, d, b, 32, 0, hipMemcpyDeviceToDevice) == hipSuccess);
    CHECK(k != 0);
    int error_at7 = hipGetLastError();
    (void)error_at7;
    CHECK(hipGraphMemcpyNodeSetParamsFromSymbol(k, d + 32, b, 32, 0, hipMemcpyDeviceToDevice) == hipSuccess);
    int error_at9 = hipGetLastError();
    CHECK(error_at9 == 0);
}
