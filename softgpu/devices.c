#include "softgpu/devices.h"

#include "softgpu/activity.h"
#include "softgpu/buffers.h"
#include "softgpu/drm.h"
#include "softgpu/inject.h"
#include "softgpu/interpose.h"
#include "softgpu/kfd.h"
#include "softgpu/kfd_abi.h"
#include "softgpu/report.h"
#include "softgpu/scheduler.h"
#include "softgpu/threads.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { REMEMBERED_DESCRIPTORS = 1024 };

_Atomic uint64_t *devices_doorbells;
_Atomic bool devices_are_open;

static struct file {
    int descriptor;
    dev_t file_system;
    _Atomic ino_t inode; /* 0 until it is first opened */
} files[DEVICES_NONE];

/* A job scheduler sets ROCR_VISIBLE_DEVICES to choose among the real cards. ROCr would apply it to ours. */
__attribute__((constructor)) static void forget_real_cards(void) {
    unsetenv("ROCR_VISIBLE_DEVICES");
}

/* For each descriptor, 0 or one more than its device. It saves each ioctl a system call. */
static _Atomic unsigned char remembered[REMEMBERED_DESCRIPTORS];

static bool is_forked_child;

static void after_fork_in_child(void) {
    is_forked_child = true;
    devices_are_open = false;
    threads_after_fork();
}

/* The file that stands for /dev/kfd holds the doorbells. */
static bool map_doorbells(int descriptor) {
    if (ftruncate(descriptor, DEVICES_DOORBELL_BYTES) != 0)
        return false;
    devices_doorbells = libc_mmap(NULL, DEVICES_DOORBELL_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    return devices_doorbells != MAP_FAILED;
}

static bool make_file(unsigned device) {
    struct stat status;
    int descriptor = memfd_create(device == DEVICES_KFD ? "kfd-of-softgpu" : "render-of-softgpu", MFD_CLOEXEC);
    if (descriptor < 0)
        return false;
    if (libc_fstat(descriptor, &status) != 0 || (device == DEVICES_KFD && !map_doorbells(descriptor))) {
        close(descriptor);
        return false;
    }
    files[device].descriptor = descriptor;
    files[device].file_system = status.st_dev;
    files[device].inode = status.st_ino;
    if (!devices_are_open)
        pthread_atfork(threads_lock, threads_unlock, after_fork_in_child);
    devices_are_open = true;
    return true;
}

int devices_open(unsigned device) {
    if (is_forked_child)
        report_unsupported("starting the runtime again in a child that was forked after it had started");
    threads_lock();
    int descriptor =
        files[device].inode || make_file(device) ? fcntl(files[device].descriptor, F_DUPFD_CLOEXEC, 0) : -1;
    threads_unlock();
    devices_note_close(descriptor);
    return descriptor;
}

unsigned devices_of_status(const struct stat *status) {
    unsigned device = 0;
    while (device < DEVICES_NONE &&
           (files[device].inode != status->st_ino || files[device].file_system != status->st_dev))
        device++;
    return device;
}

unsigned devices_of_descriptor(int descriptor) {
    struct stat status;
    bool can_remember = descriptor >= 0 && descriptor < REMEMBERED_DESCRIPTORS;
    if (can_remember && remembered[descriptor])
        return remembered[descriptor] - 1U;
    unsigned device = libc_fstat(descriptor, &status) == 0 ? devices_of_status(&status) : DEVICES_NONE;
    if (can_remember && device != DEVICES_NONE)
        remembered[descriptor] = (unsigned char)(device + 1);
    return device;
}

void devices_note_close(int descriptor) {
    if (descriptor >= 0 && descriptor < REMEMBERED_DESCRIPTORS)
        remembered[descriptor] = 0;
}

/* Takes the lock. Returns the errno of an injected refusal, or 0. */
static int enter_call(unsigned type, unsigned number) {
    threads_lock();
    enum inject_outcome outcome = inject_driver_call(type, number);
    if (outcome == INJECT_HANG) {
        threads_unlock();
        threads_hang();
    }
    if (outcome == INJECT_REFUSAL)
        activity_note_injection();
    return outcome == INJECT_REFUSAL ? ENOMEM : 0;
}

static void leave_call(int error) {
    threads_unlock();
    if (error == ENOMEM || error == ENOSPC)
        activity_note_shortage();
    if (error)
        errno = error;
}

/* ROCr waits for some packets of its own by spinning, which softgpu can't see. It first makes a queue or maps memory,
 * so those calls wake the scheduler. */
static void tell_scheduler(unsigned number) {
    if (number == KFD_CREATE_QUEUE)
        scheduler_start();
    if (number == KFD_CREATE_QUEUE || number == KFD_MAP_MEMORY_TO_GPU || number == KFD_WAIT_EVENTS)
        scheduler_expect_work();
}

int devices_ioctl(unsigned device, unsigned long request, void *argument) {
    unsigned number = _IOC_NR(request);
    if (device == DEVICES_KFD)
        tell_scheduler(number);
    int error = enter_call(_IOC_TYPE(request), number);
    if (!error)
        error = device == DEVICES_KFD ? kfd_ioctl(number, argument) : drm_ioctl(device, number, argument);
    leave_call(error);
    return error ? -1 : 0;
}

static void *map_kfd(void *address, uint64_t size, int protection, int flags, uint64_t offset) {
    if (offset != DEVICES_DOORBELLS_OFFSET)
        return libc_mmap(address, size, protection, flags | MAP_ANONYMOUS, -1, 0);
    void *doorbells = libc_mmap(address, size, protection, flags, files[DEVICES_KFD].descriptor, 0);
    if (doorbells != MAP_FAILED)
        madvise(doorbells, size, MADV_DONTFORK);
    return doorbells;
}

void *devices_mmap(unsigned device, void *address, uint64_t size, int protection, int flags, uint64_t offset) {
    int error = enter_call(SOFTGPU_MMAP_TYPE, 0);
    void *start = MAP_FAILED;
    if (!error) {
        start = device == DEVICES_KFD ? map_kfd(address, size, protection, flags, offset)
                                      : buffers_map_to_cpu(address, size, protection, flags, offset);
        error = start == MAP_FAILED ? errno : 0;
    }
    leave_call(error);
    return start;
}
