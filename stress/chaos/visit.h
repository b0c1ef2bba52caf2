/* A thread's visit to a place in the runtime where it could be held. hooks.h and traps.h report them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum visit_kind { VISIT_LOCK, VISIT_ATOMIC, VISIT_ROCR, VISIT_DRIVER, VISIT_HEAP, VISIT_BLOCK };

/* What keeps other threads out of the code that a thread is in. */
enum visit_cover { VISIT_OPEN, VISIT_UNDER_MUTEX, VISIT_IN_ONCE };

struct visit {
    uintptr_t address; /* before a call it is one less than the return address, and after it the return address */
    uintptr_t stack;   /* its depth tells apart the ways in which one call gets to the address, with no unwinding */
    enum visit_kind kind;
    const char *callee; /* null for a breakpoint */
    bool is_after;
    enum visit_cover cover;
    const void *mutex; /* that the thread is about to take; or null */
};

/* It may take any time. It runs in a signal handler for a breakpoint, but never interrupts code outside the runtime. */
typedef void visitor(const struct visit *visit);
