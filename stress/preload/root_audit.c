/* The audit library that lib/ipc/root_audit.h describes.
 *
 * A libc works only with its own loader, and the kernel always starts the one that the program names. That loader runs
 * this library's constructor before it has loaded anything else. The constructor maps the root's loader as the kernel
 * would have, and jumps to it with the process's first stack. The root's loader then loads a second copy of this
 * library, which leads it to the root's libraries.
 *
 * Running the root's loader as a command would reach no child, and /proc/self/exe and the process's name would be the
 * loader's. This library does without libc, since none may be loaded before the jump. */
#include "lib/ipc/root_audit.h"

#include "stress/preload/without_libc.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PAGE = 4096 };

/* The start of an ELF file, which holds its program headers and its build id. */
union first_page {
    Elf64_Ehdr header;
    char bytes[PAGE];
};

static char libraries[PATH_MAX]; /* empty if this process is left alone */

static long open_file(const char *path) {
    return call(SYS_openat, AT_FDCWD, (long)path, O_RDONLY | O_CLOEXEC, 0, 0, 0);
}

static void close_file(long file) {
    call(SYS_close, file, 0, 0, 0, 0, 0);
}

static bool read_at(long file, void *bytes, size_t size, uint64_t offset) {
    return call(SYS_pread64, file, (long)bytes, (long)size, (long)offset, 0, 0) == (long)size;
}

static bool look_up(const char *path, struct stat *status) {
    return call(SYS_newfstatat, AT_FDCWD, (long)path, (long)status, 0, 0, 0) == 0;
}

/* Cuts the text short if the path has no room for it. */
static void append(char path[PATH_MAX], const char *text) {
    size_t length = 0;
    while (path[length])
        length++;
    while (*text && length < PATH_MAX - 1)
        path[length++] = *text++;
    path[length] = '\0';
}

static char *name_link(const char *folder, const char *name) {
    static char path[PATH_MAX];
    *path = '\0';
    append(path, folder);
    append(path, "/");
    append(path, name);
    return path;
}

static char *find_value(char **variables, const char *name) {
    for (; *variables; variables++) {
        size_t length = 0;
        while (name[length] && name[length] == (*variables)[length])
            length++;
        if (!name[length] && (*variables)[length] == '=')
            return *variables + length + 1;
    }
    return NULL;
}

/* The kernel puts the auxiliary vector after the variables. A missing entry gives the last one, which holds 0. */
static uint64_t *find_auxiliary(char **variables, uint64_t type) {
    while (*variables)
        variables++;
    Elf64_auxv_t *entry = (Elf64_auxv_t *)(variables + 1);
    while (entry->a_type != AT_NULL && entry->a_type != type)
        entry++;
    return &entry->a_un.a_val;
}

static bool is_left_alone(char **variables) {
    static struct stat wanted, own;
    char *first = find_value(variables, ROOT_FIRST_VARIABLE);
    if (!first || !*first)
        return false;
    if (!look_up(first, &wanted) || !look_up((const char *)*find_auxiliary(variables, AT_EXECFN), &own) ||
        wanted.st_dev != own.st_dev || wanted.st_ino != own.st_ino)
        return true;
    *first = '\0';
    return false;
}

static bool is_mapped_at(const union first_page *page, const char *base) {
    for (size_t i = 0; i < PAGE; i++)
        if (page->bytes[i] != base[i])
            return false;
    return true;
}

static uint64_t page_start(uint64_t address) {
    return address & ~(uint64_t)(PAGE - 1);
}

static bool map_segment(long file, const Elf64_Phdr *segment, uint64_t base) {
    long protection = (segment->p_flags & PF_R ? PROT_READ : 0) | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                      (segment->p_flags & PF_X ? PROT_EXEC : 0);
    uint64_t start = page_start(base + segment->p_vaddr);
    uint64_t end = base + segment->p_vaddr + segment->p_filesz;
    if (call(SYS_mmap, (long)start, (long)(end - start), protection, MAP_PRIVATE | MAP_FIXED, file,
             (long)page_start(segment->p_offset)) < 0)
        return false;
    for (; segment->p_memsz > segment->p_filesz && end % PAGE; end++)
        *(volatile char *)end = 0;
    return true;
}

