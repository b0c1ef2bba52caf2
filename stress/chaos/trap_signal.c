#include "stress/chaos/trap_signal.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>

static _Atomic bool is_claimed;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
int sigaction(int number, const struct sigaction *action, struct sigaction *former) {
    static __typeof__(&sigaction) _Atomic next;
    if (!next)
        next = (__typeof__(&sigaction))dlsym(RTLD_NEXT, "sigaction");
    return next(number, number == SIGTRAP && is_claimed ? NULL : action, former);
}

void trap_signal_claim(void (*handler)(int, siginfo_t *, void *), int flags, struct sigaction *earlier) {
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_RESTART | flags},
              earlier);
    is_claimed = true;
}
