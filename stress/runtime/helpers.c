/* The functions that forms call where one call of the vendor's won't do. repro/emit/support/ has their twins. */
#include "stress/runtime/runtime.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

int runtime_import(const struct runtime *runtime, uint64_t *handle, int descriptor, int type) {
    bool by_value = runtime->vendor == VENDOR_CUDA || runtime->options.import_by_value;
    uint64_t argument = by_value ? (uint64_t)descriptor : (uint64_t)&descriptor;
    return RUNTIME_CALL(runtime, import_handle, handle, descriptor < 0 ? 0 : argument, type);
}

static int close_descriptor(const struct runtime *runtime, int descriptor) {
    (void)runtime;
    return close(descriptor) == 0 ? RUNTIME_OK : RUNTIME_INVALID_VALUE;
}

/* From malloc, as an application's is: unaligned, and on pages that it shares with other data. */
static int pageable_alloc(const struct runtime *runtime, void **address, size_t size) {
    (void)runtime;
    if (!address || !size)
        return RUNTIME_INVALID_VALUE;
    *address = malloc(size);
    return *address ? RUNTIME_OK : RUNTIME_OUT_OF_MEMORY;
}

static int pageable_free(const struct runtime *runtime, void *address) {
    (void)runtime;
    free(address);
    return RUNTIME_OK;
}

/* With no stream it uses the call that takes none. */
static int memset_3d(const struct runtime *runtime, uint64_t address, uint64_t pitch, uint64_t rows, uint8_t value,
                     uint64_t width, uint64_t height, uint64_t depth, const uint64_t *stream) {
    int status = RUNTIME_OK;
    for (uint64_t slice = 0; slice < depth && !status; slice++, address += rows * pitch)
        status = stream ? RUNTIME_CALL(runtime, cuda_set_2d_async, address, pitch, value, width, height, *stream)
                        : RUNTIME_CALL(runtime, cuda_set_2d, address, pitch, value, width, height);
    return status;
}

/* The error that an earlier call left is no failure of these. */
static int last_error(const struct runtime *runtime, int *error) {
    *error = RUNTIME_CALL_BARE(runtime, hip_last_error, );
    return RUNTIME_OK;
}

static int peek_at_error(const struct runtime *runtime, int *error) {
    *error = RUNTIME_CALL_BARE(runtime, hip_peek_at_error, );
    return RUNTIME_OK;
}

static int kernel_image(const struct runtime *runtime, const void **image) {
    *image = runtime->image;
    return RUNTIME_OK;
}

static int transfer_arguments(const struct runtime *runtime, void ***list, uint64_t to, uint64_t from, uint64_t size) {
    static _Thread_local uint64_t values[3];
    static _Thread_local void *pointers[3];
    (void)runtime;
    memcpy(values, (uint64_t[]){to, from, size}, sizeof values);
    *list = memcpy(pointers, (void *[]){&values[0], &values[1], &values[2]}, sizeof pointers);
    return RUNTIME_OK;
}

static void mark(void *bytes) {
    memset(bytes, KERNEL_MARK, KERNEL_MARK_SIZE);
}

static void mark_as_callback(uint64_t stream, int status, void *bytes) {
    (void)stream, (void)status;
    mark(bytes);
}

static void idle(void *unused) {
    (void)unused;
}

static int marker(const struct runtime *runtime, void **function) {
    (void)runtime;
    *function = mark;
    return RUNTIME_OK;
}

static int callback_marker(const struct runtime *runtime, void **function) {
    (void)runtime;
    *function = mark_as_callback;
    return RUNTIME_OK;
}

static int idler(const struct runtime *runtime, void **function) {
    (void)runtime;
    *function = idle;
    return RUNTIME_OK;
}

static pthread_key_t room_key;

static void make_room_key(void) {
    pthread_key_create(&room_key, free);
}

/* For that many words, until the thread asks again. */
static int make_room(const struct runtime *runtime, void **room, size_t words) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)runtime;
    pthread_once(&once, make_room_key);
    *room = memory_resize(pthread_getspecific(room_key), (words + 1) * sizeof(uint64_t));
    pthread_setspecific(room_key, *room);
    return RUNTIME_OK;
}

static int only_item(const struct runtime *runtime, uint64_t *item, const uint64_t *list, size_t count) {
    (void)runtime;
    *item = count == 1 ? *list : 0;
    return RUNTIME_OK;
}

static int first_word(const struct runtime *runtime, unsigned *word, const unsigned *words) {
    (void)runtime;
    *word = *words;
    return RUNTIME_OK;
}

enum { HANDLE_SIZE = 64 };

static int pack_handle(const struct runtime *runtime, int *descriptor, const void *handle) {
    (void)runtime;
    *descriptor = memfd_create("hipshake-handle", MFD_CLOEXEC);
    return write(*descriptor, handle, HANDLE_SIZE) == HANDLE_SIZE ? RUNTIME_OK : RUNTIME_OUT_OF_MEMORY;
}

static int unpack_handle(const struct runtime *runtime, void *handle, int descriptor) {
    (void)runtime;
    return pread(descriptor, handle, HANDLE_SIZE, 0) == HANDLE_SIZE ? RUNTIME_OK : RUNTIME_INVALID_VALUE;
}

static int reset_device(const struct runtime *runtime) {
    runtime_forget_kernels(runtime_calling_device);
    return RUNTIME_CALL_BARE(runtime, hip_reset, );
}

/* The child runs the runtime's handlers for a fork, and nothing else. */
static int fork_and_wait(const struct runtime *runtime) {
    (void)runtime;
    int status = 0;
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        ;
    return child < 0 ? RUNTIME_OUT_OF_MEMORY : status ? RUNTIME_INVALID_VALUE : RUNTIME_OK;
}

void *runtime_find_helper(const char *name) {
    static const struct {
        const char *name;
        void *function;
    } helpers[] = {
        {"use_device", runtime_set_device},
        {"primary_context", runtime_primary_context},
        {"import_descriptor", runtime_import},
        {"close", close_descriptor},
        {"pageable_alloc", pageable_alloc},
        {"pageable_free", pageable_free},
        {"memset_3d", memset_3d},
        {"launch", runtime_launch_shaped},
        {"call_nothing", runtime_call_nothing},
        {"last_error", last_error},
        {"peek_at_error", peek_at_error},
        {"kernel_image", kernel_image},
        {"transfer_arguments", transfer_arguments},
        {"marker", marker},
        {"callback_marker", callback_marker},
        {"idler", idler},
        {"make_room", make_room},
        {"only_item", only_item},
        {"first_word", first_word},
        {"pack_handle", pack_handle},
        {"unpack_handle", unpack_handle},
        {"reset_device", reset_device},
        {"fork_and_wait", fork_and_wait},
        {"register_binary", runtime_register_binary},
        {"unregister_binary", runtime_unregister_binary},
        {"compiled_kernel", runtime_compiled_kernel},
    };
    for (size_t i = 0; i < COUNT_OF(helpers); i++)
        if (strcmp(helpers[i].name, name) == 0)
            return helpers[i].function;
    return NULL;
}
