/* A program as one C file that needs only the vendor's runtime (docs/reference/c-file.md). It takes no GPU to write
 * one. */
#pragma once

#include "lib/program/program.h"
#include "lib/program/rule.h"

struct json_t;

enum emit_style { STYLE_FULL, STYLE_MINIMAL, STYLE_CATCH2, STYLE_COUNT };

/* Everything is borrowed. All zeros is HIP 6.3, or the first later release that has all the calls, on as many devices
 * as the program names. No string becomes code. */
struct emit_options {
    enum vendor vendor;
    const char *title;   /* one line for the top of the file; or null */
    const char *finding; /* what was seen, in words; or null */
    const char *name;    /* of the C file, for its build line; or null for repro.c */
    enum emit_style style;

    /* What the finding's signature says, or null and false. */
    const char *kind, *reason, *signature;
    bool injected;

    /* The machine on which it was seen, or 0. */
    const char *runtime, *device;   /* in words */
    const struct json_t *variables; /* of its environment, by name */
    const char *flags;              /* hipshake's options in that run, quoted for a shell */
    bool on_softgpu, starts_cold;
    int version; /* major * 100 + minor */
    int devices;
    bool no_peers;
    uint64_t granularity, hang_after;

    struct text *notes; /* gets a line for each thing that the file can't show or leaves out; or null */
};

/* Adds the file to `text`. On an error it adds nothing. An error of the program's own starts with a line number. Any
 * other starts with a space, and says why this style can't show the finding. */
bool emit_c(const struct program *program, const struct emit_options *options, struct text *text, struct error *error);

/* Fills in what a run's summary and one of its findings say, but for `name` and `notes`. */
void emit_describe_finding(struct emit_options *options, const struct json_t *summary, const struct json_t *finding);

/* The limits that the file of `probe va` starts with. */
struct probe_limits {
    uint64_t va_cap, vram_bytes;
    double vram_share; /* of the device's memory, if `vram_bytes` is 0 */
};

/* Adds that file to `text`. `name` is for its build line, and may be null. */
void emit_probe(const struct probe_limits *limits, const char *name, struct text *text);
