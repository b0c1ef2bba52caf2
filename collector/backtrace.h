/* The native stacks of a worker's threads, and whose code a crash was in. All zeros is an empty one. */
#pragma once

#include "base/memory.h"
#include "base/text.h"

#include <stdint.h>

struct frame {
    uint64_t pc, offset; /* the offset is from the library's start */
    char library[96];    /* its file name */
    char identity[12];   /* of the build; set for a library of the runtime's */
    char function[160];
    bool is_ours; /* the worker's or softgpu's */
};

struct stack {
    int tid;
    ARRAY(struct frame) frames;
};

struct backtrace {
    ARRAY(struct stack) stacks;
    char problem[200]; /* why it is missing or short */
};

bool backtrace_is_runtime_library(const char *file_name);
/* From the frame that was running at `pc` in that thread, the first that is the runtime's or ours; or null. */
const struct frame *backtrace_culprit(const struct backtrace *backtrace, int tid, uint64_t pc);
/* "libamdhip64@1a2b3c4d+0x5678": the same in every run of one build. */
void backtrace_print_site(const struct frame *frame, struct text *text);
/* The thread `tid` comes first. */
void backtrace_print(const struct backtrace *backtrace, int tid, struct text *text);
void backtrace_free(struct backtrace *backtrace);
