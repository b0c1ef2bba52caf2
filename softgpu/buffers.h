/* Buffers: the driver's pieces of memory. Each KFD handle and each GEM handle holds a reference to one.
 * All of it needs the lock. */
#pragma once

#include "lib/base/memory.h"
#include "softgpu/backing.h"
#include "softgpu/drm_abi.h"

#include <sys/types.h>

/* What an importer must know of a buffer. */
struct buffer_facts {
    uint32_t gpu, flags; /* flags: KFD_MEMORY_* */
    struct render_metadata metadata;
};

struct gpu_mapping;

struct buffer {
    uint32_t number; /* also its GEM handle */
    unsigned references;
    struct backing backing;
    struct buffer_facts private_facts; /* read them through buffers_facts */
    ino_t inode;                       /* of its file, if it has one */
    uint64_t vram;                     /* the bytes of GPU memory that are charged to this process for it */
    uint32_t gem_gpus;                 /* a bit for each GPU that has a GEM handle for it */
    bool is_of_vmm;                    /* it has had a KFD handle with no address */
    ARRAY(struct gpu_mapping *) gem_mappings;
};

/* Each of these three gives the caller one reference, or null with errno set. */
struct buffer *buffers_allocate(unsigned gpu, uint32_t flags, uint64_t size);
/* For memory that exists already, and that outlives the buffer. */
struct buffer *buffers_wrap(unsigned gpu, uint32_t flags, uint64_t size, void *bytes);
struct buffer *buffers_open(int descriptor);
void buffers_release(struct buffer *buffer);

uint64_t buffers_count_of_vmm(void);
struct buffer *buffers_find(uint64_t number);
struct buffer_facts *buffers_facts(struct buffer *buffer);
/* Moves the buffer into a file, unless it has one. False, with errno set, on a failure. */
bool buffers_share(struct buffer *buffer);

/* The first gives the buffer's offset in a render node, and the second is the mmap of such an offset. */
uint64_t buffers_offset(const struct buffer *buffer);
void *buffers_map_to_cpu(void *address, uint64_t size, int protection, int flags, uint64_t offset);
