#include "softgpu/report.h"

#include "base/file.h"
#include "softgpu/machine.h"

#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { COULD_NOT_TEST = 3 };

__attribute__((format(printf, 2, 0))) static void write_line(const char *prefix, const char *format, va_list values) {
    char line[PIPE_BUF];
    TEXT_SET(line, "%s", prefix);
    size_t length = strlen(line);
    vsnprintf(line + length, sizeof line - length, format, values);
    length = strlen(line);
    line[length] = '\n';
    file_write_all(STDERR_FILENO, line, length + 1);
}

void report_line(const char *format, ...) {
    va_list values;
    va_start(values, format);
    write_line("", format, values);
    va_end(values);
}

void report_unsupported(const char *format, ...) {
    va_list values;
    va_start(values, format);
    write_line(SOFTGPU_UNSUPPORTED_LINE, format, values);
    va_end(values);
    _exit(COULD_NOT_TEST);
}

void report_error(const char *format, ...) {
    va_list values;
    va_start(values, format);
    write_line(SOFTGPU_ERROR_LINE, format, values);
    va_end(values);
    _exit(COULD_NOT_TEST);
}

void report_fault(unsigned gpu, uint64_t address, bool read_only) {
    report_line("Memory access fault by GPU node-%u (Agent handle: %#" PRIx64 ") on address %p. Reason: %s.", gpu,
                machine_agent(gpu).handle, (void *)(address & ~(MACHINE_PAGE - 1)),
                read_only ? "Write access to a read-only page" : "Page not present or supervisor privilege");
}

static void let_one_thread_pass(void) {
    static atomic_flag passed = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&passed))
        report_hang();
}

void report_fatal_fault(unsigned gpu, uint64_t address, bool read_only) {
    let_one_thread_pass();
    report_fault(gpu, address, read_only);
    abort();
}

void report_reset(unsigned gpu) {
    let_one_thread_pass();
    report_line("HW Exception by GPU node-%u (Agent handle: %#" PRIx64 ") reason :GPU Hang", gpu,
                machine_agent(gpu).handle);
    abort();
}

void report_hang(void) {
    for (;;)
        pause();
}
