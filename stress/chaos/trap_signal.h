/* Keeps SIGTRAP for a process's breakpoints. LLVM takes that signal whenever HIP compiles, and would end the process if
 * another thread then met a breakpoint. */
#pragma once

#include <signal.h>

/* From here on no call of sigaction changes the handler. `earlier` gets the one that it replaces. */
void trap_signal_claim(void (*handler)(int, siginfo_t *, void *), int flags, struct sigaction *earlier);
