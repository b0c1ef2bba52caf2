#include "collector/coverage/symbols.h"

#include "lib/base/text.h"

#include <dlfcn.h>
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

struct symbols {
    char path[PATH_MAX];
    Elf *library, *debug_file;
    Dwarf *dwarf;
};

/* It reads or maps the whole file, and keeps no descriptor. */
static Elf *open_elf(const char *path) {
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    bool is_good = gelf_getclass(elf) == ELFCLASS64 && elf_cntl(elf, ELF_C_FDREAD) == 0;
    close(descriptor);
    if (is_good)
        return elf;
    elf_end(elf);
    errno = ENOEXEC;
    return NULL;
}

struct symbols *symbols_open(const char *path, struct error *error) {
    struct symbols *symbols = memory_new(1, sizeof *symbols);
    symbols->library = realpath(path, symbols->path) ? open_elf(path) : NULL;
    if (symbols->library)
        return symbols;
    error_format(error, "cannot read the library %s: %s", path, strerror(errno));
    free(symbols);
    return NULL;
}

void symbols_close(struct symbols *symbols) {
    if (!symbols)
        return;
    dwarf_end(symbols->dwarf);
    elf_end(symbols->debug_file);
    elf_end(symbols->library);
    free(symbols);
}

static bool is_debug_file_of(Elf *library, Elf *file) {
    const void *id, *its_id;
    ssize_t length = dwelf_elf_gnu_build_id(library, &id);
    if (length > 0)
        return dwelf_elf_gnu_build_id(file, &its_id) == length && memcmp(id, its_id, (size_t)length) == 0;
    GElf_Word checksum;
    size_t size;
    const char *bytes = elf_rawfile(file, &size);
    return bytes && dwelf_elf_gnu_debuglink(library, &checksum) && crc32_z(0, (const Bytef *)bytes, size) == checksum;
}

static void try_debug_file(struct symbols *symbols, int prefix_length, const char *middle, const char *name) {
    char path[PATH_MAX];
    TEXT_SET(path, "%.*s%s%s", prefix_length, symbols->path, middle, name);
    Elf *file = symbols->debug_file || !*name ? NULL : open_elf(path);
    if (file && is_debug_file_of(symbols->library, file))
        symbols->debug_file = file;
    else
        elf_end(file);
}

/* It looks where gdb does, and also in the root file system that the library may lie in. */
static void find_debug_file(struct symbols *symbols) {
    struct text by_id = {0};
    const void *id;
    for (ssize_t length = dwelf_elf_gnu_build_id(symbols->library, &id), i = 0; i < length; i++)
        text_print(&by_id, "%02x%s%s", ((const unsigned char *)id)[i], i ? "" : "/", i + 1 == length ? ".debug" : "");
    const char *link = dwelf_elf_gnu_debuglink(symbols->library, &(GElf_Word){0}) ?: "";
    int folder = (int)(basename(symbols->path) - symbols->path);
    try_debug_file(symbols, folder, "", link);
    try_debug_file(symbols, folder, ".debug/", link);
    for (const char *root = symbols->path; root; root = strstr(root + 1, "/usr/"))
        try_debug_file(symbols, (int)(root - symbols->path), "/usr/lib/debug/.build-id/", text_string(&by_id));
    text_free(&by_id);
}

static void add_defined(Elf *elf, GElf_Word table_type, struct code_functions *functions) {
    GElf_Shdr header;
    GElf_Sym symbol;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        Elf_Data *table =
            gelf_getshdr(section, &header) && header.sh_type == table_type ? elf_getdata(section, NULL) : NULL;
        for (int i = 0; table && gelf_getsym(table, i, &symbol); i++) {
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF && name && *name)
                *ARRAY_PUSH(functions->list) = (struct code_function){(uint32_t)symbol.st_value, name};
        }
    }
}

static int by_name(const void *left, const void *right) {
    return strcmp(((const struct code_function *)left)->name, ((const struct code_function *)right)->name);
}

struct code_functions symbols_exported(const struct symbols *symbols) {
    struct code_functions exported = {0};
    add_defined(symbols->library, SHT_DYNSYM, &exported);
    if (exported.list.count)
        qsort(exported.list.items, exported.list.count, sizeof *exported.list.items, by_name);
    return exported;
}

/* .eh_frame_hdr has a header of three words, in the one encoding that linkers write. Then come two words for each
 * function, in order, of which the first is its distance from the header. */
