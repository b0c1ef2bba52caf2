#include "collector/findings/backtrace.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

bool backtrace_is_runtime_library(const char *file_name) {
    static const char *const prefixes[] = {"libamdhip64", "libhsa",  "libamd_comgr", "libhiprtc",
                                           "libdrm",      "libcuda", "libnvidia"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(file_name, prefixes[i]))
            return true;
    return false;
}

bool backtrace_is_system_library(const char *file_name) {
    static const char *const prefixes[] = {"libc.so",  "libc-2", "libpthread", "libstdc++", "libc++",
                                           "libgcc_s", "ld-",    "vgpreload",  "["};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(file_name, prefixes[i]))
            return true;
    return false;
}

uint64_t backtrace_first_interruption(const struct backtrace *backtrace, int tid, uint64_t pc) {
    uint64_t first = pc;
    ARRAY_EACH (stack, backtrace->stacks) {
        bool reached = false;
        ARRAY_EACH (frame, stack->frames) {
            reached |= stack->tid == tid && frame->pc == pc;
            first = reached && frame->was_running ? frame->pc : first;
        }
    }
    return first;
}

/* A runtime that recurses without end may run out of stack just as it calls our code. Returns the frame that recurs. */
static const struct frame *runaway_caller(const struct stack *stack, const struct frame *ours) {
    enum { MOST_FRAMES_BETWEEN = 8, RECURRENCES = 16 };
    const struct frame *end = stack->frames.items + stack->frames.count;
    for (const struct frame *frame = ours + 1; frame < end && frame <= ours + MOST_FRAMES_BETWEEN; frame++) {
        unsigned count = 0;
        for (const struct frame *later = frame; later < end; later++)
            count += later->pc == frame->pc;
        if (count >= RECURRENCES && *frame->identity && !frame->is_ours)
            return frame;
    }
    return NULL;
}

const struct frame *backtrace_culprit(const struct backtrace *backtrace, int tid, uint64_t pc) {
    ARRAY_EACH (stack, backtrace->stacks) {
        /* The worker's handler stops the process with raise, so after an abort that same pc is the top frame's too. */
        size_t first = stack->tid == tid ? stack->frames.count : 0;
        while (first > 0 && stack->frames.items[first - 1].pc != pc)
            first--;
        for (size_t i = first; first > 0 && i <= stack->frames.count; i++) {
            const struct frame *frame = &stack->frames.items[i - 1];
            if (frame->is_ours)
                return runaway_caller(stack, frame) ?: frame;
            if (*frame->identity)
                return frame;
        }
    }
    return NULL;
}

void backtrace_print_site(const struct frame *frame, struct text *text) {
    text_print(text, "%.*s@%s+%#" PRIx64, (int)strcspn(frame->library, "."), frame->library, frame->identity,
               frame->offset);
}

static void print_stack(const struct stack *stack, const char *remark, struct text *text) {
    if (stack->tid == BACKTRACE_DELETION)
        text_print(text, "Where the block had been deleted\n");
    else
        text_print(text, "Thread %d%s\n", stack->tid, remark);
    ARRAY_EACH (frame, stack->frames)
        text_print(text, "  #%-2d %#018" PRIx64 " %s+%#" PRIx64 "%s%s\n", (int)(frame - stack->frames.items), frame->pc,
                   frame->library, frame->offset, *frame->function ? " in " : "", frame->function);
    text_print(text, "\n");
}

void backtrace_print(const struct backtrace *backtrace, int tid, struct text *text) {
    if (*backtrace->problem)
        text_print(text, "%s\n\n", backtrace->problem);
    ARRAY_EACH (stack, backtrace->stacks)
        if (stack->tid == tid)
            print_stack(stack, BACKTRACE_FAILED_THREAD, text);
    ARRAY_EACH (stack, backtrace->stacks)
        if (stack->tid != tid)
            print_stack(stack, "", text);
}

void backtrace_free(struct backtrace *backtrace) {
    ARRAY_EACH (stack, backtrace->stacks)
        ARRAY_FREE(stack->frames);
    ARRAY_FREE(backtrace->stacks);
}

const char *incident_signal_name(int number) {
    static const char *const names[] = {
        [SIGSEGV] = "SIGSEGV", [SIGBUS] = "SIGBUS",   [SIGILL] = "SIGILL", [SIGFPE] = "SIGFPE",
        [SIGABRT] = "SIGABRT", [SIGTRAP] = "SIGTRAP", [SIGSYS] = "SIGSYS"};
    return number > 0 && number < (int)COUNT_OF(names) && names[number] ? names[number] : "";
}
