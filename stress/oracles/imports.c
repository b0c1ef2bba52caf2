#include "stress/oracles/imports.h"

#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct request {
    const char *name;
    import_replacer *replace;
    void *context;
    size_t changed;
};

/* The loader has made the addresses among them absolute, but for the vDSO's, which imports nothing. */
static uint64_t dynamic_value(const struct dl_phdr_info *library, int64_t tag) {
    for (const Elf64_Phdr *segment = library->dlpi_phdr; segment < library->dlpi_phdr + library->dlpi_phnum; segment++)
        for (const Elf64_Dyn *entry = (const Elf64_Dyn *)(library->dlpi_addr + segment->p_vaddr);
             segment->p_type == PT_DYNAMIC && entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag == tag)
                return entry->d_un.d_val;
    return 0;
}

static void redirect_table(const struct dl_phdr_info *library, int64_t table_tag, int64_t size_tag,
                           struct request *request) {
    const Elf64_Rela *table = (const Elf64_Rela *)dynamic_value(library, table_tag);
    const Elf64_Sym *symbols = (const Elf64_Sym *)dynamic_value(library, DT_SYMTAB);
    const char *names = (const char *)dynamic_value(library, DT_STRTAB);
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    for (size_t i = 0, count = table && symbols && names ? dynamic_value(library, size_tag) / sizeof *table : 0;
         i < count; i++) {
        uint64_t type = ELF64_R_TYPE(table[i].r_info);
        uint64_t slot = library->dlpi_addr + table[i].r_offset;
        if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT)
            continue;
        void *function =
            request->replace(names + symbols[ELF64_R_SYM(table[i].r_info)].st_name, *(void **)slot, request->context);
        if (function && mprotect((void *)(slot / page * page), page, PROT_READ | PROT_WRITE) == 0) {
            *(void **)slot = function;
            request->changed++;
        }
    }
}

static int redirect_library(struct dl_phdr_info *library, size_t size, void *context) {
    (void)size;
    struct request *request = context;
    if (strstr(library->dlpi_name, request->name)) {
        redirect_table(library, DT_JMPREL, DT_PLTRELSZ, request);
        redirect_table(library, DT_RELA, DT_RELASZ, request);
    }
    return 0;
}

size_t imports_replace(const char *name, import_replacer *replace, void *context) {
    struct request request = {name, replace, context};
    dl_iterate_phdr(redirect_library, &request);
    return request.changed;
}

struct redirections {
    const struct redirection *items;
    size_t count;
};

static void *look_up(const char *symbol, void *present, void *context) {
    const struct redirections *list = context;
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(symbol, list->items[i].symbol) == 0)
            return list->items[i].function ?: present;
    return NULL;
}

size_t imports_redirect(const char *name, const struct redirection *redirections, size_t count) {
    return imports_replace(name, look_up, &(struct redirections){redirections, count});
}

bool imports_has(const char *name, const char *symbol) {
    return imports_redirect(name, &(struct redirection){symbol}, 1);
}

/* HIP's own threads block nearly every signal, and those that they start inherit that. The kernel kills a process whose
 * thread meets a breakpoint with SIGTRAP blocked. */
static int mask_all_but_trap(int how, const sigset_t *set, sigset_t *former) {
    if (!set || how == SIG_UNBLOCK)
        return pthread_sigmask(how, set, former);
    sigset_t others = *set;
    sigdelset(&others, SIGTRAP);
    return pthread_sigmask(how, &others, former);
}

void imports_keep_traps_unblocked(const char *name) {
    imports_redirect(name, &(struct redirection){"pthread_sigmask", mask_all_but_trap}, 1);
}
