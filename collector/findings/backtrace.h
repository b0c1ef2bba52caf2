/* The native stacks of a worker's threads, and whose code a crash was in. All zeros is an empty one. */
#pragma once

#include "lib/base/memory.h"
#include "lib/base/text.h"

#include <stdint.h>

#define BACKTRACE_FAILED_THREAD " (the one that failed)"

enum { FRAME_IDENTITY = 12 };
enum { BACKTRACE_DELETION = -1 }; /* in place of a tid: the stack is of the `delete` before a use after free */

struct frame {
    uint64_t pc, offset;           /* the offset is from the library's start */
    char library[96];              /* its file name */
    char identity[FRAME_IDENTITY]; /* of the build; set for a library of the runtime's, and for a command's own code */
    char function[160];
    bool is_ours;     /* the worker's or softgpu's */
    bool was_running; /* it is the top frame, or a signal came in it */
};

struct stack {
    int tid;
    ARRAY(struct frame) frames;
};

struct backtrace {
    ARRAY(struct stack) stacks;
    char problem[200]; /* why it is missing or short */
};

/* "SIGSEGV" and the like, or "" for a signal that no crash raises. */
const char *incident_signal_name(int number);
bool backtrace_is_runtime_library(const char *file_name);
/* The C and C++ libraries, which notice a bug or are handed a bad pointer, but seldom have one. */
bool backtrace_is_system_library(const char *file_name);
/* Returns the address at which the thread got its first signal, since its own handler may have raised the signal again.
 * Returns `pc` if that isn't known. */
uint64_t backtrace_first_interruption(const struct backtrace *backtrace, int tid, uint64_t pc);
/* Walks up that thread's stack from the frame at `pc`, and returns the first frame that is the runtime's or ours, or
 * null. */
const struct frame *backtrace_culprit(const struct backtrace *backtrace, int tid, uint64_t pc);
/* "libamdhip64@1a2b3c4d+0x5678": the same in every run of one build. */
void backtrace_print_site(const struct frame *frame, struct text *text);
/* The thread `tid` comes first. */
void backtrace_print(const struct backtrace *backtrace, int tid, struct text *text);
void backtrace_free(struct backtrace *backtrace);
