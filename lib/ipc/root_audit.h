/* An audit library (LD_AUDIT) that gives a process, and all that it starts, the libraries of a root file system. */
#pragma once

#define ROOT_AUDIT_LIBRARY "libhipshake-root.so"
#define ROOT_LOADER "ld-linux-x86-64.so.2"

/* The folder of links to the root's libraries. If ROOT_LOADER is among them, it takes over from this machine's. */
#define ROOT_LIBRARIES_VARIABLE "HIPSHAKE_ROOT_LIBRARIES"
/* While this names a program, other programs are left alone. That one empties it, for those that it starts. So a
 * wrapper keeps this machine's libraries. */
#define ROOT_FIRST_VARIABLE "HIPSHAKE_ROOT_FIRST"
