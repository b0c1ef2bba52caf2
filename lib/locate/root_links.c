#include "lib/locate/root_links.h"

#include "lib/base/file.h"
#include "lib/base/units.h"
#include "lib/base/variable.h"
#include "lib/ipc/root_audit.h"
#include "lib/locate/elf_file.h"
#include "lib/locate/host_libraries.h"
#include "lib/locate/root.h"

#include <dirent.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

struct link {
    char *name, *target;
};

struct plan {
    ARRAY(struct link) links;
    struct host_libraries host;
    bool is_newer; /* the root's glibc is newer than this machine's */
};

static bool find_libc(const struct root_folders *folders, char path[PATH_MAX]) {
    char candidate[PATH_MAX];
    ARRAY_EACH (folder, folders->paths) {
        TEXT_SET(candidate, "%s/libc.so.6", *folder);
        if (root_resolve(candidate, path) && elf_file_is_64_bit(path))
            return true;
    }
    return false;
}

/* glibc holds the line that it prints when it is run: "GNU C Library (...) stable release version 2.36." */
static bool is_newer_glibc(const char *libc) {
    static const char words[] = " release version ";
    struct text text = {0};
    char version[16] = "";
    file_read(libc, 256 * MIB, &text, &(struct error){""});
    const char *found = memmem(text_string(&text), text.length, words, strlen(words));
    if (found)
        TEXT_SET(version, "%.*s", (int)strcspn(found + strlen(words), ",\n"), found + strlen(words));
    text_free(&text);
    if (*version && version[strlen(version) - 1] == '.')
        version[strlen(version) - 1] = '\0';
    return strverscmp(version, gnu_get_libc_version()) > 0;
}

static bool is_part_of_rocm(const char *name) {
    static const char *const prefixes[] = {"libamd", "libdrm", "libhip", "libhsa", "libroc", "librccl", "libMIOpen"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(name, prefixes[i]))
            return true;
    return false;
}

/* If both the root and this machine have a library, only the newer copy serves the programs of both. The name that a
 * library's links lead to holds its version. */
static bool is_wanted(const struct plan *plan, const char *name, const char *target) {
    char own[PATH_MAX];
    if (plan->is_newer || strcmp(name, ROOT_LOADER) == 0)
        return plan->is_newer;
    return is_part_of_rocm(name) || !host_libraries_find(&plan->host, name, own) ||
           strverscmp(basename(target), basename(own)) > 0;
}

static bool is_planned(const struct plan *plan, const char *name) {
    ARRAY_EACH (link, plan->links)
        if (strcmp(link->name, name) == 0)
            return true;
    return false;
}

static void add_link(struct plan *plan, const char *name, const char *target) {
    *ARRAY_PUSH(plan->links) = (struct link){memory_copy_string(name), memory_copy_string(target)};
}

static bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static void plan_folder(struct plan *plan, const char *folder, bool with_folders) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX];
        char target[PATH_MAX];
        const char *name = entries[i]->d_name;
        TEXT_SET(path, "%s/%s", folder, name);
        if (*name != '.' && (with_folders || strstr(name, ".so")) && !is_planned(plan, name) &&
            root_resolve(path, target) &&
            (is_folder(target) ? with_folders : elf_file_is_64_bit(target) && is_wanted(plan, name, target)))
            add_link(plan, name, target);
        free(entries[i]);
    }
    free(entries);
}

/* HIP's own folder comes first, so that ROCr is the one beside it. Where that folder is ROCm's alone, its libraries
 * look for more in the folders beside them. */
static bool plan_links(struct plan *plan, const char *root, const char *library, struct error *error) {
    struct root_folders folders = {0};
    char libc[PATH_MAX];
    char beside[PATH_MAX];
    root_list_folders(root, &folders);
    bool has_libc = find_libc(&folders, libc);
    if (has_libc) {
        plan->is_newer = is_newer_glibc(libc);
        TEXT_SET(beside, "%.*s", (int)(basename(library) - library), library);
        plan_folder(plan, beside, !text_starts_with(libc, beside));
        ARRAY_EACH (folder, folders.paths)
            plan_folder(plan, *folder, false);
    }
    root_folders_free(&folders);
    if (!has_libc || (plan->is_newer && !is_planned(plan, ROOT_LOADER)))
        return error_set(error, "the root file system %s has no usable %s: unpack all of it", root,
                         has_libc ? ROOT_LOADER : "libc.so.6");
    return true;
}

