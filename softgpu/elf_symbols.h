/* The dynamic symbols of an ELF file. */
#pragma once

#include <gelf.h>

void elf_symbols_each(Elf *elf, void (*visit)(const char *name, const GElf_Sym *symbol, void *context), void *context);
