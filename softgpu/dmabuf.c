#include "softgpu/dmabuf.h"

#include "softgpu/report.h"
#include "softgpu/threads.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static _Thread_local struct {
    bool is_allowed, is_open;
    int descriptor;
    struct buffer *buffer; /* holds a reference until the call ends */
} placeholder;

static _Thread_local struct {
    int descriptor;
    uint64_t size;
} last_import;

static int open_placeholder(struct buffer *buffer) {
    static int blank = -1;
    if (blank < 0)
        blank = memfd_create("softgpu-placeholder", MFD_CLOEXEC);
    int descriptor = blank < 0 ? -1 : fcntl(blank, F_DUPFD_CLOEXEC, 0);
    if (descriptor < 0)
        return -1;
    buffer->references++;
    if (placeholder.buffer)
        buffers_release(placeholder.buffer);
    placeholder.buffer = buffer;
    placeholder.descriptor = descriptor;
    placeholder.is_open = true;
    return descriptor;
}

int dmabuf_export(struct buffer *buffer) {
    if (placeholder.is_allowed && !placeholder.is_open && buffer->backing.kind != BACKING_BORROWED)
        return open_placeholder(buffer);
    return buffers_share(buffer) ? fcntl(buffer->backing.file, F_DUPFD_CLOEXEC, 0) : -1;
}

struct buffer *dmabuf_import(int descriptor) {
    struct buffer *buffer = placeholder.buffer;
    if (placeholder.is_open && descriptor == placeholder.descriptor)
        buffer->references++;
    else
        buffer = buffers_open(descriptor);
    last_import.descriptor = descriptor;
    last_import.size = buffer ? buffer->backing.size : 0;
    return buffer;
}

void dmabuf_allow_placeholder(void) {
    placeholder.is_allowed = true;
}

void dmabuf_settle_placeholder(void) {
    placeholder.is_allowed = false;
    if (!placeholder.buffer)
        return;
    threads_lock();
    if (placeholder.is_open && (!buffers_share(placeholder.buffer) ||
                                dup3(placeholder.buffer->backing.file, placeholder.descriptor, O_CLOEXEC) < 0))
        report_error("cannot make a file for exported memory: %s", strerror(errno));
    buffers_release(placeholder.buffer);
    threads_unlock();
    placeholder.buffer = NULL;
    placeholder.is_open = false;
}

uint64_t dmabuf_size(int descriptor) {
    return descriptor == last_import.descriptor ? last_import.size : 0;
}

void dmabuf_note_close(int descriptor) {
    if (descriptor == placeholder.descriptor)
        placeholder.is_open = false;
    if (descriptor == last_import.descriptor)
        last_import.size = 0;
}
