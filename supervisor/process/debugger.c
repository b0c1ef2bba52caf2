#include "supervisor/process/debugger.h"

#include "lib/base/file.h"
#include "lib/ipc/root_audit.h"
#include "lib/locate/elf_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool debugger_is_wrapper(const struct launcher *launcher) {
    ARRAY_EACH (word, launcher->wrapper)
        if (**word != '-' && (strstr(basename(*word), "gdb") || strstr(basename(*word), "lldb")))
            return true;
    return false;
}

/* The loader's path may be longer than the name that it replaces, so it is named by a descriptor that stays open. */
static bool rename_loader(struct text *file, const Elf64_Phdr *segment, const char *links) {
    char process[16] = "";
    char loader[PATH_MAX];
    TEXT_SET(loader, "%s/" ROOT_LOADER, links);
    errno = ENOEXEC;
    if (segment->p_offset >= file->length || segment->p_filesz > file->length - segment->p_offset)
        return false;
    int descriptor = open(loader, O_RDONLY);
    if (descriptor < 0 || readlink("/proc/self", process, sizeof process - 1) < 0)
        return false;
    memset(file->bytes + segment->p_offset, 0, segment->p_filesz);
    text_format(file->bytes + segment->p_offset, segment->p_filesz, "/proc/%s/fd/%d", process, descriptor);
    return true;
}

static void link_entries(const char *original, const char *mirror, const char *left_out) {
    DIR *folder = opendir(original);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        char target[PATH_MAX];
        char link[PATH_MAX];
        TEXT_SET(target, "%s%s", original, entry->d_name);
        TEXT_SET(link, "%s%s", mirror, entry->d_name);
        if (strcmp(entry->d_name, left_out) != 0 && symlink(target, link) != 0 && errno != EEXIST)
            break;
    }
    if (folder)
        closedir(folder);
}

/* Repeats each folder on the way to `path` under `top`, and leaves out only the file itself. */
static void mirror_surroundings(const char *path, const char *top) {
    for (const char *slash = path; slash; slash = strchr(slash + 1, '/')) {
        char original[PATH_MAX];
        char mirror[PATH_MAX];
        char next[NAME_MAX + 1];
        TEXT_SET(original, "%.*s", (int)(slash + 1 - path), path);
        TEXT_SET(mirror, "%s%s", top, original);
        TEXT_SET(next, "%.*s", (int)strcspn(slash + 1, "/"), slash + 1);
        mkdir(mirror, 0700);
        link_entries(original, mirror, next);
    }
}

static bool write_copy(const struct text *file, const char *folder, char program[PATH_MAX]) {
    char original[PATH_MAX];
    if (!realpath(program, original))
        return false;
    mirror_surroundings(original, folder);
    text_format(program, PATH_MAX, "%s%s", folder, original);
    return file_create(program, file->bytes, file->length, &(struct error){""}) && chmod(program, 0700) == 0;
}

bool debugger_copy_program(char program[PATH_MAX], const char *links, const char *folder) {
    struct text file = {0};
    Elf64_Phdr segment;
    bool done = !elf_file_find_segment(program, PT_INTERP, &segment) ||
                (file_read(program, SIZE_MAX, &file, &(struct error){""}) && rename_loader(&file, &segment, links) &&
                 write_copy(&file, folder, program));
    text_free(&file);
    return done;
}
