/* The proxy can't dlopen the real comgr itself: dlsym on the proxy's handle searches only its declared dependencies.
 * So it is linked against a dependency whose name is a long blank, and what gets loaded is a copy, kept in the cache,
 * with the real library's path written into the blank. */
#include "softgpu/comgr_loader.h"

#include "lib/base/memory.h"
#include "lib/base/units.h"
#include "lib/ipc/root_audit.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#define MAX_PROXY_SIZE (16 * MIB)

static bool find_beside(const char *neighbour, const char *name, char path[PATH_MAX]) {
    const char *slash = strrchr(neighbour, '/');
    if (!slash)
        return false;
    text_format(path, PATH_MAX, "%.*s/%s", (int)(slash - neighbour), neighbour, name);
    return file_exists(path);
}

/* Loading the real library to see where it is would give it the soname, ahead of the proxy. */
static bool find_on_search_path(const char *name, char path[PATH_MAX]) {
    void *program = dlopen(NULL, RTLD_NOW);
    Dl_serinfo size = {0};
    bool found = false;
    if (dlinfo(program, RTLD_DI_SERINFOSIZE, &size) == 0) {
        Dl_serinfo *search = memory_new(1, sizeof size + size.dls_size);
        *search = size;
        const Dl_serpath *folders = search->dls_serpath;
        unsigned count = dlinfo(program, RTLD_DI_SERINFO, search) == 0 ? search->dls_cnt : 0;
        for (unsigned i = 0; i < count && !found; i++) {
            text_format(path, PATH_MAX, "%s/%s", folders[i].dls_name, name);
            found = file_exists(path);
        }
        free(search);
    }
    dlclose(program);
    return found;
}

/* Returns its major version, or 0. Only the oldest HIP comes without a comgr beside it. In a root, the
 * links to its libraries stand for that folder, or this machine's own comgr could be taken. */
static unsigned find_real_comgr(const char *hip_library_path, char path[PATH_MAX]) {
    char name[32];
    char links[PATH_MAX];
    const char *root = getenv(ROOT_LIBRARIES_VARIABLE);
    TEXT_SET(links, "%s/", root ? root : "");
    for (unsigned major = COMGR_NEWEST; major >= COMGR_OLDEST; major--) {
        TEXT_SET(name, COMGR_LIBRARY "%u", major);
        if (find_beside(root ? links : hip_library_path, name, path))
            return major;
    }
    return find_on_search_path(name, path) ? COMGR_OLDEST : 0;
}

static bool read_template(unsigned major, struct text *proxy) {
    Dl_info softgpu;
    char name[32];
    char path[PATH_MAX];
    struct error ignored;
    TEXT_SET(name, "libsoftgpu_comgr%u.so", major);
    return dladdr((void *)comgr_load_proxy, &softgpu) && find_beside(softgpu.dli_fname, name, path) &&
           file_read(path, MAX_PROXY_SIZE, proxy, &ignored) && proxy->bytes;
}

static bool fill_in_blank(struct text *proxy, const char *real_path) {
    char blank[COMGR_BLANK_LENGTH];
    memset(blank, '@', sizeof blank);
    char *place = memmem(proxy->bytes, proxy->length, blank, sizeof blank);
    if (!place || strlen(real_path) >= sizeof blank)
        return false;
    text_format(place, sizeof blank, "%s", real_path);
    return true;
}

static bool file_holds(const char *path, const struct text *wanted) {
    struct text found = {0};
    struct error ignored;
    bool same = file_read(path, wanted->length, &found, &ignored) && found.length == wanted->length &&
                memcmp(text_string(&found), wanted->bytes, wanted->length) == 0;
    text_free(&found);
    return same;
}

static bool store(const struct text *proxy, char path[PATH_MAX]) {
    char folder[PATH_MAX];
    struct error ignored;
    if (!comgr_cache_folder(folder))
        return false;
    text_format(path, PATH_MAX, "%s/proxy-%016" PRIx64 ".so", folder,
                (uint64_t)XXH3_64bits(proxy->bytes, proxy->length));
    return file_holds(path, proxy) ||
           (file_make_folder(folder, &ignored) && file_write(path, proxy->bytes, proxy->length, &ignored));
}

void comgr_load_proxy(const char *hip_library_path) {
    char real_path[PATH_MAX];
    char proxy_path[PATH_MAX];
    struct text proxy = {0};
    unsigned major = find_real_comgr(hip_library_path, real_path);
    if (major && read_template(major, &proxy) && fill_in_blank(&proxy, real_path) && store(&proxy, proxy_path))
        dlopen(proxy_path, RTLD_NOW | RTLD_LOCAL);
    text_free(&proxy);
}
