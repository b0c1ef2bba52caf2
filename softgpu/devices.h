/* The driver's files: /dev/kfd, and a render node for each GPU. Each is a memfd, known by its inode, since libdrm
 * duplicates descriptors. Call these without the lock. */
#pragma once

#include "softgpu/settings.h"

#include <sys/stat.h>

/* A device is a GPU's number for its render node, or one of these. */
enum { DEVICES_KFD = SOFTGPU_MAX_GPUS, DEVICES_NONE };

/* What an mmap of /dev/kfd gives at each offset. */
#define DEVICES_REGISTERS_OFFSET UINT64_C(0)
#define DEVICES_EVENTS_OFFSET (UINT64_C(2) << 62)
#define DEVICES_DOORBELLS_OFFSET (UINT64_C(3) << 62)
enum { DEVICES_DOORBELL_BYTES = 8192 };

/* Our own view of the doorbells, once /dev/kfd has been opened. */
extern _Atomic uint64_t *devices_doorbells;
/* Whether this process has opened any device. A forked child hasn't, and can't use its parent's. */
extern _Atomic bool devices_are_open;

/* A new descriptor, or -1 with errno set. */
int devices_open(unsigned device);
unsigned devices_of_status(const struct stat *status);
unsigned devices_of_descriptor(int descriptor);
void devices_note_close(int descriptor);

/* As ioctl and mmap, errno included. */
int devices_ioctl(unsigned device, unsigned long request, void *argument);
void *devices_mmap(unsigned device, void *address, uint64_t size, int protection, int flags, uint64_t offset);
