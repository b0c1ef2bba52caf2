#include "lib/locate/elf_file.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* Returns a descriptor, or -1. */
static int open_elf(const char *path, Elf64_Ehdr *header) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0 || (pread(file, header, sizeof *header, 0) == sizeof *header &&
                     memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_ident[EI_CLASS] == ELFCLASS64))
        return file;
    close(file);
    return -1;
}

bool elf_file_is_64_bit(const char *path) {
    int file = open_elf(path, &(Elf64_Ehdr){0});
    return file >= 0 && close(file) == 0;
}

bool elf_file_find_segment(const char *path, Elf64_Word type, Elf64_Phdr *segment) {
    Elf64_Ehdr header;
    int file = open_elf(path, &header);
    if (file < 0)
        return false;
    bool found = false;
    for (size_t i = 0; i < header.e_phnum && !found; i++)
        found =
            pread(file, segment, sizeof *segment, (off_t)(header.e_phoff + i * sizeof *segment)) == sizeof *segment &&
            segment->p_type == type;
    close(file);
    return found;
}
