/* For the audit libraries, which have no libc. */
#pragma once

#include <stddef.h>

/* Makes a system call. Returns -errno on a failure. */
static inline long call(long number, long first, long second, long third, long fourth, long fifth, long sixth) {
    register long r10 __asm__("r10") = fourth;
    register long r8 __asm__("r8") = fifth;
    register long r9 __asm__("r9") = sixth;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

/* What follows the prefix, or null. */
static inline const char *after(const char *prefix, const char *string) {
    while (*prefix)
        if (*prefix++ != *string++)
            return NULL;
    return string;
}

static inline const char *file_name_of(const char *path) {
    for (const char *at = path; *at; at++)
        path = *at == '/' ? at + 1 : path;
    return path;
}
