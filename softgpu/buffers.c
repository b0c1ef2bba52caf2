#include "softgpu/buffers.h"

#include "softgpu/card.h"
#include "softgpu/kfd_abi.h"
#include "softgpu/ledger.h"
#include "softgpu/table.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum { OFFSET_SHIFT = 40 }; /* no buffer is larger than a GPU's memory can be */

static struct table buffers;

static struct buffer *new_buffer(struct backing backing, unsigned gpu, uint32_t flags) {
    struct buffer *buffer = memory_new(1, sizeof *buffer);
    buffer->number = table_add(&buffers, buffer);
    buffer->references = 1;
    buffer->backing = backing;
    buffer->private_facts.gpu = gpu;
    buffer->private_facts.flags = flags;
    return buffer;
}

struct buffer *buffers_allocate(unsigned gpu, uint32_t flags, uint64_t size) {
    uint64_t vram = flags & KFD_MEMORY_VRAM ? size : 0;
    if (size > UINT64_C(1) << OFFSET_SHIFT || (vram && !ledger_charge(gpu, vram))) {
        errno = ENOMEM;
        return NULL;
    }
    struct buffer *buffer = new_buffer((struct backing){BACKING_PRIVATE, NULL, size}, gpu, flags);
    buffer->vram = vram;
    return buffer;
}

struct buffer *buffers_wrap(unsigned gpu, uint32_t flags, uint64_t size, void *bytes) {
    return new_buffer((struct backing){BACKING_BORROWED, bytes, size}, gpu, flags);
}

struct buffer *buffers_open(int descriptor) {
    struct stat status;
    struct backing backing;
    if (fstat(descriptor, &status) != 0 || !backing_open(&backing, descriptor))
        return NULL;
    ARRAY_EACH (slot, buffers.slots) {
        struct buffer *known = *slot;
        if (known && known->backing.kind == BACKING_FILE && known->inode == status.st_ino) {
            backing_close(&backing);
            known->references++;
            return known;
        }
    }
    struct buffer *buffer = new_buffer(backing, 0, 0);
    buffer->inode = status.st_ino;
    return buffer;
}

void buffers_release(struct buffer *buffer) {
    if (--buffer->references)
        return;
    if (buffer->vram)
        ledger_refund(buffer->private_facts.gpu, buffer->vram);
    table_remove(&buffers, buffer->number);
    backing_close(&buffer->backing);
    ARRAY_FREE(buffer->gem_mappings);
    free(buffer);
}

uint64_t buffers_count_of_vmm(void) {
    uint64_t count = 0;
    ARRAY_EACH (slot, buffers.slots)
        count += *slot && ((struct buffer *)*slot)->is_of_vmm;
    return count;
}

struct buffer *buffers_find(uint64_t number) {
    return table_find(&buffers, number);
}

struct buffer_facts *buffers_facts(struct buffer *buffer) {
    return buffer->backing.kind == BACKING_FILE ? backing_trailer(&buffer->backing) : &buffer->private_facts;
}

bool buffers_share(struct buffer *buffer) {
    struct stat status;
    if (buffer->backing.kind == BACKING_FILE)
        return true;
    if (buffer->backing.kind == BACKING_BORROWED) {
        errno = EPERM;
        return false;
    }
    if (!backing_move_to_file(&buffer->backing))
        return false;
    *buffers_facts(buffer) = buffer->private_facts;
    fstat(buffer->backing.file, &status);
    buffer->inode = status.st_ino;
    return true;
}

uint64_t buffers_offset(const struct buffer *buffer) {
    return (uint64_t)buffer->number << OFFSET_SHIFT;
}

/* The thunk maps even the memory that the CPU may not touch. That needs no file. */
void *buffers_map_to_cpu(void *address, uint64_t size, int protection, int flags, uint64_t offset) {
    struct buffer *buffer = buffers_find(offset >> OFFSET_SHIFT);
    offset %= UINT64_C(1) << OFFSET_SHIFT;
    if (!buffer || offset > buffer->backing.size || size > buffer->backing.size - offset) {
        errno = EINVAL;
        return MAP_FAILED;
    }
    if (protection == PROT_NONE)
        return mmap(address, size, PROT_NONE, (flags & ~MAP_SHARED) | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1,
                    0);
    if (!buffers_share(buffer))
        return MAP_FAILED;
    return mmap(address, size, protection, flags, buffer->backing.file, (off_t)offset);
}
