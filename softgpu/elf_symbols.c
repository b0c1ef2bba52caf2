#include "softgpu/elf_symbols.h"

#include <stddef.h>

void elf_symbols_each(Elf *elf, void (*visit)(const char *name, const GElf_Sym *symbol, void *context), void *context) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM)
            continue;
        Elf_Data *table = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; gelf_getsym(table, i, &symbol); i++) {
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (name)
                visit(name, &symbol, context);
        }
    }
}
