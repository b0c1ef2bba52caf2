/* The libc calls by which the thunk and libdrm use an open device. Until one is open, each goes straight on to libc. */
#include "softgpu/addresses.h"
#include "softgpu/devices.h"
#include "softgpu/dmabuf.h"
#include "softgpu/drm_abi.h"
#include "softgpu/interpose.h"
#include "softgpu/kfd_abi.h"

#include <link.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */

/* The code of the library that holds the thunk. Only its anonymous mappings are GPU addresses. Leaving all others alone
 * also keeps softgpu's lock out of an allocator's way. */
static _Atomic uint64_t thunk_start, thunk_size;

void *_Atomic interpose_kfd_opener;

static int find_thunk(struct dl_phdr_info *library, size_t size, void *caller) {
    (void)size;
    for (const Elf64_Phdr *segment = library->dlpi_phdr; segment < library->dlpi_phdr + library->dlpi_phnum; segment++)
        if (segment->p_type == PT_LOAD && (uint64_t)caller - library->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            thunk_start = library->dlpi_addr + segment->p_vaddr;
            thunk_size = segment->p_memsz;
            return 1;
        }
    return 0;
}

static bool is_thunk(const void *caller) {
    return devices_are_open && (uint64_t)caller - thunk_start < thunk_size;
}

int ioctl(int descriptor, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    unsigned type = _IOC_TYPE(request);
    bool may_be_ours = devices_are_open && (type == KFD_IOCTL_TYPE || type == RENDER_IOCTL_TYPE);
    unsigned device = may_be_ours ? devices_of_descriptor(descriptor) : DEVICES_NONE;
    if (device == DEVICES_NONE || (device == DEVICES_KFD) != (type == KFD_IOCTL_TYPE))
        return INTERPOSE_NEXT(ioctl)(descriptor, request, argument);
    if (device == DEVICES_KFD && _IOC_NR(request) == KFD_GET_PROCESS_APERTURES_NEW)
        dl_iterate_phdr(find_thunk, interpose_kfd_opener);
    return devices_ioctl(device, request, argument);
}

void *mmap(void *address, size_t size, int protection, int flags, int descriptor, off_t offset) {
    struct stat status;
    if (flags & MAP_ANONYMOUS && is_thunk(__builtin_return_address(0)))
        return addresses_map(address, size, protection, flags);
    bool is_of_file = devices_are_open && !(flags & MAP_ANONYMOUS) && libc_fstat(descriptor, &status) == 0;
    unsigned device = is_of_file ? devices_of_status(&status) : DEVICES_NONE;
    if (device == DEVICES_NONE)
        return libc_mmap(address, size, protection, flags, descriptor, offset);
    return devices_mmap(device, address, size, protection, flags, (uint64_t)offset);
}
INTERPOSE_ALSO(mmap, mmap64);

int munmap(void *address, size_t size) {
    return is_thunk(__builtin_return_address(0)) ? addresses_unmap(address, size) : libc_munmap(address, size);
}

int fstat(int descriptor, struct stat *status) {
    int result = libc_fstat(descriptor, status);
    unsigned device = result == 0 && devices_are_open ? devices_of_status(status) : DEVICES_NONE;
    if (device < DEVICES_KFD) {
        status->st_mode = S_IFCHR | DEFFILEMODE;
        status->st_rdev = makedev(RENDER_MAJOR, RENDER_FIRST_MINOR + device);
    }
    return result;
}
INTERPOSE_ALSO(fstat, fstat64);

/* What a library calls that was built for a glibc before 2.33. */
int __fxstat(int version, int descriptor, struct stat *status) {
    (void)version;
    return fstat(descriptor, status);
}
INTERPOSE_ALSO(__fxstat, __fxstat64);

off_t lseek(int descriptor, off_t offset, int whence) {
    uint64_t size = devices_are_open && !offset ? dmabuf_size(descriptor) : 0;
    if (size)
        return whence == SEEK_END ? (off_t)size : 0;
    return INTERPOSE_NEXT(lseek)(descriptor, offset, whence);
}
INTERPOSE_ALSO(lseek, lseek64);

int close(int descriptor) {
    if (devices_are_open) {
        devices_note_close(descriptor);
        dmabuf_note_close(descriptor);
    }
    return INTERPOSE_NEXT(close)(descriptor);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
