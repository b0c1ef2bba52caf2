/* Native stacks of a child, by ptrace and libdw. A parent may do that with no capability, under Yama's default too. */
#pragma once

#include "collector/findings/backtrace.h"

#include <sys/types.h>

struct unwind_request {
    pid_t pid;           /* it is stopped */
    const char *helpers; /* the folder of our own code */
    int tid;             /* where no stack can be had, this thread still gets its one frame at `pc`, if that isn't 0 */
    uint64_t pc;
    bool is_foreign;          /* a user's program, whose own code can be a site too */
    const uint64_t *deleters; /* the callers that had deleted a block which it used; a zero ends them early */
    size_t deleter_count;
};

void unwind_process(const struct unwind_request *request, struct backtrace *backtrace);
/* Sets what stands for that library's build in a site. */
void unwind_name_build(const char *library, char identity[FRAME_IDENTITY]);
