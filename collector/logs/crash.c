/* Crashes that are reported in one line: by glibc, a failed assertion, UBSan or the kernel. */
#include "collector/logs/parser.h"

#include <inttypes.h>
#include <string.h>

enum { PAGE_WRITE = 2, PAGE_FETCH = 16 };

static void start_abort_message(struct log_parser *parser, struct log_event *event, const struct log_hit *hit) {
    log_stacks_finish(parser, &hit->line->origin);
    log_event_start(event, LOG_ROLE_ABORT_MESSAGE, hit->line, hit->groups[0].start);
    event->repeats = true;
}

static void read_glibc(struct log_parser *parser, const struct log_hit *hit) {
    struct log_event event;
    char reason[80];
    start_abort_message(parser, &event, hit);
    LOG_SLUG(reason, hit->groups[1]);
    log_event_name(&event, "abort", "crash", reason, "");
    log_parser_emit(parser, &event);
}

/* Removes the spaces from an assertion's expression. It is source text, so its operators and numbers are kept. */
static void squeeze(char *buffer, size_t size, struct log_span span) {
    size_t length = 0;
    for (size_t i = 0; i < span.length && length + 1 < size; i++)
        if (span.start[i] > ' ' && span.start[i] < 0x7f)
            buffer[length++] = span.start[i];
    buffer[length] = '\0';
}

static void read_assertion(struct log_parser *parser, const struct log_hit *hit) {
    struct log_event event;
    struct log_frame frame = {0};
    char function[400], expression[64], site[LOG_SITE];
    start_abort_message(parser, &event, hit);
    LOG_COPY(function, hit->groups[1]);
    log_frame_set_function(&frame, function);
    squeeze(expression, sizeof expression, hit->groups[3]);
    TEXT_SET(site, "%s:%s", frame.function, expression);
    event.is_abort = strstr(expression, "GPUmemoryaccessfault") || strstr(function, "HwExceptionHandler");
    /* CUDA prints a kernel's assertion in the same words, once for each thread. */
    bool is_on_gpu = hit->groups[2].length > 0;
    if (is_on_gpu)
        event.role = LOG_ROLE_DEBUGGER;
    log_event_name(&event, "abort", is_on_gpu ? "gpu-exception" : "crash", "assertion", site);
    log_parser_emit(parser, &event);
}

static void read_undefined(struct log_parser *parser, const struct log_hit *hit) {
    struct log_event event;
    char reason[80], site[LOG_SITE];
    log_stacks_finish(parser, &hit->line->origin);
    log_event_start(&event, LOG_ROLE_SANITIZER, hit->line, hit->groups[0].start);
    event.repeats = event.goes_on = true;
    LOG_COPY(site, hit->groups[1]);
    LOG_SLUG(reason, hit->groups[2]);
    log_event_name(&event, "ubsan", "crash", reason, site);
    log_parser_emit(parser, &event);
}

/* The site's offset is from the start of the mapping, and is valid for one build. */
static void emit_trap(struct log_parser *parser, const struct log_hit *hit, struct log_event *event,
                      const char *reason) {
    struct log_match match;
    struct log_frame frame = {0};
    char module[200], site[LOG_SITE] = "";
    log_event_set_system(event, hit->line);
    log_event_set_process(event, hit->groups[1], hit->groups[2]);
    if (log_find("\\bip[ :]([\\da-f]+) .* in ([^[]+)\\[(?:[\\da-f]+,)?([\\da-f]+)\\+([\\da-f]+)", hit->groups[0].start,
                 &match)) {
        LOG_COPY(module, match.groups[2]);
        log_frame_set_library(&frame, module);
        uint64_t offset = log_span_number(match.groups[1], 16) - log_span_number(match.groups[3], 16);
        if (offset < log_span_number(match.groups[4], 16)) /* after a jump to nowhere, it names the next mapping */
            TEXT_SET(site, "%s+%#" PRIx64, frame.library, offset);
    }
    log_event_name(event, "kernel-trap", "crash", reason, site);
    log_parser_emit(parser, event);
}

static void read_segfault(struct log_parser *parser, const struct log_hit *hit) {
    struct log_event event;
    uint64_t error = log_span_number(hit->groups[4], 16);
    log_event_start(&event, LOG_ROLE_TRAP, hit->line, hit->groups[0].start);
    log_event_set_address(&event, log_span_number(hit->groups[3], 16));
    emit_trap(parser, hit, &event,
              error & PAGE_FETCH   ? "SIGSEGV-execute"
              : error & PAGE_WRITE ? "SIGSEGV-write"
                                   : "SIGSEGV-read");
}

static void read_trap(struct log_parser *parser, const struct log_hit *hit) {
    struct log_event event;
    char reason[48];
    log_event_start(&event, LOG_ROLE_TRAP, hit->line, hit->groups[0].start);
    LOG_SLUG(reason, hit->groups[3]);
    emit_trap(parser, hit, &event, reason);
}

/* A heap message is the end of its line, but for an address in old versions. */
#define HEAP(keyword, pattern) keyword, "(" pattern ")(?:: 0x[\\da-f]+ \\*\\*\\*)? *$", read_glibc
#define COMPLAINT                                                                                                      \
    "\\(\\): (?:invalid|corrupt|double free|unaligned|memory corruption|unsorted|smallbin|largebin|mismatching|too "   \
    "many)[\\w ()>!-]*"

#define ASSERTION                                                                                                      \
    "[^\\s:]+:\\d+: (?|()(?=block: )|(.+?): )(?:(block: \\S+ thread: \\S+ A|Device-side a)|A)ssertion [`'](.*)['`] "   \
    "failed"

const struct log_rule log_crash_rules[] = {
    {HEAP("free(): ", "free" COMPLAINT)},
    {HEAP("alloc(): ", "(?:m|re)alloc" COMPLAINT)},
    {HEAP("_chunk(): ", "m(?:unmap|remap)_chunk" COMPLAINT)},
    {HEAP("_consolidate(): ", "malloc_consolidate" COMPLAINT)},
    {HEAP("_shutdown(): ", "tcache_thread_shutdown" COMPLAINT)},
    {HEAP("free or corruption", "double free or corruption \\([!a-z]+\\)")},
    {HEAP("corrupted size vs", "corrupted size vs\\. prev_size[a-z ]*")},
    {HEAP("corrupted double-linked", "corrupted double-linked list(?: \\(not small\\))?")},
    {" detected ***: ", "\\*\\*\\* ([a-z ]+) \\*\\*\\*: (?:\\S+ )?terminated", read_glibc},
    {"Fatal glibc error", "Fatal glibc error: (?:\\S+:\\d+ )?(.+)", read_glibc},
    {"ssertion `", ASSERTION, read_assertion},
    {"ssertion '", ASSERTION, read_assertion},
    {": runtime error: ", "([\\w.+-]+:\\d+):\\d+: runtime error: (.+)", read_undefined},
    {"]: segfault at",
     "([^\\s[][^[]{0,15})\\[(\\d+)\\]: segfault at ([\\da-f]+) ip [\\da-f]+ sp [\\da-f]+ error ([\\da-f]+)",
     read_segfault},
    {"traps: ", "traps: (.{1,16})\\[(\\d+)\\] (?:trap )?(general protection|[a-z ]+?)(?: fault)? ip:", read_trap},
    {0},
};
