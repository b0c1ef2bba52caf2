/* The audit library that hooks.h describes. Like redirect.c, it uses no libc.
 *
 * The loader's own hook for bindings misses a call through the GOT, and before glibc 2.35 one that is bound at once. So
 * this gives the loader a changed copy of the library's symbol table, which every kind of binding reads. */
#include "lib/ipc/recording.h"
#include "stress/preload/hooks.h"
#include "stress/preload/without_libc.h"

#include <link.h>
#include <sys/mman.h>
#include <sys/syscall.h>

struct symbols {
    Elf64_Dyn *entry; /* that says where the table is */
    const Elf64_Sym *table;
    const char *names;
    size_t count;
};

/* The loader holds its lock while it calls this library. */
static struct hook *hooks;
static uintptr_t stubs;
static const uintptr_t *owners[HOOKS_MOST]; /* the cookie of each hook's library, or null for a free hook */

static Elf64_Dyn *find_entry(const struct link_map *library, int64_t tag) {
    for (Elf64_Dyn *entry = library->l_ld; entry && entry->d_tag; entry++)
        if (entry->d_tag == tag)
            return entry;
    return NULL;
}

/* The table ends with the chain of the last bucket. */
static size_t count_by_gnu_hash(const uint32_t *header) {
    uint32_t bucket_count = header[0], first = header[1], last = 0;
    const uint32_t *buckets = header + 4 + 2 * (size_t)header[2], *chains = buckets + bucket_count;
    for (uint32_t i = 0; i < bucket_count; i++)
        last = buckets[i] > last ? buckets[i] : last;
    if (last < first)
        return first;
    while (!(chains[last - first] & 1))
        last++;
    return (size_t)last + 1;
}

/* The loader has made the addresses in a dynamic section absolute, unless that is read-only. Then this finds none. */
static struct symbols find_symbols(const struct link_map *library) {
    Elf64_Dyn *table = find_entry(library, DT_SYMTAB);
    const Elf64_Dyn *names = find_entry(library, DT_STRTAB);
    const Elf64_Dyn *gnu_hash = find_entry(library, DT_GNU_HASH), *hash = find_entry(library, DT_HASH);
    if (!table || !names || !(gnu_hash || hash) || table->d_un.d_ptr < library->l_addr)
        return (struct symbols){0};
    size_t count =
        gnu_hash ? count_by_gnu_hash((const uint32_t *)gnu_hash->d_un.d_ptr) : ((const uint32_t *)hash->d_un.d_ptr)[1];
    return (struct symbols){table, (const Elf64_Sym *)table->d_un.d_ptr, (const char *)names->d_un.d_ptr, count};
}

static bool is_named(const char *name, const char *wanted) {
    const char *rest = after(wanted, name);
    return rest && !*rest;
}

static void take_recorder(const struct link_map *library) {
    struct symbols symbols = find_symbols(library);
    for (size_t i = 0; i < symbols.count; i++) {
        const Elf64_Sym *symbol = &symbols.table[i];
        if (is_named(symbols.names + symbol->st_name, HOOKS_TABLE))
            hooks = (struct hook *)(library->l_addr + symbol->st_value);
        if (is_named(symbols.names + symbol->st_name, HOOKS_STUBS))
            stubs = library->l_addr + symbol->st_value;
    }
}

/* A few of HIP's functions have C++ names, such as _Z24hipExtModuleLaunchKernel followed by its types. */
static bool is_wanted(const Elf64_Sym *symbol, const char *name) {
    if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF)
        return false;
    if (after("_Z", name))
        for (name += 2; *name >= '0' && *name <= '9';)
            name++;
    const char *rest = after("hip", name);
    return (rest && *rest >= 'A' && *rest <= 'Z') || is_named(name, HOOKS_KERNEL_REGISTRATION) ||
           is_named(name, HOOKS_CODE_READER);
}

static void hook_library(const struct link_map *library, const uintptr_t *cookie) {
    struct symbols symbols = find_symbols(library);
    long memory = call(SYS_mmap, 0, (long)(symbols.count * sizeof(Elf64_Sym)), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!symbols.count || memory < 0)
        return;
    Elf64_Sym *copy = (Elf64_Sym *)memory;
    for (size_t i = 0, number = 0; i < symbols.count; i++) {
        copy[i] = symbols.table[i];
        while (number < HOOKS_MOST && owners[number])
            number++;
        if (number == HOOKS_MOST || !is_wanted(&copy[i], symbols.names + copy[i].st_name))
            continue;
        owners[number] = cookie;
        hooks[number].function = library->l_addr + copy[i].st_value;
        hooks[number].name = symbols.names + copy[i].st_name;
        hooks[number].state = 0;
        copy[i].st_value = stubs + number * HOOKS_STUB_SIZE - library->l_addr;
    }
    symbols.entry->d_un.d_ptr = (uintptr_t)copy;
}

unsigned la_version(unsigned version) {
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

/* A Python wheel may rename its copy, as in libamdhip64-1a2b3c4d.so.6. */
/* NOLINTNEXTLINE(readability-non-const-parameter) */
unsigned la_objopen(struct link_map *map, Lmid_t lmid, uintptr_t *cookie) {
    const char *name = file_name_of(map->l_name);
    if (lmid != LM_ID_BASE)
        return 0;
    if (!hooks && is_named(name, RECORDING_LIBRARY))
        take_recorder(map);
    else if (hooks && stubs && (after("libamdhip64", name) || after("libhsa-runtime64", name)))
        hook_library(map, cookie);
    return 0;
}

/* The hooks stay as they are until another library takes them, since this is also called as a process exits. */
/* NOLINTNEXTLINE(readability-non-const-parameter) */
unsigned la_objclose(uintptr_t *cookie) {
    for (size_t number = 0; number < HOOKS_MOST; number++)
        if (owners[number] == cookie)
            owners[number] = NULL;
    return 0;
}
