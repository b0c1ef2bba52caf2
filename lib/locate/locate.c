#include "lib/locate/locate.h"

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/ipc/trial_shm.h"
#include "lib/locate/host_libraries.h"
#include "lib/locate/root.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

bool locate_has_gpu(enum backend backend) {
    const char *device_file = backend_get(backend)->device_file;
    return device_file && file_exists(device_file);
}

bool locate_backend(enum backend *backend, struct error *error) {
    char path[PATH_MAX];
    /* A machine with an NVIDIA card often has /dev/kfd too, for its processor's graphics, but then seldom HIP. */
    bool prefer_hip = locate_has_gpu(BACKEND_HIP) &&
                      (!locate_has_gpu(BACKEND_CUDA) || locate_runtime(BACKEND_HIP, NULL, path, error));
    *backend = prefer_hip ? BACKEND_HIP : BACKEND_CUDA;
    return locate_has_gpu(*backend) ||
           error_set(error,
                     "there is no GPU here: neither /dev/kfd nor /dev/nvidiactl exists. In a container, pass the "
                     "device in. To test AMD's runtime without a GPU, add --backend soft");
}

static const char *const *library_names(enum backend backend) {
    static const char *const hip[] = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so",
                                      NULL};
    static const char *const cuda[] = {"libcuda.so.1", NULL};
    return backend_get(backend)->is_cuda ? cuda : hip;
}

static bool find_in_folder(enum backend backend, const char *folder, char path[PATH_MAX]) {
    char candidate[PATH_MAX];
    for (const char *const *name = library_names(backend); *name; name++) {
        TEXT_SET(candidate, "%s/%s", folder, *name);
        if (root_resolve(candidate, path))
            return true;
    }
    return false;
}

static bool find_in_root(enum backend backend, const char *prefix, char path[PATH_MAX]) {
    struct root_folders folders = {0};
    char resolved[PATH_MAX];
    char root[PATH_MAX];
    bool found = false;
    if (root_resolve(prefix, resolved) && root_of(resolved, root) && strcmp(root, resolved) == 0)
        root_list_folders(root, &folders);
    ARRAY_EACH (folder, folders.paths)
        found = found || find_in_folder(backend, *folder, path);
    root_folders_free(&folders);
    return found;
}

static bool find_under_prefix(enum backend backend, const char *prefix, char path[PATH_MAX]) {
    static const char *const folders[] = {"", "/lib", "/lib64"};
    char folder[PATH_MAX];
    if (!prefix || !*prefix)
        return false;
    if (find_in_root(backend, prefix, path))
        return true;
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        TEXT_SET(folder, "%s%s", prefix, folders[i]);
        if (find_in_folder(backend, folder, path))
            return true;
    }
    return false;
}

static bool find_in_library_path(enum backend backend, char path[PATH_MAX]) {
    char folder[PATH_MAX];
    for (const char *at = getenv("LD_LIBRARY_PATH"); at && *at; at += strspn(at, ":")) {
        size_t length = strcspn(at, ":");
        TEXT_SET(folder, "%.*s", (int)length, at);
        if (length && find_in_folder(backend, folder, path))
            return true;
        at += length;
    }
    return false;
}

static bool find_in_loader_cache(enum backend backend, char path[PATH_MAX]) {
    struct host_libraries libraries;
    bool found = false;
    host_libraries_read(&libraries);
    for (const char *const *name = library_names(backend); *name && !found; name++)
        found = host_libraries_find(&libraries, *name, path);
    text_free(&libraries.cache);
    return found;
}

static int is_release(const struct dirent *entry) {
    return text_starts_with(entry->d_name, "hip-");
}

/* The newest of those that scripts/install-runtime has installed. */
static bool find_in_our_cache(char path[PATH_MAX]) {
    char cache[PATH_MAX];
    char prefix[PATH_MAX];
    struct dirent **entries = NULL;
    bool found = false;
    if (!file_cache_folder(cache, sizeof cache))
        return false;
    TEXT_SET(prefix, "%s/runtimes", cache);
    for (int i = scandir(prefix, &entries, is_release, versionsort); i-- > 0; free(entries[i])) {
        TEXT_SET(prefix, "%s/runtimes/%s", cache, entries[i]->d_name);
        found = found || find_under_prefix(BACKEND_SOFT, prefix, path);
    }
    free(entries);
    return found;
}

/* A distribution's HIP 5 has no virtual memory management, so on `soft` it is the last resort. */
static bool find_installed_rocm(enum backend backend, char path[PATH_MAX]) {
    return (find_in_loader_cache(backend, path) &&
            (backend_get(backend)->is_hardware || !text_starts_with(path, "/usr/lib") ||
             !strstr(path, "/libamdhip64.so.5"))) ||
           find_under_prefix(backend, "/opt/rocm", path);
}

static bool find_given(enum backend backend, const char *given, char path[PATH_MAX], struct error *error) {
    struct stat status;
    if (!root_resolve(given, path) || stat(path, &status) != 0)
        return error_set(
            error,
            "cannot find the runtime %s: %s. --runtime takes a %s, the folder that holds it, or a root file system",
            given, strerror(errno), backend_get(backend)->library);
    return !S_ISDIR(status.st_mode) || find_under_prefix(backend, given, path) ||
           error_set(error,
                     "there is no %s in %s, its lib/ or, if it is a root file system, its library folders: give "
                     "--runtime the file itself",
                     backend_get(backend)->library, given);
}

bool locate_runtime(enum backend backend, const char *given, char path[PATH_MAX], struct error *error) {
    if (given)
        return find_given(backend, given, path, error);
    if (backend_get(backend)->is_cuda)
        return find_in_library_path(backend, path) || find_in_loader_cache(backend, path) ||
               error_set(error, "cannot find libcuda.so.1: install NVIDIA's driver, or name the file with --runtime");
    if (find_under_prefix(backend, getenv("ROCM_PATH"), path) || find_in_library_path(backend, path) ||
        find_installed_rocm(backend, path) || find_in_our_cache(path) || find_in_loader_cache(backend, path))
        return true;
    return error_set(error, "cannot find libamdhip64: install ROCm or run scripts/install-runtime 7.2, set ROCM_PATH, "
                            "or name the file with --runtime");
}

static bool has_worker(const char *prefix, char path[PATH_MAX]) {
    char worker[PATH_MAX];
    text_format(path, PATH_MAX, "%s/libexec/hipshake", strcmp(prefix, "/") == 0 ? "" : prefix);
    TEXT_SET(worker, "%s/" WORKER_PROGRAM, path);
    return file_exists(worker);
}

/* libexec/ is beside the command in a build folder, and beside its bin/ once installed. */
bool locate_helpers(char path[PATH_MAX], struct error *error) {
    char command[PATH_MAX];
    if (!realpath("/proc/self/exe", command))
        return error_set(error, "cannot find hipshake's own folder: %s. Is /proc mounted?", strerror(errno));
    char *folder = dirname(command);
    return has_worker(folder, path) || has_worker(dirname(folder), path) ||
           error_set(error,
                     "%s/" WORKER_PROGRAM " is missing: build or install hipshake again. To have the command in "
                     "another folder, link to it and don't copy it",
                     path);
}

bool locate_corpus(const char *name, char path[PATH_MAX], struct error *error) {
    char helpers[PATH_MAX];
    if (!locate_helpers(helpers, error))
        return false;
    text_format(path, PATH_MAX, "%s/share/hipshake/corpus/%s", dirname(dirname(helpers)), name);
    return file_exists(path) || error_set(error, "%s is missing: build or install hipshake again", path);
}
