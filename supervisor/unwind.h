/* Native stacks of a child, by ptrace and libdw. A parent may do that with no capability, under Yama's default too. */
#pragma once

#include "collector/backtrace.h"

#include <sys/types.h>

/* The child is stopped. `helpers` is the folder of our own code. Where no stack can be had, the thread `tid` still
 * gets its one frame at `pc`, if that isn't 0. */
void unwind_process(pid_t pid, const char *helpers, int tid, uint64_t pc, struct backtrace *backtrace);
