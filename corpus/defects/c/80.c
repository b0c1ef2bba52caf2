/* A variable that is registered while another thread starts the runtime crashes hipGetSymbolAddress, with HIP 7.2.53211
 * on a software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include 80.c -L/opt/rocm/lib -lamdhip64 -lhiprtc -pthread && ./a.out */
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* What a compiler's start-up code calls. */
extern void **register_code(const void *wrapper) __asm__("__hipRegisterFatBinary");
extern void register_variable(void **, void *, const char *, const char *, int, size_t, int,
                              int) __asm__("__hipRegisterVar");

static struct bundle {
    char magic[24];
    size_t count, offset, size, name_length;
    char name[4040], code[1 << 20];
} * bundle;
static char variables[1 << 20];
static atomic_int registered, was_paused;

static int compile(void) {
    hiprtcProgram program;
    hipDeviceProp_t device;
    if (hipGetDeviceProperties(&device, 0) ||
        hiprtcCreateProgram(&program, "__device__ char variable;", "own.hip", 0, NULL, NULL) ||
        hiprtcCompileProgram(program, 0, NULL) || hiprtcGetCodeSize(program, &bundle->size) ||
        hiprtcGetCode(program, bundle->code))
        return 2;
    memcpy(bundle->magic, "__CLANG_OFFLOAD_BUNDLE__", sizeof bundle->magic);
    bundle->count = 1, bundle->offset = 4096;
    bundle->name_length = (size_t)sprintf(bundle->name, "hipv4-amdgcn-amd-amdhsa--%s", device.gcnArchName);
    return 0;
}

/* As on a busy machine, the thread is stopped wherever it is. */
static void pause_thread(int number) {
    was_paused = number;
    sleep(1);
}

static void *register_variables(void *handle) {
    for (; !was_paused && registered < (int)sizeof variables; registered++)
        register_variable(handle, &variables[registered], "variable", "variable", 0, 1, 0, 0);
    return NULL;
}

static int try_race(void) {
    const struct {
        unsigned magic, version;
        const void *bundle, *unused;
    } wrapper = {0x48495046, 1, bundle, NULL};
    pthread_t thread;
    void *address;
    int count;
    if (signal(SIGUSR1, pause_thread) == SIG_ERR ||
        pthread_create(&thread, NULL, register_variables, register_code(&wrapper)) != 0)
        return 2;
    while (registered < 10)
        ;
    if (pthread_kill(thread, SIGUSR1) != 0 || hipGetDeviceCount(&count) || pthread_join(thread, NULL) != 0)
        return 2;
    return hipGetSymbolAddress(&address, &variables[registered - 1]) ? 2 : 0;
}

/* The first process compiles, and up to 50 more try the race. */
int main(void) {
    int status = 0;
    bundle = mmap(NULL, sizeof *bundle, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (int run = 0; run <= 50 && status == 0; run++) {
        if (fork() == 0)
            _exit(run ? try_race() : compile());
        if (wait(&status) < 0)
            return 2;
    }
    return WIFSIGNALED(status) ? raise(WTERMSIG(status)) : WEXITSTATUS(status);
}
