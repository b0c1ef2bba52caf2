/* Descriptors that stand for buffers. One is the buffer's memfd, so any process can import it.
 *
 * To map VMM memory, ROCr exports it, imports it into libdrm, and closes the descriptor, all in one call. A file for
 * each handle would cost more than the rest of that call. So there the descriptor is only a placeholder, and it becomes
 * the real file if ROCr still has it when the call ends. */
#pragma once

#include "softgpu/buffers.h"

/* These two need the lock. They fail with errno set: the first with -1, and the second with null. */
int dmabuf_export(struct buffer *buffer);
/* The caller gets one reference. */
struct buffer *dmabuf_import(int descriptor);

/* Call these, without the lock, around a call of ROCr's in which this thread may be given a placeholder. */
void dmabuf_allow_placeholder(void);
void dmabuf_settle_placeholder(void);

/* libdrm seeks to the end of a descriptor that it has just imported, to learn the buffer's size. 0 for any other. */
uint64_t dmabuf_size(int descriptor);
void dmabuf_note_close(int descriptor);
