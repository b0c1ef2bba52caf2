/* softgpu is preloaded, and so gets the process's calls of some libc functions. */
#pragma once

#include <dlfcn.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/types.h>

/* The function that the process would have got without softgpu. */
#define INTERPOSE_NEXT(name)                                                                                           \
    ({                                                                                                                 \
        static __typeof__(&(name)) _Atomic next;                                                                       \
        if (!next)                                                                                                     \
            next = (__typeof__(&(name)))dlsym(RTLD_NEXT, #name);                                                       \
        atomic_load(&next);                                                                                            \
    })

/* Another name for a function of ours, such as its 64-bit or fortified one. */
#define INTERPOSE_ALSO(name, twin) __asm__(".globl " #twin "\n.type " #twin ",@function\n.set " #twin "," #name)

/* The code that last opened /dev/kfd. The caller of ioctl may be another wrapper of it, as a worker has. */
extern void *_Atomic interpose_kfd_opener;

/* These three go straight to libc. softgpu uses them where its own wrappers must not get the call. */

static inline void *libc_mmap(void *address, size_t size, int protection, int flags, int descriptor, off_t offset) {
    return INTERPOSE_NEXT(mmap)(address, size, protection, flags, descriptor, offset);
}

static inline int libc_munmap(void *address, size_t size) {
    return INTERPOSE_NEXT(munmap)(address, size);
}

static inline int libc_fstat(int descriptor, struct stat *status) {
    return INTERPOSE_NEXT(fstat)(descriptor, status);
}
