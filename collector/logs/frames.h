/* Reads the frames of the stacks that gdb, pwndbg, sanitizers, Open MPI, systemd-coredump, gfortran, Julia, LLVM on
 * Windows and the kernel print, and reduces a stack to what is the same in every hit. */
#pragma once

#include <stdbool.h>

enum { LOG_SITE = 128 };

struct log_frame {
    int number;        /* -1 if the stack has no numbers */
    char function[96]; /* without arguments, templates and the runtime's namespaces */
    char library[48];  /* without its folder and version */
    char offset[20];
    bool is_signal_handler;
};

/* The part of a stack that identifies a crash. All zeros is the site of a stack with no frame. */
struct log_site {
    char text[LOG_SITE]; /* "Memory::owner<Memory::syncCacheFromHost<VirtualGPU::copyMemory" */
    int parts;
    bool complete;
    char last[96];
    char call[64];        /* the HIP entry point */
    char outermost[96];   /* on a GPU, the kernel */
    const char *gpu_kind; /* set if the stack is the runtime's way of dying of a failure on the GPU */
};

/* `in_panel`: pwndbg's backtrace panel has begun, whose frames look like any other numbers. */
bool log_frame_parse(struct log_frame *frame, const char *line, bool in_panel);
/* Where gdb says that it stopped, which is frame 0 without its number. */
bool log_frame_parse_stop(struct log_frame *frame, const char *line);
/* These have no number, and the caller must know whose stack it is reading. */
bool log_frame_parse_julia(struct log_frame *frame, const char *line);
/* The library is the frame's module. A stale frame, which starts with "?", is none. */
bool log_frame_parse_kernel(struct log_frame *frame, const char *line);
/* "void amd::Foo<int>::bar(int) const" gives "Foo::bar". */
void log_frame_set_function(struct log_frame *frame, const char *text);
void log_frame_set_library(struct log_frame *frame, const char *path);
/* Call it for each frame, from the top of the stack down. */
void log_site_add(struct log_site *site, const struct log_frame *frame);