static uint64_t hash_plan(const struct plan *plan) {
    uint64_t hash = 0;
    ARRAY_EACH (link, plan->links)
        hash = XXH64(link->target, strlen(link->target), XXH64(link->name, strlen(link->name), hash));
    return hash;
}

/* Anyone can write to /tmp, and these links lead to code that we run. */
static bool is_ours(const char *folder) {
    struct stat status;
    return lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

/* It also puts back a link that a cleaner of old files has removed. Other runs may do the same at the same time. */
static bool write_links(const struct plan *plan, const char *parent, char folder[PATH_MAX]) {
    char path[PATH_MAX];
    char top[PATH_MAX];
    /* The loader splits LD_AUDIT at colons, and expands what follows a dollar sign. */
    if (!file_make_folder(parent, &(struct error){""}) || !realpath(parent, path) || strpbrk(path, ":$"))
        return false;
    TEXT_SET(top, "%s/hipshake-%u-%016" PRIx64, path, geteuid(), hash_plan(plan));
    text_format(folder, PATH_MAX, "%s/lib", top); /* a library may look for others in $ORIGIN/../lib */
    mkdir(top, 0700);
    if (!is_ours(top) || (mkdir(folder, 0700) != 0 && errno != EEXIST))
        return false;
    ARRAY_EACH (link, plan->links) {
        TEXT_SET(path, "%s/%s", folder, link->name);
        if (symlink(link->target, path) != 0 && errno != EEXIST)
            return false;
    }
    return true;
}

static bool store_links(const struct plan *plan, char folder[PATH_MAX], struct error *error) {
    char cache[PATH_MAX];
    char parent[PATH_MAX];
    if (file_cache_folder(cache, sizeof cache)) {
        TEXT_SET(parent, "%s/roots", cache);
        if (write_links(plan, parent, folder))
            return true;
    }
    const char *temporary = getenv("TMPDIR");
    return write_links(plan, temporary && *temporary ? temporary : "/tmp", folder) ||
           error_set(error, "cannot keep links to the root's libraries. Set HIPSHAKE_CACHE to a writable folder whose "
                            "path has no ':' or '$'");
}

bool root_links_make(const char *library, const char *helpers, struct root_links *root, struct error *error) {
    char audit[PATH_MAX];
    struct plan plan = {0};
    char path[PATH_MAX];
    *root = (struct root_links){0};
    if (!root_of(library, path))
        return true;
    host_libraries_read(&plan.host);
    TEXT_SET(audit, "%s/" ROOT_AUDIT_LIBRARY, helpers);
    add_link(&plan, ROOT_AUDIT_LIBRARY, audit);
    bool done = plan_links(&plan, path, library, error) && store_links(&plan, root->folder, error);
    root->has_loader = plan.is_newer;
    ARRAY_EACH (link, plan.links) {
        free(link->name);
        free(link->target);
    }
    ARRAY_FREE(plan.links);
    text_free(&plan.host.cache);
    return done;
}

/* The audit library comes after any other, so that those see the names that the program asks for. */
void root_links_export(const struct root_links *root, const char *first) {
    if (!*root->folder)
        return;
    struct text list = {0};
    const char *others = getenv("LD_AUDIT") ?: "";
    text_print(&list, "%s%s%s/" ROOT_AUDIT_LIBRARY, others, *others ? ":" : "", root->folder);
    setenv("LD_AUDIT", text_string(&list), 1);
    text_free(&list);
    /* With any audit library, glibc's last clean-up frees what it never allocated. */
    variable_put_first("VALGRIND_OPTS", "--run-libc-freeres=no", " ");
    setenv(ROOT_LIBRARIES_VARIABLE, root->folder, 1);
    if (first)
        setenv(ROOT_FIRST_VARIABLE, first, 1);
    else
        unsetenv(ROOT_FIRST_VARIABLE);
}
