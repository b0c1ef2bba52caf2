#include "stress/chaos/hooks.h"

#include "lib/ipc/chaos.h"
#include "softgpu/kfd_abi.h"
#include "stress/chaos/code.h"
#include "stress/chaos/lock_order.h"
#include "stress/oracles/imports.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/ioctl.h>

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

enum { BEFORE = 1, AFTER = 2, YIELDS = 4, SLEEPS = 8, TAKES_MUTEX = 16, RUNS_ONCE = 32 };

/* A thread is held where it has just let go of something, or is about to take it. mmap and munmap can have no hook,
 * since softgpu knows the thunk's calls of them by their return address. */
static const struct hooked {
    const char *prefix;
    enum visit_kind kind;
    unsigned when;
    int mutexes;
} families[] = {
    {"pthread_mutex_lock", VISIT_LOCK, BEFORE | TAKES_MUTEX, 1},
    {"pthread_mutex_unlock", VISIT_LOCK, AFTER, -1},
    {"pthread_rwlock_rdlock", VISIT_LOCK, BEFORE},
    {"pthread_rwlock_wrlock", VISIT_LOCK, BEFORE, 1},
    {"pthread_rwlock_unlock", VISIT_LOCK, AFTER, -1},
    {"pthread_once", VISIT_LOCK, RUNS_ONCE},
    {"sem_post", VISIT_LOCK, AFTER},
    {"_Znwm", VISIT_HEAP, BEFORE},
    {"_ZdlPv", VISIT_HEAP, AFTER},
    {"hsa_", VISIT_ROCR, BEFORE | AFTER},
    {"ioctl", VISIT_DRIVER, BEFORE | AFTER},
    {"sched_yield", VISIT_LOCK, YIELDS},
    {"sem_wait", VISIT_LOCK, SLEEPS | AFTER},
    {"sem_timedwait", VISIT_LOCK, SLEEPS | AFTER},
    {"pthread_cond_wait", VISIT_LOCK, SLEEPS},
    {"_ZNSt18condition_variable4wait", VISIT_LOCK, SLEEPS},
    {"nanosleep", VISIT_LOCK, YIELDS},
    {"usleep", VISIT_LOCK, YIELDS},
};

static struct hook {
    any_function *function;
    const char *name;
    const struct hooked *family;
} hooks[MOST_HOOKS];
static size_t hook_count;
static visitor *on_visit;
static wait_hook *on_wait;
static _Thread_local int mutexes_held, once_depth;

enum visit_cover hooks_cover(void) {
    if (once_depth)
        return VISIT_IN_ONCE;
    return mutexes_held ? VISIT_UNDER_MUTEX : VISIT_OPEN;
}

static void report(const struct hook *hook, uintptr_t return_address, uintptr_t stack, bool is_after,
                   const void *mutex) {
    int saved = errno;
    if (code_library_at(return_address) != CODE_LIBRARIES)
        on_visit(&(struct visit){return_address - !is_after, stack, hook->family->kind, hook->name, is_after,
                                 hooks_cover(), mutex});
    errno = saved;
}

static void count_mutex(const void *mutex, int change) {
    mutexes_held = mutexes_held + change > 0 ? mutexes_held + change : 0;
    if (change)
        (change > 0 ? lock_order_note_taken : lock_order_note_released)(mutex);
}

static bool waits_for_events(uint64_t request) {
    return _IOC_TYPE(request) == KFD_IOCTL_TYPE && _IOC_NR(request) == KFD_WAIT_EVENTS;
}

__attribute__((used, visibility("hidden"), no_sanitize("address", "thread"))) uint64_t
chaos_pass_on(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f, double number,
              struct stack_words rest) {
    const struct hook *hook = &hooks[(int)number];
    uintptr_t return_address = (uintptr_t)__builtin_return_address(0), stack = (uintptr_t)__builtin_frame_address(0);
    unsigned when = hook->family->when;
    if (when & BEFORE)
        report(hook, return_address, stack, false, when & TAKES_MUTEX ? (void *)a : NULL);
    bool sleeps = when & SLEEPS || (hook->family->kind == VISIT_DRIVER && when & BEFORE && waits_for_events(b));
    if (on_wait && (sleeps || when & YIELDS))
        on_wait(sleeps ? WAIT_ASLEEP : WAIT_BY_YIELDING, NULL);
    /* Only the C library may be the first to touch the mutex, or a fault on a freed one would look like ours. */
    pthread_mutex_t *mutex = on_wait && when & TAKES_MUTEX ? (pthread_mutex_t *)a : NULL;
    for (bool tries = mutex; tries; tries = on_wait(WAIT_FOR_MUTEX, mutex))
        if (pthread_mutex_trylock(mutex) == 0) {
            count_mutex(mutex, 1);
            return 0;
        }
    if (mutex)
        on_wait(WAIT_ASLEEP_ON_MUTEX, mutex);
    once_depth += (when & RUNS_ONCE) != 0;
    uint64_t result = hook->function(a, b, c, d, e, f, rest);
    if (mutex)
        on_wait(WAIT_GOT_MUTEX, mutex);
    once_depth -= (when & RUNS_ONCE) != 0;
    count_mutex((void *)a, hook->family->mutexes);
    if (when & AFTER)
        report(hook, return_address, stack, true, NULL);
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

void hooks_install(visitor *visit, wait_hook *wait) {
    on_visit = visit;
    on_wait = wait;
    for (struct code *code = code_libraries; code < code_libraries + CODE_LIBRARIES; code++)
        if (code->path)
            imports_replace(code->path, hook_import, code);
}