/* Returns the loader's base, or 0. The pages that its file doesn't cover stay zeroed and writable. */
static uint64_t map_loader(long file, const union first_page *page) {
    const Elf64_Ehdr *header = &page->header;
    if (header->e_type != ET_DYN || header->e_phoff > PAGE - header->e_phnum * sizeof(Elf64_Phdr))
        return 0;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(page->bytes + header->e_phoff);
    uint64_t size = 0;
    for (size_t i = 0; i < header->e_phnum; i++)
        if (segments[i].p_type == PT_LOAD)
            size = segments[i].p_vaddr + segments[i].p_memsz;
    long base = call(SYS_mmap, 0, (long)size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; base > 0 && i < header->e_phnum; i++)
        if (segments[i].p_type == PT_LOAD && !map_segment(file, &segments[i], (uint64_t)base))
            return 0;
    return base > 0 ? (uint64_t)base : 0;
}

/* So far the first loader has changed only the program's dynamic section, whose addresses it has made absolute. */
static bool restore_program(char **variables) {
    const Elf64_Phdr *segments = (const Elf64_Phdr *)*find_auxiliary(variables, AT_PHDR);
    long file = open_file("/proc/self/exe");
    bool restored = true;
    uint64_t base = 0;
    for (size_t i = 0; i < *find_auxiliary(variables, AT_PHNUM); i++) {
        const Elf64_Phdr *segment = &segments[i];
        if (segment->p_type == PT_PHDR)
            base = (uint64_t)segments - segment->p_vaddr;
        if (segment->p_type == PT_DYNAMIC && segment->p_flags & PF_W)
            restored = read_at(file, (void *)(base + segment->p_vaddr), segment->p_filesz, segment->p_offset);
    }
    close_file(file);
    return restored;
}

/* It returns only on a failure. The first stack starts with the number of arguments. */
static void start_loader(long file, const union first_page *page, char **arguments, char **variables) {
    uint64_t base = map_loader(file, page);
    close_file(file);
    if (!base || !restore_program(variables))
        return;
    *find_auxiliary(variables, AT_BASE) = base;
    __asm__ volatile("mov %0, %%rsp; jmp *%1" : : "r"(arguments - 1), "r"(base + page->header.e_entry) : "memory");
}

/* glibc gives a constructor what it gives to main. A loader that is run as a command, as ldd does, has no base. */
__attribute__((constructor)) static void enter_root(int count, char **arguments, char **variables) {
    static const char complaint[] =
        "hipshake: cannot start the root's loader, so this process uses the host's loader\n";
    static union first_page page;
    (void)count;
    const char *folder = find_value(variables, ROOT_LIBRARIES_VARIABLE);
    const char *base = (const char *)*find_auxiliary(variables, AT_BASE);
    if (!folder || !base || is_left_alone(variables))
        return;
    long file = open_file(name_link(folder, ROOT_LOADER));
    if (file >= 0 && read_at(file, &page, sizeof page, 0) && !is_mapped_at(&page, base)) {
        start_loader(file, &page, arguments, variables);
        call(SYS_write, STDERR_FILENO, (long)complaint, sizeof complaint - 1, 0, 0, 0);
        return;
    }
    if (file >= 0)
        close_file(file);
    append(libraries, folder);
}

unsigned la_version(unsigned version) {
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag) {
    static struct stat status;
    (void)cookie;
    if (!*libraries || flag != LA_SER_ORIG || *name == '/' || *name == '.')
        return (char *)name;
    char *link = name_link(libraries, name);
    return look_up(link, &status) ? link : (char *)name;
}
