#include "stress/chaos/hooks.h"

#include "lib/ipc/chaos.h"
#include "stress/chaos/code.h"
#include "stress/oracles/imports.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#define MOST_HOOKS 256
#define STUB_SIZE 16
#define STRING(number) #number
#define NUMBER(macro) STRING(macro)

/* A stub puts its number where the first floating-point argument would be, which no hooked function has. */
/* clang-format off */
__asm__(".pushsection .text\n"
        ".balign " NUMBER(STUB_SIZE) "\n"
        "chaos_stubs:\n"
        ".cfi_startproc\n"
        ".set .Lhook, 0\n"
        ".rept " NUMBER(MOST_HOOKS) "\n"
        "    endbr64\n"
        "    mov $.Lhook, %r11d\n"
        "    jmp 1f\n"
        "    .balign " NUMBER(STUB_SIZE) "\n"
        "    .set .Lhook, .Lhook + 1\n"
        ".endr\n"
        "1:  cvtsi2sd %r11d, %xmm0\n"
        "    jmp " CHAOS_PASSING_ON "\n"
        ".cfi_endproc\n"
        ".popsection\n");
/* clang-format on */

extern const char chaos_stubs[] __attribute__((visibility("hidden")));

/* Every hooked function can be called as this one. None takes more than six words from the stack. */
struct stack_words {
    uint64_t words[6];
};
typedef uint64_t any_function(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, struct stack_words);

enum { BEFORE = 1, AFTER = 2, YIELDS = 4 };

/* A thread is held where it has just let go of something, or is about to take it. */
static const struct hooked {
    const char *prefix;
    enum visit_kind kind;
    unsigned when;
    int mutexes;
} families[] = {
    {"pthread_mutex_lock", VISIT_LOCK, BEFORE, 1},
    {"pthread_mutex_unlock", VISIT_LOCK, AFTER, -1},
    {"pthread_rwlock_rdlock", VISIT_LOCK, BEFORE},
    {"pthread_rwlock_wrlock", VISIT_LOCK, BEFORE, 1},
    {"pthread_rwlock_unlock", VISIT_LOCK, AFTER, -1},
    {"sem_post", VISIT_LOCK, AFTER},
    {"_Znwm", VISIT_HEAP, BEFORE},
    {"_ZdlPv", VISIT_HEAP, AFTER},
    {"hsa_", VISIT_ROCR, BEFORE | AFTER},
    {"ioctl", VISIT_DRIVER, BEFORE | AFTER},
    {"mmap", VISIT_DRIVER, AFTER},
    {"munmap", VISIT_DRIVER, AFTER},
    {"sched_yield", VISIT_LOCK, YIELDS},
};

static struct hook {
    any_function *function;
    const char *name;
    const struct hooked *family;
} hooks[MOST_HOOKS];
static size_t hook_count;
static visitor *on_visit;
static void (*on_yield)(void);
static _Thread_local int mutexes_held;

static void report(const struct hook *hook, uintptr_t return_address, uintptr_t stack, bool is_after) {
    int saved = errno;
    if (code_library_at(return_address) != CODE_LIBRARIES)
        on_visit(&(struct visit){return_address - !is_after, stack, hook->family->kind, hook->name, is_after,
                                 mutexes_held > 0});
    errno = saved;
}

__attribute__((used, visibility("hidden"), no_sanitize("address", "thread"))) uint64_t
chaos_pass_on(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f, double number,
              struct stack_words rest) {
    const struct hook *hook = &hooks[(int)number];
    uintptr_t return_address = (uintptr_t)__builtin_return_address(0), stack = (uintptr_t)__builtin_frame_address(0);
    if (hook->family->when & YIELDS && on_yield)
        on_yield();
    if (hook->family->when & BEFORE)
        report(hook, return_address, stack, false);
    uint64_t result = hook->function(a, b, c, d, e, f, rest);
    mutexes_held = mutexes_held + hook->family->mutexes > 0 ? mutexes_held + hook->family->mutexes : 0;
    if (hook->family->when & AFTER)
        report(hook, return_address, stack, true);
    return result;
}

/* A slot that the loader hasn't bound yet leads back into its own library. */
static void *hook_import(const char *symbol, void *present, void *context) {
    const struct code *code = context;
    const struct hooked *family = families;
    while (family < families + COUNT_OF(families) && strncmp(symbol, family->prefix, strlen(family->prefix)) != 0)
        family++;
    if (family == families + COUNT_OF(families) || hook_count == MOST_HOOKS)
        return NULL;
    if ((uintptr_t)present >= code->start && (uintptr_t)present < code->end)
        present = dlsym(RTLD_DEFAULT, symbol) ?: dlsym(dlopen(code->path, RTLD_LAZY | RTLD_NOLOAD), symbol);
    if (!present || (family->kind == VISIT_ROCR && code != &code_libraries[CODE_HIP]))
        return NULL;
    hooks[hook_count] = (struct hook){(any_function *)present, symbol, family};
    return (void *)(chaos_stubs + STUB_SIZE * hook_count++);
}

void hooks_install(visitor *visit, void (*yields)(void)) {
    on_visit = visit;
    on_yield = yields;
    for (struct code *code = code_libraries; code < code_libraries + CODE_LIBRARIES; code++)
        if (code->path)
            imports_replace(code->path, hook_import, code);
}
