#include "supervisor/process/unwind.h"

#include "lib/ipc/chaos.h"
#include "lib/ipc/recording.h"

#include <dlfcn.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

enum { MAX_FRAMES = 64 };

struct unwinder {
    Dwfl *session;
    const struct unwind_request *request;
    struct backtrace *backtrace;
};

/* Not every build has a build id, and installers patch paths into the file, so the code itself is the identity. */
static uint32_t hash_code(Elf *elf) {
    size_t names;
    GElf_Shdr header;
    if (!elf || elf_getshdrstrndx(elf, &names) != 0)
        return 0;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        const Elf_Data *data = name && strcmp(name, ".text") == 0 ? elf_rawdata(section, NULL) : NULL;
        if (data && data->d_buf)
            return (uint32_t)XXH64(data->d_buf, data->d_size, 0);
    }
    return 0;
}

void unwind_name_build(const char *library, char identity[FRAME_IDENTITY]) {
    int file = open(library, O_RDONLY | O_CLOEXEC);
    Elf *elf = elf_version(EV_CURRENT) && file >= 0 ? elf_begin(file, ELF_C_READ_MMAP, NULL) : NULL;
    text_format(identity, FRAME_IDENTITY, "%08x", hash_code(elf));
    elf_end(elf);
    if (file >= 0)
        close(file);
}

/* Our wrapper of a function of libc's or ROCr's, which has passed its caller's call on. */
static bool is_wrapper(const struct frame *frame) {
    return !frame->was_running && *frame->function &&
           (text_starts_with(frame->function, "hsa_") || dlsym(RTLD_DEFAULT, frame->function));
}

static void add_frame(const struct unwinder *unwinder, Dwarf_Addr pc, bool is_return_address) {
    struct stack *stack = &unwinder->backtrace->stacks.items[unwinder->backtrace->stacks.count - 1];
    struct frame *frame = ARRAY_PUSH(stack->frames);
    Dwfl_Module *module = dwfl_addrmodule(unwinder->session, pc - is_return_address);
    void **hash = NULL;
    Dwarf_Addr start = 0;
    const char *path = module ? dwfl_module_info(module, &hash, &start, NULL, NULL, NULL, NULL, NULL) : NULL;
    *frame = (struct frame){pc, pc - start, "?", .was_running = !is_return_address};
    if (!path)
        return;
    const char *function = dwfl_module_addrname(module, pc - is_return_address);
    if (is_return_address && function &&
        (strcmp(function, RECORDING_PASSING_ON) == 0 || strcmp(function, CHAOS_PASSING_ON) == 0)) {
        stack->frames.count--;
        return;
    }
    TEXT_SET(frame->library, "%s", basename(path));
    TEXT_SET(frame->function, "%s", function ? function : "");
    if (text_starts_with(path, unwinder->request->helpers)) {
        frame->is_ours = !is_wrapper(frame);
        return;
    }
    bool is_users = unwinder->request->is_foreign && stack->tid == unwinder->request->tid &&
                    !backtrace_is_system_library(frame->library);
    if (!(is_users || backtrace_is_runtime_library(frame->library)))
        return;
    if (!*hash)
        *hash = (void *)(uintptr_t)hash_code(dwfl_module_getelf(module, &(GElf_Addr){0}));
    TEXT_SET(frame->identity, "%08x", (unsigned)(uintptr_t)*hash);
}

static int visit_frame(Dwfl_Frame *state, void *context) {
    const struct unwinder *unwinder = context;
    Dwarf_Addr pc;
    bool is_running_there;
    if (!dwfl_frame_pc(state, &pc, &is_running_there))
        return DWARF_CB_ABORT;
    add_frame(unwinder, pc, !is_running_there);
    return unwinder->backtrace->stacks.items[unwinder->backtrace->stacks.count - 1].frames.count < MAX_FRAMES
               ? DWARF_CB_OK
               : DWARF_CB_ABORT;
}

static int visit_thread(Dwfl_Thread *thread, void *context) {
    const struct unwinder *unwinder = context;
    struct backtrace *backtrace = unwinder->backtrace;
    ARRAY_PUSH(backtrace->stacks)->tid = dwfl_thread_tid(thread);
    dwfl_thread_getframes(thread, visit_frame, context);
    if (backtrace->stacks.items[backtrace->stacks.count - 1].frames.count)
        return DWARF_CB_OK;
    backtrace->stacks.count--;
    TEXT_SET(backtrace->problem, "A thread could not be unwound: %s. Is ptrace forbidden here?", dwfl_errmsg(-1));
    return DWARF_CB_OK;
}

/* The usual search may ask a debuginfod server, and unwinding needs only .eh_frame. */
static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base, const char *file,
                              const char *link, GElf_Word checksum, char **debug_file) {
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)checksum, (void)debug_file;
    return -1;
}

void unwind_process(const struct unwind_request *request, struct backtrace *backtrace) {
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = find_no_debug_file};
    struct unwinder unwinder = {dwfl_begin(&callbacks), request, backtrace};
    if (!unwinder.session || dwfl_linux_proc_report(unwinder.session, request->pid) != 0 ||
        dwfl_report_end(unwinder.session, NULL, NULL) != 0) {
        TEXT_SET(backtrace->problem, "No backtrace: the worker's memory map could not be read.");
        dwfl_end(unwinder.session);
        return;
    }
    if (dwfl_linux_proc_attach(unwinder.session, request->pid, false) != 0 ||
        dwfl_getthreads(unwinder.session, visit_thread, &unwinder) != 0)
        TEXT_SET(backtrace->problem, "The worker could not be unwound: %s.", dwfl_errmsg(-1));
    if (request->pc && !backtrace_culprit(backtrace, request->tid, request->pc)) {
        ARRAY_PUSH(backtrace->stacks)->tid = request->tid;
        add_frame(&unwinder, request->pc, false);
    }
    for (size_t i = 0; i < request->deleter_count && request->deleters[i]; i++) {
        if (!i)
            ARRAY_PUSH(backtrace->stacks)->tid = BACKTRACE_DELETION;
        add_frame(&unwinder, request->deleters[i], true);
    }
    dwfl_end(unwinder.session);
}
