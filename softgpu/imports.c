/* Says why a HIP release that softgpu doesn't know won't load. The loader would name only the first missing symbol. */
#include "base/text.h"
#include "softgpu/elf_symbols.h"
#include "softgpu/prepare.h"
#include "softgpu/settings.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

struct search {
    void *softgpu;
    struct text missing;
    unsigned count;
};

static void check_import(const char *name, const GElf_Sym *symbol, void *context) {
    struct search *search = context;
    if (symbol->st_shndx == SHN_UNDEF && GELF_ST_BIND(symbol->st_info) != STB_WEAK && text_starts_with(name, "hsa_") &&
        !dlsym(search->softgpu, name))
        text_print(&search->missing, "%s%s", search->count++ ? ", " : "", name);
}

static void search_file(struct search *search, const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    elf_symbols_each(elf, check_import, search);
    elf_end(elf);
    close(file);
}

bool softgpu_lacks_imports(const char *hip_library_path, struct error *error) {
    struct search search = {dlopen(SOFTGPU_LIBRARY, RTLD_NOW | RTLD_NOLOAD)};
    if (!search.softgpu)
        return false;
    search_file(&search, hip_library_path);
    dlclose(search.softgpu);
    if (search.count)
        error_format(error, "softgpu lacks %u of this HIP release's imports: %s", search.count,
                     text_string(&search.missing));
    text_free(&search.missing);
    return search.count;
}
