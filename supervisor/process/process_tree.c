#include "supervisor/process/process_tree.h"

#include "lib/base/file.h"
#include "lib/base/units.h"
#include "lib/ipc/map.h"

#include <dirent.h>
#include <string.h>

bool process_tree_is_visible(void) {
    return map_proc_has_our_numbers();
}

/* Empty if the process has gone. */
static struct text read_file(pid_t pid, const char *name) {
    char path[64];
    struct text text = {0};
    struct error ignored;
    TEXT_SET(path, "/proc/%d/%s", pid, name);
    file_read(path, 64 * MIB, &text, &ignored);
    return text;
}

struct field {
    char text[24];
};

static struct field status_field(pid_t pid, const char *key) {
    struct text status = read_file(pid, "status");
    const char *at = strstr(text_string(&status), key);
    struct field field;
    TEXT_SET(field.text, "%s", at ? at + strlen(key) : "");
    text_free(&status);
    return field;
}

static pid_t parent_of(pid_t pid) {
    return (pid_t)strtol(status_field(pid, "\nPPid:\t").text, NULL, 10);
}

static struct pid_list numbers_in(const char *path) {
    struct pid_list found = {0};
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (*entry->d_name >= '1' && *entry->d_name <= '9')
            *ARRAY_PUSH(found.pids) = (pid_t)strtol(entry->d_name, NULL, 10);
    if (folder)
        closedir(folder);
    return found;
}

struct pid_list process_tree_below(pid_t ancestor) {
    struct pid_list descendants = {0};
    if (!process_tree_is_visible())
        return descendants;
    struct pid_list all = numbers_in("/proc");
    pid_t *parents = memory_new(all.pids.count, sizeof *parents);
    for (size_t i = 0; i < all.pids.count; i++)
        parents[i] = parent_of(all.pids.items[i]);
    for (size_t next = 0; next <= descendants.pids.count; next++)
        for (size_t i = 0; i < all.pids.count; i++)
            if (parents[i] == (next ? descendants.pids.items[next - 1] : ancestor)) {
                *ARRAY_PUSH(descendants.pids) = all.pids.items[i];
                parents[i] = 0;
            }
    free(parents);
    ARRAY_FREE(all.pids);
    return descendants;
}

bool process_tree_is_below(pid_t pid, pid_t ancestor) {
    if (!process_tree_is_visible())
        return false;
    while (pid > 1)
        if ((pid = parent_of(pid)) == ancestor)
            return true;
    return false;
}

bool process_tree_is_stopped(pid_t pid) {
    char path[64];
    TEXT_SET(path, "/proc/%d/task", pid);
    struct pid_list threads = numbers_in(path);
    bool stopped = threads.pids.count;
    ARRAY_EACH (thread, threads.pids)
        stopped = stopped && *status_field(*thread, "\nState:\t").text == 'T';
    ARRAY_FREE(threads.pids);
    return stopped;
}

bool process_tree_is_traced(pid_t pid) {
    return strtol(status_field(pid, "\nTracerPid:\t").text, NULL, 10) != 0;
}

bool process_tree_has_runtime(pid_t pid) {
    struct text map = read_file(pid, "maps");
    bool has = strstr(text_string(&map), "/libamdhip64.so") || strstr(text_string(&map), "/libcuda.so");
    text_free(&map);
    return has;
}
