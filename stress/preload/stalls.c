/* Preloaded into a user's command under --chaos. Its threads can't be made to take turns, so a stall is a sleep. */
#include "lib/base/clock.h"
#include "lib/ipc/journal.h"
#include "softgpu/kfd_abi.h"
#include "stress/chaos/choice.h"
#include "stress/chaos/hooks.h"
#include "stress/preload/shared_file.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SHORTEST_STALL MILLISECOND
#define LONGEST_STALL (5 * MILLISECOND)

/* A call of HIP's makes some dozens of visits. */
enum { VISITS_PER_STALL = 3000, VISITS_PER_REQUEST = 100 };

extern void *__libc_stack_end; /* NOLINT(bugprone-reserved-identifier, cert-dcl*, readability-identifier-naming) */

static struct journal *journal;
static _Thread_local struct {
    struct random random;
    uintptr_t base; /* at a fixed distance from the thread's stack */
    unsigned tid, visits;
    bool is_in_visit;
} thread;

/* The log is a ring, which all of the command's processes share. */
static void hold(const struct visit *visit) {
    static _Atomic uint32_t stalls;
    struct schedule_log *log = &journal->schedule;
    uint32_t index = stalls++ % SCHEDULE_STALLS;
    struct schedule_stall stall = {{thread.tid}, .began = clock_now()};
    choice_describe(visit, &stall.place);
    log->stalls[index] = stall;
    if (log->stall_count <= index)
        log->stall_count = index + 1;
    clock_sleep(random_between(&thread.random, SHORTEST_STALL, LONGEST_STALL));
}

static void on_visit(const struct visit *visit) {
    if (thread.is_in_visit)
        return;
    thread.is_in_visit = true;
    if (!thread.tid) {
        thread.tid = (unsigned)syscall(SYS_gettid);
        thread.random.state = random_derive(journal->launch.chaos_seed, thread.tid);
        thread.base = thread.tid == (unsigned)getpid() ? (uintptr_t)__libc_stack_end : (uintptr_t)&thread;
    }
    if (++thread.visits % VISITS_PER_REQUEST == 0)
        choice_ask_for((float)VISITS_PER_REQUEST / VISITS_PER_STALL);
    uint32_t cell = choice_cell(visit, thread.base);
    choice_note_visit(visit, cell, thread.tid);
    if (choice_takes(visit, cell, thread.tid, &thread.random))
        hold(visit);
    thread.is_in_visit = false;
}

static void install(void) {
    size_t journal_bytes = 0, table_bytes = 0;
    struct chaos_table *table = shared_file_attach(getenv(CHAOS_VARIABLE), CHAOS_NAME, &table_bytes);
    journal = shared_file_attach(getenv(LAUNCH_JOURNAL_VARIABLE), "journal", &journal_bytes);
    if (!table || !journal || table_bytes != sizeof *table || journal_bytes < sizeof *journal)
        return;
    journal->schedule.build = code_find();
    choice_open(table);
    hooks_install(on_visit, NULL);
}

/* The command may load HIP at any time. Once ROCr calls the driver, both are there. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
__attribute__((visibility("default"))) int ioctl(int descriptor, unsigned long request, ...) {
    static __typeof__(&ioctl) _Atomic next;
    static atomic_flag is_installed = ATOMIC_FLAG_INIT;
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if (!next)
        next = (__typeof__(&ioctl))dlsym(RTLD_NEXT, "ioctl");
    if (_IOC_TYPE(request) == KFD_IOCTL_TYPE && _IOC_SIZE(request) && !atomic_flag_test_and_set(&is_installed))
        install();
    return next(descriptor, request, argument);
}
