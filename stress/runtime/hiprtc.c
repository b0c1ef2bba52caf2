#include "stress/runtime/hiprtc.h"

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/kernels/images.h"
#include "stress/runtime/companions.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum cache_place { IN_CACHE, IN_TMPDIR, PLACES };

static bool folder_of(enum cache_place place, char *folder, size_t size) {
    if (place == IN_TMPDIR) {
        const char *temporary = getenv("TMPDIR");
        text_format(folder, size, "%s", temporary && *temporary ? temporary : "/tmp");
        return true;
    }
    char cache[PATH_MAX];
    if (!file_cache_folder(cache, sizeof cache))
        return false;
    text_format(folder, size, "%s/kernels", cache);
    return true;
}

/* The path is absolute, since workers may run in another folder. False if the folder doesn't exist. */
static bool name_file(struct capabilities *capabilities, const char *folder) {
    char key[sizeof capabilities->device.target + 64], absolute[PATH_MAX];
    TEXT_SET(key, "%s %d.%d.%d", capabilities->device.target, capabilities->major, capabilities->minor,
             capabilities->patch);
    uint64_t hash = XXH64(images_source, strlen(images_source), XXH64(key, strlen(key), 0));
    if (!realpath(folder, absolute))
        return false;
    TEXT_SET(capabilities->kernels_file, "%s/hipshake-%016" PRIx64 ".co", absolute, hash);
    return true;
}

/* Anyone can write to /tmp, and this is code that we run. */
static bool is_ours(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid();
}

bool hiprtc_find_cached(struct capabilities *capabilities) {
    char folder[PATH_MAX];
    for (enum cache_place place = 0; place < PLACES; place++)
        if (folder_of(place, folder, sizeof folder) && name_file(capabilities, folder) &&
            is_ours(capabilities->kernels_file))
            return true;
    capabilities->kernels_file[0] = '\0';
    return false;
}

static bool store(struct capabilities *capabilities, const struct text *code, struct error *error) {
    char folder[PATH_MAX];
    for (enum cache_place place = 0; place < PLACES; place++)
        if (folder_of(place, folder, sizeof folder) && file_make_folder(folder, error) &&
            name_file(capabilities, folder) && file_write(capabilities->kernels_file, code->bytes, code->length, error))
            return true;
    capabilities->kernels_file[0] = '\0';
    return error_set(error, "cannot keep the compiled kernels in %s. Set HIPSHAKE_CACHE to a writable folder", folder);
}

/* libhiprtc beside the runtime, or else the runtime itself, which holds the compiler in 5.2. */
static void *open_compiler(const struct runtime *runtime, int major) {
    char name[32];
    TEXT_SET(name, "libhiprtc.so.%d", major);
    return companions_open(runtime->options.library, name) ?: runtime->library;
}

static bool bind_compiler(struct abi_hiprtc *functions, void *library) {
    ABI_HIPRTC_FUNCTIONS(ABI_BIND)
#define IS_BOUND(name, ...) functions->name &&
    return ABI_HIPRTC_FUNCTIONS(IS_BOUND) true;
}

static bool fetch(uint64_t program, int (*get_size)(uint64_t, uint64_t *), int (*get)(uint64_t, char *),
                  struct text *text) {
    uint64_t size = 0;
    if (get_size(program, &size) != 0 || size == 0)
        return false;
    char *bytes = memory_new(size + 1, 1);
    bool fetched = get(program, bytes) == 0;
    if (fetched)
        text_add(text, bytes, size);
    free(bytes);
    return fetched;
}

static bool compile(const struct abi_hiprtc *hiprtc, const char *target, struct text *code, struct error *error) {
    uint64_t program = 0;
    int status = hiprtc->create(&program, images_source, "hipshake.hip", 0, NULL, NULL);
    if (status)
        return error_set(error, "hiprtcCreateProgram gave status %d. Check that TMPDIR is writable", status);
    char architecture[300];
    TEXT_SET(architecture, "--gpu-architecture=%s", target);
    const char *options[] = {architecture};
    status = hiprtc->compile(program, COUNT_OF(options), options);
    bool done = !status && fetch(program, hiprtc->code_size, hiprtc->code, code);
    if (!done) {
        struct text log = {0};
        fetch(program, hiprtc->log_size, hiprtc->log, &log);
        error_format(error, "hiprtc gave status %d (%.400s). Build hipshake with a clang that knows this GPU", status,
                     text_string(&log));
        text_free(&log);
    }
    hiprtc->destroy(&program);
    return done;
}

bool hiprtc_compile(struct runtime *runtime, struct capabilities *capabilities, struct error *error) {
    struct abi_hiprtc hiprtc;
    if (!bind_compiler(&hiprtc, open_compiler(runtime, capabilities->major)))
        return error_set(error, "there is no libhiprtc beside %s. Install it, or build hipshake with a newer clang",
                         runtime->options.library);
    struct text code = {0};
    bool done = compile(&hiprtc, capabilities->device.target, &code, error) && store(capabilities, &code, error);
    text_free(&code);
    return done;
}
