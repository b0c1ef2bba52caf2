/* The calls of a GPU's render node. ROCr makes all VMM mappings through these, by way of libdrm. */
#pragma once

/* Needs the lock. Returns 0 or an errno. */
int drm_ioctl(unsigned gpu, unsigned number, void *argument);
