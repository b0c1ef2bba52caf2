/* The calls of /dev/kfd. */
#pragma once

/* Needs the lock. Returns 0 or an errno. */
int kfd_ioctl(unsigned number, void *argument);
