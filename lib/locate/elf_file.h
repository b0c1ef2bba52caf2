/* What an ELF file's headers ask of the loader. */
#pragma once

#include <elf.h>
#include <stdbool.h>

/* A distribution, or NVIDIA's driver, may install 32-bit libraries too. */
bool elf_file_is_64_bit(const char *path);
/* The first program header of that type, if the file is a 64-bit ELF file and has one. */
bool elf_file_find_segment(const char *path, Elf64_Word type, Elf64_Phdr *segment);