static void add_unwound(Elf *elf, struct code_functions *functions) {
    enum { COUNT = 2, FIRST = 3, UNSIGNED_4 = 0x03, RELATIVE_SIGNED_4 = 0x3b };
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        const Elf_Data *table = segment.p_type == PT_GNU_EH_FRAME
                                    ? elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_WORD)
                                    : NULL;
        size_t size = table ? table->d_size / sizeof(uint32_t) : 0;
        const uint32_t *words = size >= FIRST ? table->d_buf : NULL;
        if (!words || words[0] >> 16 != (RELATIVE_SIGNED_4 << 8 | UNSIGNED_4))
            continue;
        for (size_t at = FIRST; at < size && at < FIRST + (size_t)2 * words[COUNT]; at += 2)
            ARRAY_PUSH(functions->list)->offset = (uint32_t)segment.p_vaddr + words[at];
    }
}

static int by_offset(const void *left, const void *right) {
    const struct code_function *one = left, *other = right;
    return (one->offset > other->offset) - (one->offset < other->offset);
}

/* The unwind table has the linker's stubs as one function. */
static void add_stubs(Elf *elf, struct code_functions *functions) {
    size_t names;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; elf_getshdrstrndx(elf, &names) == 0 && (section = elf_nextscn(elf, section));) {
        const char *name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (name && text_starts_with(name, ".plt"))
            *ARRAY_PUSH(functions->list) = (struct code_function){(uint32_t)header.sh_addr, name};
    }
}

struct code_functions symbols_functions(struct symbols *symbols) {
    struct code_functions functions = {0}, named = {0};
    add_unwound(symbols->library, &functions);
    if (!functions.list.count)
        return functions;
    find_debug_file(symbols);
    add_defined(symbols->library, SHT_DYNSYM, &named);
    add_defined(symbols->library, SHT_SYMTAB, &named);
    add_defined(symbols->debug_file, SHT_SYMTAB, &named);
    add_stubs(symbols->library, &named);
    ARRAY_EACH (symbol, named.list) {
        struct code_function *function =
            bsearch(symbol, functions.list.items, functions.list.count, sizeof *symbol, by_offset);
        if (function && !function->name)
            function->name = symbol->name;
    }
    ARRAY_FREE(named.list);
    return functions;
}

static void add_lines(Dwarf_Files *files, Dwarf_Lines *table, size_t count, struct code_lines *lines) {
    const char *const *folders;
    size_t folder_count;
    const char *folder =
        dwarf_getsrcdirs(files, &folders, &folder_count) == 0 && folder_count && *folders ? *folders : "";
    for (size_t i = 0; i + 1 < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(table, i);
        const char *file = dwarf_linesrc(row, NULL, NULL);
        Dwarf_Addr start, end;
        bool ends_sequence;
        int number;
        if (file && dwarf_lineendsequence(row, &ends_sequence) == 0 && !ends_sequence &&
            dwarf_lineno(row, &number) == 0 && number > 0 && dwarf_lineaddr(row, &start) == 0 &&
            dwarf_lineaddr(dwarf_onesrcline(table, i + 1), &end) == 0 && end <= UINT32_MAX)
            *ARRAY_PUSH(lines->list) =
                (struct code_line){(uint32_t)start, (uint32_t)end, *file == '/' ? "" : folder, file, (unsigned)number};
    }
}

struct code_lines symbols_lines(struct symbols *symbols) {
    struct code_lines lines = {0};
    find_debug_file(symbols);
    if (!symbols->dwarf)
        symbols->dwarf = dwarf_begin_elf(symbols->debug_file ?: symbols->library, DWARF_C_READ, NULL);
    Dwarf_CU *unit = NULL;
    Dwarf_Files *files;
    Dwarf_Lines *table;
    size_t count;
    for (Dwarf_Off at = 0; dwarf_next_lines(symbols->dwarf, at, &at, &unit, &files, NULL, &table, &count) == 0;)
        add_lines(files, table, count, &lines);
    return lines;
}

char *symbols_demangle(const char *name) {
    static char *(*demangle)(const char *, char *, size_t *, int *);
    static bool has_looked;
    if (!has_looked) {
        void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_LOCAL);
        demangle = library ? dlsym(library, "__cxa_demangle") : NULL;
        has_looked = true;
    }
    char *plain = demangle && text_starts_with(name, "_Z") ? demangle(name, NULL, NULL, &(int){0}) : NULL;
    return plain ?: memory_copy_string(name);
}
