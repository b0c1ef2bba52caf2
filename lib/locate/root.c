#include "lib/locate/root.h"

#include "lib/base/file.h"
#include "lib/base/units.h"
#include "lib/ipc/root_audit.h"

#include <errno.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

static bool has_entry(const char *folder, const char *name) {
    char path[PATH_MAX];
    struct stat status;
    TEXT_SET(path, "%s/%s", folder, name);
    return lstat(path, &status) == 0;
}

/* The loader alone doesn't mark a root, since a root's usr/ holds it too. So the folder must also have a usr/. */
static bool is_root(const char *folder) {
    return has_entry(folder, "usr") &&
           (has_entry(folder, "lib64/" ROOT_LOADER) || has_entry(folder, "usr/lib64/" ROOT_LOADER));
}

static void cut_last_name(char *path) {
    char *slash = strrchr(path, '/');
    *(slash ? slash : path) = '\0';
}

bool root_of(const char *path, char root[PATH_MAX]) {
    text_format(root, PATH_MAX, "%s", strcmp(path, "/") == 0 ? "" : path);
    while (*root && !is_root(root))
        cut_last_name(root);
    return *root;
}

/* Replaces the link that `resolved` ends in by its target, which goes in front of `rest`. */
static void follow_link(char resolved[PATH_MAX], const char *target, char rest[PATH_MAX]) {
    char copy[PATH_MAX];
    TEXT_SET(copy, "%s/%s", target, rest);
    text_format(rest, PATH_MAX, "%s", copy);
    cut_last_name(resolved);
    if (*target == '/') {
        root_of(resolved, copy);
        text_format(resolved, PATH_MAX, "%s", copy);
    }
}

/* Moves the first name of `rest` to the end of `resolved`. */
static void take_name(char resolved[PATH_MAX], char rest[PATH_MAX]) {
    size_t length = strcspn(rest, "/");
    size_t end = strlen(resolved);
    if (length == 2 && text_starts_with(rest, ".."))
        cut_last_name(resolved);
    else if (length > 1 || (length == 1 && *rest != '.'))
        text_format(resolved + end, PATH_MAX - end, "/%.*s", (int)length, rest);
    length += rest[length] == '/';
    memmove(rest, rest + length, strlen(rest + length) + 1);
}

bool root_resolve(const char *path, char resolved[PATH_MAX]) {
    char rest[PATH_MAX];
    char folder[PATH_MAX] = "";
    errno = ENOENT;
    if (!*path || (*path != '/' && !getcwd(folder, sizeof folder)))
        return false;
    TEXT_SET(rest, "%s/%s", folder, path);
    *resolved = '\0';
    for (int links = 0; *rest;) {
        char target[PATH_MAX] = "";
        take_name(resolved, rest);
        if (readlink(*resolved ? resolved : "/", target, sizeof target - 1) >= 0) {
            errno = ELOOP;
            if (++links > MAX_LINKS)
                return false;
            follow_link(resolved, target, rest);
        } else if (errno != EINVAL) {
            return false;
        }
    }
    if (!*resolved)
        text_format(resolved, PATH_MAX, "/");
    return true;
}

static void add_folder(const char *root, const char *folder, struct root_folders *folders) {
    char path[PATH_MAX];
    char resolved[PATH_MAX];
    TEXT_SET(path, "%s/%s", root, folder);
    if (!root_resolve(path, resolved))
        return;
    ARRAY_EACH (known, folders->paths)
        if (strcmp(*known, resolved) == 0)
            return;
    *ARRAY_PUSH(folders->paths) = memory_copy_string(resolved);
}

/* The root's own name may hold characters that a pattern gives a meaning to. */
static void match(const char *root, const char *pattern, glob_t *matches) {
    struct text whole = {0};
    for (const char *at = root; *at; at++)
        text_print(&whole, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    text_print(&whole, "/%s", pattern);
    *matches = (glob_t){0};
    glob(text_string(&whole), 0, NULL, matches);
    text_free(&whole);
}

static void add_configured(const char *root, const char *file, struct root_folders *folders) {
    char resolved[PATH_MAX];
    struct text text = {0};
    char *position = NULL;
    if (root_resolve(file, resolved) && file_read(resolved, MIB, &text, &(struct error){""}) && text.length)
        for (char *line = strtok_r(text.bytes, "\n", &position); line; line = strtok_r(NULL, "\n", &position)) {
            line += strspn(line, " \t");
            line[strcspn(line, " \t#")] = '\0';
            if (*line == '/')
                add_folder(root, line, folders);
        }
    text_free(&text);
}

static int compare_newest_first(const void *one, const void *other) {
    return strverscmp(*(char *const *)other, *(char *const *)one);
}

static void add_versioned_rocm(const char *root, struct root_folders *folders) {
    glob_t matches;
    match(root, "opt/rocm-*", &matches);
    if (matches.gl_pathc)
        qsort(matches.gl_pathv, matches.gl_pathc, sizeof *matches.gl_pathv, compare_newest_first);
    for (size_t i = 0; i < matches.gl_pathc; i++)
        add_folder(matches.gl_pathv[i], "lib", folders);
    globfree(&matches);
}

void root_list_folders(const char *root, struct root_folders *folders) {
    static const char *const configurations[] = {"etc/ld.so.conf.d/*.conf", "etc/ld.so.conf"};
    static const char *const standard[] = {
        "lib/x86_64-linux-gnu", "usr/lib/x86_64-linux-gnu", "lib64", "usr/lib64", "lib", "usr/lib"};
    add_folder(root, "opt/rocm/lib", folders);
    add_versioned_rocm(root, folders);
    for (size_t i = 0; i < COUNT_OF(configurations); i++) {
        glob_t matches;
        match(root, configurations[i], &matches);
        for (size_t j = 0; j < matches.gl_pathc; j++)
            add_configured(root, matches.gl_pathv[j], folders);
        globfree(&matches);
    }
    for (size_t i = 0; i < COUNT_OF(standard); i++)
        add_folder(root, standard[i], folders);
}

void root_folders_free(struct root_folders *folders) {
    ARRAY_EACH (path, folders->paths)
        free(*path);
    ARRAY_FREE(folders->paths);
}
